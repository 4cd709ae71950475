package place

import (
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
)

const (
	maxScannedHeight = 2  // bounds how often an instruction is scanned for what its loops read
	indexBits        = 28 // of a rank, below the distance
)

// joiner decides what the registers hold at the start of a block.
type joiner struct {
	candidates  []candidate
	candidateOf []int32 // by value: 1 + index; all zero between blocks
	ranks       []uint64
	rightful    [asm.ZR]int32 // by register: the candidate with the best right to it
}

type candidate struct {
	value   ir.Value
	reg     mach.Loc // where most of the edges have it
	lead    float32  // by how much
	edges   int32    // how many have it in a register, or would have to fetch it anyway
	dropped bool
}

func (p *Placer) enter(b ir.Block) {
	header := p.headed(b)
	p.blocks[b].entry.Start = int32(len(p.bindings))
	if p.loop != nil && header == nil {
		p.wantedRound = p.stake(p.blocks[p.out.Order[p.loop.first]].entry)
	}
	if p.inherits(b) {
		for _, held := range p.state(p.blocks[p.f.Edges[p.f.In(b)[0]].From].exit) {
			if p.worthKeeping(held.value) {
				p.bind(held.value, mach.Loc(held.reg))
			}
		}
	} else {
		p.merge(b, header)
	}
	p.blocks[b].entry = p.snapshot(false)
	if header != nil {
		p.wantedRound = p.stake(p.blocks[b].entry)
	}
}

// inherits reports whether b starts as its one predecessor ends, so that their edge has nothing to do.
func (p *Placer) inherits(b ir.Block) bool {
	return p.f.Blocks[b].Incoming.Len() == 1 && p.f.Blocks[b].Params.Len() == 0
}

// worthKeeping reports whether a value that a predecessor holds is of use in the block at hand.
func (p *Placer) worthKeeping(v ir.Value) bool {
	if p.isLiteral(v) {
		uses := p.values[v].uses
		return uses.Len() > 0 && (p.uses[uses.End-1].at > p.now || p.loop != nil && p.nextUse(v) < never)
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
		if v := p.holder[r]; p.values[v].block != edge.To && p.candidateOf[v] != 0 || p.worthKeeping(v) {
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

// shortlist keeps as many candidates of each class as there are registers, those needed soonest.
func (p *Placer) shortlist(candidates []candidate) []candidate {
	excess := [...]int{-p.allocatable.Of(mach.Int).Len(), -p.allocatable.Of(mach.Vector).Len()}
	for i := range candidates {
		excess[p.f.Classes[candidates[i].value]]++
	}
	for class, surplus := range excess {
		if surplus <= 0 {
			continue
		}
		p.ranks = p.ranks[:0]
		for i := range candidates {
			if v := candidates[i].value; p.f.Classes[v] == mach.Class(class) {
				p.ranks = append(p.ranks, uint64(min(p.need(v), 1<<(64-indexBits)-1))<<indexBits|uint64(i))
			}
		}
		slices.Sort(p.ranks)
		for _, rank := range p.ranks[len(p.ranks)-surplus:] {
			c := &candidates[rank&(1<<indexBits-1)]
			if c.reg != mach.Nowhere {
				p.withdraw(c.value)
			}
			c.dropped = true
		}
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.dropped })
}

// seat gives each candidate a register: its own if no other has a better right to that, else its hint, else any.
func (p *Placer) seat(candidates []candidate, header *loop) {
	// What a loop loses to a call on most turns is better fetched where it is read than on the back edge.
	calls := header != nil && 2*header.calls > p.weight(p.block) && p.on(tuning.CallingLoops)
	options := func(v ir.Value) mach.Set {
		free := p.allocatable.Of(p.f.Classes[v]) &^ p.held
		switch {
		case header == nil:
			return free
		case calls && (p.values[v].block != p.block || p.nextUse(v) > distance(header.firstCall-p.now)):
			return free & mach.Preserved(p.f.Bytes(v))
		}
		return free.Prefer(p.lasting(v))
	}
	take := func(v ir.Value, r mach.Loc) {
		if p.assign(v, r); p.values[v].block == p.block {
			p.values[v].atHome = false
		}
	}
	var rights mach.Set
	for i, c := range candidates {
		if options(c.value).Has(c.reg) && (!rights.Has(c.reg) || c.lead > candidates[p.rightful[c.reg]].lead) {
			p.rightful[c.reg], rights = int32(i), rights|mach.Only(c.reg)
		}
	}
	for r := range rights.All {
		take(candidates[p.rightful[r]].value, r)
	}
	if rights.Len() == len(candidates) {
		return
	}
	for _, c := range candidates {
		if v := c.value; p.values[v].reg == mach.Nowhere {
			if r := p.hint(v, options(v)); r != mach.Nowhere {
				take(v, r)
			}
		}
	}
	for _, c := range candidates {
		if v := c.value; p.values[v].reg == mach.Nowhere {
			if free := options(v); free != 0 {
				take(v, p.choose(v, free))
			} else {
				p.withdraw(v)
			}
		}
	}
}
