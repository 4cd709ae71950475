package lower

import (
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// block is what has become of a block of the input. A run of blocks that always
// follow each other is merged into the first, its leader, and ends as the last does.
type block struct {
	live     bool
	open     bool // edges may come in after it has been read
	bypassed bool // some edges go straight to its successors
	exit     ir.Op
	operand  val     // of the terminator
	out      ir.Span // of rewriter.edges
	params   ir.Span // of rewriter.operands
	first    int32   // of the list of edges into it
	leader   ir.Block
	last     ir.Block
	cost     int32
	epoch    uint32 // at its end
}

// edge passes one argument for each column: each leaf of each of the input's parameters.
type edge struct {
	from, to ir.Block
	args     int32 // where they start in rewriter.operands
	next     int32 // into the same block
}

const noEdge = -1

func (r *rewriter) leaderOf(b ir.Block) ir.Block {
	for r.blocks[b].leader != b {
		up := &r.blocks[b].leader
		*up = r.blocks[*up].leader
		b = *up
	}
	return b
}

func (r *rewriter) merge(b, into ir.Block) {
	leader := r.leaderOf(into)
	r.blocks[b].leader, r.blocks[leader].last = leader, r.block
	r.blocks[leader].cost = min(never, r.blocks[leader].cost+r.blocks[b].cost)
}

// enter defines the parameters of the current block, and reports whether anything leads to it.
func (r *rewriter) enter() bool {
	b := &r.blocks[r.block]
	b.leader, b.last = r.block, r.block
	if r.block == ir.Entry {
		b.live = true
		r.enterFunction(b)
		return true
	}
	sideEntry := false
	for _, e := range r.f.In(r.block) {
		if from := r.f.Edges[e].From; r.tree.Index(from) >= r.tree.Index(r.block) {
			b.open, sideEntry = true, sideEntry || !r.tree.Dominates(r.block, from)
		}
	}
	idom := &r.blocks[r.tree.Idom(r.block)]
	if !b.open {
		r.bypass(b)
	}
	if b.live = b.first != noEdge || sideEntry && (idom.live || idom.bypassed); !b.live {
		return false
	}
	mark := len(r.stack)
	r.join(b)
	columns := r.stack[mark:]
	for _, param := range r.f.Params(r.block) {
		r.define(param, r.assemble(r.f.Type(param), &columns))
	}
	r.stack = r.stack[:mark]
	return true
}

func (r *rewriter) enterFunction(b *block) {
	r.newEpoch()
	b.params.Start = int32(len(r.operands))
	for _, param := range r.f.Params(ir.Entry) {
		r.operands = append(r.operands, r.newParam(r.f.Type(param), 0, param))
	}
	b.params.End = int32(len(r.operands))
	for i, param := range r.f.Params(ir.Entry) {
		r.values[param] = r.explode(r.operands[int(b.params.Start)+i])
	}
}

func (r *rewriter) newParam(t ir.Type, column int, origin ir.Value) val {
	v := r.addNode(noOp, ir.Param, t, uint64(column), nil)
	r.nodes[v].origin = origin
	return v
}

// join pushes the value of each column: the one that all edges pass, a select, or a new parameter.
func (r *rewriter) join(b *block) {
	mark := len(r.stack)
	if b.open {
		r.newEpoch()
	} else {
		r.inheritEpoch(b)
	}
	for _, param := range r.f.Params(r.block) {
		r.eachLeafType(r.f.Type(param), func(t ir.Type) {
			column := len(r.stack) - mark
			v := none
			if !b.open {
				v = r.agreed(b, column, none)
			}
			if v == none {
				v = r.newParam(t, column, param)
			}
			r.push(v)
		})
	}
	b.params.Start = int32(len(r.operands))
	for _, v := range r.stack[mark:] {
		if n := &r.nodes[v]; n.kind == ir.Param && n.block == r.block {
			r.operands = append(r.operands, v)
		}
	}
	b.params.End = int32(len(r.operands))
	if b.open {
		return
	}
	switch first := &r.edges[b.first]; {
	case first.next == noEdge && r.blocks[first.from].exit == ir.OpJump:
		r.merge(r.block, first.from)
	case first.next != noEdge && r.edges[first.next].next == noEdge:
		r.selectInstead(b, r.stack[mark:])
	}
}

func (r *rewriter) inheritEpoch(b *block) {
	r.epoch = r.blocks[r.edges[b.first].from].epoch
	for e := r.edges[b.first].next; e != noEdge; e = r.edges[e].next {
		if r.blocks[r.edges[e].from].epoch != r.epoch {
			r.newEpoch()
			return
		}
	}
}

func (r *rewriter) passed(e int32, column int) val { return r.operands[int(r.edges[e].args)+column] }

// agreed returns the only value other than self that b's edges pass in a column, or none.
func (r *rewriter) agreed(b *block, column int, self val) val {
	only := none
	for e := b.first; e != noEdge; e = r.edges[e].next {
		if v := r.resolve(r.passed(e, column)); v != self && v != only {
			if only != none {
				return none
			}
			only = v
		}
	}
	return only
}

// onlyTests reports whether the current block does nothing but branch on its one parameter.
func (r *rewriter) onlyTests() bool {
	params, code := r.f.Params(r.block), r.f.Code(r.block)
	return len(params) == 1 && code[0].Op == ir.OpBr && r.f.Args(&code[0])[0] == params[0]
}

// bypass leads the edges that decide such a test straight to where it would send them, as in a && b.
func (r *rewriter) bypass(b *block) {
	if !r.onlyTests() || r.useCount(r.f.Params(r.block)[0]) > 1 {
		return
	}
	e := b.first
	for b.first = noEdge; e != noEdge; {
		next := r.edges[e].next
		if holds, known := r.constantBits(r.passed(e, 0)); known {
			b.bypassed = true
			r.connect(e, &r.f.Out(r.block)[1-holds])
		} else {
			r.edges[e].next, b.first = b.first, e
		}
		e = next
	}
}

func (r *rewriter) useCount(v ir.Value) int32 {
	if len(r.uses) == 0 {
		r.uses = scratch.Zeroed(r.uses, len(r.f.Values))
		for _, operand := range r.f.Operands {
			r.uses[operand]++
		}
	}
	return r.uses[v] - 1 // the list of its block's parameters is among the operands
}

// connect gives edge e the target and the arguments of an edge of the input.
func (r *rewriter) connect(e int32, like *ir.Edge) {
	mark := len(r.stack)
	for _, arg := range r.f.EdgeArgs(like) {
		r.pushLeaves(r.value(arg))
	}
	out, to := &r.edges[e], &r.blocks[like.To]
	out.to, out.args, out.next, to.first = like.To, int32(len(r.operands)), to.first, e
	r.operands, r.stack = append(r.operands, r.stack[mark:]...), r.stack[:mark]
}

// leave reads the terminator of the current block.
func (r *rewriter) leave() {
	b, in, out := &r.blocks[r.block], r.f.Terminator(r.block), r.f.Out(r.block)
	b.exit, b.out, b.epoch = in.Op, r.f.Blocks[r.block].Edges, r.epoch
	leader := &r.blocks[r.leaderOf(r.block)]
	leader.cost = int32(min(never, int(leader.cost)+r.cost))
	if args := r.f.Args(in); len(args) > 0 {
		b.operand = r.value(args[0])
	}
	source, swap := b.out.Start, int32(0)
	if taken, known := r.taken(b, out); known {
		b.exit, b.operand, b.out.End, source = ir.OpJump, none, b.out.Start+1, source+int32(taken)
	} else if b.exit == ir.OpBr && r.nodes[b.operand].op == ir.OpNot {
		b.operand, swap = r.arg(b.operand, 0), 1
	}
	for i := range int32(b.out.Len()) {
		r.edges[b.out.Start+i] = edge{from: r.block}
		r.connect(b.out.Start+i, &r.f.Edges[source+(i^swap)])
	}
}

// taken returns which edge a branch or switch always takes, if that is known.
func (r *rewriter) taken(b *block, out []ir.Edge) (int, bool) {
	if len(out) < 2 || !r.isLiteral(b.operand) {
		return 0, len(out) == 1
	}
	bits := r.nodes[b.operand].bits
	if b.exit == ir.OpBr {
		return int(1 - bits), true
	}
	for i := 1; i < len(out); i++ {
		if out[i].Case == bits {
			return i, true
		}
	}
	return 0, true
}
