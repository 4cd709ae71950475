package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// source answers questions about the function that instructions are selected for.
type source struct {
	src   *ir.Func
	types *ir.Types
	tree  dom.Tree
	uses  []int32   // by value
	block ir.Block  // at hand
	in    *ir.Instr // at hand
	err   error
}

func (s *source) survey(f *ir.Func) {
	s.src, s.types, s.err = f, f.Module.Types, nil
	s.tree.Compute(f)
	s.uses = walk.CountUses(s.uses, f)
}

func (s *source) refuse() value {
	name := s.in.Op.String()
	if s.in.Op == ir.OpOpaque {
		name += " " + s.src.Names[s.in.Sym]
	}
	return s.fail("arm64 cannot compile %s", name)
}

func (s *source) fail(format string, args ...any) value {
	if s.err == nil {
		s.err = s.src.Errorf(s.in.Pos, format, args...)
	}
	return undefined
}

func (s *source) classOf(t ir.Type) mach.Class { return mach.ClassOf(s.types, t) }

// local returns the operands of v if it is the result of op in the block at hand.
// Absorbing an instruction from elsewhere might draw it into a loop.
func (s *source) local(v ir.Value, op ir.Op) []ir.Value {
	if def := &s.src.Values[v]; def.Kind == ir.Result && def.Block == s.block && s.src.Instrs[def.Index].Op == op {
		return s.src.Args(&s.src.Instrs[def.Index])
	}
	return nil
}

// sole is local for a value with no other use, whose instruction goes once it is absorbed.
func (s *source) sole(v ir.Value, op ir.Op) []ir.Value {
	if s.uses[v] != 1 {
		return nil
	}
	return s.local(v, op)
}

func (s *source) isLiteral(v ir.Value) bool { return s.src.Values[v].IsLiteral() }

// constant returns the bits of a scalar literal, or those that all lanes of a vector literal have.
func (s *source) constant(v ir.Value) (bits uint64, ok bool) {
	def := &s.src.Values[v]
	if def.Kind != ir.Composite {
		return def.Bits, def.Kind == ir.Const || def.Kind == ir.Zero
	}
	bits = s.laneBits(v, 0)
	for i := range def.Type.Lanes() {
		if s.laneBits(v, i) != bits {
			return 0, false
		}
	}
	return bits, def.Type.IsVector()
}

func (s *source) isConstant(v ir.Value, bits uint64) bool {
	got, ok := s.constant(v)
	return ok && got == bits
}

// laneBits returns a lane of a scalar or vector literal.
func (s *source) laneBits(v ir.Value, lane int) uint64 {
	if s.src.Values[v].Kind == ir.Composite {
		v = s.src.Elements(v)[lane]
	}
	return s.src.Values[v].Bits
}

// clampConstant returns a literal index, brought within a length.
func (s *source) clampConstant(index ir.Value, length int) (int, bool) {
	n, ok := s.src.Int(index)
	return int(min(max(n, 0), int64(length-1))), ok
}
