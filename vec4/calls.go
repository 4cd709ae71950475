package vec4

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Registers returns how many registers f needs together with what it calls.
// Recursion is not counted: how deep it goes is known only at run time.
func (p *Program) Registers(f *ir.Func) int { return p.needs[f.Index] }

// calls yields each call in fn's code, with the source's instruction.
func (fn *Func) calls() iter.Seq2[*Instr, *ir.Instr] {
	return func(yield func(*Instr, *ir.Instr) bool) {
		for i := range fn.instrs {
			if in := &fn.Source.Instrs[fn.instrs[i].Source]; in.Op == ir.OpCall && !yield(&fn.instrs[i], in) {
				return
			}
		}
	}
}

// stack puts the registers of f's callees after its own, and allocates f again if they do not fit there.
func (p *Program) stack(ctx context.Context, c *Context, f *ir.Func, options Options) (err error) {
	fn := p.Funcs[f.Index]
	own := fn.Stats.Registers
	for placed, in := range fn.calls() {
		if own+p.needs[in.Sym] <= p.file {
			continue
		}
		if options.NoSpill {
			live, err := c.liveAfter(ctx, f, options, placed.Source)
			return cmp.Or(err, f.Errorf(in.Pos, "the call of @%s needs %d registers and the file has %d; the caller holds %d of them, and after it these are live: %s",
				p.Module.Funcs[in.Sym].Name, own+p.needs[in.Sym], p.file, own, live))
		}
		fn, err = p.makeRoom(ctx, c, f, options)
		if err != nil {
			return err
		}
		break
	}
	needs := fn.Stats.Registers
	for placed, in := range fn.calls() {
		below := fn.Stats.Registers
		if placed.Overlays {
			below = 0
		}
		needs = max(needs, below+p.needs[in.Sym])
	}
	p.Funcs[f.Index], p.needs[f.Index] = fn, needs
	return nil
}

// makeRoom tries f in as many registers as all its callees leave, in as many as it has, and in
// the whole file. Callees that do not fit after those overlay them. It keeps what spills least.
func (p *Program) makeRoom(ctx context.Context, c *Context, f *ir.Func, options Options) (best *Func, err error) {
	first, deepest := p.Funcs[f.Index], 0
	for _, in := range first.calls() {
		deepest = max(deepest, p.needs[in.Sym])
	}
	for _, own := range slices.Compact([]int{p.file - deepest, first.Stats.Registers, p.file}) {
		if own == 0 {
			continue
		}
		options.Registers = own
		overlays := func(callee int32) bool { return own+p.needs[callee] > p.file }
		if own+deepest <= p.file {
			overlays = nil
		}
		var fn *Func
		fn, err = c.allocate(ctx, f, options, overlays)
		if err == nil && (best == nil || fn.Stats.Spills+fn.Stats.Reloads < best.Stats.Spills+best.Stats.Reloads) {
			best = fn
		}
	}
	if best == nil {
		return nil, err
	}
	return best, nil
}
