package place

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// cleaner takes out the transfers that turn out to be needless.
type cleaner struct {
	readIn []mach.Set // by block: the registers that are read before they are written
	queued []bool
	work   []int32
	spare  []mach.Step
}

func (p *Placer) clean() {
	if p.on(tuning.DeadMoves) && !p.FixedHomes {
		p.findReadRegisters()
	}
	p.compact()
}

// findReadRegisters deletes the transfers to registers that no instruction then reads.
// A block is revisited only when a set grows, so at most once for each register and edge.
func (p *Placer) findReadRegisters() {
	f := p.f
	p.readIn, p.queued = scratch.Zeroed(p.readIn, len(f.Blocks)), scratch.Zeroed(p.queued, len(f.Blocks))
	if len(p.loops) > 0 {
		for _, b := range p.out.Order {
			p.work, p.queued[b] = append(p.work, int32(b)), true
		}
	}
	for len(p.work) > 0 {
		b := ir.Block(scratch.Pop(&p.work))
		p.queued[b] = false
		if read := p.scanBlock(b, false); read != p.readIn[b] {
			p.readIn[b] = read
			for _, e := range f.In(b) {
				if from := f.Edges[e].From; !p.queued[from] && p.blocks[from].index >= 0 {
					p.work, p.queued[from] = append(p.work, int32(from)), true
				}
			}
		}
	}
	for _, b := range slices.Backward(p.out.Order) {
		p.readIn[b] = p.scanBlock(b, true)
	}
}

func (p *Placer) scanBlock(b ir.Block, final bool) (read mach.Set) {
	for e := p.f.Blocks[b].Edges.Start; e < p.f.Blocks[b].Edges.End; e++ {
		read |= p.scan(p.out.OnEdge[e], p.readIn[p.f.Edges[e].To], final)
	}
	return p.scan(p.out.InBlock[b], read, final)
}

// scan carries the registers that will be read from the end of a run to its start.
func (p *Placer) scan(run mach.Run, read mach.Set, final bool) mach.Set {
	steps := p.out.Of(run)
	for i := len(steps) - 1; i >= 0; i-- {
		switch s := &steps[i]; {
		case s.Kind == mach.Deleted:
		case s.Kind == mach.Execute:
			read &^= mach.Only(s.Dst)
			for _, src := range p.out.Sources(s) {
				read |= mach.Only(src)
			}
		case mach.IsRegister(s.Dst) && !read.Has(s.Dst):
			if final {
				s.Kind = mach.Deleted
			}
		case s.Kind == mach.Move:
			read = read&^mach.Only(s.Dst) | mach.Only(s.Src[0])
		default:
			read &^= mach.Only(s.Dst)
		}
	}
	return read
}

// compact drops the deleted steps, and moves to the start of a block those with which all its edges end.
func (p *Placer) compact() {
	f, out := p.f, &p.out
	steps := p.spare[:0]
	keep := func(run *mach.Run, start int) {
		from := out.Of(*run)
		for i := range from {
			if from[i].Kind != mach.Deleted {
				steps = append(steps, from[i])
			}
		}
		run.Span = ir.Span{Start: int32(start), End: int32(len(steps))}
	}
	for _, b := range out.Order {
		start := len(steps)
		steps = p.appendShared(steps, b)
		keep(&out.InBlock[b], start)
		for _, e := range f.In(b) {
			keep(&out.OnEdge[e], len(steps))
		}
	}
	out.Steps, p.spare = steps, out.Steps
}

// appendShared takes from b's edges the steps with which they all end.
func (p *Placer) appendShared(steps []mach.Step, b ir.Block) []mach.Step {
	start, in := len(steps), p.f.In(b)
	for len(in) == 1 || len(in) > 1 && p.on(tuning.SharedMoves) {
		last := p.lastStep(in[0])
		if last == nil || slices.ContainsFunc(in[1:], func(e int32) bool { s := p.lastStep(e); return s == nil || *s != *last }) {
			break
		}
		steps = append(steps, *last)
		for _, e := range in {
			p.out.OnEdge[e].End--
		}
	}
	slices.Reverse(steps[start:])
	return steps
}

// lastStep returns the last step of an edge that is not deleted, or nil, and ends the edge there.
func (p *Placer) lastStep(e int32) *mach.Step {
	for run := &p.out.OnEdge[e]; run.Len() > 0; run.End-- {
		if s := &p.out.Steps[run.End-1]; s.Kind != mach.Deleted {
			return s
		}
	}
	return nil
}
