package interp

import (
	"slices"
	"sync"

	"github.com/coalesce/coalesce/internal/arith"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// program is the compiled code of a machine. Every value of every function has
// a fixed run of words in a thread's file, and so has every literal, so operands
// are plain indices. A recursive call saves the callee's words and restores them.
type program struct {
	routines  map[*ir.Func]*routine
	evals     map[string]*routine
	kernels   map[string]*ir.Func
	size      int         // words in a thread's file
	constants []constant  // the words that are not zero at the start
	widths    []int32     // by type: its words, plus one; zero if not yet known
	subgroups func() bool // whether the module has such instructions
	unsized   []bool      // by type; see isUnsized
}

func newProgram(m *ir.Module) program {
	subgroups := sync.OnceValue(func() bool { return slices.ContainsFunc(m.Funcs, subgroup.In) })
	return program{subgroups: subgroups, routines: map[*ir.Func]*routine{}, evals: map[string]*routine{}, kernels: map[string]*ir.Func{}}
}

type constant struct {
	at   int32
	bits uint64
}

// routine is a compiled function.
type routine struct {
	f          *ir.Func
	id         int
	start, end int32 // its words, which begin with the parameters
	locals     int   // bytes
	code       []step
	origins    []int32 // by step: its index in f.Instrs
	callees    []*routine
	switches   [][]switchCase
	requests   []request
	meetings   []meeting
	ranks      []int64 // by step, if the module has subgroup instructions: see rank
	err        error   // why it cannot run
}

type switchCase struct {
	bits   uint64
	target int32
}

// request is a call of the host.
type request struct {
	name   string
	result ir.Type
	args   []ir.Type
}

// step is one instruction of compiled code. The comments on the opcodes say
// which of dst, a, b and c are indices of words.
type step struct {
	opcode       opcode
	n            int32
	dst, a, b, c int32
	apply        arith.Func
}

type opcode uint8

const (
	opApply     opcode = iota // [dst] = apply([a], [b], [c])
	opApplyN                  // the same for n lanes
	opCopy                    // n words at dst = those at a
	opChoose                  // n words at dst = those at b if [a] is true, else at c
	opRepack                  // the type b at dst = the bits of the type c at a
	opIndex                   // [dst] = [a] + c × [b] clamped below n
	opGather                  // n words at dst = those at a+[b]
	opScatter                 // n words at dst+[b] = those at a
	opLocal                   // [dst] = the address of n fresh bytes at offset a of the frame
	opLength                  // [dst] = the elements of stride c from the pointer [a] to its object's end
	opIndexOpen               // [dst] = [a] + c × [b] if [b] is below that length, else the null pointer
	opLoad                    // the type c at dst = memory at [a]
	opStore                   // memory at [a] = the type c at b
	opCount                   // n steps begin
	opJump                    // to a
	opBranch                  // to b if [a] is true, else to c
	opSwitch                  // to the case of switches[b] that is [a], else to c
	opCall                    // at dst = callees[b] of the n words at a
	opHost                    // at dst = requests[b] of the words at a
	opReturn                  // the n words at a
	opDemote
	opDemoted // [dst] = whether the invocation is
	opMeet    // stops for the subgroup at meetings[c]; outside a dispatch, opHost
	opBarrier
	opDiscard
	opUnreachable
	opUnsized // a load or store of the type c, which has no form in memory
)

// width returns the number of words in a value of type t.
func (m *Machine) width(t ir.Type) int32 {
	if n := t.Lanes(); n > 0 || t <= ir.Void {
		return int32(n)
	}
	if int(t) >= len(m.widths) {
		m.widths = append(m.widths, make([]int32, m.types.Len()-len(m.widths))...)
	}
	if m.widths[t] == 0 {
		var n int32
		if info := m.types.Info(t); info.IsComposite() {
			n = m.partOffset(info, info.Parts())
		} else {
			n = int32(handleWords(info))
		}
		m.widths[t] = n + 1
	}
	return m.widths[t] - 1
}

// partOffset returns the number of words before part i of a composite.
func (m *Machine) partOffset(info *ir.TypeInfo, i int) int32 {
	if info.Kind != ir.StructKind {
		return int32(i) * m.width(info.Elem)
	}
	n := int32(0)
	for _, field := range info.Fields[:i] {
		n += m.width(field)
	}
	return n
}

// prepare compiles f and all that it may call.
func (m *Machine) prepare(f *ir.Func) (*routine, error) {
	if r := m.routines[f]; r != nil {
		return r, r.err
	}
	if err := f.Verify(); err != nil {
		return nil, err
	}
	if len(m.module.Refusals) > 0 && int(f.Index) < len(m.module.Funcs) { // not a lone operation
		if err := m.module.Runnable(walk.CalleesFirst(m.module, f)...); err != nil {
			return nil, err
		}
	}
	if len(f.Blocks) == 0 {
		return nil, f.Errorf(f.Pos, "the function is only declared")
	}
	c := compiler{Machine: m}
	r := c.routineOf(f)
	for i := 0; i < len(c.queue); i++ {
		c.compile(c.queue[i])
	}
	return r, r.err
}
