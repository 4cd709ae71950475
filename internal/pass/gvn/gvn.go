// Package gvn holds a function's values as a graph in which equal expressions
// are one node: global value numbering over the dominator tree (Briggs, Cooper
// and Simpson 1997). A new pure node is also hoisted out of the loops in which
// its operands do not change. No pure operation traps, so one may run where it is not needed.
//
// It is the lowest layer of the pass simplify, below split, fold and expand.
package gvn

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Value indexes Graph.Nodes.
type Value int32

// None is the absence of a value.
const None Value = 0

// Node is a value or an instruction.
type Node struct {
	Op       ir.Op // OpInvalid for a parameter or a literal
	Kind     ir.ValueKind
	ReadOnly bool // points into memory that nothing changes
	Type     ir.Type
	Block    ir.Block // of the input
	Instr    int32    // the input's instruction that it came from
	Origin   ir.Value // the input's value that names it
	user     Value    // see Number
	args     ir.Span  // of Graph.operands
	Bits     uint64   // a Const's bits, a global's index, a load's version of memory or a parameter's column
}

// Graph is the nodes of one function. Blocks must come in the dominator tree's pre-order.
type Graph struct {
	Nodes []Node // in an order that is valid for the code of each block
	Types *ir.Types
	Block ir.Block // that new nodes go to
	Instr int32    // that they come from
	Cost  int      // of running speculatively the nodes that were added to Block
	// Bypassed says, by block, that some edges go straight to its successors, so that nothing may be hoisted to it.
	Bypassed []bool

	tree     *dom.Tree
	loop     dom.LoopID // that Block is in
	operands []Value
	table    table
	indices  [16]Value // the first few i32s
}

// Reset empties the graph for the nodes of f.
func (g *Graph) Reset(f *ir.Func, tree *dom.Tree) {
	g.Types, g.tree = f.Module.Types, tree
	g.Nodes = append(scratch.Empty(g.Nodes, len(f.Values)+64), Node{})
	g.operands = scratch.Empty(g.operands, len(f.Operands))
	g.Bypassed = scratch.Zeroed(g.Bypassed, len(f.Blocks))
	g.table.reset(len(f.Instrs))
	clear(g.indices[:])
}

// Enter turns to a block, and to its first instruction.
func (g *Graph) Enter(b ir.Block, instr int32) {
	g.Block, g.loop, g.Instr, g.Cost = b, g.tree.LoopOf(b), instr, 0
}

// Type returns the type of v.
func (g *Graph) Type(v Value) ir.Type { return g.Nodes[v].Type }

// Op returns the operation that gives v.
func (g *Graph) Op(v Value) ir.Op { return g.Nodes[v].Op }

// IsLiteral reports whether v is a constant, undef or the address of a global.
func (g *Graph) IsLiteral(v Value) bool { return g.Nodes[v].Kind >= ir.Const }

// Args returns the operands of an instruction, or the parts of a composite literal.
func (g *Graph) Args(v Value) []Value {
	s := g.Nodes[v].args
	return g.operands[s.Start:s.End:s.End]
}

// Operands returns how many all the nodes have.
func (g *Graph) Operands() int { return len(g.operands) }

// Arg returns operand i of v.
func (g *Graph) Arg(v Value, i int32) Value { return g.operands[g.Nodes[v].args.Start+i] }

// Add returns a new node, which is not shared and costs nothing.
func (g *Graph) Add(op ir.Op, kind ir.ValueKind, t ir.Type, bits uint64, args []Value) Value {
	n := scratch.Push(&g.Nodes)
	n.Op, n.Kind, n.Type, n.Bits, n.Instr = op, kind, t, bits, g.Instr
	if kind < ir.Const {
		n.Block = g.Block
	}
	n.args.Start = int32(len(g.operands))
	for _, arg := range args { //nolint:staticcheck // for so few, a loop beats the call to memmove
		g.operands = append(g.operands, arg)
	}
	n.args.End = int32(len(g.operands))
	return Value(len(g.Nodes) - 1)
}

// Fixed adds an instruction that stays where it is.
func (g *Graph) Fixed(op ir.Op, t ir.Type, args ...Value) Value {
	g.Cost += Never
	return g.Add(op, ir.Result, t, 0, args)
}

// Literal returns the one node for a literal.
func (g *Graph) Literal(kind ir.ValueKind, t ir.Type, bits uint64, parts ...Value) Value {
	return g.Number(ir.OpInvalid, kind, t, bits, parts)
}

// Const returns the scalar or vector whose every lane holds bits.
func (g *Graph) Const(t ir.Type, bits uint64) Value {
	return g.Literal(ir.Const, t, ir.Truncate(t, bits))
}

// Int returns n in every lane of an integer type.
func (g *Graph) Int(t ir.Type, n int) Value { return g.Const(t, uint64(n)) }

// Float returns x in every lane of a float type.
func (g *Graph) Float(t ir.Type, x float64) Value { return g.Const(t, ir.FloatBits(t, x)) }

// Index returns i, which is not negative, as an i32.
func (g *Graph) Index(i int) Value {
	if i >= len(g.indices) {
		return g.Int(ir.I32, i)
	}
	if g.indices[i] == None {
		g.indices[i] = g.Int(ir.I32, i)
	}
	return g.indices[i]
}

// Undef returns the literal of any type whose contents do not matter.
func (g *Graph) Undef(t ir.Type) Value { return g.Literal(ir.Undef, t, 0) }

// Zero returns the literal of any type with all bits zero.
func (g *Graph) Zero(t ir.Type) Value {
	if t.Lanes() > 0 {
		return g.Const(t, 0)
	}
	return g.Literal(ir.Zero, t, 0)
}

// ConstBits returns what every lane of v holds, if v is such a constant.
func (g *Graph) ConstBits(v Value) (uint64, bool) {
	n := &g.Nodes[v]
	return n.Bits, n.Kind == ir.Const
}
