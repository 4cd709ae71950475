// Package walk lists blocks and functions in the orders that several stages need, without recursion.
package walk

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Blocks lists the reachable blocks of f breadth first, which puts each after its dominators.
func Blocks(f *ir.Func) []ir.Block {
	return AppendBlocks(make([]ir.Block, 0, len(f.Blocks)), make([]bool, len(f.Blocks)), f)
}

// AppendBlocks is Blocks in the caller's memory: an empty list, and a false for each block.
func AppendBlocks(order []ir.Block, seen []bool, f *ir.Func) []ir.Block {
	order = append(order, ir.Entry)
	for i := 0; i < len(order); i++ {
		for _, e := range f.Out(order[i]) {
			if !seen[e.To] {
				seen[e.To], order = true, append(order, e.To)
			}
		}
	}
	return order
}

// CalleesFirst lists m's functions with a body that the roots lead to, each after those that it calls, cycles aside.
func CalleesFirst(m *ir.Module, roots ...*ir.Func) (order []*ir.Func) {
	type visit struct {
		f    *ir.Func
		rest []ir.Instr
	}
	var stack []visit
	seen := make([]bool, len(m.Funcs))
	enter := func(i int32) {
		if f := m.Funcs[i]; !seen[i] && len(f.Blocks) > 0 {
			seen[i], stack = true, append(stack, visit{f, f.Instrs})
		}
	}
	for _, root := range roots {
		for enter(root.Index); len(stack) > 0; {
			top := scratch.Pop(&stack)
			for len(top.rest) > 0 && top.rest[0].Op != ir.OpCall {
				top.rest = top.rest[1:]
			}
			if len(top.rest) == 0 {
				order = append(order, top.f)
			} else {
				stack = append(stack, visit{top.f, top.rest[1:]})
				enter(top.rest[0].Sym)
			}
		}
	}
	return order
}

// CountUses returns how often the instructions and edges of f read each value, in the memory of uses.
func CountUses(uses []int32, f *ir.Func) []int32 {
	uses = scratch.Zeroed(uses, len(f.Values))
	instrs, edges, operands := f.Instrs, f.Edges, f.Operands
	count := func(list ir.Span) {
		for i := list.Start; i < list.End; i++ {
			uses[operands[i]]++
		}
	}
	for i := range instrs {
		count(instrs[i].Args)
	}
	for i := range edges {
		count(edges[i].Args)
	}
	return uses
}
