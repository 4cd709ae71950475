package fission

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// maxRepeated is the most instructions that a region runs again instead of loading their result.
const maxRepeated = 4

// maxUnshared is the most values that get a slot each. Without a parameter among them, sharing would save only memory.
const maxUnshared = 8

// keeper decides how a value gets from one region to another.
type keeper struct {
	shared []bool  // by value: see findShared
	weight []uint8 // by value: the instructions that it takes to compute again, or more than maxRepeated
	slotOf []int32 // by value: 1 + the index in slots, or 0
	slots  []slot
	seen   []bool // by value: another region reads it
	kept   []ir.Value
	pinned []ir.ValueDef
}

// slot is an array with an element for each round of a loop over the workgroup.
type slot struct {
	typ   ir.Type
	array ir.Value
}

// findShared marks each value of which one serves the whole workgroup, and dominates all its uses in the result.
func (s *splitter) findShared() {
	s.shared = scratch.Zeroed(s.shared, len(s.In.Values))
	for v := ir.Value(1); int(v) < len(s.shared); v++ {
		switch def := &s.In.Values[v]; {
		case def.IsLiteral(), def.Kind == ir.Param && def.Block == ir.Entry:
			s.shared[v] = v != s.index
		case s.analysis != nil && def.Kind != ir.Reserved:
			s.shared[v] = s.analysis.ShapeAt(v, s.analysis.Last()).Kind == uniform.Uniform
		}
	}
}

// isAddress reports whether in gives a pointer. Those are always computed again, since the checks of their uses follow them.
func (s *splitter) isAddress(in *ir.Instr) bool {
	return in != nil && (in.Op == ir.OpAccess || in.Op == ir.OpLocal || opaque.IsCast(s.In, in))
}

func (s *splitter) isRepeated(v ir.Value) bool {
	return s.weight[v] <= maxRepeated || s.isAddress(s.In.Def(v))
}

func (s *splitter) weighValues() {
	f := s.In
	s.findShared()
	s.weight = scratch.Zeroed(s.weight, len(f.Values))
	for _, b := range s.Tree().Order {
		for _, param := range f.Params(b) {
			if param != s.index && !s.shared[param] {
				s.weight[param] = maxRepeated + 1
			}
		}
		code := f.Code(b)
		for i := range code {
			if in := &code[i]; in.Result != ir.None && !s.shared[in.Result] {
				s.weight[in.Result] = uint8(min(s.weigh(in), maxRepeated+1))
			}
		}
	}
}

func (s *splitter) weigh(in *ir.Instr) int {
	args, weight := s.In.Args(in), 1
	switch {
	case in.Op == ir.OpAccess:
		weight = 0
	case in.Op == ir.OpLoad && s.isSteady(args[0]):
	case !in.Op.IsPure(), in.Op == ir.OpSDiv, in.Op == ir.OpUDiv, in.Op == ir.OpFDiv, in.Op == ir.OpSqrt:
		return maxRepeated + 1
	}
	for i, arg := range args {
		if i == 0 || arg != args[i-1] {
			weight += int(s.weight[arg])
		}
	}
	return weight
}

func (s *splitter) isSteady(pointer ir.Value) bool {
	for in := s.In.Def(pointer); in != nil && in.Op == ir.OpAccess; in = s.In.Def(pointer) {
		pointer = s.In.Args(in)[0]
	}
	def := &s.In.Values[pointer]
	return def.Kind == ir.GlobalRef && s.Steady(def.Index)
}

// isIdle reports whether a block does nothing that must be done for each invocation, other than to take parameters.
func (s *splitter) isIdle(b ir.Block) bool {
	return !slices.ContainsFunc(s.In.Code(b), func(in ir.Instr) bool {
		switch {
		case in.Op.IsTerminator():
			return in.Args.Len() > 0 && !s.shared[s.In.Args(&in)[0]]
		case in.Result == ir.None:
			return in.Op != ir.OpBarrier && in.Op != ir.OpFence
		}
		return !s.isRepeated(in.Result)
	})
}

// findSlots gives one to each value that another region needs, and to each parameter of a head.
func (s *splitter) findSlots(ctx context.Context, coalescer *coalesce.Context) error {
	f := s.In
	s.slotOf, s.seen, s.slots = scratch.Zeroed(s.slotOf, len(f.Values)), scratch.Zeroed(s.seen, len(f.Values)), s.slots[:0]
	kept := s.kept[:0]
	for _, b := range s.Tree().Order {
		read := func(values []ir.Value) {
			for _, v := range values {
				if !s.seen[v] && !s.shared[v] && s.regionOf[f.Values[v].Block] != s.regionOf[b] {
					s.seen[v], kept = true, append(kept, v)
				}
			}
		}
		code := f.Code(b)
		for i := range code {
			read(f.Args(&code[i]))
		}
		for _, edge := range f.Out(b) {
			read(f.EdgeArgs(&edge))
		}
	}
	// An address that is computed again needs its indices for longer than the coalescer knows, so they share no slot.
	for _, v := range kept {
		s.keepOperands(v)
	}
	for _, r := range s.regions[1:] {
		kept = append(kept, f.Params(r.head)...)
	}
	s.kept = slices.DeleteFunc(kept, func(v ir.Value) bool { return s.shared[v] || s.isRepeated(v) })
	if len(s.kept) > maxUnshared || slices.ContainsFunc(s.kept, func(v ir.Value) bool { return f.Values[v].Kind == ir.Param }) {
		return s.shareSlots(ctx, coalescer)
	}
	for _, v := range s.kept {
		s.keepAlone(v)
	}
	return nil
}

func (s *splitter) keepOperands(v ir.Value) {
	for in := s.In.Def(v); s.isAddress(in) && in.Op != ir.OpLocal && !s.shared[v]; in = s.In.Def(v) {
		for _, index := range s.In.Args(in)[1:] {
			s.keepAlone(index)
		}
		v = s.In.Args(in)[0]
		s.keepAlone(v)
	}
}

func (s *splitter) keepAlone(v ir.Value) {
	if s.slotOf[v] == 0 && !s.shared[v] && !s.isRepeated(v) {
		s.slotOf[v], s.seen[v] = s.newSlot(v), true
	}
}

func (s *splitter) newSlot(v ir.Value) int32 {
	s.slots = append(s.slots, slot{typ: s.In.Type(v)})
	return int32(len(s.slots))
}

func (s *splitter) shareSlots(ctx context.Context, coalescer *coalesce.Context) error {
	s.pinned = append(s.pinned[:0], s.In.Values...)
	pinned, kept := *s.In, s.kept
	pinned.Values = s.pinned
	for v := range pinned.Values {
		pinned.Values[v].Flags = ir.Pinned
	}
	for _, v := range kept {
		pinned.Values[v].Flags = 0
	}
	allocation, err := coalescer.Allocate(ctx, &pinned, coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore})
	if err != nil {
		return err
	}
	byRegister := make([]int32, len(allocation.Registers))
	for _, v := range kept {
		switch register := allocation.RegOf[v]; {
		case s.slotOf[v] != 0:
		case register == coalesce.NoReg:
			s.slotOf[v] = s.newSlot(v)
		case byRegister[register] == 0:
			byRegister[register] = s.newSlot(v)
			fallthrough
		default:
			s.slotOf[v] = byRegister[register]
		}
	}
	return nil
}

// isInPlace reports whether what an edge passes to a parameter needs no store.
func (s *splitter) isInPlace(param, arg ir.Value) bool {
	return s.shared[param] || s.In.Values[arg].Kind == ir.Undef || s.slotOf[arg] == s.slotOf[param] && s.seen[arg]
}
