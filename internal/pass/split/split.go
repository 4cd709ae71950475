// Package split makes composites, and takes them apart, with as few instructions as it can.
//
// Small aggregates, and the vectors that the target does not hold whole, are split.
// A value of a split type is always a literal or a construct of its parts, so
// taking it apart needs no instruction, and the construct dies unless something
// needs the whole. What is not split is a leaf.
package split

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/ir"
)

type value = gvn.Value

const none = gvn.None

// Builder adds composites to a graph.
type Builder struct {
	gvn.Graph
	splitTypes
	Target *pass.Target

	stack []value // on which lists of operands are gathered; whoever pushes pops
}

// Reset empties the graph for the nodes of f.
func (b *Builder) Reset(f *ir.Func, tree *dom.Tree, target *pass.Target) {
	b.Graph.Reset(f, tree)
	b.reset(f, target)
	b.Target, b.stack = target, b.stack[:0]
}

func (b *Builder) push(v value) { b.stack = append(b.stack, v) }

// Pure returns the result of an instruction that may be shared, hoisted and run
// speculatively. A large aggregate is none of these: living longer would cost it a copy.
func (b *Builder) Pure(op ir.Op, t ir.Type, args ...value) value {
	if b.isAggregate(t) {
		return b.Explode(b.Fixed(op, t, args...))
	}
	return b.Explode(b.Number(op, ir.Result, t, 0, args))
}

// AppendLeaves appends those of v.
func (b *Builder) AppendLeaves(leaves []value, v value) []value {
	if !b.IsSplit(b.Type(v)) {
		return append(leaves, v)
	}
	for i := range b.Types.Info(b.Type(v)).Parts() {
		leaves = b.AppendLeaves(leaves, b.Part(v, i))
	}
	return leaves
}

// Assemble is the reverse: it makes a value of type t from the first of the leaves, and drops them.
func (b *Builder) Assemble(t ir.Type, leaves *[]value) value {
	if b.IsSplit(t) {
		return b.Build(t, func(i int) value { return b.Assemble(b.PartType(t, i), leaves) })
	}
	v := (*leaves)[0]
	*leaves = (*leaves)[1:]
	return v
}

// Build constructs a composite from what part returns for each index.
func (b *Builder) Build(t ir.Type, part func(i int) value) value {
	mark := len(b.stack)
	for i := range b.Types.Info(t).Parts() {
		b.push(part(i))
	}
	v := b.Construct(t, b.stack[mark:]...)
	b.stack = b.stack[:mark]
	return v
}

// Explode takes apart a value that an instruction yields whole, if its type is split.
func (b *Builder) Explode(v value) value {
	if !b.IsSplit(b.Type(v)) {
		return v
	}
	mark := len(b.stack)
	b.push(v)
	v = b.extractLeaves(b.Type(v), mark)
	b.stack = b.stack[:mark]
	return v
}

// extractLeaves extracts a t from the aggregate at mark in the stack, by the
// indices above it. Doing it all now lets the aggregate be updated in place afterwards.
func (b *Builder) extractLeaves(t ir.Type, mark int) value {
	if !b.IsSplit(t) {
		return b.Pure(ir.OpExtract, t, b.stack[mark:]...)
	}
	var parts [maxLeaves]value
	n := b.Types.Info(t).Parts()
	for i := range n {
		b.push(b.Index(i))
		parts[i] = b.extractLeaves(b.PartType(t, i), mark)
		b.stack = b.stack[:len(b.stack)-1]
	}
	return b.Construct(t, parts[:n]...)
}

// updateLeaves is the reverse: it replaces the aggregate at mark by one that holds v.
func (b *Builder) updateLeaves(v value, mark int) {
	top := len(b.stack)
	if t := b.Type(v); b.IsSplit(t) && !b.IsLiteral(v) {
		for i := range b.Types.Info(t).Parts() {
			b.push(b.Index(i))
			b.updateLeaves(b.Part(v, i), mark)
			b.stack = b.stack[:top]
		}
		return
	}
	b.push(v)
	updated := b.Pure(ir.OpUpdate, b.Type(b.stack[mark]), b.stack[mark:]...)
	b.stack = b.stack[:top]
	b.stack[mark] = updated
}
