package simplify

import (
	"github.com/coalesce/coalesce/internal/pass/fold"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/walk"
	"github.com/coalesce/coalesce/ir"
)

// input knows the node that each value of the function has become.
type input struct {
	f        *ir.Func
	b        *fold.Builder
	readOnly []bool  // by global
	nodes    []value // by value
	counts   []int32 // by value; empty until they are asked for
}

func (in *input) reset(f *ir.Func, b *fold.Builder, readOnly []bool) {
	in.f, in.b, in.readOnly = f, b, readOnly
	in.nodes, in.counts = scratch.Zeroed(in.nodes, len(f.Values)), in.counts[:0]
}

// define also names the node after the first value that has a hint, or else after the first.
func (in *input) define(v ir.Value, as value) {
	in.nodes[v] = as
	if n := &in.b.Nodes[as]; n.Origin == ir.None || in.f.Values[n.Origin].Hint == 0 && in.f.Values[v].Hint != 0 {
		n.Origin = v
	}
}

func (in *input) node(v ir.Value) value {
	if in.nodes[v] == none {
		in.nodes[v] = in.literal(v)
	}
	return in.nodes[v]
}

func (in *input) literal(v ir.Value) value {
	b, def := in.b, &in.f.Values[v]
	switch def.Kind {
	case ir.Const:
		return b.Const(def.Type, def.Bits)
	case ir.Zero:
		return b.Zero(def.Type)
	case ir.Composite:
		return b.Build(def.Type, func(i int) value { return in.node(in.f.Elements(v)[i]) })
	case ir.GlobalRef:
		address := b.Literal(ir.GlobalRef, def.Type, uint64(def.Index))
		b.Nodes[address].ReadOnly = in.readOnly[def.Index]
		return address
	}
	return b.Undef(def.Type)
}

// uses counts those of a value.
func (in *input) uses(v ir.Value) int32 {
	if len(in.counts) == 0 {
		in.counts = walk.CountUses(in.counts, in.f)
	}
	return in.counts[v]
}
