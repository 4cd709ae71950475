package place

import (
	"cmp"
	"math"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// distance is how soon a value is needed, in instructions.
type distance int64

const (
	loopExit      distance = 1 << 32 // leaving a loop is further than anything in it
	never         distance = math.MaxInt64 >> 8
	maxLoopsSeen           = 4 // loops around the walk that a search for a next use looks through
	literalFactor          = 8 // how much sooner a literal goes if one instruction remakes it
	cheapFactor            = 3 // and any other value that needs no store
)

// useLists holds each value's uses in the order of the walk.
type useLists struct {
	uses     []use
	unsorted []useOf
	bases    map[slotBase]ir.Value
}

type slotBase struct {
	virtual int32
	offset  uint64
}

type use struct {
	at    moment
	param ir.Value // that it is the argument of, or None for an operand
}

type useOf struct {
	use
	value ir.Value
}

func (p *Placer) listUses() {
	p.unsorted, p.bases = slices.Grow(p.unsorted[:0], len(p.f.Operands)), scratch.Emptied(p.bases)
	for _, b := range p.out.Order {
		p.listUsesIn(b)
	}
	for id, inner := range p.loops {
		if parent := p.core.Tree.Loops[id].Parent; parent != dom.NoLoop && inner.calls > 0 {
			outer := &p.loops[parent]
			outer.firstCall, outer.calls = min(cmp.Or(outer.firstCall, inner.firstCall), inner.firstCall), outer.calls+inner.calls
		}
	}
	total := int32(0)
	for v := range p.values {
		info := &p.values[v]
		info.uses, info.cursor, total = ir.Span{Start: total, End: total}, total, total+info.uses.End
	}
	p.uses = scratch.Sized(p.uses, int(total))
	for _, u := range p.unsorted {
		info := &p.values[u.value]
		p.uses[info.uses.End] = u.use
		info.uses.End++
		if info.virtual >= 0 {
			p.virtuals[info.virtual].end = u.at
		}
	}
}

func (p *Placer) listUsesIn(b ir.Block) {
	f, now := p.f, p.blocks[b].start
	for _, param := range f.Params(b) {
		p.values[param].defined = now
	}
	code, since := f.Code(b), now // since the last call
	for i := range code {
		now++
		in := &code[i]
		if f.Instr(in).Optional {
			p.shareBase(in)
		}
		_, fixed := f.FixedPlaces(in)
		for k, arg := range f.Args(in) {
			if fixed != nil && fixed[k] != mach.Nowhere {
				if p.isLiteral(arg) {
					continue // it is made straight into its place
				}
				p.values[arg].wish = fixed[k]
				p.values[arg].direct = p.values[arg].defined >= max(since, p.blocks[b].start+1)
			}
			p.addUse(arg, use{at: now})
		}
		if p.values[in.Result].defined = now; f.Instr(in).Clobbers {
			if l := p.loopOf(b); l != nil && since == p.blocks[b].start {
				l.firstCall, l.calls = cmp.Or(l.firstCall, now), l.calls+p.weight(b)
			}
			since = now
		}
	}
	out := f.Out(b)
	for i := range out {
		params := f.Params(out[i].To)
		for k, arg := range f.EdgeArgs(&out[i]) {
			if param := params[k]; !p.isLiteral(arg) && !p.isLiteral(param) {
				p.addUse(arg, use{now, param})
				if p.values[arg].virtual != p.values[param].virtual {
					p.values[arg].feeds = param
				}
			}
		}
	}
}

// shareBase gives an access the one literal for its place in its aggregate's slot.
func (p *Placer) shareBase(in *ir.Instr) {
	args := p.f.Args(in)
	aggregate, base := args[0], &args[len(args)-1]
	if p.f.Instr(in).Tied {
		aggregate = in.Result
	}
	literal := p.f.Literal(*base)
	key := slotBase{p.values[aggregate].virtual, literal.Low}
	if p.bases[key] == ir.None {
		p.bases[key], literal.High, p.values[*base].optional = *base, uint64(aggregate), true
	}
	*base = p.bases[key]
}

func (p *Placer) addUse(v ir.Value, u use) {
	p.values[v].uses.End++
	p.unsorted = append(p.unsorted, useOf{u, v})
}

// firstUseFrom returns the index of the first use in the span that is not before at, or the span's end.
func (p *Placer) firstUseFrom(uses ir.Span, at moment) int32 {
	low, high := uses.Start, uses.End
	for low < high {
		if middle := int32(uint32(low+high) >> 1); p.uses[middle].at < at {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// usedIn reports whether the loop holds a use of v.
func (p *Placer) usedIn(v ir.Value, l *loop) bool {
	uses := p.values[v].uses
	first := p.firstUseFrom(uses, l.start)
	return first < uses.End && p.uses[first].at < l.end
}

// due returns when a use needs a register. For an argument, that is when its parameter does.
func (p *Placer) due(u use) distance {
	due := distance(u.at)
	for hops := 0; u.param != ir.None && hops < 3; hops++ {
		param := &p.values[u.param]
		if param.uses.Len() == 0 {
			break
		}
		u = p.uses[param.uses.Start]
		due += distance(u.at - param.defined)
	}
	return due
}

// nextUse returns how far off the next use of v is, after the instruction at hand.
func (p *Placer) nextUse(v ir.Value) distance {
	info := &p.values[v]
	for info.cursor < info.uses.End && p.uses[info.cursor].at < p.now {
		info.cursor++
	}
	next := info.cursor
	for next < info.uses.End && p.uses[next].at == p.now && p.uses[next].param == ir.None {
		next++
	}
	far, tree := -distance(p.now), &p.core.Tree
	for id, seen := tree.LoopOf(p.block), 0; id != dom.NoLoop && seen < maxLoopsSeen && p.on(tuning.LoopDistance); id, seen = tree.Loops[id].Parent, seen+1 {
		l := &p.loops[id]
		if next < info.uses.End && p.uses[next].at < l.end {
			break
		}
		if info.defined < l.start && next > info.uses.Start && p.uses[next-1].at >= l.start {
			first := p.firstUseFrom(ir.Span{Start: info.uses.Start, End: next}, l.start)
			return far + distance(l.end-l.start) + p.due(p.uses[first])
		}
		far += loopExit
	}
	if next == info.uses.End {
		return never
	}
	return far + p.due(p.uses[next])
}

// expendability is greatest for the value that it costs least to take out of its register.
func (p *Placer) expendability(v ir.Value) distance {
	if !p.on(tuning.NextUse) {
		return distance(p.now - p.values[v].defined)
	}
	switch d := p.need(v); {
	case !p.on(tuning.CheapVictims) || d >= loopExit/2:
		return d
	case p.isLiteral(v) && p.f.Literal(v).Cheap:
		return d * literalFactor
	case p.needsNoStore(v):
		return d * cheapFactor
	default:
		return d
	}
}

// needsNoStore reports whether evicting v would add no store here.
func (p *Placer) needsNoStore(v ir.Value) bool {
	info := &p.values[v]
	return p.isLiteral(v) || info.atHome || info.cost > 0 || p.loop != nil && info.defined < p.loop.start
}

// need is nextUse, but puts an optional operand after all else that the loop reads.
func (p *Placer) need(v ir.Value) distance {
	if p.values[v].optional {
		return p.nextUse(v) + loopExit/2
	}
	return p.nextUse(v)
}
