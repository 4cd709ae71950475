package lower

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// writer is the state for turning the nodes that are needed into a function.
type writer struct {
	out     *ir.Func
	ids     []ir.Value // by node: not None if it is needed
	work    []val
	leaders []ir.Block
	places  []place // by block of the input
}

type place struct {
	id      ir.Block
	instrs  int32 // how many; later, where the next one goes
	params  int32
	skipped bool
}

func (r *rewriter) write() *ir.Func {
	r.leaders = r.leaders[:0]
	for _, b := range r.tree.Order {
		if r.blocks[b].live && r.blocks[b].leader == b {
			r.leaders = append(r.leaders, b)
		}
	}
	for range maxHoistDepth { // each round may uncover more in the enclosing loop
		if !r.dropTrivialParams() {
			break
		}
	}
	r.markNeeded()
	values, operands := r.count()
	r.skipEmptyBlocks()
	r.out = r.f.Blank()
	r.out.Names = slices.Clip(r.f.Names)
	r.out.Values, r.out.Operands = make([]ir.ValueDef, values), make([]ir.Value, 0, operands)
	r.writeBlocks()
	r.writeNodes()
	r.out.Reindex()
	return r.out
}

// resolve follows parameters that have been found to stand for another value.
func (r *rewriter) resolve(v val) val {
	end := v
	for r.nodes[end].kind == ir.Reserved {
		end = val(r.nodes[end].bits)
	}
	for v != end {
		n := &r.nodes[v]
		v, n.bits = val(n.bits), uint64(end)
	}
	return end
}

func (r *rewriter) paramsOf(b ir.Block) []val {
	s := r.blocks[b].params
	return r.operands[s.Start:s.End]
}

func (r *rewriter) ending(leader ir.Block) *block { return &r.blocks[r.blocks[leader].last] }

func (r *rewriter) dropTrivialParams() (changed bool) {
	for _, b := range r.leaders[1:] {
		for _, param := range r.paramsOf(b) {
			if n := &r.nodes[param]; n.kind == ir.Param {
				if v := r.agreed(&r.blocks[b], int(n.bits), param); v != none {
					n.kind, n.bits, changed = ir.Reserved, uint64(v), true
				}
			}
		}
	}
	return changed
}

// markNeeded works backwards from the effects and the terminators.
func (r *rewriter) markNeeded() {
	r.ids, r.work = scratch.Zeroed(r.ids, len(r.nodes)), r.work[:0]
	for _, param := range r.paramsOf(ir.Entry) {
		r.ids[param] = 1
	}
	for _, b := range r.leaders {
		if v := r.ending(b).operand; v != none {
			r.ids[v] = 1
		}
	}
	for at := val(len(r.nodes) - 1); at > none; at-- {
		switch n := &r.nodes[at]; {
		case r.ids[at] == ir.None && !n.op.HasEffects():
		case n.kind >= ir.Result:
			r.ids[at] = 1
			for _, arg := range r.args(at) {
				r.ids[arg] = 1
			}
		default:
			r.markSources(at)
		}
	}
}

// markSources marks what a parameter depends on. The nodes before it are yet to be looked at.
func (r *rewriter) markSources(param val) {
	need := func(v val) {
		if r.ids[v] == ir.None && v > param {
			r.work = append(r.work, v)
		}
		r.ids[v] = 1
	}
	for r.work = append(r.work, param); len(r.work) > 0; {
		v := scratch.Pop(&r.work)
		switch n := &r.nodes[v]; n.kind {
		case ir.Reserved:
			need(r.resolve(v))
		case ir.Param:
			for e := r.blocks[n.block].first; e != noEdge; e = r.edges[e].next {
				need(r.passed(e, int(n.bits)))
			}
		default:
			for _, arg := range r.args(v) {
				need(arg)
			}
		}
	}
}

// count numbers the needed values and sizes the blocks.
func (r *rewriter) count() (values, operands int) {
	r.places = scratch.Zeroed(r.places, len(r.blocks))
	values = 1
	for v, id := range r.ids {
		if id == ir.None {
			continue
		}
		switch n := &r.nodes[v]; n.kind {
		case ir.Reserved:
			r.ids[v] = ir.None
			continue
		case ir.Param:
			r.places[n.block].params++
		case ir.Result:
			n.block = r.leaderOf(n.block)
			r.places[n.block].instrs++
		}
		if operands += r.nodes[v].args.Len(); r.nodes[v].typ != ir.Invalid {
			r.ids[v] = ir.Value(values)
			values++
		}
	}
	for _, b := range r.leaders {
		operands += 1 + int(r.places[b].params)*(1+len(r.f.In(b)))
	}
	return values, operands
}

// skipEmptyBlocks leads edges past the blocks that only jump on.
func (r *rewriter) skipEmptyBlocks() {
	for _, b := range slices.Backward(r.leaders[1:]) {
		p, end := &r.places[b], r.ending(b)
		if p.instrs > 0 || p.params > 0 || end.exit != ir.OpJump || r.blocks[b].open {
			continue
		}
		onward := &r.edges[end.out.Start]
		if r.places[onward.to].skipped {
			*onward = r.edges[r.ending(onward.to).out.Start]
		}
		p.skipped = true
	}
	r.leaders = slices.DeleteFunc(r.leaders, func(b ir.Block) bool { return r.places[b].skipped })
}

func (r *rewriter) idOf(v val) ir.Value {
	if id := r.ids[v]; id != ir.None {
		return id
	}
	return r.ids[r.resolve(v)]
}

func (r *rewriter) writeOperands(values ...val) ir.Span {
	start := int32(len(r.out.Operands))
	for _, v := range values {
		r.out.Operands = append(r.out.Operands, r.idOf(v))
	}
	return ir.Span{Start: start, End: int32(len(r.out.Operands))}
}

func (r *rewriter) writeBlocks() {
	out, instrs, edges := r.out, int32(0), 0
	out.Blocks = make([]ir.BlockDef, len(r.leaders))
	for i, b := range r.leaders {
		p, def, s := &r.places[b], &out.Blocks[i], &r.blocks[b].params
		s.End = s.Start + int32(len(slices.DeleteFunc(r.paramsOf(b), func(v val) bool { return r.ids[v] == ir.None })))
		*def = r.f.Blocks[b]
		def.Params, def.Instrs = r.writeOperands(r.paramsOf(b)...), ir.Span{Start: instrs, End: instrs + p.instrs + 1}
		p.id, p.instrs, instrs = ir.Block(i), instrs, def.Instrs.End
		edges += r.ending(b).out.Len()
	}
	out.Instrs, out.Edges = make([]ir.Instr, instrs), make([]ir.Edge, 0, edges)
	for i, b := range r.leaders {
		def, end := &out.Blocks[i], r.ending(b)
		in := ir.Instr{Op: end.exit, Pos: r.f.Terminator(r.blocks[b].last).Pos}
		if end.operand != none {
			in.Args = r.writeOperands(end.operand)
		}
		out.Instrs[def.Instrs.End-1], def.Edges.Start = in, int32(len(out.Edges))
		for e := end.out.Start; e < end.out.End; e++ {
			r.writeEdge(e, end.exit)
		}
		def.Edges.End = int32(len(out.Edges))
	}
}

func (r *rewriter) writeEdge(e int32, exit ir.Op) {
	var out ir.Edge
	if exit == ir.OpSwitch {
		out.Case = r.f.Edges[e].Case
	}
	if to := r.edges[e].to; r.places[to].skipped {
		e = r.ending(to).out.Start
	}
	to := r.edges[e].to
	out.To, out.Args.Start = r.places[to].id, int32(len(r.out.Operands))
	for _, param := range r.paramsOf(to) {
		r.writeOperands(r.passed(e, int(r.nodes[param].bits)))
	}
	out.Args.End = int32(len(r.out.Operands))
	r.out.Edges = append(r.out.Edges, out)
}

func (r *rewriter) writeNodes() {
	for v, id := range r.ids {
		if id == ir.None {
			continue
		}
		n := &r.nodes[v]
		if n.typ == ir.Invalid {
			id = ir.None
		} else {
			r.describe(&r.out.Values[id], val(v))
		}
		if n.kind == ir.Result {
			p, source := &r.places[n.block], &r.f.Instrs[n.at]
			in := &r.out.Instrs[p.instrs]
			p.instrs++
			if in.Op, in.Result, in.Args, in.Pos = n.op, id, r.writeOperands(r.args(val(v))...), source.Pos; n.op.Is(ir.Calls) {
				in.Sym = source.Sym
			}
		}
	}
}

func (r *rewriter) describe(def *ir.ValueDef, v val) {
	n := &r.nodes[v]
	def.Type, def.Kind = n.typ, n.kind
	switch origin := &r.f.Values[n.origin]; n.kind {
	case ir.Const:
		def.Bits = n.bits
	case ir.GlobalRef:
		def.Index = int32(n.bits)
	case ir.Composite:
		def.Index, def.Bits = r.writeOperands(r.args(v)...).Start, uint64(n.args.Len())
	case ir.Param, ir.Result:
		if def.Hint = origin.Hint; r.values[n.origin] == v {
			def.Name = origin.Name
		}
	}
}
