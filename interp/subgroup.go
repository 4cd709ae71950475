package interp

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// In a dispatch, the invocations of a subgroup stop at each subgroup instruction and before each further
// round of a loop. Those that have stopped earliest in the program then go on together, so lanes meet again as soon as they can.

// meeting is a place at which a thread stops for its subgroup.
type meeting struct {
	in     *ir.Instr // nil for the end of a loop's round
	kernel *routine  // computes the results of all lanes, once it is needed
}

// meet compiles a stop. The operands of an instruction are packed as for the host, which gets it outside a dispatch.
func (c *compiler) meet(s step, in *ir.Instr) {
	s.opcode, s.c = opMeet, int32(len(c.r.meetings))
	c.r.meetings = append(c.r.meetings, meeting{in: in})
	c.emit(s)
}

// orderOf returns the order in which lanes take the blocks of f, or nil if that does not matter.
func (c *compiler) orderOf(f *ir.Func) *uniform.Order {
	if !c.subgroups() {
		return nil
	}
	order := new(uniform.Order)
	if !order.Arrange(f, dom.New(f)) {
		c.fail(f.Errorf(f.Pos, "a module with subgroup instructions cannot have an irreducible loop"))
		return nil
	}
	return order
}

// rank orders the places of a function: by the step, and within it by the code.
func rank(at uniform.Step, pc int) int64 { return int64(at)<<32 | int64(pc) }

// position returns how far a thread that has stopped has come, call by call.
func (t *thread) position() []int64 {
	ranks := make([]int64, len(t.calls))
	for i, call := range t.calls {
		ranks[i] = call.ranks[call.pc-1]
	}
	return ranks
}

// stop returns the step at which a thread has stopped.
func (t *thread) stop() (*routine, *step) {
	call := &t.calls[len(t.calls)-1]
	return call.routine, &call.code[call.pc-1]
}

func (t *thread) isAtMeeting() bool {
	if t.done {
		return false
	}
	_, s := t.stop()
	return s.opcode == opMeet
}

// runSubgroup runs its threads until each has ended or waits at a barrier.
func (m *Machine) runSubgroup(ctx context.Context, lanes []thread) error {
	running := []bool{true, true, true, true}[:len(lanes)]
	for {
		for i := range lanes {
			if !running[i] {
				continue
			}
			if err := m.takeTurn(ctx, &lanes[i]); err != nil {
				return err
			}
		}
		first := earliest(lanes, running)
		if first == nil {
			return nil
		}
		if err := m.exchange(ctx, lanes, running, first); err != nil {
			return err
		}
	}
}

// earliest marks the lanes that wait at the earliest meeting, and returns one of them, or nil.
func earliest(lanes []thread, marked []bool) (first *thread) {
	var least []int64
	clear(marked)
	for i := range lanes {
		if !lanes[i].isAtMeeting() {
			continue
		}
		position := lanes[i].position()
		order := slices.Compare(position, least)
		if first == nil || order < 0 {
			clear(marked)
			first, least, order = &lanes[i], position, 0
		}
		marked[i] = order == 0
	}
	return first
}

// exchange does the instruction at which some lanes have met.
func (m *Machine) exchange(ctx context.Context, lanes []thread, running []bool, first *thread) error {
	r, s := first.stop()
	at := &r.meetings[s.c]
	if at.in == nil || at.in.Result == ir.None {
		return nil
	}
	if at.kernel == nil {
		f, err := subgroupKernel(m.module, r.f, at.in)
		if err != nil {
			return err
		}
		if at.kernel, err = m.prepare(f); err != nil {
			return err
		}
	}
	t, steps := &m.main, m.steps
	if err := m.restart(t, at.kernel); err != nil {
		return err
	}
	// Each lane has a word that says whether it runs, and then its operands.
	words := t.words[at.kernel.start:][:subgroup.Size*(1+s.n)]
	clear(words)
	for i := range lanes {
		if own := words[int32(i)*(1+s.n):]; running[i] {
			own[0] = 1
			copy(own[1:], lanes[i].words[s.a:s.a+s.n])
		}
	}
	if err := m.resume(ctx, t); err != nil {
		return err
	}
	m.steps = steps - 1
	width := len(t.result) / subgroup.Size
	for i := range lanes {
		if running[i] {
			copy(lanes[i].words[s.dst:], t.result[i*width:][:width])
		}
	}
	return nil
}

// subgroupKernel returns a function that gives the results of an instruction of source for all lanes, as an array.
func subgroupKernel(m *ir.Module, source *ir.Func, in *ir.Instr) (*ir.Func, error) {
	result, err := m.Types.Array(source.Type(in.Result), subgroup.Size)
	if err != nil {
		return nil, err
	}
	lane := []ir.Type{ir.Bool}
	for _, arg := range source.Args(in) {
		lane = append(lane, source.Type(arg))
	}
	f := &ir.Func{Module: m, Index: int32(len(m.Funcs)), Name: source.Names[in.Sym], Result: result, ParamTypes: slices.Repeat(lane, subgroup.Size)}
	b, columns := ir.NewBuilder(f), make([]subgroup.Lanes, len(lane))
	for i := range f.ParamTypes {
		columns[i%len(lane)][i/len(lane)] = b.Arg(i)
	}
	results := subgroup.Expand(b, source, in, columns[0], columns[1:])
	b.Ret(b.Op(ir.OpConstruct, result, results[:]...))
	return f, b.Finish()
}
