package simplify

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/pass/gvn"
	"github.com/coalesce/coalesce/internal/prune"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// writer turns the nodes that are needed into a function.
type writer struct {
	*cfg
	*input
	e       *edit.Editor
	leaders []ir.Block

	phis    []prune.Phi[value]
	phiArgs []value
	actual  []int32 // by node: a union-find forest in which trivial phis lead to their values
	needed  prune.Marker[value]

	code    []struct{ first, last value } // by leader: a list of the instructions that are written
	next    []value                       // by node, in those lists
	skipped []bool                        // by leader
	ids     []ir.Value                    // by node
	args    []ir.Value
}

func (w *writer) write(e *edit.Editor, fl *flow) *ir.Func {
	w.cfg, w.input, w.e = &fl.cfg, fl.input, e
	w.leaders = w.leaders[:0]
	for _, b := range e.Tree().Order {
		if w.blocks[b].live && w.blocks[b].leader == b {
			w.leaders = append(w.leaders, b)
		}
	}
	w.dropTrivialPhis()
	w.markNeeded(fl.memory.effects)
	w.dropDeadParams()
	nodes, blocks := len(w.b.Nodes), len(w.leaders)
	e.BeginEmpty(edit.Size{Values: nodes, Instrs: nodes + blocks, Operands: w.b.Operands() + len(w.lists) + blocks, Blocks: blocks, Edges: len(w.edges)})
	w.writeValues()
	w.skipEmptyBlocks()
	for _, b := range w.leaders {
		if !w.skipped[b] {
			w.writeBlock(b)
		}
	}
	return e.Finish()
}

func (w *writer) column(param value) int { return int(w.b.Nodes[param].Bits) }

func (w *writer) dropTrivialPhis() {
	w.phis, w.phiArgs = w.phis[:0], scratch.Empty(w.phiArgs, len(w.lists))
	for _, b := range w.leaders[1:] {
		for _, param := range w.params(&w.blocks[b]) {
			start := len(w.phiArgs)
			for e := range w.into(&w.blocks[b]) {
				w.phiArgs = append(w.phiArgs, w.passed(e, w.column(param)))
			}
			w.phis = append(w.phis, prune.Phi[value]{Value: param, Args: w.phiArgs[start:]})
		}
	}
	w.actual = graph.Singletons(w.actual, len(w.b.Nodes))
	prune.TrivialPhis(w.phis, w.actual)
}

// markNeeded works backwards from the effects and the terminators.
func (w *writer) markNeeded(effects []value) {
	nodes, needed := w.b.Nodes, &w.needed
	needed.Reset(len(nodes))
	needed.Mark(w.params(&w.blocks[ir.Entry])...)
	for _, b := range w.leaders {
		needed.Mark(w.ending(b).operand)
	}
	needed.Mark(effects...)
	for v := range needed.Pending() {
		switch n := &nodes[v]; {
		case n.Kind != ir.Param:
			needed.Mark(w.b.Args(v)...)
		case w.actual[v] != int32(v):
			needed.Mark(value(w.actual[v]))
		default:
			for e := range w.into(&w.blocks[n.Block]) {
				needed.Mark(w.passed(e, w.column(v)))
			}
		}
	}
}

func (w *writer) isKept(v value) bool { return w.needed.Live[v] && w.actual[v] == int32(v) }

func (w *writer) dropDeadParams() {
	for _, leader := range w.leaders {
		if b := &w.blocks[leader]; b.params.Len() > 0 {
			params := slices.DeleteFunc(w.params(b), func(v value) bool { return !w.isKept(v) })
			b.params.End = b.params.Start + int32(len(params))
		}
	}
}

// skipEmptyBlocks leads edges past the blocks that only jump on.
func (w *writer) skipEmptyBlocks() {
	w.skipped = scratch.Zeroed(w.skipped, len(w.blocks))
	for _, leader := range slices.Backward(w.leaders[1:]) {
		b, end := &w.blocks[leader], w.ending(leader)
		if w.code[leader].first == none && b.params.Len() == 0 && end.exit == ir.OpJump && !b.open {
			w.edges[end.out.Start] = w.edges[w.onward(end.out.Start)]
			w.skipped[leader] = true
		}
	}
}

// onward returns the edge that stands for e.
func (w *writer) onward(e int32) int32 {
	if to := w.edges[e].to; w.skipped[to] {
		return w.ending(to).out.Start
	}
	return e
}

// idsOf returns a list that is good until the next call.
func (w *writer) idsOf(values ...value) []ir.Value {
	w.args = scratch.Sized(w.args, len(values))
	args, ids := w.args, w.ids
	for i, v := range values {
		args[i] = ids[v]
	}
	return args
}

// writeValues also lists the instructions of each leader.
func (w *writer) writeValues() {
	nodes := w.b.Nodes
	w.ids, w.next, w.code = scratch.Zeroed(w.ids, len(nodes)), scratch.Zeroed(w.next, len(nodes)), scratch.Zeroed(w.code, len(w.blocks))
	at, code := ir.Entry, &w.code[ir.Entry]
	for i, needed := range w.needed.Live {
		v, n := value(i), &nodes[i]
		switch {
		case !needed || v == none:
		case n.Kind >= ir.Const:
			w.ids[v] = w.writeLiteral(v, n)
		case n.Kind == ir.Param:
			if w.isKept(v) {
				w.ids[v] = w.writeValue(v, n)
			}
		default:
			if n.Type != ir.Invalid {
				w.ids[v] = w.writeValue(v, n)
			}
			if n.Block != at {
				at, code = n.Block, &w.code[w.leaderOf(n.Block)]
			}
			if code.first == none {
				code.first = v
			} else {
				w.next[code.last] = v
			}
			code.last = v
		}
	}
	for _, phi := range w.phis {
		w.ids[phi.Value] = w.ids[graph.Find(w.actual, int32(phi.Value))]
	}
}

func (w *writer) writeLiteral(v value, n *gvn.Node) ir.Value {
	switch n.Kind {
	case ir.Composite:
		return w.e.Composite(n.Type, w.idsOf(w.b.Args(v)...)...)
	case ir.GlobalRef:
		return w.e.Add(ir.ValueDef{Type: n.Type, Kind: n.Kind, Index: int32(n.Bits)})
	}
	return w.e.Add(ir.ValueDef{Type: n.Type, Kind: n.Kind, Bits: n.Bits})
}

func (w *writer) writeValue(v value, n *gvn.Node) ir.Value {
	origin, def := &w.f.Values[n.Origin], scratch.Push(&w.e.Out.Values)
	def.Type, def.Kind, def.Hint = n.Type, n.Kind, origin.Hint
	if origin.Name != 0 && w.nodes[n.Origin] == v { // and not just a leaf of it
		def.Name = origin.Name
	}
	return ir.Value(len(w.e.Out.Values) - 1)
}

func (w *writer) writeBlock(leader ir.Block) {
	b, end := &w.blocks[leader], w.ending(leader)
	w.e.Open(leader, w.idsOf(w.params(b)...)...)
	w.writeCode(w.code[leader].first)
	w.e.Pos = w.f.Terminator(b.last).Pos
	if end.operand == none {
		w.e.Op(end.exit, ir.Void)
	} else {
		w.e.Op(end.exit, ir.Void, w.ids[end.operand])
	}
	for e := end.out.Start; e < end.out.End; e++ {
		w.writeEdge(w.onward(e), w.f.Edges[e].Case)
	}
}

func (w *writer) writeCode(first value) {
	ids, nodes, sources, list := w.ids, w.b.Nodes, w.f.Instrs, w.e.Out.Operands
	for v := first; v != none; v = w.next[v] {
		n, in := &nodes[v], scratch.Push(&w.e.Out.Instrs)
		source := &sources[n.Instr]
		in.Op, in.Result, in.Pos, in.Args.Start = n.Op, ids[v], source.Pos, int32(len(list))
		if n.Op.Is(ir.Calls) {
			in.Sym = source.Sym
		}
		for _, operand := range w.b.Args(v) {
			list = append(list, ids[operand])
		}
		in.Args.End = int32(len(list))
	}
	w.e.Out.Operands = list
}

func (w *writer) writeEdge(e int32, selector uint64) {
	to := w.edges[e].to
	w.args = w.args[:0]
	for _, param := range w.params(&w.blocks[to]) {
		w.args = append(w.args, w.ids[w.passed(e, w.column(param))])
	}
	w.e.Edge(to, selector, w.args...)
}
