package interp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/arith"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// thread is the state of one invocation.
type thread struct {
	words     []uint64
	constants int      // how many of the program's are in words
	locals    []byte   // a stack of frames
	own       [][]byte // by global: this invocation's copy, within a workgroup
	calls     []activation
	active    []int32  // by routine: its activations
	saved     []uint64 // the words of routines that have been entered again
	result    []uint64
	done      bool
	demoted   bool
	charged   int // bytes counted against the limit
}

type activation struct {
	*routine
	pc    int32
	frame int // offset in locals
}

// start readies t to run r from a clean file, so that no run sees what an earlier one left.
func (m *Machine) start(t *thread, r *routine) error {
	clear(t.words)
	t.demoted = false
	t.constants, t.locals = 0, t.locals[:0]
	return m.restart(t, r)
}

// restart is start without cleaning: it only makes room for newly compiled code.
func (m *Machine) restart(t *thread, r *routine) error {
	if !m.charge(t, 8*(m.size-len(t.words))) {
		return m.outOfMemory(r.f, r.f.Pos)
	}
	t.words = append(t.words, make([]uint64, m.size-len(t.words))...)
	for _, c := range m.constants[t.constants:] {
		t.words[c.at] = c.bits
	}
	t.constants, t.calls, t.saved, t.done = len(m.constants), t.calls[:0], t.saved[:0], false
	t.active = scratch.Zeroed(t.active, len(m.routines))
	return m.enter(t, r, r.f, r.f.Pos)
}

// growthOverhead allows for the old copies that a growing slice leaves to the garbage collector.
const growthOverhead = 4

// charge reports whether t may hold more bytes than it does. Memory is kept for
// reuse, so what counts is the most that it ever held.
func (m *Machine) charge(t *thread, more int) bool {
	need := 8*len(t.words) + growthOverhead*(8*len(t.saved)+len(t.locals)) + more
	if need > t.charged && !m.reserve(need-t.charged) {
		return false
	}
	t.charged = max(t.charged, need)
	return true
}

// enter pushes an activation of r, called from the given place.
func (m *Machine) enter(t *thread, r *routine, caller *ir.Func, pos ir.Pos) error {
	var save []uint64
	if t.active[r.id] > 0 {
		save = t.words[r.start:r.end]
	}
	switch {
	case r.err != nil:
		return r.err
	case len(t.calls) >= m.options.MaxDepth:
		return caller.Errorf(pos, "the run is past the call-depth limit of %d", m.options.MaxDepth)
	case !m.charge(t, growthOverhead*(8*len(save)+r.locals)):
		return m.outOfMemory(caller, pos)
	}
	m.steps -= int64(len(save) / wordsPerStep)
	t.active[r.id]++
	t.saved = append(t.saved, save...)
	t.calls = append(t.calls, activation{routine: r, frame: len(t.locals)})
	t.locals = slices.Grow(t.locals, r.locals)[:len(t.locals)+r.locals]
	return nil
}

// leave pops an activation and hands its result to the caller.
func (t *thread) leave(result []uint64) {
	call := scratch.Pop(&t.calls)
	t.result = append(t.result[:0], result...)
	t.active[call.id]--
	if t.active[call.id] > 0 {
		rest := len(t.saved) - int(call.end-call.start)
		copy(t.words[call.start:], t.saved[rest:])
		t.saved = t.saved[:rest]
	}
	t.done = len(t.calls) == 0
	if !t.done {
		caller := &t.calls[len(t.calls)-1]
		t.locals = t.locals[:call.frame]
		copy(t.words[caller.code[caller.pc-1].dst:], t.result)
	}
}

// stepsPerPoll is how often the context is looked at.
const stepsPerPoll = 1 << 16

// resume runs t until it ends, reaches a barrier, or has to meet its subgroup.
func (m *Machine) resume(ctx context.Context, t *thread) error {
	for !t.done {
		if err := ctx.Err(); err != nil {
			return err
		}
		call := &t.calls[len(t.calls)-1]
		s := m.execute(t, call)
		f, pos := call.f, call.f.Instrs[call.origins[call.pc-1]].Pos
		switch s.opcode {
		case opCount:
			if m.steps < 0 {
				return f.Errorf(pos, "the run is past the step limit of %d", m.options.MaxSteps)
			}
		case opCall:
			callee := call.callees[s.b]
			if err := m.enter(t, callee, f, pos); err != nil {
				return err
			}
			copy(t.words[callee.start:], t.words[s.a:s.a+s.n])
		case opReturn:
			t.leave(t.words[s.a : s.a+s.n])
		case opMeet:
			if t.own != nil {
				return nil
			}
			if call.meetings[s.c].in == nil {
				continue
			}
			fallthrough
		case opHost:
			if err := m.askHost(t, &call.requests[s.b], s, f, pos); err != nil {
				return err
			}
		case opBarrier:
			return nil
		case opDiscard:
			return ErrDiscarded
		case opUnsized:
			return f.Errorf(pos, "%s: %v", f.Instrs[call.origins[call.pc-1]].Op, m.unsizedError(ir.Type(s.c)))
		default:
			return f.Errorf(pos, "unreachable was reached")
		}
	}
	return nil
}

// execute runs an activation up to a step that needs resume's attention, and returns it.
func (m *Machine) execute(t *thread, call *activation) *step {
	w, code, pc, poll := t.words, call.code, call.pc, max(0, m.steps-stepsPerPoll)
	for {
		s := &code[pc]
		pc++
		switch s.opcode {
		case opApply:
			w[s.dst] = s.apply(w[s.a], w[s.b], w[s.c])
		case opApplyN:
			for i := range s.n {
				w[s.dst+i] = s.apply(w[s.a+i], w[s.b+i], w[s.c+i])
			}
		case opCopy:
			move(w, s.dst, s.a, s.n)
		case opChoose:
			move(w, s.dst, s.pick(w), s.n)
		case opRepack:
			to, from := ir.Type(s.b), ir.Type(s.c)
			arith.Repack(w[s.dst:][:to.Lanes()], to, w[s.a:][:from.Lanes()], from)
		case opIndex:
			w[s.dst] = w[s.a] + clamp(w[s.b], int(s.n))*uint64(s.c)
		case opGather:
			move(w, s.dst, s.a+int32(w[s.b]), s.n)
		case opScatter:
			move(w, s.dst+int32(w[s.b]), s.a, s.n)
		case opLocal:
			clear(t.locals[call.frame+int(s.a):][:s.n])
			w[s.dst] = pointerTo(localsObject, call.frame+int(s.a))
		case opLength:
			w[s.dst] = uint64(m.length(t, w[s.a], s.c))
		case opIndexOpen:
			w[s.dst] = m.element(t, w[s.a], w[s.b], s.c)
		case opLoad:
			load(m.types, w[s.dst:], ir.Type(s.c), m.bytesAt(t, w[s.a]))
		case opStore:
			if !t.demoted || !m.isStorage(w[s.a]) {
				store(m.types, m.bytesAt(t, w[s.a]), ir.Type(s.c), w[s.b:])
			}
		case opDemote:
			t.demoted = true
		case opDemoted:
			w[s.dst] = 0
			if t.demoted {
				w[s.dst] = 1
			}
		case opJump:
			pc = s.a
		case opBranch:
			pc = s.pick(w)
		case opSwitch:
			cases := call.switches[s.b]
			pc = s.c
			if i, found := slices.BinarySearchFunc(cases, w[s.a], func(c switchCase, bits uint64) int { return cmp.Compare(c.bits, bits) }); found {
				pc = cases[i].target
			}
		case opCount:
			m.steps -= int64(s.n)
			if m.steps >= poll {
				continue
			}
			fallthrough
		default:
			call.pc = pc
			return s
		}
	}
}

func (s *step) pick(words []uint64) int32 {
	if words[s.a] != 0 {
		return s.b
	}
	return s.c
}

func move(words []uint64, dst, src, n int32) {
	if n == 1 {
		words[dst] = words[src]
	} else {
		copy(words[dst:], words[src:src+n])
	}
}

func clamp(index uint64, length int) uint64 {
	return uint64(max(0, min(int64(index), int64(length-1))))
}

func (m *Machine) askHost(t *thread, call *request, s *step, f *ir.Func, pos ir.Pos) error {
	if t.demoted && opaque.Writes(call.name) {
		clear(t.words[s.dst:][:m.width(call.result)])
		return nil
	}
	if m.options.Host == nil {
		return f.Errorf(pos, "cannot run %q: only a host knows what it means", call.name)
	}
	args, at := make([]Value, len(call.args)), s.a
	for i, arg := range call.args {
		end := at + m.width(arg)
		args[i], at = Value{arg, t.words[at:end:end]}, end
	}
	result, err := m.options.Host(call.name, call.result, args)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", f.Errorf(pos, "%s", call.name), err)
	case call.result == ir.Void:
	case !m.fits(result, call.result):
		return f.Errorf(pos, "%s: the host did not return a value of type %s", call.name, m.types.String(call.result))
	default:
		copy(t.words[s.dst:], result.Bits)
	}
	return nil
}
