package arm64

import (
	"context"

	"github.com/coalesce/coalesce/arm64/internal/emit"
	"github.com/coalesce/coalesce/arm64/internal/homes"
	"github.com/coalesce/coalesce/arm64/internal/isel"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/regalloc"
)

// compiler is the memory that one thread reuses from function to function.
type compiler struct {
	selector  isel.Selector
	allocator regalloc.Context
	homes     homes.Placer
	emitter   emit.Emitter

	// A dispatch has more registers than the input's own functions.
	own, added machine
}

// machine is one with the arguments that it was made from.
type machine struct {
	*regalloc.Machine
	from [2]mach.Set
}

func (c *compiler) compile(ctx context.Context, p *Program, f *Function) (err error) {
	defer guard.Recover(&err, "the arm64 stage")
	if p.options.Check && f.lowered.Index >= p.firstAdded {
		if err := f.lowered.Verify(); err != nil {
			return err
		}
	}
	selected, err := c.selectFor(p, f)
	if err != nil {
		return err
	}
	options := p.options
	var placed *regalloc.Result
	if options.FixedHomes {
		placed, err = c.homes.Place(ctx, selected, mach.Set(f.registers), coalesce.Options{Names: options.Names, Effort: options.Effort})
	} else {
		placed, err = c.allocator.Allocate(ctx, &selected.Func, regalloc.Options{Names: options.Names, Effort: options.Effort})
	}
	if err != nil {
		return err
	}
	if options.Check {
		if err := check.Allocation(placed); err != nil {
			return err
		}
	}
	out, err := c.emitter.Emit(selected, placed, emit.Options{Protected: options.Target == Linux, Local: f.code.Local, VectorScratch: mach.VectorScratch(mach.Set(f.registers))})
	if err != nil {
		return err
	}
	*f.code, f.origins, f.Stats = out.Func, out.Origins, statsOf(&out)
	return nil
}

// selectFor selects instructions for f, on a machine with its registers.
func (c *compiler) selectFor(p *Program, f *Function) (_ *mach.Func, err error) {
	target, registers := p.options.Target, mach.Set(f.registers)
	wanted := [2]mach.Set{registers, mach.VectorScratch(registers)}
	if p.options.FixedHomes {
		wanted[0] = homes.Usable(registers)
	}
	m := &c.own
	if f.lowered.Index >= p.firstAdded {
		m = &c.added
	}
	if m.from != wanted {
		m.Machine, err = mach.Machine(wanted[0], wanted[1])
		if err != nil {
			return nil, err
		}
		m.from = wanted
	}
	return c.selector.Select(f.lowered, isel.Options{Machine: m.Machine, Apple: target == Apple, KeepNil: target == Go && p.Layout == nil})
}

// MachineFuncs returns each of Functions as the register allocator gets it.
func (p *Program) MachineFuncs() (funcs []*regalloc.Func, err error) {
	defer guard.Recover(&err, "the arm64 stage")
	c := new(compiler)
	for _, f := range p.Functions {
		c = &compiler{own: c.own, added: c.added} // each keeps its memory
		selected, err := c.selectFor(p, f)
		if err != nil {
			return nil, err
		}
		funcs = append(funcs, &selected.Func)
	}
	return funcs, nil
}
