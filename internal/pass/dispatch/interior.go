package dispatch

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// In a small kernel, much of the work is to compare the invocation's number with a count and with the ends
// of buffers. The invocations that pass every such test, which are usually all but some of the last workgroup,
// run a copy of the kernel that has none, four at a time. Then the rest run the kernel itself, one at a time.

const (
	maxVersioned = 48 // instructions of a kernel
	minInterior  = 16 // invocations, over which the one test is spread
)

// versioner writes the test and the copy.
type versioner struct {
	*edit.Editor
	size   int
	index  ir.Value // of In
	steady func(global int32) bool

	ahead  []ir.Value // by value: as it is for the first invocation, before the kernel starts
	copies []ir.Value // by value: in the copy
	limits []limit
}

// limit is a bound on a run of indices.
type limit struct{ start, below ir.Value }

// withInterior returns a kernel that does the work of a whole workgroup in one subgroup, or nil if that would not pay.
// The loop for the rest is uniform, so that widening leaves it as it is.
func withInterior(e *edit.Editor, size int, steady func(global int32) bool) *ir.Func {
	f := e.In
	// Such an instruction is done for each lane, even if it is the same in all.
	isOwn := func(in ir.Instr) bool {
		return in.Op.Is(ir.Calls|ir.Atomic) || in.Op == ir.OpBarrier || in.Op == ir.OpLocal
	}
	if len(f.Instrs) > maxVersioned || size < minInterior || slices.ContainsFunc(f.Instrs, isOwn) || len(e.Tree().Loops) > 0 {
		return nil
	}
	v := versioner{Editor: e, size: size, index: f.Params(ir.Entry)[indexParam], steady: steady, ahead: make([]ir.Value, len(f.Values)), copies: make([]ir.Value, len(f.Values))}
	v.Begin(2 * len(f.Instrs))
	lane := v.Reserve(ir.I32)
	v.Open(v.NewBlock(), append([]ir.Value{lane}, f.Params(ir.Entry)[groupParams:]...)...)
	assumed := make([]ir.Value, len(f.Values)) // a comparison's outcome, or the part of an array that an access stays in
	for i := range f.Instrs {
		assumed[f.Instrs[i].Result] = v.assume(&f.Instrs[i])
	}
	if len(v.limits) == 0 {
		return nil
	}
	interior, zero := v.countInterior(), v.Zero(ir.I32)
	loop, latch, rest := v.NewBlock(), v.NewBlock(), v.NewBlock()
	v.Branch(v.Op(ir.OpNe, ir.Bool, interior, zero), ir.To(loop, zero), ir.To(rest, zero))
	first := v.Add(ir.ValueDef{Type: ir.I32, Hint: v.Name("invocation")})
	v.Open(loop, first)
	v.writeCopy(first, lane, assumed, latch)
	v.Open(latch)
	next := v.Op(ir.OpAdd, ir.I32, first, v.Int(ir.I32, subgroup.Size))
	v.Branch(v.Op(ir.OpULt, ir.Bool, next, interior), ir.To(loop, next), ir.To(rest, next))
	v.writeRest(rest)
	return v.Finish()
}

// countInterior returns how many invocations are within all limits, in whole subgroups.
func (v *versioner) countInterior() ir.Value {
	count := v.Int(ir.I32, int64(v.size))
	for _, l := range v.limits {
		count = v.Op(ir.OpUMin, ir.I32, count, v.Op(ir.OpSub, ir.I32, v.Op(ir.OpUMax, ir.I32, l.below, l.start), l.start))
	}
	return v.Op(ir.OpAnd, ir.I32, count, v.Int(ir.I32, -subgroup.Size))
}

// writeRest writes a loop round the kernel.
func (v *versioner) writeRest(head ir.Block) {
	latch, done := v.NewBlock(), v.NewBlock()
	v.Open(head, v.index)
	v.Branch(v.Op(ir.OpULt, ir.Bool, v.index, v.Int(ir.I32, int64(v.size))), ir.To(ir.Entry), ir.To(done))
	v.Open(ir.Entry)
	for in := range v.Instrs() {
		if in.Op == ir.OpRet {
			v.Jump(latch)
		} else {
			v.Copy(in)
		}
	}
	v.Open(latch)
	v.Jump(head, v.Op(ir.OpAdd, ir.I32, v.index, v.Int(ir.I32, 1)))
	v.Open(done)
	v.Op(ir.OpRet, ir.Void)
}

// isFixed reports whether x is the same for the whole workgroup, and can be computed before it starts.
func (v *versioner) isFixed(x ir.Value, depth int) bool {
	const maxDepth = 5
	def, in := &v.In.Values[x], v.In.Def(x)
	switch {
	case in == nil:
		return def.IsLiteral() || def.Block == ir.Entry && x != v.index
	case depth == maxDepth, !in.Op.IsPure() && (in.Op != ir.OpLoad || !v.isSteady(v.In.Args(in)[0])):
		return false
	}
	return v.areFixed(v.In.Args(in), depth+1)
}

func (v *versioner) areFixed(values []ir.Value, depth int) bool {
	return !slices.ContainsFunc(values, func(x ir.Value) bool { return !v.isFixed(x, depth) })
}

func (v *versioner) isSteady(pointer ir.Value) bool {
	if in := v.In.Def(pointer); in != nil && in.Op == ir.OpAccess {
		return v.isSteady(v.In.Args(in)[0])
	}
	def := &v.In.Values[pointer]
	return def.Kind == ir.GlobalRef && v.steady(def.Index)
}

// isRun reports whether x is the invocation's number plus something fixed.
func (v *versioner) isRun(x ir.Value) bool {
	in := v.In.Def(x)
	if in == nil || in.Op != ir.OpAdd && in.Op != ir.OpSub {
		return x == v.index
	}
	args := v.In.Args(in)
	if v.isFixed(args[1], 0) {
		return v.isRun(args[0])
	}
	return in.Op == ir.OpAdd && v.isFixed(args[0], 0) && v.isRun(args[1])
}

func (v *versioner) computeAhead(x ir.Value) ir.Value {
	in := v.In.Def(x)
	switch {
	case x == v.index:
		return v.Zero(ir.I32)
	case in == nil:
		return x
	case v.ahead[x] == ir.None:
		v.ahead[x] = v.Op(in.Op, v.In.Type(x), mapped(v.In.Args(in), v.computeAhead)...)
	}
	return v.ahead[x]
}

func mapped(values []ir.Value, to func(ir.Value) ir.Value) []ir.Value {
	results := make([]ir.Value, len(values))
	for i, v := range values {
		results[i] = to(v)
	}
	return results
}

// assume adds to the test if it can settle an instruction, and returns what then stands for it, or else None.
func (v *versioner) assume(in *ir.Instr) ir.Value {
	args := v.In.Args(in)
	switch last := len(args) - 1; in.Op {
	case ir.OpULt, ir.OpSLt:
		return v.assumeBelow(in, args[0], args[1], true)
	case ir.OpUGe, ir.OpSGe:
		return v.assumeBelow(in, args[0], args[1], false)
	case ir.OpUGt, ir.OpSGt:
		return v.assumeBelow(in, args[1], args[0], true)
	case ir.OpULe, ir.OpSLe:
		return v.assumeBelow(in, args[1], args[0], false)
	case ir.OpAccess:
		if last > 0 && v.isRun(args[last]) && v.areFixed(args[:last], 0) {
			return v.window(in)
		}
	}
	return ir.None
}

// assumeBelow settles a comparison, which has the given outcome for a run that is below a bound, if the others then return.
func (v *versioner) assumeBelow(in *ir.Instr, run, bound ir.Value, outcome bool) ir.Value {
	f, b := v.In, v.In.Values[in.Result].Block
	result, outside := v.Zero(ir.Bool), 0
	if outcome {
		result, outside = v.Const(ir.Bool, 1), 1
	}
	branch := f.Terminator(b)
	if branch.Op != ir.OpBr || f.Args(branch)[0] != in.Result || f.Code(f.Out(b)[outside].To)[0].Op != ir.OpRet || !v.isRun(run) || !v.isFixed(bound, 0) {
		return ir.None
	}
	bound = v.computeAhead(bound)
	if in.Op.Is(ir.Signed) {
		bound = v.Op(ir.OpSMax, ir.I32, bound, v.Zero(ir.I32))
	}
	v.require(run, bound)
	return result
}

// window returns the first subgroup's part of the array sized at run time that an access ends in, or None.
func (v *versioner) window(in *ir.Instr) ir.Value {
	types, args := v.In.Module.Types, v.In.Args(in)
	path, run := args[:len(args)-1], args[len(args)-1]
	t := v.In.Info(args[0]).Elem
	for _, index := range path[1:] {
		field, _ := v.In.Int(index)
		t, _ = types.Info(t).Part(int(field))
	}
	part := types.Info(t).TypeDef
	if part.Kind != ir.ArrayKind || part.Len != 0 {
		return ir.None
	}
	part.Name, part.Len = "", subgroup.Size
	partType, err := types.Intern(part)
	if err != nil {
		return ir.None // it would be too large
	}
	array := v.Op(ir.OpAccess, v.PointerTo(t), mapped(path, v.computeAhead)...)
	v.require(run, v.Op(ir.OpArrayLen, ir.I32, array))
	return v.cast(v.PointerTo(partType), array, v.computeAhead(run))
}

func (v *versioner) cast(t ir.Type, array, index ir.Value) ir.Value {
	element := v.Reserve(t)
	v.Emit(ir.Instr{Op: ir.OpOpaque, Result: element, Sym: int32(v.Name(opaque.Cast)), Pos: v.Pos}, array, index)
	return element
}

// require makes the test ask that a run stay below a bound, as unsigned numbers.
func (v *versioner) require(run, below ir.Value) {
	start := v.computeAhead(run)
	if i := slices.IndexFunc(v.limits, func(l limit) bool { return l.start == start }); i >= 0 {
		v.limits[i].below = v.Op(ir.OpUMin, ir.I32, v.limits[i].below, below)
	} else {
		v.limits = append(v.limits, limit{start, below})
	}
}

func (v *versioner) copyOf(x ir.Value) ir.Value {
	if def := &v.In.Values[x]; x == ir.None || def.IsLiteral() || def.Kind == ir.Param && def.Block == ir.Entry && x != v.index {
		return x
	}
	if v.copies[x] == ir.None {
		v.copies[x] = v.Add(ir.ValueDef{Type: v.In.Type(x), Hint: v.In.Values[x].Hint})
	}
	return v.copies[x]
}

// writeCopy writes the kernel for one lane of the subgroup that starts at first, from the open block to the latch.
func (v *versioner) writeCopy(first, lane ir.Value, assumed []ir.Value, latch ir.Block) {
	f, blocks := v.In, make([]ir.Block, len(v.In.Blocks))
	v.copies[v.index] = v.Op(ir.OpAdd, ir.I32, first, lane)
	for b := range blocks {
		blocks[b] = v.NewBlock()
	}
	for b := range ir.Block(len(f.Blocks)) {
		if b != ir.Entry {
			v.Open(blocks[b], mapped(f.Params(b), v.copyOf)...)
		}
		for _, in := range f.Code(b) {
			known, args := assumed[in.Result], mapped(f.Args(&in), v.copyOf)
			switch {
			case in.Op == ir.OpRet:
				v.Jump(latch)
				continue
			case known == ir.None:
			case in.Op == ir.OpAccess:
				args = []ir.Value{v.cast(v.Out.Type(known), known, first), lane}
			default:
				in.Op, args = ir.OpCopy, []ir.Value{known}
			}
			in.Result = v.copyOf(in.Result)
			v.Emit(in, args...)
		}
		for _, edge := range f.Out(b) {
			v.Edge(blocks[edge.To], edge.Case, mapped(f.EdgeArgs(&edge), v.copyOf)...)
		}
	}
}
