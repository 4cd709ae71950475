package proof

import (
	"sort"

	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// cell is something that can be assigned in more than one node: a variable whose address goes
// nowhere but to loads, stores and callees that only read it,
// or an id that a new block defines for the use of other blocks.
type cell struct {
	id       uint32
	inOutput bool
	content  term
	history  []change // by rising time
	carried  bool     // some node reads what another has left in it
	savedIn  int32    // 1 + the latest node that has an undo for it
}

// change says what a cell holds at the end of the nodes from some pre-order number on.
type change struct {
	time    int32
	content term
}

type memory struct {
	cells []cell // the first is not used
	undo  []undo
}

// undo restores a cell once the walk leaves the subtree of a node.
type undo struct {
	cell, node int32
	content    term
}

// cellOf returns the cell that a pointer leads into, or 0.
func (m *module) cellOf(pointer uint32) int32 {
	if root := m.id(pointer).root; root != 0 && m.function.holds(m.ids[root].at) {
		return m.ids[root].cell
	}
	return 0
}

func (p *prover) findCells() {
	p.cells = append(p.cells[:0], cell{})
	for _, m := range []*module{p.in, p.out} {
		for _, id := range m.function.variables {
			if m.ids[id].flags&volatile == 0 {
				p.addCell(m, id)
			}
		}
		for _, at := range m.function.suspects {
			p.noteEscapes(m, m.inst(at))
		}
	}
	for _, b := range p.out.function.blocks[1:] {
		if !p.isNew(b.label) {
			continue
		}
		for _, inst := range p.out.instructions(b.span) {
			if id := resultOf(inst); p.out.ids[id].leaves && p.out.ids[id].typ != 0 {
				p.addCell(p.out, id).carried = true
			}
		}
	}
}

func (p *prover) addCell(m *module, id uint32) *cell {
	m.ids[id].cell = int32(len(p.cells))
	p.cells = appendDoubling(p.cells, cell{id: id, inOutput: m == p.out, content: garbage})
	return &p.cells[m.ids[id].cell]
}

// noteEscapes takes the cell from each variable whose address escapes through an instruction.
func (p *prover) noteEscapes(m *module, inst spv.Inst) {
	for _, i := range m.operands(inst) {
		if root := m.ids[inst[i]].root; root != 0 && !m.isPlainRead(inst, i) && !m.isPlainWrite(inst, i) && !p.isLent(m, inst, i) {
			m.ids[root].cell = 0
		}
	}
}

// isPlainRead reports whether word i of an instruction is a pointer that it only loads or extends.
func (m *module) isPlainRead(inst spv.Inst, i int) bool {
	switch inst.Op() {
	case spv.OpLoad:
		return i == 3 && (len(inst) == 4 || inst[4]&spv.Volatile == 0)
	case spv.OpCopyMemory:
		return i == 2 && m.isPlainCopy(inst)
	case spv.OpAccessChain, spv.OpInBoundsAccessChain, spv.OpCopyObject:
		return i == 3 && m.ids[inst[2]].root != 0
	}
	return false
}

func (m *module) isPlainWrite(inst spv.Inst, i int) bool {
	switch inst.Op() {
	case spv.OpStore:
		return i == 1 && (len(inst) == 3 || inst[3]&spv.Volatile == 0)
	case spv.OpCopyMemory:
		return i == 1 && m.isPlainCopy(inst)
	}
	return false
}

func (m *module) isPlainCopy(inst spv.Inst) bool {
	return len(inst) == 3 && m.pointee(inst[1]) != 0 && m.pointee(inst[2]) != 0
}

// assign sets a cell for the rest of the node at hand and for those that it dominates.
func (p *prover) assign(c int32, content term) {
	cell := &p.cells[c]
	if cell.carried && cell.savedIn != p.node+1 {
		cell.savedIn = p.node + 1
		p.undo = appendDoubling(p.undo, undo{c, p.node, cell.content})
	}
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
	c.history = appendDoubling(c.history, change{time, content})
}

// rewind undoes the assignments of the nodes that do not dominate the one at hand.
func (p *prover) rewind() {
	for len(p.undo) > 0 && !p.dominates(p.undo[len(p.undo)-1].node, p.node) {
		last := pop(&p.undo)
		p.cells[last.cell].set(p.nodes[p.node].pre, last.content)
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
