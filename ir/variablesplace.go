package ir

import (
	"cmp"
	"slices"
	"sort"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/scratch"
)

// maxVariableArgs bounds the result, which for n variables and n edges may need n² arguments.
const maxVariableArgs = MaxValues / 2

// phiPlacer answers the builder's open Gets, one variable at a time.
//
// A parameter may be needed in the iterated dominance frontier of the blocks
// that set the variable (Cytron et al. 1991). Those blocks and the frontier cut
// the dominator tree's pre-order into ranges in which one of them is the nearest
// dominator, so a binary search finds the definition that reaches any block. A
// parameter is made only when a search ends at it. No step visits a block that
// the variable merely lives through.
type phiPlacer struct {
	*Builder
	frontiers  graph.Frontiers
	dominators *graph.Dominators
	incoming   *graph.Lists // edges by target
	phis       []phi
	args       []Value

	assigner            assigner
	pruner              phiPruner
	byVariable, byLevel graph.Lists
	levels              []int32 // by variable

	// The variable at hand.
	variable Variable
	undef    Value
	sites    []site // by block
	gets     []get
	blocks   []int32
	order    []uint64
	ranges   []reach
	open     []Block
}

// phi is a parameter that is not bound yet.
type phi struct {
	value Value
	block Block
	args  Span // of phiPlacer.args, one per edge into block
}

// get is a Get that its own block cannot answer.
type get struct {
	value Value
	block Block
}

// site is what a block does with the variable at hand.
type site struct {
	last  Value // that of its last Set
	param Value
	joins bool
}

// reach says that from a pre-order number on, block is the nearest dominator with a site.
type reach struct {
	from  int32
	block Block
}

func (b *Builder) placePhis() *phiPlacer {
	p := &b.placer
	p.Builder, p.sites, p.blocks = b, scratch.Zeroed(p.sites, len(b.f.Blocks)), p.blocks[:0]
	p.phis, p.args = scratch.Empty(p.phis, len(b.f.Blocks)), scratch.Empty(p.args, 2*len(b.f.Edges))
	b.aliases = slices.Grow(b.aliases, len(b.accesses))
	p.analyse()
	b.keys = scratch.Sized(b.keys, len(b.accesses))
	for i := range b.accesses {
		b.keys[i] = int32(b.accesses[i].variable)
	}
	byVariable := &p.byVariable
	byVariable.Group(len(b.variables), b.keys)
	p.assigner.place(b, byVariable)
	p.levels = scratch.Filled(p.levels, len(b.variables), -1)
	for x := range p.levels {
		p.scan(Variable(x), byVariable.Of(int32(x)))
		if len(p.gets) > 0 {
			p.levels[x] = p.scopeLevel()
		}
	}
	p.byLevel.Group(len(b.f.Blocks), p.levels)
	for _, x := range slices.Backward(p.byLevel.Items) {
		if b.err != nil {
			break
		}
		p.scan(Variable(x), byVariable.Of(x))
		p.findRanges(p.levels[x])
		p.answer()
	}
	return p
}

func (p *phiPlacer) analyse() {
	v := &p.verifier
	v.Func = p.f
	v.findDominators()
	p.dominators, p.incoming = &v.dominators, &v.incoming
	p.frontiers.Compute(p.dominators)
}

func (p *phiPlacer) reachable(block Block) bool { return p.dominators.Nodes[block].Pre >= 0 }

// scan turns to x. It lists the blocks that set it, answers the Gets that their own block can, and lists the others.
func (p *phiPlacer) scan(x Variable, accesses []int32) {
	for _, block := range p.blocks {
		p.sites[block] = site{}
	}
	p.variable, p.undef, p.gets, p.blocks = x, None, p.gets[:0], p.blocks[:0]
	for _, i := range accesses {
		a := &p.accesses[i]
		switch site := &p.sites[a.block]; {
		case a.value == None || a.set && !p.reachable(a.block):
		case a.set:
			if site.last == None {
				p.blocks = append(p.blocks, int32(a.block))
			}
			site.last = a.value
		case site.last != None || !p.reachable(a.block):
			p.Replace(a.value, cmp.Or(site.last, p.unset()))
			a.value = None
		default:
			p.gets = append(p.gets, get{a.value, a.block})
		}
	}
}

// scopeLevel returns the level of the deepest block that sets the variable and
// strictly dominates every Get. The variable is dead from there up. Without this
// bound, the counters of n nested loops would have n²/2 places for a parameter.
func (p *phiPlacer) scopeLevel() int32 {
	nodes := p.dominators.Nodes
	first, last := int32(len(nodes)), int32(0)
	for _, get := range p.gets {
		first, last = min(first, nodes[get.block].Pre), max(last, nodes[get.block].Pre)
	}
	level := int32(0)
	for _, block := range p.blocks {
		if node := &nodes[block]; node.Pre < first && last < node.Pre+node.Size {
			level = max(level, node.Level)
		}
	}
	return level
}

func (p *phiPlacer) findRanges(level int32) {
	nodes, setters := p.dominators.Nodes, len(p.blocks)
	p.blocks = p.frontiers.Iterated(p.blocks, level)
	p.order = p.order[:0]
	for i, block := range p.blocks {
		p.sites[block].joins = i >= setters
		p.order = append(p.order, uint64(nodes[block].Pre)<<32|uint64(block))
	}
	slices.Sort(p.order)
	p.ranges, p.open = append(p.ranges[:0], reach{0, NoBlock}), append(p.open[:0], NoBlock)
	for _, key := range slices.Compact(p.order) {
		pre, block := int32(key>>32), Block(uint32(key))
		p.closeRanges(pre)
		p.ranges, p.open = append(p.ranges, reach{pre, block}), append(p.open, block)
	}
	p.closeRanges(int32(len(nodes)))
}

func (p *phiPlacer) closeRanges(before int32) {
	for len(p.open) > 1 {
		node := &p.dominators.Nodes[p.open[len(p.open)-1]]
		if node.Pre+node.Size > before {
			return
		}
		scratch.Pop(&p.open)
		p.ranges = append(p.ranges, reach{node.Pre + node.Size, p.open[len(p.open)-1]})
	}
}

func (p *phiPlacer) answer() {
	next := len(p.phis)
	for _, get := range p.gets {
		if p.sites[get.block].joins {
			p.Replace(get.value, p.paramOf(get.block))
		} else {
			p.Replace(get.value, p.atEnd(Block(p.dominators.Nodes[get.block].Idom)))
		}
	}
	for ; next < len(p.phis) && p.err == nil; next++ {
		start := int32(len(p.args))
		if start > maxVariableArgs {
			p.fail("the variables need more than the limit of %d arguments on edges", maxVariableArgs)
		}
		for _, pred := range p.dominators.Preds.Of(int32(p.phis[next].block)) {
			p.args = append(p.args, p.atEnd(Block(pred)))
		}
		p.phis[next].args = Span{start, int32(len(p.args))}
	}
}

func (p *phiPlacer) atEnd(block Block) Value {
	if block == NoBlock || !p.reachable(block) {
		return p.unset()
	}
	if site := &p.sites[block]; site.last != None {
		return site.last
	}
	pre := p.dominators.Nodes[block].Pre
	after := sort.Search(len(p.ranges), func(i int) bool { return p.ranges[i].from > pre })
	switch nearest := p.ranges[after-1].block; {
	case nearest == NoBlock:
		return p.unset()
	case p.sites[nearest].last != None:
		return p.sites[nearest].last
	default:
		return p.paramOf(nearest)
	}
}

func (p *phiPlacer) paramOf(block Block) Value {
	site := &p.sites[block]
	if site.param == None {
		site.param = p.add(p.variables[p.variable].def)
		p.phis = append(p.phis, phi{value: site.param, block: block})
	}
	return site.param
}

func (p *phiPlacer) unset() Value {
	if p.undef == None {
		def := p.variables[p.variable].def
		def.Kind, def.Hint, def.Flags, def.Variable = Undef, 0, 0, 0
		p.undef = p.add(def)
	}
	return p.undef
}
