package place

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/moves"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// resolver gathers a parallel move for the sequencer.
type resolver struct {
	sequencer         moves.Sequencer[mach.Loc]
	parallel, ordered []moves.Move[mach.Loc]
	cargo             []cargo // by a move's Tag
}

// cargo is the value that a move reads, and the one that it then stands for.
type cargo struct{ from, to ir.Value }

func (p *Placer) addMove(dst, src mach.Loc, from, to ir.Value) {
	if dst == src {
		return
	}
	if p.isLiteral(from) && mach.IsRegister(dst) && p.f.Literal(from).Cheap {
		src = mach.Nowhere
	}
	p.parallel = append(p.parallel, moves.Move[mach.Loc]{Dst: dst, Src: src, Tag: int32(len(p.cargo))})
	p.cargo = append(p.cargo, cargo{from, to})
}

// sequence appends the moves gathered so far to steps, in an order that works.
func (p *Placer) sequence(steps []mach.Step) []mach.Step {
	if len(p.parallel) == 0 {
		return steps
	}
	p.ordered, _ = p.sequencer.Append(p.ordered[:0], p.parallel, (*locations)(p))
	for _, m := range p.ordered {
		step := transfer(m.Dst, m.Src, p.cargo[m.Tag].from)
		step.Value = p.cargo[m.Tag].to
		steps = append(steps, step)
	}
	p.parallel, p.cargo = p.parallel[:0], p.cargo[:0]
	return steps
}

// locations is a Placer as the sequencer sees it.
type locations Placer

func (l *locations) Temp(m moves.Move[mach.Loc]) mach.Loc {
	switch v := l.cargo[m.Tag].to; l.f.Classes[v] {
	case mach.Int:
		return mach.Scratch0
	case mach.Vector:
		return l.out.VectorScratch.Last()
	default:
		return (*Placer)(l).cycleSlot(v)
	}
}

// Faithful is false where a move takes only the low lanes of its source.
func (l *locations) Faithful(m moves.Move[mach.Loc]) bool {
	return l.f.Type(l.cargo[m.Tag].from) == l.f.Type(l.cargo[m.Tag].to)
}

// resolve makes the final steps: those of the walk with their slots and stores, and those of the edges.
func (p *Placer) resolve() {
	f, out, leavers := p.f, &p.out, p.leavers
	out.Steps, out.Starts = slices.Grow(out.Steps[:0], 3*len(p.steps)/2), scratch.Sized(out.Starts, len(f.Values))
	here := func() int32 { return int32(len(out.Steps)) }
	for _, b := range out.Order {
		out.InBlock[b].Start = here()
		p.finishBlock(b)
		out.InBlock[b].End = here()
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			if p.inherits(f.Edges[e].To) {
				continue
			}
			out.OnEdge[e].Start = here()
			p.restore(p.blocks[b].exit)
			for ; len(leavers) > 0 && leavers[0].edge == e; leavers = leavers[1:] {
				if v := leavers[0].value; p.storesAtSites(v) {
					p.addMove(p.home(v), p.values[v].reg, v, v)
				}
			}
			p.gatherEdge(&f.Edges[e])
			p.releaseAll()
			out.Steps = p.sequence(out.Steps)
			out.OnEdge[e].End = here()
		}
	}
	p.layOutSlots()
}

func (p *Placer) finishBlock(b ir.Block) {
	steps, span := p.out.Steps, p.blocks[b].steps
	for _, param := range p.f.Params(b) {
		p.out.Starts[param] = p.home(param)
	}
	for _, held := range p.state(p.blocks[b].entry) {
		if p.values[held.value].block == b {
			p.out.Starts[held.value] = mach.Loc(held.reg)
		}
		if p.values[held.value].storeIn == b {
			steps = append(steps, transfer(p.home(held.value), mach.Loc(held.reg), held.value))
		}
	}
	for _, step := range p.steps[span.Start:span.End] {
		if isSite := step.Kind == mach.Move && step.Dst >= mach.FirstSlot && mach.IsRegister(step.Src[0]); isSite && !p.FixedHomes && !p.storesAtSites(step.Value) {
			continue
		}
		if len(p.out.Slots) > 0 {
			p.giveSlot(&step.Dst)
			for i := range step.Src {
				p.giveSlot(&step.Src[i])
			}
		}
		if step.Kind == mach.Move && step.Dst == step.Src[0] {
			continue
		}
		if step.Kind == mach.Execute {
			p.out.Starts[step.Value] = step.Dst
		}
		steps = append(steps, step)
		if step.Kind == mach.Execute && p.values[step.Value].storeIn == b {
			steps = append(steps, transfer(p.home(step.Value), step.Dst, step.Value))
		}
	}
	p.out.Steps = steps
}

func (p *Placer) giveSlot(l *mach.Loc) {
	if *l >= mach.FirstSlot {
		*l = p.virtuals[*l-mach.FirstSlot].home
	}
}

// gatherEdge adds the moves from the state at the start of an edge, which the registers are in, to that at its end.
func (p *Placer) gatherEdge(edge *ir.Edge) {
	f := p.f
	args := f.EdgeArgs(edge)
	for i, param := range f.Params(edge.To) {
		switch arg := args[i]; {
		case !p.isLiveParam(param, arg) || !p.values[param].atHome:
		case p.values[arg].virtual != p.values[param].virtual:
			p.addMove(p.home(param), p.locate(arg), arg, param)
		case p.storesAtSites(arg) && p.unstored(arg, edge.From) != mach.Nowhere:
			p.addMove(p.home(param), p.values[arg].reg, arg, param)
		}
	}
	for _, held := range p.state(p.blocks[edge.To].entry) {
		from := held.value
		if from != ir.None && p.values[from].block == edge.To {
			from = args[f.Values[from].Index]
		}
		if from != ir.None && p.values[from].reg != mach.Loc(held.reg) && f.Values[from].Kind != ir.Undef {
			p.addMove(mach.Loc(held.reg), p.locate(from), from, held.value)
		}
	}
}
