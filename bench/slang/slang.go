// Package slang models the rule by which the Slang compiler gives registers to
// phis and updates, as a baseline for the copies and registers that are left.
//
// It walks the dominator tree in pre-order. A value goes into a register of its
// type in which no dominating member has another name or a use that can still be
// reached. Of those it takes the one with the most members that have its name or
// are the base that it updates. Paths may run through a member's own definition,
// which two exceptions make up for: the use is the new value itself, or the
// member is the parameter that the new value is passed to. Both are unsound, so
// the result is only counted, never run. Nor is the model's speed Slang's.
package slang

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
)

// Reassign returns a register for each value that has one in the allocation, and how many there are.
func Reassign(allocation *coalesce.Allocation) (regOf []coalesce.Reg, registers int) {
	if len(allocation.Registers) == 0 {
		return allocation.RegOf, 0
	}
	f := allocation.Func
	m := &model{f: f, tree: dom.New(f), regOf: slices.Clone(allocation.RegOf), byType: map[ir.Type][]*register{}, reached: make([]ir.Block, len(f.Blocks))}
	m.findUses()
	for _, b := range m.tree.Order {
		m.markReachable(b)
		for _, param := range f.Params(b) {
			m.assign(param, site{b, -1})
		}
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
			m.assign(f.Instrs[i].Result, site{b, i})
		}
	}
	return m.regOf, int(m.registers)
}

// site is an instruction, or for -1 the parameters of a block.
type site struct {
	block ir.Block
	instr int32
}

type register struct {
	id     coalesce.Reg
	named  map[ir.Name]int // how many members have each hint
	states []state         // one per member on the way down the tree
}

// state sums up a member and those that dominate it.
type state struct {
	block   ir.Block
	name    ir.Name
	pending []ir.Value // those with a use in reach; the others stay out of reach further down
}

type model struct {
	f         *ir.Func
	tree      *dom.Tree
	regOf     []coalesce.Reg
	registers coalesce.Reg
	byType    map[ir.Type][]*register
	uses      [][]site
	passedTo  [][]ir.Value // by value: the parameters that it is an argument for
	reached   []ir.Block   // by block: one more than the latest block with a path to it
}

func (m *model) findUses() {
	f := m.f
	m.uses, m.passedTo = make([][]site, len(f.Values)), make([][]ir.Value, len(f.Values))
	for _, b := range m.tree.Order {
		span := f.Blocks[b].Instrs
		for i := span.Start; i < span.End; i++ {
			for _, arg := range f.Args(&f.Instrs[i]) {
				m.uses[arg] = append(m.uses[arg], site{b, i})
			}
		}
		for _, edge := range f.Out(b) {
			for i, arg := range f.EdgeArgs(&edge) {
				m.uses[arg] = append(m.uses[arg], site{b, span.End - 1})
				m.passedTo[arg] = append(m.passedTo[arg], f.Params(edge.To)[i])
			}
		}
	}
}

func (m *model) markReachable(from ir.Block) {
	for work := []ir.Block{from}; len(work) > 0; work = work[1:] {
		for _, edge := range m.f.Out(work[0]) {
			if m.reached[edge.To] != from+1 {
				m.reached[edge.To] = from + 1
				work = append(work, edge.To)
			}
		}
	}
}

func (m *model) reaches(from, to site) bool {
	return m.reached[to.block] == from.block+1 || from.block == to.block && from.instr < to.instr
}

func (m *model) assign(v ir.Value, at site) {
	if m.regOf[v] == coalesce.NoReg {
		return
	}
	def := &m.f.Values[v]
	var best *register
	bestScore := -1
	for _, r := range m.byType[def.Type] {
		if m.fits(r, v, at) {
			if score := m.preference(r, v); score > bestScore {
				best, bestScore = r, score
			}
		}
	}
	if best == nil {
		best = &register{id: m.registers, named: map[ir.Name]int{}, states: []state{{block: ir.Entry}}}
		m.byType[def.Type] = append(m.byType[def.Type], best)
		m.registers++
	}
	above := best.states[len(best.states)-1]
	pending := slices.DeleteFunc(slices.Clone(above.pending), func(member ir.Value) bool {
		return !slices.ContainsFunc(m.uses[member], func(use site) bool { return m.reaches(at, use) })
	})
	best.states = append(best.states, state{at.block, max(above.name, def.Hint), append(pending, v)})
	best.named[def.Hint]++
	m.regOf[v] = best.id
}

func (m *model) fits(r *register, v ir.Value, at site) bool {
	for !m.tree.Dominates(r.states[len(r.states)-1].block, at.block) {
		r.states = r.states[:len(r.states)-1]
	}
	above, hint := r.states[len(r.states)-1], m.f.Values[v].Hint
	if hint != 0 && above.name != 0 && hint != above.name {
		return false
	}
	for _, member := range slices.Backward(above.pending) {
		if def := &m.f.Values[member]; at.instr < 0 && def.Kind == ir.Param && def.Block == at.block {
			return false
		}
		feedsMember := len(m.passedTo[v]) == 1 && m.passedTo[v][0] == member
		for _, use := range m.uses[member] {
			excused := use == at || feedsMember && !m.dominates(at, use)
			if !excused && m.reaches(at, use) {
				return false
			}
		}
	}
	return true
}

func (m *model) dominates(a, b site) bool {
	return m.tree.Dominates(a.block, b.block) && (a.block != b.block || a.instr < b.instr)
}

func (m *model) preference(r *register, v ir.Value) (score int) {
	hint := m.f.Values[v].Hint
	if hint != 0 {
		score = r.named[hint]
	}
	if in := m.f.Def(v); in != nil && in.Op == ir.OpUpdate {
		if base := m.f.Args(in)[0]; m.regOf[base] == r.id && (hint == 0 || m.f.Values[base].Hint != hint) {
			score++
		}
	}
	return score
}
