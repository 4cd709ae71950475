package proof

import "github.com/coalesce/coalesce/spirv/internal/spv"

// placer finds where assignments to a cell meet, by the method of Cytron et al. (1991). In deep
// nests most of those phis would be dead, so it leaves out those that are quickly seen to be.
type placer struct {
	*prover
	accesses         []accesses // by cell
	readers, writers lists      // by cell: the nodes that read what they came with, and those that write
	marks            []marks    // by node
	work             []int32
}

type accesses struct {
	count    int32
	scope    int32 // a node that assigns the cell before all other accesses and dominates them, or else the entry
	assigned int32 // 1 + the latest node to assign all of it
}

// marks each hold the latest cell of which they are true.
type marks struct{ writes, liveIn int32 }

// placePhis returns, by node, the cells that have a phi there.
func (p *prover) placePhis() lists {
	pl := placer{
		prover: p, accesses: make([]accesses, len(p.cells)), marks: make([]marks, len(p.nodes)),
		readers: newLists(len(p.cells)), writers: newLists(len(p.cells)),
	}
	for _, n := range p.order {
		if !p.nodes[n].onEdge {
			pl.survey(p.in, p.nodes[n].origin, n)
		}
		for _, b := range p.blocksOf(p.nodes[n].route) {
			pl.survey(p.out, b, n)
		}
	}
	frontiers, phis := p.frontiers(), newLists(len(p.nodes))
	for c := range int32(len(p.cells)) {
		if p.cells[c].carried {
			pl.place(c, &frontiers, &phis)
		}
	}
	return phis
}

func (p *placer) survey(m *module, b *block, n int32) {
	isNew := m == p.out && p.isNew(b.label)
	for _, inst := range m.instructions(b.span) {
		switch inst.Op() {
		case spv.OpLoad:
			p.noteAccess(m.cellOf(inst[3]), n, false)
		case spv.OpFunctionCall:
			for _, argument := range inst[4:] {
				p.noteAccess(m.cellOf(argument), n, false)
			}
		case spv.OpCopyMemory:
			p.noteAccess(m.cellOf(inst[2]), n, false)
			fallthrough
		case spv.OpStore:
			c := m.cellOf(inst[1])
			p.noteAccess(c, n, m.ids[inst[1]].root == inst[1])
			p.noteWrite(c, n)
		}
		if isNew {
			p.noteWrite(m.ids[resultOf(inst)].cell, n)
		}
	}
}

func (p *placer) noteWrite(c, n int32) {
	if c != 0 && !p.writers.endsWith(c, n) {
		p.writers.add(c, n)
	}
}

// noteAccess takes a store to a part as a read of the rest.
func (p *placer) noteAccess(c, n int32, assigns bool) {
	if c == 0 {
		return
	}
	a := &p.accesses[c]
	switch {
	case a.count == 0 && assigns:
		a.scope = n
	case !p.dominates(a.scope, n):
		a.scope = 0
	}
	a.count++
	if assigns {
		a.assigned = n + 1
	} else if a.assigned != n+1 && !p.readers.endsWith(c, n) {
		p.readers.add(c, n)
		p.cells[c].carried = true
	}
}

func (p *placer) place(c int32, frontiers, phis *lists) {
	scope := p.accesses[c].scope
	knowsLiveness := scope == 0 && p.markLive(c)
	p.work = p.work[:0]
	for n := range p.writers.of(c) {
		p.work = append(p.work, n)
	}
	for len(p.work) > 0 {
		for join := range frontiers.of(pop(&p.work)) {
			isDead := join == scope || !p.dominates(scope, join) || knowsLiveness && p.marks[join].liveIn != c
			if !isDead && !phis.endsWith(join, c) {
				phis.add(join, c)
				p.work = append(p.work, join)
			}
		}
	}
}

// edgesPerAccess bounds the search for where a cell is live, which keeps all searches together linear.
const edgesPerAccess = 4

// markLive marks the nodes that a variable is live into, and reports whether it has found them all.
func (p *placer) markLive(c int32) bool {
	for n := range p.writers.of(c) {
		p.marks[n].writes = c
	}
	p.work = p.work[:0]
	for n := range p.readers.of(c) {
		p.marks[n].liveIn = c
		p.work = append(p.work, n)
	}
	budget := edgesPerAccess * p.accesses[c].count
	for len(p.work) > 0 {
		for e := range p.edgesInto(pop(&p.work)) {
			budget--
			if budget < 0 {
				return false
			}
			if from := &p.marks[e.from]; from.writes != c && from.liveIn != c {
				from.liveIn = c
				p.work = append(p.work, e.from)
			}
		}
	}
	return p.accesses[c].count > 0 // the reads of an id are not surveyed
}
