package proof

import (
	"slices"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// flow is the graph that both functions run on. It is the input's, with a node on each
// edge along which the output passes blocks of its own. Those may branch, as long as they
// decide on the same value as the input's terminator, which tells the way that they take.
// So one block of the output can be in several nodes. A block of the input that only jumps on may have none.
type flow struct {
	nodes  []node
	edges  []edge
	routes []*block
	order  []int32 // the nodes, in a pre-order of the dominator tree
}

type node struct {
	origin   *block // the input's block that it runs, or whose edge it is on
	onEdge   bool
	route    span  // the output's blocks that it runs
	edges    span  // those that leave it
	lastIn   int32 // 1 + the last edge that enters it
	selector term  // what the input's terminator decides on
	dominance
}

type edge struct {
	from, to            int32
	inParent, outParent uint32 // as a phi names them
	previousIn          int32  // 1 + the edge before it into the same node
	route               span
}

// branch is a terminator's labels: count of them, stride words apart.
type branch struct {
	inst                 spv.Inst
	first, stride, count int
}

func (b branch) target(i int) uint32 { return b.inst[b.first+i*b.stride] }

func (m *module) branchOf(b *block) branch {
	switch inst := m.inst(b.last); inst.Op() {
	case spv.OpBranch:
		return branch{inst, 1, 0, 1}
	case spv.OpBranchConditional:
		return branch{inst, 2, 1, 2}
	case spv.OpSwitch:
		stride := 2
		if t := m.definition(m.id(inst[1]).typ); t.Op() == spv.OpTypeInt && t[2] > 32 {
			stride = 3
		}
		return branch{inst, 2, stride, 1 + (len(inst)-3)/stride}
	default:
		return branch{inst: inst}
	}
}

// buildFlow visits the blocks that can be reached. The others never run in either module.
func (p *prover) buildFlow() {
	entry := &p.in.function.blocks[0]
	if p.out.function.blocks[0].label != entry.label {
		fail("the output's function does not start with block %%%d", entry.label)
	}
	p.nodes = slices.Grow(p.nodes[:0], len(p.out.function.blocks))
	p.edges, p.routes = slices.Grow(p.edges[:0], 2*cap(p.nodes)), slices.Grow(p.routes[:0], cap(p.nodes))
	p.nodeOf(entry.label)
	for n := int32(0); int(n) < len(p.nodes); n++ {
		if !p.nodes[n].onEdge {
			p.leave(n)
		}
	}
	if p.nodes[0].lastIn != 0 {
		fail("a branch leads to the entry block")
	}
}

func (p *prover) nodeOf(label uint32) int32 {
	b := p.in.mustBlock(label)
	if b.node == 0 {
		p.nodes = appendDoubling(p.nodes, node{origin: b})
		b.node = int32(len(p.nodes))
	}
	return b.node - 1
}

func (m *module) mustBlock(label uint32) *block {
	b := m.block(label)
	if b == nil {
		fail("the %s's function has no block %%%d", m.name, label)
	}
	return b
}

func (p *prover) isNew(label uint32) bool { return p.in.block(label) == nil }

// leave finds the output's blocks for node n and for each of its edges.
func (p *prover) leave(n int32) {
	origin := p.nodes[n].origin
	head := span{start: int32(len(p.routes))}
	last := p.out.block(origin.label)
	if last == nil {
		p.leaveDropped(n)
		return
	}
	p.routes = append(p.routes, last)
	for jump := p.out.inst(last.last); jump.Op() == spv.OpBranch && p.isNew(jump[1]); jump = p.out.inst(last.last) {
		last = p.pass(jump[1], head.start)
	}
	head.end = int32(len(p.routes))
	headMerges := p.compareMerges(origin, head)

	ways, first := p.in.branchOf(origin), int32(len(p.edges))
	for i := range ways.count {
		route, parent := p.follow(origin, last, ways, i)
		if !p.compareMerges(origin, route) && !headMerges && origin.merge != 0 {
			fail("%s is lost", p.in.describe(origin.merge))
		}
		p.addEdge(edge{from: n, to: p.nodeOf(ways.target(i)), inParent: origin.label, outParent: parent, route: route}, first)
	}
	p.nodes[n].route, p.nodes[n].edges = head, span{first, int32(len(p.edges))}
	p.splitEdges(n)
}

// leaveDropped is leave for a block that the output does not have. Its edge has no parent there of its own.
func (p *prover) leaveDropped(n int32) {
	origin, first := p.nodes[n].origin, int32(len(p.edges))
	p.addEdge(edge{from: n, to: p.nodeOf(p.in.inst(origin.last)[1]), inParent: origin.label}, first)
	p.nodes[n].edges = span{first, first + 1}
}

// pastDropped returns the first block from a label on that the output has too.
func (p *prover) pastDropped(label uint32) uint32 {
	for passed := 0; p.out.block(label) == nil; passed++ {
		b := p.in.mustBlock(label)
		if p.in.inst(b.last).Op() != spv.OpBranch || b.merge != 0 || passed > len(p.in.function.blocks) {
			fail("the output has no block %%%d", label)
		}
		label = p.in.inst(b.last)[1]
	}
	return label
}

// outParent returns the block that the output leaves on an edge, or 0 if a dropped block has several.
func (f *flow) outParent(e *edge) uint32 {
	for e.outParent == 0 {
		e = &f.edges[f.nodes[e.from].lastIn-1]
		if e.previousIn != 0 {
			return 0
		}
	}
	return e.outParent
}

// pass adds a new block to the route that began at start.
func (p *prover) pass(label uint32, start int32) *block {
	if len(p.routes)-int(start) > len(p.out.function.blocks) {
		fail("the output's block %%%d is in a loop that the input does not have", label)
	}
	b := p.out.mustBlock(label)
	p.routes = append(p.routes, b)
	return b
}

// follow returns the blocks that the output passes after from when the input takes
// the given way, and the label of the last block before the target.
func (p *prover) follow(origin, from *block, ways branch, way int) (route span, parent uint32) {
	route.start = int32(len(p.routes))
	for {
		turn := p.out.branchOf(from)
		if turn.inst.Op() != spv.OpBranch && from.decidesLike != origin.last {
			if !haveSameCases(ways, turn) {
				fail("%s does not have the cases of %s", p.out.describe(from.last), p.in.describe(origin.last))
			}
			from.decidesLike = origin.last
		}
		next := turn.target(way) // a jump's stride is 0
		if !p.isNew(next) {
			if next != p.pastDropped(ways.target(way)) {
				fail("%s leads to block %%%d, but the output goes to %%%d", p.in.describe(origin.last), ways.target(way), next)
			}
			route.end = int32(len(p.routes))
			return route, from.label
		}
		from = p.pass(next, route.start)
	}
}

func haveSameCases(a, b branch) bool {
	if a.inst.Op() != b.inst.Op() || a.stride != b.stride || a.count != b.count {
		return false
	}
	for i := 1; i < a.count; i++ {
		label := a.first + i*a.stride
		if !slices.Equal(a.inst[label-a.stride+1:label], b.inst[label-a.stride+1:label]) {
			return false
		}
	}
	return true
}

// addEdge drops an edge that repeats the one before it from the same node, whose edges start at first.
func (p *prover) addEdge(e edge, first int32) {
	if before := p.nodes[e.to].lastIn - 1; before >= first && slices.Equal(p.blocksOf(p.edges[before].route), p.blocksOf(e.route)) {
		p.routes = p.routes[:e.route.start]
		return
	}
	e.previousIn = p.nodes[e.to].lastIn
	p.edges = appendDoubling(p.edges, e)
	p.nodes[e.to].lastIn = int32(len(p.edges))
}

// splitEdges puts a node on each of n's edges that has a route. The edge keeps its
// place among those into its target, and so swaps roles with a new one in n's own span.
func (p *prover) splitEdges(n int32) {
	own := p.nodes[n].edges
	if !slices.ContainsFunc(p.edges[own.start:own.end], func(e edge) bool { return e.route.end > e.route.start }) {
		return
	}
	p.nodes[n].edges.start = int32(len(p.edges))
	for i := own.start; i < own.end; i++ {
		middle := int32(len(p.nodes))
		p.edges = appendDoubling(p.edges, edge{from: n, to: middle})
		p.nodes = appendDoubling(p.nodes, node{
			origin: p.nodes[n].origin, onEdge: true, route: p.edges[i].route, edges: span{i, i + 1}, lastIn: int32(len(p.edges)),
		})
		p.edges[i].from = middle
	}
	p.nodes[n].edges.end = int32(len(p.edges))
}

func (f *flow) blocksOf(route span) []*block { return f.routes[route.start:route.end] }

// compareMerges reports whether a route has the merge instruction of the input's block, so that
// invocations meet again where they did. Any other must be that of a selection among new blocks.
func (p *prover) compareMerges(origin *block, route span) (found bool) {
	for _, b := range p.blocksOf(route) {
		if b.merge == 0 {
			continue
		}
		merge := p.out.inst(b.merge)
		if origin.merge != 0 && p.isSameMerge(origin, b) {
			found = true
		} else if merge.Op() != spv.OpSelectionMerge || !p.isNew(merge[1]) {
			fail("%s is not in the input", p.out.describe(b.merge))
		}
	}
	return found
}

func (p *prover) isSameMerge(origin, b *block) bool {
	want, got := p.in.inst(origin.merge), p.out.inst(b.merge)
	switch {
	case want[0] != got[0] || !p.leadsTo(got[1], want[1]):
		return false
	case want.Op() == spv.OpSelectionMerge:
		return slices.Equal(want[2:], got[2:])
	}
	// A loop of one block has no continue target of its own, and may be given one.
	continues := p.leadsTo(got[2], want[2]) || want[2] == origin.label && p.isNew(got[2])
	return b.label == origin.label && continues && slices.Equal(want[3:], got[3:])
}

// leadsTo reports whether the output jumps from one label to another through new blocks alone.
func (p *prover) leadsTo(from, to uint32) bool {
	for range p.out.function.blocks {
		if !p.isNew(from) {
			break
		}
		jump := p.out.inst(p.out.mustBlock(from).last)
		if jump.Op() != spv.OpBranch {
			break
		}
		from = jump[1]
	}
	return from == to && p.out.block(to) != nil
}
