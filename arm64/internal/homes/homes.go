// Package homes is the plain way to place a function, which suits debuggers. Package phielim
// gives the values virtual registers and plans the moves. Then each virtual register gets one
// machine register or one slot, its home, for life. The result has the form of the allocator's.
package homes

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/moves"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

// carriers are the registers of each class through which operands and results pass when their homes are slots.
type carriers [2][mach.MinRegisters]mach.Loc

// carriersFor finds them outside the given registers as far as it can.
func carriersFor(registers mach.Set) (through carriers, taken mach.Set) {
	spare := mach.Allocatable &^ mach.CalleeSaved &^ mach.VectorScratch(registers)
	for class := range through {
		for i := range through[class] {
			through[class][i] = (spare &^ taken).Of(mach.Class(class)).Prefer(^registers).First()
			taken |= mach.Only(through[class][i])
		}
	}
	return through, taken
}

// Usable returns the registers in which an instruction may find an operand that it does not fix.
func Usable(registers mach.Set) mach.Set {
	_, taken := carriersFor(registers)
	return registers | taken
}

// Placer holds memory that is reused from function to function. The zero Placer is ready for use.
type Placer struct {
	core    phielim.Context
	editor  edit.Editor
	chooser chooser

	f       *mach.Func
	plan    *phielim.Plan
	through carriers
	scratch mach.Set
	out     *regalloc.Result
	written mach.Set
	named   mach.Set

	sequencer         moves.Sequencer[mach.Loc]
	parallel, ordered []moves.Move[mach.Loc] // a move's Tag is its value
}

// Place places f in the given registers.
func (p *Placer) Place(ctx context.Context, f *mach.Func, registers mach.Set, options coalesce.Options) (_ *regalloc.Result, err error) {
	options.Scope, options.KeepGroups = coalesce.ScopeAll, true // homes are shared more tightly than virtual registers could be
	function := plain(&p.editor, f)
	p.plan, err = p.core.Eliminate(ctx, function, options)
	if err != nil {
		return nil, err
	}
	through, taken := carriersFor(registers)
	p.f, p.through, p.scratch, p.written, p.named = f, through, mach.VectorScratch(registers), 0, 0
	p.out = &regalloc.Result{
		Func: &f.Func, Order: f.Tree.Order, Locs: make([]regalloc.Loc, len(f.Operands)),
		Instrs: make([]ir.Span, len(f.Instrs)), Edges: make([]regalloc.EdgeResult, len(f.Edges)), Blocks: make([]regalloc.BlockResult, len(f.Blocks)),
		Values: make([]regalloc.ValueResult, len(f.Values)), Files: make([]regalloc.Usage, len(f.Machine.Files)),
	}
	p.out.Slots = p.chooser.choose(f, function, p.plan, &p.core.Coalescer, registers&^taken&^p.scratch, p.scratch)
	for v, r := range p.plan.RegOf {
		p.out.Values[v].Group = int32(r)
		if r != coalesce.NoReg && f.Facts[v].Class == mach.Memory {
			p.out.Values[v].Slot = mach.ToAllocator(p.chooser.home(r))
		}
	}
	for _, b := range p.out.Order {
		p.block(b)
	}
	p.summarise()
	return p.out, nil
}

func (p *Placer) summarise() {
	for r := range (p.written & mach.CalleeSaved).All {
		p.out.Saved = append(p.out.Saved, mach.ToAllocator(r))
	}
	for r := range p.named.All {
		l := mach.ToAllocator(r)
		p.out.Files[l.File()].Registers = l.Number() + 1
	}
	p.out.LayOutSlots()
	p.out.CountEdits()
}

// home returns Nowhere for a literal.
func (p *Placer) home(v regalloc.Value) mach.Loc { return p.chooser.home(p.plan.RegOf[v]) }

func (p *Placer) block(b ir.Block) {
	f, out := p.f, p.out
	result := &out.Blocks[b]
	result.Weight, result.Arrivals.Start = float32(f.Tree.BlockWeight(b)), int32(len(out.Arrivals))
	for _, param := range f.Params(b) {
		if home := p.home(param); home != mach.Nowhere {
			out.Arrivals = append(out.Arrivals, regalloc.Arrival{Value: param, Loc: mach.ToAllocator(home)})
		}
	}
	result.Arrivals.End = int32(len(out.Arrivals))
	code, start := f.Blocks[b].Instrs, int32(len(out.Edits))
	for i := int(code.Start); i < int(code.End); i++ {
		if i == 0 {
			p.receive(out.LocsOf(i))
		} else {
			end := p.instr(f.OperandsOf(i), out.LocsOf(i))
			out.Instrs[i] = ir.Span{Start: start, End: end}
			start = end
		}
	}
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		p.edge(int(e))
	}
}

func (p *Placer) receive(locs []regalloc.Loc) {
	for i, argument := range p.f.OperandsOf(0) {
		r := mach.FromAllocator(argument.Reg)
		locs[i] = p.name(r)
		if home := p.home(argument.Value); home != mach.Nowhere {
			p.parallel = append(p.parallel, moves.Move[mach.Loc]{Dst: home, Src: r, Tag: int32(argument.Value)})
		}
	}
	p.flush()
}

// instr places an instruction, and returns where the edits before it end.
func (p *Placer) instr(operands []regalloc.Operand, locs []regalloc.Loc) (end int32) {
	last := len(operands) - 1
	if last < 0 || !operands[last].Writes {
		p.fetch(operands, locs)
		return int32(len(p.out.Edits))
	}
	result, first := &operands[last], 0
	v, tied := result.Value, result.Constraint == regalloc.Tied
	if tied {
		first = 1
	}
	read := p.fetch(operands[first:last], locs[first:])
	dst, class := p.home(v), p.f.Facts[v].Class
	switch overwrites := (tied || !result.IsLate) && read.Has(dst); {
	case result.Constraint == regalloc.Fixed:
		dst = mach.FromAllocator(result.Reg)
	case class <= mach.Vector && (!mach.IsRegister(dst) || overwrites):
		dst = p.carrierOutside(class, read)
	}
	if base := operands[0].Value; tied {
		p.move(dst, p.home(base), base, base)
		locs[0] = p.name(dst)
	}
	end = int32(len(p.out.Edits))
	locs[last] = p.name(dst)
	p.written |= mach.Only(dst)
	p.move(p.home(v), dst, v, v)
	return end
}

// fetch brings operands to where an instruction can read them, and returns their registers.
func (p *Placer) fetch(operands []regalloc.Operand, locs []regalloc.Loc) (read mach.Set) {
	var carried [2]int
	for i, o := range operands {
		src, class := p.home(o.Value), p.f.Facts[o.Value].Class
		switch {
		case o.Constraint == regalloc.Optional:
			continue
		case o.Constraint == regalloc.Fixed:
			fixed := mach.FromAllocator(o.Reg)
			p.parallel = append(p.parallel, moves.Move[mach.Loc]{Dst: fixed, Src: src, Tag: int32(o.Value)})
			src = fixed
		case class <= mach.Vector && !mach.IsRegister(src):
			src = p.through[class][carried[class]]
			carried[class]++
			p.move(src, p.home(o.Value), o.Value, o.Value)
		}
		locs[i] = p.name(src)
		read |= mach.Only(src)
	}
	p.flush()
	return read
}

func (p *Placer) carrierOutside(class mach.Class, read mach.Set) mach.Loc {
	for _, r := range p.through[class] {
		if !read.Has(r) {
			return r
		}
	}
	return p.through[class][0] // it is written after all three are read
}

// edge makes the moves that the plan has for all edges into a block on each of them.
func (p *Placer) edge(e int) {
	f, out := p.f, &p.out.Edges[e]
	edge := &f.Source.Edges[e]
	out.Weight, out.Edits.Start = float32(f.Tree.EdgeWeight(edge)), int32(len(p.out.Edits))
	for _, list := range [...][]phielim.Move{p.plan.Moves(e), p.plan.SharedMoves(edge.To)} {
		for i, m := range list {
			arg, param := p.carried(e, list[i:])
			p.move(p.chooser.home(m.Dst), p.chooser.home(m.Src), arg, param)
		}
	}
	out.Edits.End = int32(len(p.out.Edits))
	if out.Edits.Len() > 0 {
		out.Place = phielim.OwnBlock
	}
}

// carried returns what the first of some moves carries on edge e, and what that then stands for.
// A shared move's own Value will not do, as it is that of one edge only.
func (p *Placer) carried(e int, list []phielim.Move) (arg, param regalloc.Value) {
	f, dst := p.f, list[0].Dst
	target := f.Source.Edges[e].To
	if i, ok := p.chooser.paramIn(dst, target); ok {
		return f.Args(e)[i], f.Params(target)[i]
	}
	// It breaks a cycle, whose last move takes the value from there to its parameter.
	last := slices.IndexFunc(list, func(m phielim.Move) bool { return m.Src == dst })
	arg, _ = p.carried(e, list[last:])
	return arg, arg
}

func (p *Placer) flush() {
	p.ordered, _ = p.sequencer.Append(p.ordered[:0], p.parallel, p)
	for _, m := range p.ordered {
		p.move(m.Dst, m.Src, regalloc.Value(m.Tag), regalloc.Value(m.Tag))
	}
	p.parallel = p.parallel[:0]
}

// Temp answers the sequencer.
func (p *Placer) Temp(m moves.Move[mach.Loc]) mach.Loc {
	return temp(p.f.Facts[m.Tag].Class, p.scratch)
}

// Faithful answers the sequencer.
func (p *Placer) Faithful(moves.Move[mach.Loc]) bool { return true }

func temp(class mach.Class, vectorScratch mach.Set) mach.Loc {
	if class == mach.Int {
		return mach.Scratch0
	}
	return vectorScratch.Last()
}

func (p *Placer) move(dst, src mach.Loc, from, to regalloc.Value) {
	if dst == src {
		return
	}
	edit := regalloc.Edit{Dst: p.name(dst), Src: p.name(src), Value: from, Bytes: int32(min(p.f.Bytes(from), p.f.Bytes(to)))}
	edit.Kind = regalloc.KindOf(edit.Dst, edit.Src)
	if to != from {
		edit.For = to
	}
	p.written |= mach.Only(dst)
	p.out.Edits = append(p.out.Edits, edit)
}

// name returns a location for the result.
func (p *Placer) name(l mach.Loc) regalloc.Loc {
	if l == mach.Flags {
		p.out.Files[mach.ConditionFile].Registers = 1
	}
	p.named |= mach.Only(l)
	return mach.ToAllocator(l)
}
