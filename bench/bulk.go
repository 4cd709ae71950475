package main

import (
	"context"

	"github.com/coalesce/coalesce/bench/plain"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// bulkCompiler plans functions the fast way that docs/embedding.md teaches. Its value n is the library's n+1.
type bulkCompiler struct {
	f       *ir.Func
	planner phielim.Context
}

// describeAll returns the work of describing and planning every function.
func describeAll(ctx context.Context, programs []*plain.Program, scope coalesce.Scope) func() error {
	c := &bulkCompiler{f: ir.NewModule().Declare("f", ir.Void), planner: phielim.Context{Reuse: true}}
	return func() error {
		for _, p := range programs {
			c.f.Module.Types, c.f.Names = p.Types, p.Names
			for i := range p.Funcs {
				if err := describe(c.f, &p.Funcs[i]); err != nil {
					return err
				}
				if _, err := c.planner.Eliminate(ctx, c.f, coalesce.Options{Scope: scope}); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func describe(f *ir.Func, from *plain.Func) error {
	f.Clear()
	f.Result, f.ParamTypes = from.Result, from.Params
	values := f.AddValues(len(from.Values))
	for i := range values {
		v, def := &from.Values[i], &values[i]
		def.Type, def.Hint = v.Type, ir.Name(v.Name)
		switch {
		case !v.IsConstant:
		case v.Type.IsScalar():
			def.Kind, def.Bits = ir.Const, v.Bits
		default:
			def.Kind = ir.Zero
		}
	}
	for i := range from.Params {
		f.Operands = append(f.Operands, ir.Value(i+1))
	}
	for b := range from.Blocks {
		describeBlock(f, &from.Blocks[b])
	}
	f.Blocks[ir.Entry].Params = ir.Span{End: int32(len(from.Params))}
	return f.Complete()
}

func describeBlock(f *ir.Func, from *plain.Block) {
	block, instrs, edges := f.AddBlock(len(from.Instrs), len(from.Edges))
	operands := f.Operands
	operands, block.Params = appendOperands(operands, from.Phis)
	for i := range instrs {
		in, out := &from.Instrs[i], &instrs[i]
		out.Op, out.Result, out.Sym = in.Op, ir.Value(in.Result+1), in.Name
		operands, out.Args = appendOperands(operands, in.Args)
	}
	for i := range edges {
		edge, out := &from.Edges[i], &edges[i]
		out.To, out.Case = ir.Block(edge.To), edge.Case
		operands, out.Args = appendOperands(operands, edge.Args)
	}
	f.Operands = operands
}

func appendOperands(operands []ir.Value, ids []int32) ([]ir.Value, ir.Span) {
	start := int32(len(operands))
	for _, id := range ids {
		operands = append(operands, ir.Value(id+1))
	}
	return operands, ir.Span{Start: start, End: int32(len(operands))}
}
