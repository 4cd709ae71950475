package main

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// allocate is all the glue: it describes s, makes one call, and reads the plan back.
func allocate(ctx context.Context, s *shader) (*homes, error) {
	types := []ir.Type{ir.Bool, ir.I32, ir.F32, ir.Vec(ir.F32, 2), ir.Vec(ir.F32, 3), ir.Vec(ir.F32, 4)} // by kind
	b := ir.NewBuilder(ir.NewModule().Declare("shade", types[vec4], types[vec2], types[float]))
	ids := []ir.Value{b.SetHint(b.Arg(0), "uv"), b.SetHint(b.Arg(1), "time")} // by our own id
	for _, v := range s.values[len(ids):] {
		ids = append(ids, b.SetHint(b.Reserve(types[v.kind]), v.name))
	}
	idOf := func(v int) ir.Value { return ids[v] }
	for range s.blocks[1:] {
		b.NewBlock("") // numbered from 1 in order, like ours
	}
	for i, block := range s.blocks {
		b.SetBlock(ir.Block(i))
		for _, p := range block.phis {
			b.BindParam(ir.Block(i), ids[p.result])
		}
		for _, in := range block.instrs {
			b.Emit(ir.OpOpaque, ids[in.result], b.Symbol(in.format), each(in.operands, idOf)...)
		}
		if len(block.succs) == 1 {
			b.Jump(ir.Block(block.succs[0]), each(s.blocks[block.succs[0]].phis, func(p phi) ir.Value { return ids[p.from[i]] })...)
			continue
		}
		test := b.Opaque(block.test.format, types[block.test.kind], each(block.test.operands, idOf)...)
		b.Def(test).Flags = ir.Pinned // written in place, so it needs no variable
		if len(block.succs) == 0 {
			b.Ret(test)
		} else {
			b.Branch(test, ir.To(ir.Block(block.succs[0])), ir.To(ir.Block(block.succs[1])))
		}
	}
	if err := b.Finish(); err != nil {
		return nil, err
	}
	plan, err := phielim.Eliminate(ctx, b.Func(), coalesce.Options{Scope: coalesce.ScopeAll})
	if err != nil {
		return nil, err
	}
	h := &homes{variableOf: each(ids, func(v ir.Value) int { return int(plan.RegOf[v]) }), onEdge: map[[2]int][]phielim.Move{}}
	for r, reg := range plan.Registers {
		h.variables = append(h.variables, variable{value{plan.Func.Names[reg.Name], kind(slices.Index(types, reg.Type))}, int(plan.Declare[r])})
	}
	for e, edge := range plan.Func.Edges {
		h.onEdge[[2]int{int(edge.From), int(edge.To)}] = slices.Concat(plan.Moves(e), plan.SharedMoves(edge.To))
	}
	return h, nil
}
