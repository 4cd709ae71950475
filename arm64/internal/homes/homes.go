// Package homes is the plain way to place a function, which suits debuggers. Package phielim
// gives the values virtual registers and plans the moves. Then each virtual register gets one
// machine register or one slot, its home, for life. The result has the form of the allocator's.
package homes

import (
	"context"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/coalesce"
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

// Place places f, of which described is the description, in the given registers.
func (p *Placer) Place(ctx context.Context, f *mach.Func, described *regalloc.Func, registers mach.Set, options coalesce.Options) (_ *regalloc.Result, err error) {
	options.Scope, options.KeepGroups = coalesce.ScopeAll, true // homes are shared more tightly than virtual registers could be
	completeEdges(f)
	p.plan, err = p.core.Eliminate(ctx, &f.Func, options)
	if err != nil {
		return nil, err
	}
	through, taken := carriersFor(registers)
	p.f, p.through, p.scratch, p.written, p.named = f, through, mach.VectorScratch(registers), 0, 0
	p.out = &regalloc.Result{
		Func: described, Order: f.Tree.Order, Locs: make([]regalloc.Loc, len(described.Operands)),
		Instrs: make([]ir.Span, len(described.Instrs)), Edges: make([]regalloc.EdgeResult, len(f.Edges)), Blocks: make([]regalloc.BlockResult, len(f.Blocks)),
		Values: make([]regalloc.ValueResult, len(f.Values)), Files: make([]regalloc.Usage, len(described.Machine.Files)),
	}
	p.out.Slots = p.chooser.choose(f, p.plan, &p.core.Coalescer, registers&^taken&^p.scratch, p.scratch)
	for v, r := range p.plan.RegOf {
		p.out.Values[v].Group = int32(r)
		if r != coalesce.NoReg && f.Classes[v] == mach.Memory {
			p.out.Values[v].Slot = mach.ToAllocator(p.home(ir.Value(v)))
		}
	}
	for _, b := range p.out.Order {
		p.block(b)
	}
	p.summarise()
	return p.out, nil
}

// completeEdges passes undef on the edges of unreachable blocks, which selection leaves with no arguments.
func completeEdges(f *mach.Func) {
	for e := range f.Edges {
		edge := &f.Edges[e]
		if f.Tree.Index(edge.From) >= 0 {
			continue
		}
		edge.Args.Start = int32(len(f.Operands))
		for range f.Params(edge.To) {
			f.Operands = append(f.Operands, mach.Undef)
		}
		edge.Args.End = int32(len(f.Operands))
	}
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
func (p *Placer) home(v ir.Value) mach.Loc { return p.chooser.home(p.plan.RegOf[v]) }

func (p *Placer) block(b ir.Block) {
	f, out := p.f, p.out
	result := &out.Blocks[b]
	result.Weight, result.Arrivals.Start = float32(f.Tree.BlockWeight(b)), int32(len(out.Arrivals))
	for _, param := range out.Func.Params(b) {
		if home := p.home(ir.Value(param)); home != mach.Nowhere {
			out.Arrivals = append(out.Arrivals, regalloc.Arrival{Value: param, Loc: mach.ToAllocator(home)})
		}
	}
	result.Arrivals.End = int32(len(out.Arrivals))
	code, start := out.Func.Blocks[b].Instrs, int32(len(out.Edits))
	for i := int(code.Start); i < int(code.End); i++ {
		if id := out.Func.Instrs[i].ID; id == mach.Arrival {
			p.receive(out.LocsOf(i))
		} else {
			end := p.instr(&f.Instrs[id], out.LocsOf(i))
			out.Instrs[i] = ir.Span{Start: start, End: end}
			start = end
		}
	}
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		p.edge(int(e))
	}
}

func (p *Placer) receive(locs []regalloc.Loc) {
	for i, param := range p.f.Params(ir.Entry) {
		locs[i] = p.name(p.f.Arrivals[i])
		if home := p.home(param); home != mach.Nowhere {
			p.parallel = append(p.parallel, moves.Move[mach.Loc]{Dst: home, Src: p.f.Arrivals[i], Tag: int32(param)})
		}
	}
	p.flush()
}

// instr places an instruction, and returns where the edits before it end.
func (p *Placer) instr(in *ir.Instr, locs []regalloc.Loc) (end int32) {
	f := p.f
	args, rules, v := f.Args(in), &f.Instr(in).Constraints, in.Result
	read := p.fetch(in, locs)
	dst, _ := f.FixedPlaces(in)
	if dst == mach.Nowhere {
		dst = p.home(v)
		overwrites := (rules.Tied || rules.Early) && read.Has(dst)
		if v != ir.None && f.Classes[v] <= mach.Vector && (!mach.IsRegister(dst) || overwrites) {
			dst = p.carrierOutside(f.Classes[v], read)
		}
	}
	if rules.Tied {
		p.move(dst, p.home(args[0]), args[0], args[0])
		locs[0] = p.name(dst)
	}
	end = int32(len(p.out.Edits))
	if v != ir.None {
		locs[len(args)] = p.name(dst)
		p.written |= mach.Only(dst)
		p.move(p.home(v), dst, v, v)
	}
	return end
}

// fetch brings the operands, other than one that is tied, to where an instruction can read them, and returns their registers.
func (p *Placer) fetch(in *ir.Instr, locs []regalloc.Loc) (read mach.Set) {
	f := p.f
	args, rules := f.Args(in), &f.Instr(in).Constraints
	_, fixed := f.FixedPlaces(in)
	var carried [2]int
	for i, arg := range args {
		src, class := p.home(arg), f.Classes[arg]
		switch {
		case i == 0 && rules.Tied, i == len(args)-1 && rules.Optional:
			continue
		case fixed != nil && fixed[i] != mach.Nowhere:
			p.parallel = append(p.parallel, moves.Move[mach.Loc]{Dst: fixed[i], Src: src, Tag: int32(arg)})
			src = fixed[i]
		case class <= mach.Vector && !mach.IsRegister(src):
			src = p.through[class][carried[class]]
			carried[class]++
			p.move(src, p.home(arg), arg, arg)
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
	edge := &f.Edges[e]
	out.Weight, out.Edits.Start = float32(f.Tree.EdgeWeight(edge)), int32(len(p.out.Edits))
	for _, list := range [...][]phielim.Move{p.plan.Moves(e), p.plan.SharedMoves(edge.To)} {
		for _, m := range list {
			arg, param := m.Value, m.Value
			if i, ok := p.chooser.paramIn(m.Dst, edge.To); ok {
				arg, param = f.EdgeArgs(edge)[i], f.Params(edge.To)[i]
			}
			p.move(p.chooser.home(m.Dst), p.chooser.home(m.Src), arg, param)
		}
	}
	if out.Edits.End = int32(len(p.out.Edits)); out.Edits.Len() > 0 {
		out.Place = phielim.OwnBlock
	}
}

func (p *Placer) flush() {
	p.ordered, _ = p.sequencer.Append(p.ordered[:0], p.parallel, p)
	for _, m := range p.ordered {
		p.move(m.Dst, m.Src, ir.Value(m.Tag), ir.Value(m.Tag))
	}
	p.parallel = p.parallel[:0]
}

// Temp answers the sequencer.
func (p *Placer) Temp(m moves.Move[mach.Loc]) mach.Loc { return temp(p.f.Classes[m.Tag], p.scratch) }

// Faithful answers the sequencer.
func (p *Placer) Faithful(moves.Move[mach.Loc]) bool { return true }

func temp(class mach.Class, vectorScratch mach.Set) mach.Loc {
	if class == mach.Int {
		return mach.Scratch0
	}
	return vectorScratch.Last()
}

func (p *Placer) move(dst, src mach.Loc, from, to ir.Value) {
	if dst == src {
		return
	}
	edit := regalloc.Edit{Dst: p.name(dst), Src: p.name(src), Value: regalloc.Value(from), Bytes: int32(min(p.f.Bytes(from), p.f.Bytes(to)))}
	edit.Kind = regalloc.KindOf(edit.Dst, edit.Src)
	if to != from {
		edit.For = regalloc.Value(to)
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
