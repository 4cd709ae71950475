package place

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

// maxScannedHeight bounds how often an instruction is scanned for what its loops read.
const maxScannedHeight = 2

// joiner decides what the registers hold at the start of a block.
type joiner struct {
	candidates  []candidate
	candidateOf []int32 // by value: 1 + index; all zero between blocks
}

type candidate struct {
	value ir.Value
	reg   mach.Loc // where most of the edges have it
	lead  float32  // by how much
	edges int32    // how many have it in a register, or would have to fetch it anyway
	rank  distance
}

func (p *Placer) enter(b ir.Block) {
	in, header := p.f.In(b), p.headed(b)
	p.blocks[b].entry.Start = int32(len(p.bindings))
	if p.loop != nil && header == nil {
		p.wantedRound = p.stake(p.blocks[p.out.Order[p.loop.first]].entry)
	}
	if len(in) == 1 && len(p.f.Params(b)) == 0 {
		for _, held := range p.state(p.blocks[p.f.Edges[in[0]].From].exit) {
			if p.worthKeeping(held.value) {
				p.bind(held.value, mach.Loc(held.reg))
			}
		}
	} else {
		p.merge(b, header)
	}
	p.blocks[b].entry = p.snapshot()
	if header != nil {
		p.wantedRound = p.stake(p.blocks[b].entry)
	}
}

// worthKeeping reports whether a value that a predecessor holds is of use in the block at hand.
func (p *Placer) worthKeeping(v ir.Value) bool {
	if p.isLiteral(v) {
		return v != ir.None && p.nextUse(v) < never
	}
	return p.liveInto(v, p.block)
}

func (p *Placer) merge(b ir.Block, header *loop) {
	if len(p.candidateOf) < len(p.values) {
		p.candidateOf = scratch.Zeroed(p.candidateOf, len(p.values))
	}
	p.candidates = p.candidates[:0]
	for _, param := range p.f.Params(b) {
		if !p.isLiteral(param) {
			p.values[param].atHome = true
			if p.hasRegisters(param) {
				p.candidate(param)
			}
		}
	}
	walked := int32(0)
	for _, e := range p.f.In(b) {
		if from := p.blocks[p.f.Edges[e].From].index; from >= 0 && from < p.blocks[b].index {
			p.poll(e)
			walked++
		}
	}
	if header != nil && p.on(tuning.HoistReloads) {
		p.nominateInvariants(header)
	}
	kept := p.candidates[:0]
	for _, c := range p.candidates {
		p.candidateOf[c.value] = 0
		if header != nil || c.edges == walked || c.edges > 0 && p.worthFetching(c.value) {
			kept = append(kept, c)
		}
	}
	p.seat(p.shortlist(kept), header)
}

// worthFetching reports whether v should be loaded on those edges of a join that lack it.
func (p *Placer) worthFetching(v ir.Value) bool {
	return p.on(tuning.MergeStates) && p.nextUse(v) < loopExit
}

func (p *Placer) candidate(v ir.Value) *candidate {
	if p.candidateOf[v] == 0 {
		p.candidates = append(p.candidates, candidate{value: v, reg: mach.Nowhere})
		p.candidateOf[v] = int32(len(p.candidates))
	}
	return &p.candidates[p.candidateOf[v]-1]
}

// poll counts what the registers hold at the start of an edge.
func (p *Placer) poll(e int32) {
	edge, weight := &p.f.Edges[e], p.out.OnEdge[e].Weight
	p.restore(p.blocks[edge.From].exit)
	for r := range p.held.All {
		if v := p.holder[r]; p.worthKeeping(v) {
			p.vote(v, r, weight)
		}
	}
	params := p.f.Params(edge.To)
	for i, arg := range p.f.EdgeArgs(edge) {
		switch param := params[i]; {
		case p.candidateOf[param] == 0:
		case p.values[arg].reg != mach.Nowhere:
			p.vote(param, p.values[arg].reg, weight)
		case p.values[arg].virtual != p.values[param].virtual:
			p.candidate(param).edges++
		}
	}
	p.releaseAll()
}

// vote is a step of Boyer and Moore's majority vote. A register that v has claimed wins a tie.
func (p *Placer) vote(v ir.Value, r mach.Loc, weight float32) {
	c := p.candidate(v)
	c.edges++
	if id := p.values[v].virtual; id >= 0 && p.claim[r] == id+1 {
		weight = float32(weight * 1.125)
	}
	switch {
	case r == c.reg:
		c.lead += weight
	case weight > c.lead:
		c.reg, c.lead = r, weight-c.lead
	default:
		c.lead -= weight
	}
}

// nominateInvariants adds the values and literals from outside a loop that it reads.
func (p *Placer) nominateInvariants(l *loop) {
	blocks := p.out.Order[l.first:][:l.blocks]
	if l.height > maxScannedHeight {
		blocks = blocks[:1]
	}
	for _, b := range blocks {
		code := p.f.Code(b)
		for i := range code {
			if p.f.Instr(&code[i]).Fixed != 0 {
				continue
			}
			for _, arg := range p.f.Args(&code[i]) {
				if p.values[arg].defined < l.start && p.hasRegisters(arg) && p.candidateOf[arg] == 0 && p.worthKeeping(arg) && (!p.values[arg].optional || p.on(tuning.SlotBases)) {
					p.candidate(arg)
				}
			}
		}
	}
}

// shortlist keeps as many candidates as there are registers, those needed soonest.
func (p *Placer) shortlist(candidates []candidate) []candidate {
	room := [...]int{p.allocatable.Of(mach.Int).Len(), p.allocatable.Of(mach.Vector).Len()}
	if len(candidates) <= min(room[0], room[1]) {
		return candidates
	}
	for i := range candidates {
		candidates[i].rank = p.need(candidates[i].value)
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.value, b.value)) })
	kept := candidates[:0]
	for _, c := range candidates {
		if class := p.f.Classes[c.value]; room[class] > 0 {
			room[class]--
			kept = append(kept, c)
		} else if c.reg != mach.Nowhere {
			p.withdraw(c.value)
		}
	}
	return kept
}

// seat gives each candidate a register: first those whose own is free, the surest first.
func (p *Placer) seat(candidates []candidate, header *loop) {
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.lead, a.lead) })
	// What a loop loses to a call on most turns is better fetched where it is read than on the back edge.
	calls := header != nil && 2*header.calls > p.weight(p.block) && p.on(tuning.CallingLoops)
	for pass := range 3 {
		for _, c := range candidates {
			v := c.value
			if p.values[v].reg != mach.Nowhere {
				continue
			}
			free, r := p.allocatable.Of(p.f.Classes[v])&^p.held, c.reg
			if calls && p.f.Values[v].Block != p.block {
				free &= mach.Preserved(p.f.Bytes(v))
			} else if header != nil {
				free = free.Prefer(p.lasting(v))
			}
			if free == 0 {
				p.withdraw(v)
				continue
			}
			switch pass {
			case 1:
				r = p.hint(v, free)
			case 2:
				r = p.choose(v, free)
			}
			if free.Has(r) {
				p.assign(v, r)
				if p.f.Values[v].Block == p.block {
					p.values[v].atHome = false
				}
			}
		}
	}
}
