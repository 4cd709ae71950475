package place

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// cleaner takes out the transfers that turn out to be needless.
type cleaner struct {
	readIn []mach.Set // by block: the registers that are read before they are written
	queued []bool
	work   []int32
}

// dropDeadMoves deletes the transfers to registers that no instruction then reads.
// A block is revisited only when a set grows, so at most once for each register and edge.
func (p *Placer) dropDeadMoves() {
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
		read |= p.scan(&p.out.OnEdge[e], p.readIn[p.f.Edges[e].To], final)
	}
	return p.scan(&p.out.InBlock[b], read, final)
}

// scan carries the registers that will be read from the end of a run to its start. The final scan drops what is unread.
func (p *Placer) scan(run *mach.Run, read mach.Set, final bool) mach.Set {
	steps, kept := p.out.Steps, run.End
	for i := run.End - 1; i >= run.Start; i-- {
		s := &steps[i]
		if s.Kind != mach.Execute && mach.IsRegister(s.Dst) && !read.Has(s.Dst) {
			continue
		}
		switch read &^= mach.Only(s.Dst); s.Kind {
		case mach.Execute:
			for _, src := range p.out.Sources(s) {
				read |= mach.Only(src)
			}
		case mach.Move:
			read |= mach.Only(s.Src[0])
		}
		if kept--; final && kept != i {
			steps[kept] = *s
		}
	}
	if final {
		run.Start = kept
	}
	return read
}
