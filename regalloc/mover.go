package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/moves"
)

// mover turns a parallel move into steps that the machine can make. The sequencer that
// orders the moves of virtual registers orders these too, and the mover finds it its temporaries.
type mover struct {
	*partTable
	limits *limits
	trace  *trace
	slots  *slotter

	sequencer         moves.Sequencer[place]
	parallel, ordered []moves.Move[place]
	cargo             []pass // by a move's Tag: the part that it reads, and the one that it then stands for
	busy, spare       set
	borrowed          bool
}

func (m *mover) reset(s *side) {
	m.partTable, m.limits, m.trace, m.slots = &s.partTable, &s.limits, &s.trace, &s.slots
	m.parallel, m.cargo = m.parallel[:0], m.cargo[:0]
	m.busy, m.spare = s.sets.empty(), s.sets.empty()
}

func (m *mover) add(dst, src place, from, to part) {
	info := &m.parts[from]
	if dst == src || info.kind == Undefined {
		return
	}
	if info.is(isCheap) && m.layout.isRegister(dst) {
		src = nowhere
	}
	m.parallel = append(m.parallel, moves.Move[place]{Dst: dst, Src: src, Tag: int32(len(m.cargo))})
	m.cargo = append(m.cargo, pass{from, to})
}

func (m *mover) isEmpty() bool { return len(m.parallel) == 0 }

// flush adds the moves gathered so far to the trace. It leaves the given registers alone,
// and reports whether it wrote any other that is not a destination.
func (m *mover) flush(occupied set) bool {
	if m.isEmpty() {
		return false
	}
	m.borrowed = false
	copy(m.busy, occupied)
	for _, move := range m.parallel {
		m.occupy(move.Dst)
		m.occupy(move.Src)
	}
	for rest := m.order(); len(rest) > 0; {
		n := 1
		if rest[0].Dst == m.placeholder() {
			n += slices.IndexFunc(rest, func(move moves.Move[place]) bool { return move.Src == m.placeholder() })
			m.breakCycle(rest[:n])
		} else {
			m.transfer(rest[0])
		}
		rest = rest[n:]
	}
	m.parallel, m.cargo = m.parallel[:0], m.cargo[:0]
	return m.borrowed
}

// order needs no sequencer if no move but the first has a source.
func (m *mover) order() []moves.Move[place] {
	if !slices.ContainsFunc(m.parallel[1:], func(move moves.Move[place]) bool { return move.Src != nowhere }) {
		return m.parallel
	}
	m.ordered, _ = m.sequencer.Append(m.ordered[:0], m.parallel, m)
	return m.ordered
}

func (m *mover) occupy(p place) {
	if m.layout.isRegister(p) {
		m.busy.add(p)
	}
}

// placeholder stands for the temporary of a cycle until the whole cycle is known.
func (m *mover) placeholder() place { return m.homeOf(noPart) }

// Temp answers the sequencer.
func (m *mover) Temp(moves.Move[place]) place { return m.placeholder() }

// Faithful is false where a move takes only the low bytes of its source.
func (m *mover) Faithful(move moves.Move[place]) bool {
	cargo := m.cargo[move.Tag]
	return m.parts[cargo.arg].bytes == m.parts[cargo.param].bytes
}

// breakCycle makes the moves of a cycle, of which the first writes the placeholder and the last reads it.
func (m *mover) breakCycle(cycle []moves.Move[place]) {
	first, last := &cycle[0], &cycle[len(cycle)-1]
	info, temp := &m.parts[m.cargo[first.Tag].arg], nowhere
	if info.file != noFile {
		file := &m.layout.files[info.file]
		temp = m.findSpare(info.file, file.scratch[:min(1, len(file.scratch))])
		inRegisters := !slices.ContainsFunc(cycle[1:], func(move moves.Move[place]) bool { return !m.layout.isRegister(move.Dst) })
		if file.Exchanges && inRegisters && (temp == nowhere || file.scale == 2 || len(cycle) == 3 && !m.layout.scratch.has(temp)) {
			for _, move := range cycle[1 : len(cycle)-1] {
				m.trace.add(exchangeStep, move.Dst, move.Src, m.cargo[move.Tag].arg, m.cargo[first.Tag].arg)
			}
			return
		}
	}
	if temp == nowhere {
		temp = m.slots.temporary(forCycle, info.file, info.bytes)
	}
	first.Dst, last.Src = temp, temp
	m.occupy(temp)
	for _, move := range cycle {
		m.transfer(move)
	}
	if m.layout.isRegister(temp) {
		m.busy.remove(temp)
	}
}

// findSpare returns a register that is not busy: one of the given scratch, or else one for allocation, or nowhere.
func (m *mover) findSpare(file FileID, scratch []place) place {
	for _, r := range slices.Backward(scratch) {
		if !m.busy.has(r) {
			return r
		}
	}
	if !m.spare.difference(m.limits.ofFile(file), m.busy) {
		return nowhere
	}
	m.spare.avoid(m.layout.calleeSaved)
	m.borrowed = true
	return m.layout.files[file].best(m.spare)
}

// transfer makes one move, through a register if the machine needs that.
func (m *mover) transfer(move moves.Move[place]) {
	cargo, l := m.cargo[move.Tag], m.layout
	from, to, id := cargo.arg, cargo.param, m.parts[cargo.arg].file
	if l.isRegister(move.Dst) || l.isRegister(move.Src) || id == noFile || l.files[id].SlotToSlot {
		m.trace.move(move.Dst, move.Src, from, to)
		return
	}
	via, saved := m.findSpare(id, l.files[id].scratch), nowhere
	if via == nowhere {
		via = m.limits.ofFile(id).first()
		saved = m.slots.temporary(forBorrowing, id, l.shapes[l.files[id].unit].bytes)
		m.trace.move(saved, via, noPart, noPart)
	}
	m.trace.move(via, move.Src, from, to)
	m.trace.move(move.Dst, via, from, to)
	if saved != nowhere {
		m.trace.move(via, saved, noPart, noPart)
	}
}
