package arm64

import (
	"context"

	"github.com/coalesce/coalesce/arm64/internal/describe"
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
	describer describe.Describer
	allocator regalloc.Context
	homes     homes.Placer
	emitter   emit.Emitter

	machine    *regalloc.Machine
	machineFor [2]mach.Set // the arguments that it was made from
}

func (c *compiler) compile(ctx context.Context, p *Program, f *Function) (err error) {
	defer guard.Recover(&err, "the arm64 stage")
	if p.options.Check && f.lowered.Index >= p.firstAdded {
		if err := f.lowered.Verify(); err != nil {
			return err
		}
	}
	selected, described, err := c.describe(p, f)
	if err != nil {
		return err
	}
	options := p.options
	placed := mach.Placed{Func: selected, VectorScratch: mach.VectorScratch(mach.Set(f.registers))}
	if options.FixedHomes {
		placed.Allocation, err = c.homes.Place(ctx, selected, described, mach.Set(f.registers), coalesce.Options{Names: options.Names, Effort: options.Effort})
	} else {
		placed.Allocation, err = c.allocator.Allocate(ctx, described, regalloc.Options{Names: options.Names, Effort: options.Effort})
	}
	if err != nil {
		return err
	}
	if options.Check {
		if err := check.Allocation(placed.Allocation); err != nil {
			return err
		}
	}
	out, err := c.emitter.Emit(&placed, emit.Options{Protected: options.Target == Linux, Local: f.code.Local})
	if err != nil {
		return err
	}
	*f.code, f.origins, f.Stats = out.Func, out.Origins, statsOf(&out)
	return nil
}

// describe selects instructions for f, and describes them to the allocator.
func (c *compiler) describe(p *Program, f *Function) (*mach.Func, *regalloc.Func, error) {
	target, registers := p.options.Target, mach.Set(f.registers)
	selected, err := c.selector.Select(f.lowered, isel.Options{Apple: target == Apple, KeepNil: target == Go && p.Layout == nil})
	if err != nil {
		return nil, nil, err
	}
	wanted := [2]mach.Set{registers, mach.VectorScratch(registers)}
	if p.options.FixedHomes {
		wanted[0] = homes.Usable(registers)
	}
	if c.machineFor != wanted {
		c.machine, err = describe.Machine(wanted[0], wanted[1])
		if err != nil {
			return nil, nil, err
		}
		c.machineFor = wanted
	}
	described, err := c.describer.Func(c.machine, selected, f.lowered)
	return selected, described, err
}

// MachineFuncs returns each of Functions as the register allocator gets it.
func (p *Program) MachineFuncs() (funcs []*regalloc.Func, err error) {
	defer guard.Recover(&err, "the arm64 stage")
	c := new(compiler)
	for _, f := range p.Functions {
		c = &compiler{machine: c.machine, machineFor: c.machineFor} // each keeps its memory
		_, described, err := c.describe(p, f)
		if err != nil {
			return nil, err
		}
		funcs = append(funcs, described)
	}
	return funcs, nil
}
