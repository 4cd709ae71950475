package proof

import (
	"sort"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// cell is something that can be assigned in more than one node: a variable whose address goes
// nowhere but to loads and stores, or an id that a new block defines for the use of other blocks.
type cell struct {
	id       uint32
	inOutput bool
	content  term
	history  []change // by rising time

	accessed bool
	scope    int32 // a node that assigns it before all other accesses and dominates them, or else the entry
	assigned int32 // 1 + the latest node to assign all of it
	carried  bool  // some node reads what another has left in it
}

// change says what a cell holds at the end of the nodes from some pre-order number on.
type change struct {
	time    int32
	content term
}

type memory struct {
	cells   []cell // the first is not used
	phis    lists  // by node: the cells that have one there
	undo    []undo
	indices []int
}

// undo restores a cell once the walk leaves the subtree of a node.
type undo struct {
	cell, node int32
	content    term
}

// cellOf returns the cell that a pointer leads into, or 0.
func (m *module) cellOf(pointer uint32) int32 {
	if root := m.id(pointer).root; m.owns(root) {
		return m.ids[root].cell
	}
	return 0
}

func (p *prover) findCells() {
	p.cells = append(p.cells[:0], cell{})
	for _, m := range []*module{p.in, p.out} {
		for _, inst := range m.instructions(m.function.blocks[0].span) {
			if inst.Op() == spv.OpVariable && m.ids[inst[2]].root != 0 && m.ids[inst[2]].flags&volatile == 0 {
				p.addCell(m, inst[2])
			}
		}
		for b, block := range m.function.blocks {
			for _, inst := range m.instructions(block.span) {
				if !m.isRemark(inst) {
					p.surveyOperands(m, int32(b), inst)
				}
			}
		}
	}
}

func (p *prover) addCell(m *module, id uint32) *cell {
	m.ids[id].cell = int32(len(p.cells))
	p.cells = appendDoubling(p.cells, cell{id: id, inOutput: m == p.out, content: garbage})
	return &p.cells[m.ids[id].cell]
}

// surveyOperands takes the cell from a variable whose address escapes, and gives one to an id that leaves a new block.
func (p *prover) surveyOperands(m *module, b int32, inst spv.Inst) {
	p.indices = m.operands(p.indices[:0], inst)
	for _, i := range p.indices {
		id := m.id(inst[i])
		if id.root != 0 && !m.isPlainAccess(inst, i) {
			m.ids[id.root].cell = 0
		}
		if m == p.out && id.block != b && id.block != 0 && id.cell == 0 && m.owns(inst[i]) && id.typ != 0 && p.isNew(m.function.blocks[id.block].label) {
			p.addCell(m, inst[i]).carried = true
		}
	}
}

// isPlainAccess reports whether word i of an instruction is a pointer that it only loads, stores or extends.
func (m *module) isPlainAccess(inst spv.Inst, i int) bool {
	switch inst.Op() {
	case spv.OpLoad:
		return i == 3 && (len(inst) == 4 || inst[4]&spv.Volatile == 0)
	case spv.OpStore:
		return i == 1 && (len(inst) == 3 || inst[3]&spv.Volatile == 0)
	case spv.OpCopyMemory:
		return m.isPlainCopy(inst)
	case spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpCopyObject:
		return i == 3 && m.ids[inst[2]].root != 0
	}
	return false
}

func (m *module) isPlainCopy(inst spv.Inst) bool {
	return len(inst) == 3 && m.pointee(inst[1]) != 0 && m.pointee(inst[2]) != 0
}

// placePhis is the method of Cytron et al. (1991), less the phis that plainly nothing reads.
func (p *prover) placePhis() {
	writers := newLists(len(p.cells))
	for _, n := range p.order {
		if !p.nodes[n].onEdge {
			p.surveyAccesses(p.in, p.nodes[n].origin, n, &writers)
		}
		for _, b := range p.blocksOf(p.nodes[n].route) {
			p.surveyAccesses(p.out, b, n, &writers)
		}
	}
	frontiers := p.frontiers()
	p.phis = newLists(len(p.nodes))
	var work []int32
	for c := range int32(len(p.cells)) {
		cell := &p.cells[c]
		if !cell.carried {
			continue
		}
		for n := range writers.of(c) {
			work = append(work, n)
		}
		for len(work) > 0 {
			n := work[len(work)-1]
			work = work[:len(work)-1]
			for join := range frontiers.of(n) {
				if join != cell.scope && p.dominates(cell.scope, join) && !p.phis.endsWith(join, c) {
					p.phis.add(join, c)
					work = append(work, join)
				}
			}
		}
	}
}

func (p *prover) surveyAccesses(m *module, b *block, n int32, writers *lists) {
	write := func(c int32) {
		if c != 0 && !writers.endsWith(c, n) {
			writers.add(c, n)
		}
	}
	isNew := m == p.out && p.isNew(b.label)
	for _, inst := range m.instructions(b.span) {
		switch inst.Op() {
		case spv.OpLoad:
			p.noteAccess(m.cellOf(inst[3]), n, false)
		case spv.OpCopyMemory:
			p.noteAccess(m.cellOf(inst[2]), n, false)
			fallthrough
		case spv.OpStore:
			c := m.cellOf(inst[1])
			p.noteAccess(c, n, m.ids[inst[1]].root == inst[1])
			write(c)
		}
		if isNew {
			write(m.ids[resultOf(inst)].cell)
		}
	}
}

func (p *prover) noteAccess(c, n int32, assigns bool) {
	cell := &p.cells[c]
	switch {
	case !cell.accessed && assigns:
		cell.scope = n
	case !p.dominates(cell.scope, n):
		cell.scope = 0
	}
	cell.accessed = true
	if assigns {
		cell.assigned = n + 1
	}
	cell.carried = c != 0 && (cell.carried || cell.assigned != n+1)
}

// assign sets a cell for the rest of the node at hand and for those that it dominates.
func (p *prover) assign(c int32, content term) {
	cell := &p.cells[c]
	p.undo = appendDoubling(p.undo, undo{c, p.node, cell.content})
	cell.set(p.nodes[p.node].pre, content)
}

func (c *cell) set(time int32, content term) {
	c.content = content
	if !c.carried {
		return
	}
	if last := len(c.history) - 1; last >= 0 && c.history[last].time == time {
		c.history = c.history[:last]
	}
	c.history = append(c.history, change{time, content})
}

// rewind undoes the assignments of the nodes that do not dominate the one at hand.
func (p *prover) rewind() {
	for len(p.undo) > 0 && !p.dominates(p.undo[len(p.undo)-1].node, p.node) {
		last := p.undo[len(p.undo)-1]
		p.cells[last.cell].set(p.nodes[p.node].pre, last.content)
		p.undo = p.undo[:len(p.undo)-1]
	}
}

// contentAfter returns what a carried cell holds at the end of a node that has been run.
func (p *prover) contentAfter(c, n int32) term {
	history := p.cells[c].history
	later := sort.Search(len(history), func(i int) bool { return history[i].time > p.nodes[n].pre })
	if later == 0 {
		return garbage
	}
	return history[later-1].content
}
