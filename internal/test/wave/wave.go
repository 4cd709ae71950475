// Package wave runs an allocation on a simulated machine and holds it against its SSA. It shares nothing with package check.
//
// First each lane runs the SSA alone, along the source's edges, and notes what it reads. Then all run
// the allocated code together as a GPU would: one block at a time under a mask of active lanes, both
// arms of a divergent branch in turn, and with one copy of each uniform register. A function
// without divergent blocks has one lane. One with them must have its blocks in the order that the wave runs them.
package wave

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

// Lanes is the size of a wave.
const Lanes = 4

// Run returns the first difference between the allocated code and its SSA. The seed chooses the branches.
func Run(r *regalloc.Result, seed uint64) error {
	p := newProgram(r, seed)
	w := &wave{machine: newMachine(p), Rand: rand.New(rand.NewPCG(seed, 1)), waitsAt: make([]regalloc.Block, p.lanes)}
	for id := range p.lanes {
		w.visits = append(w.visits, p.runLane(id))
	}
	w.hoists = p.lanes == 1 && w.IntN(2) == 0
	for b := regalloc.Block(0); b != ir.NoBlock && w.err == nil; {
		b = w.block(b)
	}
	w.checkSaved()
	return w.err
}

type wave struct {
	*machine
	*rand.Rand
	visits  [][]visit        // by lane: those still to come
	waitsAt []regalloc.Block // by lane; NoBlock once it has returned
	hoists  bool             // edits go before a terminator wherever the result allows that
}

// block runs b for the lanes that wait there, if any do, and returns the next.
func (w *wave) block(b regalloc.Block) regalloc.Block {
	w.active = w.active[:0]
	for id, at := range w.waitsAt {
		if at == b && len(w.visits[id]) == 0 {
			return ir.NoBlock // the SSA was not run any further
		}
		if at == b {
			w.active = append(w.active, id)
		}
	}
	def, operand := &w.f.Blocks[b], 0
	for i := int(def.Instrs.Start); i < int(def.Instrs.End); i++ {
		w.edits(w.r.Before(i), true, true)
		for e := int(def.Edges.Start); e < int(def.Edges.End) && i == int(def.Instrs.End)-1; e++ {
			if w.isHoisted(e) {
				w.edits(w.r.OnEdge(e), true, true)
			}
		}
		if !w.f.Instrs[i].IsCopy {
			w.execute(i, func(id, k int) contents { return w.visits[id][0].operands[operand+k] })
		}
		w.spoilScratch(-1, 0)
		operand += w.f.Instrs[i].Operands.Len()
	}
	return w.follow(b, w.part())
}

func (w *wave) isHoisted(e int) bool { return w.hoists && w.r.Edges[e].Place == phielim.SourceEnd }

func (w *wave) cross(e int, lanes, uniform bool) {
	if !w.isHoisted(e) {
		w.edits(w.r.OnEdge(e), lanes, uniform)
		w.spoilScratch(-1, 0)
	}
}

// part sends each active lane along its own edge, and returns those edges.
func (w *wave) part() (taken []int) {
	for _, id := range slices.Clone(w.active) {
		e := w.visits[id][0].edge
		w.visits[id], w.waitsAt[id] = w.visits[id][1:], ir.NoBlock
		if e >= 0 {
			w.active = append(w.active[:0], id)
			w.cross(e, true, false)
			w.waitsAt[id], taken = w.f.Edges[e].To, append(taken, e)
		}
	}
	w.active = w.active[:0]
	return taken
}

// follow takes the wave along an edge that passes no waiting lane.
func (w *wave) follow(b regalloc.Block, taken []int) regalloc.Block {
	first := ir.NoBlock
	for _, at := range w.waitsAt {
		if at != ir.NoBlock && (first == ir.NoBlock || at < first) {
			first = at
		}
	}
	if first == ir.NoBlock {
		return first
	}
	var choices []int
	def := &w.f.Blocks[b]
	for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
		edge := &w.f.Edges[e]
		switch {
		case edge.Kind == regalloc.LaneEdge:
		case edge.To == first && slices.Contains(taken, e) && (!def.Divergent || edge.To <= b):
			w.cross(e, false, true)
			return first
		case edge.To > b && edge.To <= first && (def.Divergent || len(taken) == 0 || edge.Kind == regalloc.WaveEdge || w.isStop(b, edge.To)):
			choices = append(choices, e)
		}
	}
	if choices == nil {
		w.err = fmt.Errorf("the wave has no edge from block %d towards block %d, where a lane waits", b, first)
		return ir.NoBlock
	}
	e := choices[w.IntN(len(choices))]
	w.cross(e, false, true)
	return w.f.Edges[e].To
}

// isStop reports whether the wave goes to a successor of b although all its lanes chose a later one:
// that is its last edge before any that only lanes take.
func (w *wave) isStop(b, to regalloc.Block) bool {
	edges := w.f.Edges[w.f.Blocks[b].Edges.Start:w.f.Blocks[b].Edges.End]
	return !slices.ContainsFunc(edges, func(e regalloc.Edge) bool { return e.Kind == regalloc.BothEdge && e.To > to })
}
