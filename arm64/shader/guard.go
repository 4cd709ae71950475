package shader

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// An access that may be out of range is branched round, and a load then gives zero.
// Accesses to one element share the branch, with the arithmetic between them:
//
//	%p: ptr<f32> = access @xs, %i        %ok: bool = ult %i, %count
//	%x: f32 = load %p                    br %ok, inside, after
//	%y: f32 = fadd %x, 1.0             inside:
//	store %p, %y                         (all four)
//
// An access that shares with none can be an intrinsic, whose branch is made only when it is emitted.

// maxRun is the most instructions that share a branch.
const maxRun = 32

// precondition is what must hold for an instruction to run. The zero one always holds.
type precondition struct {
	bound
	undemoted bool
}

// bound is the condition on which a pointer has memory: that an index is in range, or that a root is not null.
type bound struct {
	index  ir.Value
	global int32
	root   ir.Value
}

// guards holds what guarding needs of the function at hand.
type guards struct {
	tracer
	lastUse         []int32    // by value: the last instruction that reads it, or MaxInt32 if another block does
	inside, outside []ir.Value // the results of the run at hand, as it and as the rest know them
}

func (g *guards) begin(f *ir.Func) {
	g.tracer.begin(f)
	g.lastUse = g.lastUse[:0]
}

// findLastUses waits for the first guard, as most functions have none.
func (g *guards) findLastUses() {
	if len(g.lastUse) > 0 {
		return
	}
	f := g.traced
	g.lastUse = scratch.Zeroed(g.lastUse, len(f.Values))
	for b := range ir.Block(len(f.Blocks)) {
		for at := f.Blocks[b].Instrs.Start; at < f.Blocks[b].Instrs.End; at++ {
			for _, v := range f.Args(&f.Instrs[at]) {
				g.lastUse[v] = max(g.lastUse[v], at)
				if f.Values[v].Block != b {
					g.lastUse[v] = math.MaxInt32
				}
			}
		}
	}
	for e := range f.Edges {
		for _, v := range f.EdgeArgs(&f.Edges[e]) {
			g.lastUse[v] = math.MaxInt32
		}
	}
}

func (r *rewriter) boundOf(pointer ir.Value) bound {
	if !r.leaks.unsized || r.In.Info(pointer).Kind != ir.PointerKind {
		return bound{}
	}
	p := r.trace(pointer)
	if p.element == ir.None {
		if r.leaks.element && r.isPassed(p.root) {
			return bound{root: p.root}
		}
		return bound{}
	}
	access := r.In.Args(r.In.Def(p.element))
	index := access[unsizedIndex(r.In, access)]
	if n, constant := r.In.Int(index); constant && n == 0 {
		return bound{} // a buffer has at least one element
	}
	return bound{index: index, global: r.tailOf(access[0])}
}

func (r *rewriter) guardOf(in *ir.Instr) precondition {
	if in.Op == ir.OpOpaque {
		return precondition{undemoted: r.demotes && opaque.Writes(r.In.Names[in.Sym])}
	}
	if in.Op != ir.OpLoad && in.Op != ir.OpStore && !in.Op.Is(ir.Atomic) {
		return precondition{}
	}
	pointer := r.In.Args(in)[0]
	g := precondition{bound: r.boundOf(pointer)}
	if r.demotes && in.Op != ir.OpLoad && in.Op != ir.OpAtomicLoad {
		root := r.trace(pointer).root
		if r.leaks.storage && r.isPassed(root) {
			r.fail("arm64 cannot tell whether this store is to a buffer, which a demoted invocation must leave alone")
		}
		g.undemoted = r.isStorage(root)
	}
	return g
}

// holds returns whether a bound does, which must not be the zero one.
func (r *rewriter) holds(b bound) ir.Value {
	switch {
	case b.root != ir.None:
		return r.Op(ir.OpNe, ir.Bool, r.cast(ir.I64, b.root), r.Int(ir.I64, 0))
	case b.global == unknown: // the access itself is refused
		return r.Zero(ir.Bool)
	}
	count := r.roots[b.global].count
	if n, constant := r.In.Int(b.index); constant {
		return r.Op(ir.OpUGt, ir.Bool, count, r.Const(ir.I32, min(uint64(n), math.MaxInt32)))
	}
	index := r.atLeast32Bits(b.index)
	if r.Out.Type(index) == ir.I64 {
		count = r.Op(ir.OpZExt, ir.I64, count)
	}
	return r.Op(ir.OpULt, ir.Bool, index, count)
}

func (r *rewriter) atLeast32Bits(index ir.Value) ir.Value {
	if r.Out.Type(index).Bits() < 32 {
		return r.Op(ir.OpSExt, ir.I32, index)
	}
	return index
}

// widenIndex readies an access for selection, which takes an index into an array sized at run time as it is.
func (r *rewriter) widenIndex(in *ir.Instr) {
	access := r.In.Args(in)
	at := unsizedIndex(r.In, access)
	if at == 0 {
		return
	}
	r.length(in.Op, access[:at])
	index := r.drafted(in.Args)[at]
	if n, constant := r.Out.Int(index); !constant {
		index = r.atLeast32Bits(index)
	} else if uint64(n) > math.MaxInt32 {
		index = r.Int(ir.I32, 0) // it is never in range
	}
	r.drafted(in.Args)[at] = index
}

// passed returns a pointer, or null if its bound does not hold.
func (r *rewriter) passed(pointer ir.Value, b bound) ir.Value {
	if b == (bound{}) || b.root == pointer {
		return pointer
	}
	t := r.Out.Type(pointer)
	return r.Op(ir.OpSelect, t, r.holds(b), pointer, r.Zero(t))
}

// guarded writes the first instruction of code, with those that can share its guard, and returns where the rest starts.
func (r *rewriter) guarded(block ir.Block, code ir.Span) int32 {
	first := &r.In.Instrs[code.Start]
	r.Pos = first.Pos
	g := r.guardOf(first)
	if g == (precondition{}) {
		r.instruction(block, first)
		return code.Start + 1
	}
	r.findLastUses()
	end := r.endOfRun(code, g)
	if r.predicates && end == code.Start+1 && r.canPredicate(first, g) {
		r.predicate(block, first, g.bound)
		return end
	}
	var params []ir.Value
	for at := code.Start; at < end; at++ {
		switch in := &r.In.Instrs[at]; {
		case r.comesBefore(in, code.Start):
			r.instruction(block, in)
		case in.Result != ir.None && r.lastUse[in.Result] >= end:
			params = append(params, in.Result)
		}
	}
	r.when(r.condition(g), params, func() []ir.Value {
		r.inside, r.outside = r.inside[:0], r.outside[:0]
		for at := code.Start; at < end; at++ {
			if in := r.In.Instrs[at]; !r.comesBefore(&in, code.Start) {
				r.writeInside(block, &in, slices.Contains(params, in.Result))
			}
		}
		results := slices.Clone(params)
		r.rename(results)
		return results
	})
	return end
}

// canPredicate reports whether an access is one machine instruction, which only a comparison of its index guards.
func (r *rewriter) canPredicate(in *ir.Instr, g precondition) bool {
	if in.Op != ir.OpLoad && in.Op != ir.OpStore || g.undemoted || g.index == ir.None {
		return false
	}
	t := r.In.Info(r.In.Args(in)[0]).Elem
	return t.IsScalar() || decl.IsShortVector(t) && t.Scalar() != ir.Bool && t.Lanes() != 3
}

// predicate writes such an access as an intrinsic.
func (r *rewriter) predicate(block ir.Block, in *ir.Instr, b bound) {
	r.inside, r.outside = r.inside[:0], r.outside[:0]
	r.args = append(r.args[:0], r.In.Args(in)...)
	if r.Placed(block) != ir.Block(len(r.Out.Blocks)-1) { // a branch has split it
		r.args[0] = r.addressAgain(block, r.args[0])
	}
	name := opaque.StoreIf
	if in.Op == ir.OpLoad {
		name = opaque.LoadIf
	}
	r.Emit(ir.Instr{Op: ir.OpOpaque, Result: in.Result, Sym: int32(r.Name(name)), Pos: in.Pos}, append(r.args, r.holds(b))...)
}

func (r *rewriter) condition(g precondition) ir.Value {
	if !g.undemoted {
		return r.holds(g.bound)
	}
	undemoted := r.Op(ir.OpNot, ir.Bool, r.load(r.demoted))
	if g.bound == (bound{}) {
		return undemoted
	}
	return r.Op(ir.OpAnd, ir.Bool, undemoted, r.holds(g.bound))
}

// endOfRun returns the end of the longest run that ends in an access with the guard g, and whose arithmetic nothing else needs.
func (r *rewriter) endOfRun(code ir.Span, g precondition) int32 {
	end, needed := code.Start+1, int32(0)
	for at := end; at < min(code.End, code.Start+maxRun); at++ {
		switch in := &r.In.Instrs[at]; {
		case r.comesBefore(in, code.Start):
		case in.Op.IsArithmetic():
			needed = max(needed, r.lastUse[in.Result])
		case r.guardOf(in) != g:
			return end
		case needed <= at:
			end = at + 1
		}
	}
	return end
}

// comesBefore reports whether an instruction is an address that needs nothing from the run that starts at start.
func (r *rewriter) comesBefore(in *ir.Instr, start int32) bool {
	return in.Op == ir.OpAccess && !slices.ContainsFunc(r.In.Args(in), func(v ir.Value) bool {
		def := &r.In.Values[v]
		return def.Kind == ir.Result && def.Block == r.In.Values[in.Result].Block && def.Index >= start && r.In.Instrs[def.Index].Op != ir.OpAccess
	})
}

// writeInside writes an instruction of a run. One whose result the rest needs gets another, as that becomes a parameter.
func (r *rewriter) writeInside(block ir.Block, in *ir.Instr, escapes bool) {
	r.rename(r.drafted(in.Args))
	if addressOperands(r.In, in) > 0 {
		address := r.addressAgain(block, r.In.Args(in)[0])
		r.drafted(in.Args)[0] = address
	}
	if escapes {
		in.Result = r.renew(in.Result)
	}
	r.instruction(block, in)
}

// addressAgain repeats the accesses of this block that lead to a pointer, since selection folds only those beside their use.
func (r *rewriter) addressAgain(block ir.Block, pointer ir.Value) ir.Value {
	if i := slices.Index(r.outside, pointer); i >= 0 {
		return r.inside[i]
	}
	if int(pointer) >= len(r.In.Values) {
		return pointer // of a global
	}
	in := r.In.Def(pointer)
	if in == nil || in.Op != ir.OpAccess || r.In.Values[pointer].Block != block || len(r.inside) > maxRun {
		return pointer
	}
	again, args := r.renew(pointer), slices.Clone(r.drafted(in.Args))
	args[0] = r.addressAgain(block, args[0])
	r.Emit(ir.Instr{Op: ir.OpAccess, Result: again, Pos: in.Pos}, args...)
	return again
}

func (r *rewriter) renew(v ir.Value) ir.Value {
	fresh := r.Add(ir.ValueDef{Type: r.In.Type(v), Hint: r.In.Values[v].Hint})
	r.inside, r.outside = append(r.inside, fresh), append(r.outside, v)
	return fresh
}

func (r *rewriter) rename(values []ir.Value) {
	for i, v := range values {
		if at := slices.Index(r.outside, v); at >= 0 {
			values[i] = r.inside[at]
		}
	}
}
