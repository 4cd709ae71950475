package lower

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// rewriter reads a function once, in the dominator tree's pre-order, and makes
// each instruction again through methods that expand, split, fold, share and
// hoist it. What they leave unused is dropped when the result is written out.
//
// The input's tree serves throughout. Dropping an edge only adds to dominance,
// and a block that edges are led past holds no values.
type rewriter struct {
	*target
	f     *ir.Func
	types *ir.Types
	tree  dom.Tree

	nodes           []node
	operands, stack []val
	table           table
	values          []val   // by value of the input
	indices         [16]val // the first few i32s
	blocks          []block
	edges           []edge // by edge of the input
	uses            []int32
	facts           []typeFacts
	generation      uint32

	block         ir.Block // being read
	at            int32    // the instruction being read
	cost          int      // of running the block's code speculatively
	epoch, epochs uint32   // memory is the same wherever the epoch is

	writer
}

func (r *rewriter) rewrite(f *ir.Func, t *target) (*ir.Func, error) {
	r.target, r.f, r.types = t, f, f.Module.Types
	r.tree.Compute(f)
	r.nodes, r.operands = scratch.Sized(r.nodes, len(f.Values)+64)[:1], scratch.Sized(r.operands, len(f.Operands))[:0]
	r.nodes[none] = node{}
	r.stack, r.uses, r.epochs = r.stack[:0], r.uses[:0], 0
	r.table.reset(len(f.Instrs))
	r.values, r.edges = scratch.Zeroed(r.values, len(f.Values)), scratch.Sized(r.edges, len(f.Edges))
	r.blocks = scratch.Filled(r.blocks, len(f.Blocks), block{first: noEdge})
	clear(r.indices[:])
	r.findIndexedTypes()
	for _, r.block = range r.tree.Order {
		code := f.Blocks[r.block].Instrs
		if r.at, r.cost = code.Start, 0; !r.enter() {
			continue
		}
		for ; r.at < code.End-1; r.at++ {
			in := &f.Instrs[r.at]
			r.define(in.Result, r.instr(in))
			if len(r.nodes) > maxNodes {
				return nil, f.Errorf(in.Pos, "%s: the lowered function is past the limit of %d values", in.Op, maxNodes)
			}
		}
		r.leave()
	}
	return r.write(), nil
}

const maxNodes = ir.MaxValues / 2

func (r *rewriter) define(v ir.Value, as val) {
	r.values[v] = as
	if n := &r.nodes[as]; n.origin == ir.None || r.f.Values[n.origin].Hint == 0 && r.f.Values[v].Hint != 0 {
		n.origin = v
	}
}

func (r *rewriter) instr(in *ir.Instr) val {
	t, operands := r.f.Type(in.Result), r.f.Args(in)
	var few [4]val
	args := few[:0]
	for _, operand := range operands {
		args = append(args, r.value(operand))
	}
	switch op := in.Op; op {
	case ir.OpUndef:
		return r.undef(t)
	case ir.OpZero:
		return r.zero(t)
	case ir.OpCopy, ir.OpMove:
		return r.retype(t, args[0])
	case ir.OpConstruct:
		return r.construct(t, args...)
	case ir.OpExtract:
		return r.extract(args[0], args[1:])
	case ir.OpUpdate:
		return r.update(args[0], args[1:len(args)-1], args[len(args)-1])
	case ir.OpShuffle:
		return r.shuffle(t, args)
	case ir.OpAccess:
		r.factsOf(r.types.Info(t).Elem).pointer = t // saves interning it
		return r.access(args[0], args[1:]...)
	case ir.OpArrayLen:
		if n := r.pointee(args[0]).Len; n > 0 {
			return r.index(n)
		}
		return r.pure(op, t, args...)
	case ir.OpLoad:
		return r.load(t, args[0])
	case ir.OpStore:
		r.store(args[0], args[1])
		return none
	case ir.OpAtomicLoad:
		return r.loadEach(t, args[0])
	case ir.OpAtomicStore:
		r.storeEach(args[0], args[1])
		return none
	case ir.OpLocal:
		return r.effect(op, t, args...)
	default:
		switch {
		case opaque.IsNonSemantic(r.f, in):
			return none
		case op.HasEffects():
			return r.effect(op, t, args...)
		case op.IsArithmetic() && !op.Is(ir.Derived):
			return r.apply(op, t, few[0], few[1], few[2])
		}
		return r.derived(op, t, few)
	}
}

func (r *rewriter) effect(op ir.Op, t ir.Type, args ...val) val {
	r.newEpoch()
	return r.explode(r.fixed(op, t, args...))
}

func (r *rewriter) newEpoch() {
	r.epochs++
	r.epoch = r.epochs
}
