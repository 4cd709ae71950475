// Package isel selects arm64 instructions for the primitives that the pass simplify leaves.
//
// It goes forwards and writes the allocator's function. An instruction that can absorb another,
// as an add does a shift, reads that one's operands instead, and a last sweep
// drops whatever is then unread.
//
// An integer narrower than its register has rubbish above it. A bool is 0 or 1,
// and a lane of bools is a mask of 32 bits; but since one from undefined memory
// may be anything, no clamp is left out on the strength of that.
package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/ranges"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// value is a value of the selected function, as opposed to the source.
type value = regalloc.Value

const (
	none      value = 0
	undefined value = mach.Undef
	zr        value = -1 // the zero register, where an instruction allows it
)

// Options steer selection.
type Options struct {
	Machine *regalloc.Machine
	Apple   bool // its variant of the calling convention
	KeepNil bool // a part of a large object at address 0 is at 0 too, so that Go knows the fault for a nil pointer
}

// Selector holds memory that is reused from function to function. The zero Selector is ready for use.
type Selector struct {
	values
	// Each of these parts calls only those above it.
	integers   integers
	conditions conditions
	lanes      laneMoves
	floats     floats
	vectors    vectors
	memory     memory
	calls      calls

	sweeper sweeper
}

// Select selects instructions for f, which must be simplified for Target. The result is valid until the next call.
func (s *Selector) Select(f *ir.Func, options Options) (*mach.Func, error) {
	s.reset(f, options)
	s.connectParts(options)
	s.memory.forget()
	for _, b := range s.tree.Order {
		s.selectBlock(b)
		if s.err != nil {
			return nil, s.err
		}
	}
	s.sweeper.sweep(&s.out)
	for b := range ir.Block(len(f.Blocks)) {
		if !s.tree.Reachable(b) {
			s.block = b
			s.calls.abandon()
		}
	}
	if len(s.out.Values) > ir.MaxValues {
		return nil, f.Errorf(f.Pos, "the machine code is past the limit of %d values", ir.MaxValues)
	}
	return &s.out, nil
}

func (s *Selector) connectParts(options Options) {
	v := &s.values
	s.integers = integers{v}
	s.conditions = conditions{v, &s.integers}
	s.lanes = laneMoves{v, &s.conditions}
	s.floats = floats{v, &s.lanes}
	s.vectors = vectors{v, &s.lanes, &s.floats}
	s.memory.values, s.memory.lanes, s.memory.conditions, s.memory.keepNil = v, &s.lanes, &s.conditions, options.KeepNil
	s.calls.values, s.calls.memory, s.calls.apple = v, &s.memory, options.Apple
}

func (s *Selector) selectBlock(b ir.Block) {
	code := s.src.Code(b)
	s.block, s.in = b, &code[0]
	s.open()
	s.ranges.Enter(b)
	if b == ir.Entry {
		s.calls.receive()
	} else {
		for _, param := range s.src.Params(b) {
			s.define(param, s.param(s.shapeOf(s.src.Type(param))))
		}
	}
	for i := 0; i < len(code) && s.err == nil; i++ {
		in := &code[i]
		s.in = in
		if s.uses[in.Result] == 1 && s.leaveToNext(in, &code[i+1]) {
			continue
		}
		t := s.src.Type(in.Result)
		result := s.instr(in.Op, t, s.src.Args(in))
		if in.Result == ir.None || s.err != nil {
			continue
		}
		s.define(in.Result, result)
		if ranges.Tracks(t) {
			s.defineRange()
		}
	}
	s.close()
}

// leaveToNext reports whether the next instruction takes over a comparison or an access that has no other use.
// That is so common that it pays not to select them.
func (s *Selector) leaveToNext(in, next *ir.Instr) bool {
	if next.Args.Len() == 0 || s.src.Operands[next.Args.Start] != in.Result {
		return false
	}
	switch next.Op {
	case ir.OpBr, ir.OpSelect:
		return in.Op.Is(ir.Compares) && !in.Op.Is(ir.Derived) && s.src.Type(in.Result) == ir.Bool
	case ir.OpLoad, ir.OpStore:
		if in.Op == ir.OpAccess && !s.memory.keepNil {
			s.memory.access(s.src.Args(in))
			return true
		}
	}
	return false
}

func (s *Selector) instr(op ir.Op, t ir.Type, args []ir.Value) value {
	in := s.in
	switch {
	case op.Is(ir.Lanewise) && !op.Is(ir.Rearranges|ir.Converts) && len(args) > 0:
		return s.arithmetic(op, t, args)
	case op == ir.OpCopy:
		return s.memory.anyValue(args[0])
	case op == ir.OpSelect:
		return s.choose(t, args[0], args[1], args[2])
	case op.Is(ir.Composes):
		return s.memory.composite(op, t, args)
	case op.Is(ir.Converts), op == ir.OpBitcast:
		return s.vectors.convert(op, t, args[0])
	case op.Is(ir.Memory) && op != ir.OpBarrier:
		return s.memory.instr(op, t, args)
	case opaque.IsIntrinsic(s.src, in) && s.src.Module.InBounds:
		return s.intrinsic(s.src.Names[in.Sym], t, args)
	case op == ir.OpCall:
		return s.calls.call(args)
	case op.IsTerminator():
		s.terminate(op, args)
		return none
	case op == ir.OpAny || op == ir.OpAll:
		return s.vectors.reduce(op, args[0])
	}
	return s.refuse()
}

func (s *Selector) arithmetic(op ir.Op, t ir.Type, args []ir.Value) value {
	switch {
	case t == ir.F32 || t == ir.F64:
		return s.floats.float(op, t, args)
	case decl.IsShortVector(t):
		return s.vectors.lanewise(op, t, args)
	case t == ir.Bool:
		return s.boolean(op, args)
	case t >= ir.I8 && t <= ir.I64:
		return s.integer(op, t, args)
	}
	return s.refuse()
}

func (s *Selector) intrinsic(name string, t ir.Type, args []ir.Value) value {
	switch name {
	case opaque.Cast:
		return s.memory.cast(args)
	case opaque.Halves:
		return s.vectors.halves(t, args[0])
	case opaque.LoadIf:
		return s.memory.loadIf(t, args[0], args[1])
	}
	s.memory.storeIf(args[0], args[1], args[2])
	return none
}

func (s *Selector) integer(op ir.Op, t ir.Type, args []ir.Value) value {
	size, first := intSize(t), value(len(s.upper))
	x, y := args[0], args[len(args)-1]
	var v value
	switch op {
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		v = s.conditions.extreme(op, size, x, y)
	default:
		v = s.integers.arithmetic(op, size, x, y)
	}
	if v >= first && s.out.Values[v].Kind == regalloc.Computed {
		s.upper[v] = min(s.bound(op, size, x, y), ones(widthOf(size)))
	}
	return v
}

func (s *Selector) boolean(op ir.Op, args []ir.Value) value {
	switch {
	case s.conditions.inFlags(s.in.Result):
		return s.bounded(s.conditions.set(asm.Cset, s.conditions.condition(s.in.Result)), 1)
	case op == ir.OpNot:
		return s.bounded(s.immediate(asm.EorImm, asm.W, s.value(args[0]), 1), s.upperOf(args[0])|1)
	case op == ir.OpAnd, op == ir.OpOr, op == ir.OpXor:
		return s.integer(op, ir.Bool, args)
	}
	return s.refuse()
}

func (s *Selector) choose(t ir.Type, by, x, y ir.Value) value {
	switch result := s.shapeOf(t); {
	case isSlot(result) && s.src.Type(by) != ir.Bool:
		return s.refuse()
	case isSlot(result):
		return s.memory.chooseAggregate(t, by, x, y)
	case result == word:
		size := intSize(t)
		v := s.conditions.chooseInt(s.conditions.condition(by), size, x, y)
		return s.bounded(v, pick(t == ir.Bool || t >= ir.I32, max(s.upperOf(x), s.upperOf(y)), ones(widthOf(size))))
	case s.src.Type(by) != ir.Bool:
		mask := s.value(by)
		if t.Bits() == 64 {
			mask = s.op(asm.VSxtl, asm.S2, quad, mask)
		}
		return s.vectors.blend(t, mask, s.value(x), s.value(y))
	case result == quad:
		return s.vectors.blend(t, s.op(asm.VDup, asm.S4, quad, s.conditions.mask(by)), s.value(x), s.value(y))
	default:
		c := s.conditions.condition(by)
		return s.inst(asm.Inst{Op: asm.Fcsel, Size: pick(result == single, asm.S, asm.D), Mod: c.holds}, result, s.value(x), s.value(y), c.flags)
	}
}

func (s *Selector) terminate(op ir.Op, args []ir.Value) {
	s.calls.passArguments()
	switch op {
	case ir.OpJump:
		s.end(s.begin(mach.Jump), nothing)
	case ir.OpBr:
		s.conditions.branch(args[0])
	case ir.OpSwitch:
		s.emit(mach.Switch, asm.Inst{Size: intSize(s.src.Type(args[0]))}, nothing, s.comparable(args[0], false))
	case ir.OpRet:
		s.calls.ret(args)
	case ir.OpUnreachable:
		s.end(s.begin(mach.Trap), nothing)
	default:
		s.refuse()
	}
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
