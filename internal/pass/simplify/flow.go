package simplify

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// flow reads the parameters and the terminator of the builder's block.
type flow struct {
	cfg
	*input
	memory  *memory
	tree    *dom.Tree
	columns []value // of the block at hand
	types   []ir.Type
	// convergent says that results depend on which invocations run a block together, and so on which loops it is in.
	convergent bool
}

func (fl *flow) reset(in *input, m *memory, tree *dom.Tree) {
	fl.input, fl.memory, fl.tree = in, m, tree
	fl.convergent = subgroup.In(in.f)
	fl.clear(in.f)
}

// enter defines the parameters, and reports whether anything leads to the block.
func (fl *flow) enter() bool {
	at := fl.b.Block
	b := &fl.blocks[at]
	b.leader, b.last = at, at
	if at == ir.Entry {
		b.live = true
		fl.enterFunction(b)
		return true
	}
	sideEntry := false // into an irreducible loop, from a block that is yet to be read
	for _, e := range fl.f.In(at) {
		if from := fl.f.Edges[e].From; fl.tree.Index(from) >= fl.tree.Index(at) {
			b.open = true
			sideEntry = sideEntry || !fl.tree.Dominates(at, from)
		}
	}
	if !b.open {
		fl.threadJumps(b)
	}
	idom := fl.tree.Idom(at)
	b.live = b.first != noEdge || sideEntry && (fl.blocks[idom].live || fl.b.Bypassed[idom])
	if !b.live {
		return false
	}
	fl.joinMemory(b)
	fl.joinColumns(b)
	switch {
	case b.open:
	case !fl.hasOneEdge(b):
		fl.convertToSelects(b)
	case fl.blocks[fl.edges[b.first].from].exit == ir.OpJump:
		fl.merge(at, fl.edges[b.first].from, at)
	}
	columns := fl.columns
	for _, param := range fl.f.Params(at) {
		fl.define(param, fl.b.Assemble(fl.f.Type(param), &columns))
	}
	return true
}

// enterFunction keeps the signature: the function's parameters arrive whole.
func (fl *flow) enterFunction(b *block) {
	fl.memory.newVersion()
	for _, param := range fl.f.Params(ir.Entry) {
		fl.lists = append(fl.lists, fl.newParam(fl.f.Type(param), 0, param))
	}
	b.params.End = int32(len(fl.lists))
	for i, param := range fl.f.Params(ir.Entry) {
		fl.nodes[param] = fl.b.Explode(fl.lists[i])
	}
}

func (fl *flow) newParam(t ir.Type, column int, origin ir.Value) value {
	v := fl.b.Add(ir.OpInvalid, ir.Param, t, uint64(column), nil)
	fl.b.Nodes[v].Origin = origin
	return v
}

// joinMemory keeps its version if every edge brings the same.
func (fl *flow) joinMemory(b *block) {
	if b.open {
		fl.memory.newVersion()
		return
	}
	fl.memory.version = fl.blocks[fl.edges[b.first].from].version
	for e := range fl.into(b) {
		if fl.blocks[fl.edges[e].from].version != fl.memory.version {
			fl.memory.newVersion()
			return
		}
	}
}

// joinColumns gives each column the value that all edges pass, or a new parameter.
func (fl *flow) joinColumns(b *block) {
	fl.columns = fl.columns[:0]
	b.params.Start = int32(len(fl.lists))
	for _, param := range fl.f.Params(fl.b.Block) {
		fl.types = fl.b.AppendLeafTypes(fl.types[:0], fl.f.Type(param))
		for _, t := range fl.types {
			v := none
			if !b.open {
				v = fl.agreed(b, len(fl.columns))
			}
			if v == none {
				v = fl.newParam(t, len(fl.columns), param)
				fl.lists = append(fl.lists, v)
			}
			fl.columns = append(fl.columns, v)
		}
	}
	b.params.End = int32(len(fl.lists))
}

// onlyTests reports whether the block does nothing but branch on its one parameter.
func (fl *flow) onlyTests() bool {
	params, first := fl.f.Params(fl.b.Block), &fl.f.Code(fl.b.Block)[0]
	return len(params) == 1 && first.Op == ir.OpBr && fl.f.Args(first)[0] == params[0]
}

// threadJumps leads the edges that decide such a test straight to where it would send them, as in a && b.
func (fl *flow) threadJumps(b *block) {
	at := fl.b.Block
	if fl.convergent || !fl.onlyTests() || fl.uses(fl.f.Params(at)[0]) > 1 {
		return
	}
	e := b.first
	b.first = noEdge
	for e != noEdge {
		next := fl.edges[e].next
		if holds, known := fl.b.ConstBits(fl.passed(e, 0)); known {
			fl.b.Bypassed[at] = true
			fl.connect(e, &fl.f.Out(at)[1-holds])
		} else {
			fl.link(e, b)
		}
		e = next
	}
}

// connect gives edge e the target and the arguments of an edge of the input.
func (fl *flow) connect(e int32, like *ir.Edge) {
	fl.edges[e].to, fl.edges[e].args = like.To, int32(len(fl.lists))
	for _, arg := range fl.f.EdgeArgs(like) {
		fl.lists = fl.b.AppendLeaves(fl.lists, fl.node(arg))
	}
	fl.link(e, &fl.blocks[like.To])
}

// leave reads the terminator.
func (fl *flow) leave() {
	at := fl.b.Block
	b, in, out := &fl.blocks[at], fl.f.Terminator(at), fl.f.Out(at)
	b.exit, b.out, b.version = in.Op, fl.f.Blocks[at].Edges, fl.memory.version
	fl.addCost(fl.leaderOf(at), fl.b.Cost)
	if args := fl.f.Args(in); len(args) > 0 {
		b.operand = fl.node(args[0])
	}
	if taken, known := fl.taken(b, out); known {
		b.exit, b.operand = ir.OpJump, none
		b.out.End = b.out.Start + 1
		out = out[taken : taken+1]
	} else if b.exit == ir.OpBr && fl.b.Op(b.operand) == ir.OpNot {
		b.operand = fl.b.Arg(b.operand, 0)
		out = []ir.Edge{out[1], out[0]}
	}
	for i := range out {
		e := b.out.Start + int32(i)
		fl.edges[e].from = at
		fl.connect(e, &out[i])
	}
}

// taken returns which edge a branch or switch always takes, if that is known.
func (fl *flow) taken(b *block, out []ir.Edge) (int, bool) {
	if len(out) < 2 || !fl.b.IsLiteral(b.operand) {
		return 0, len(out) == 1
	}
	bits := fl.b.Nodes[b.operand].Bits
	if b.exit == ir.OpBr {
		return int(1 - bits), true
	}
	return 1 + slices.IndexFunc(out[1:], func(e ir.Edge) bool { return e.Case == bits }), true // else the default
}
