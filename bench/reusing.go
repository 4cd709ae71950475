package main

import (
	"context"

	"github.com/coalesce/coalesce/bench/plain"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// reusingCompiler plans functions the fast way that docs/embedding.md teaches.
type reusingCompiler struct {
	b       *ir.Builder
	planner phielim.Context
	plain.Translator
}

// describeAll returns the work of describing and planning every function.
func describeAll(ctx context.Context, programs []*plain.Program, scope coalesce.Scope) func() error {
	c := &reusingCompiler{b: ir.NewBuilder(ir.NewModule().Declare("f", ir.Void)), planner: phielim.Context{Reuse: true}}
	return func() error {
		for _, p := range programs {
			c.b.Func().Module.Types = p.Types
			for i := range p.Funcs {
				if err := c.describe(p, &p.Funcs[i]); err != nil {
					return err
				}
				if _, err := c.planner.Eliminate(ctx, c.b.Func(), coalesce.Options{Scope: scope}); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (c *reusingCompiler) describe(p *plain.Program, f *plain.Func) error {
	b := c.b
	b.Reset(f.Result, f.Params...)
	b.UseNames(p.Names)
	c.IDs = c.IDs[:0]
	for id := range f.Values {
		v := &f.Values[id]
		switch {
		case id < len(f.Params):
			c.IDs = append(c.IDs, b.Arg(id))
		case v.IsConstant:
			c.IDs = append(c.IDs, plain.Constant(b, v))
		default:
			c.IDs = append(c.IDs, b.Reserve(v.Type))
		}
		if v.Name != 0 {
			b.Def(c.IDs[id]).Hint = ir.Name(v.Name)
		}
	}
	for range f.Blocks[1:] {
		b.NewBlock("")
	}
	for i := range f.Blocks {
		block := &f.Blocks[i]
		b.SetBlock(ir.Block(i))
		for _, phi := range block.Phis {
			b.BindParam(ir.Block(i), c.IDs[phi])
		}
		for k := range block.Instrs[:len(block.Instrs)-1] {
			in := &block.Instrs[k]
			b.Emit(in.Op, c.Result(in), in.Name, c.Values(in.Args)...)
		}
		c.Terminate(b, block)
	}
	return b.FinishUnverified()
}
