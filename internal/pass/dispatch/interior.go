package dispatch

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// In a small kernel, much of the work is to compare the invocation's number with a count and with
// the ends of buffers. All workgroups but the last usually pass every such test, so those that
// do run a second copy of the kernel that has none.

const (
	maxVersioned = 48 // instructions of a kernel
	minInterior  = 16 // invocations, over which the one test is spread
)

// versioner writes the test and the copy.
type versioner struct {
	*edit.Editor
	size   int
	steady func(global int32) bool

	ahead  []ir.Value // by value: as it is for the first invocation, before the kernel starts
	copies []ir.Value // by value: in the copy
	limits []limit
}

// limit is a bound on where a workgroup's run of indices may start.
type limit struct{ start, below ir.Value }

// withInterior returns a kernel with the second copy, or f if that would not pay.
func withInterior(f *ir.Func, size int, steady func(global int32) bool) *ir.Func {
	if len(f.Instrs) > maxVersioned || size < minInterior || size%subgroup.Size != 0 || hasBarrier(f) {
		return f
	}
	v := versioner{Editor: edit.New(f), size: size, steady: steady, ahead: make([]ir.Value, len(f.Values)), copies: make([]ir.Value, len(f.Values))}
	if len(v.Tree().Loops) > 0 {
		return f
	}
	v.Begin(2 * len(f.Instrs))
	v.Open(v.NewBlock(), f.Params(ir.Entry)...)
	assumed := make([]ir.Value, len(f.Values)) // a comparison's outcome, or the part of an array that an access stays in
	for i := range f.Instrs {
		assumed[f.Instrs[i].Result] = v.assume(&f.Instrs[i])
	}
	if len(v.limits) == 0 {
		return f
	}
	blocks, inside := make([]ir.Block, len(f.Blocks)), v.Const(ir.Bool, 1)
	for b := range blocks {
		blocks[b] = v.NewBlock()
	}
	for _, l := range v.limits {
		inside = v.Op(ir.OpAnd, ir.Bool, inside, v.Op(ir.OpULt, ir.Bool, l.start, l.below))
	}
	v.Branch(inside, ir.To(blocks[ir.Entry]), ir.To(ir.Entry))
	v.writeCopy(blocks, assumed)
	v.Open(ir.Entry)
	for in := range v.Instrs() {
		v.Copy(in)
	}
	return v.Finish()
}

// isFixed reports whether x is the same for the whole workgroup, and can be computed before it starts.
func (v *versioner) isFixed(x ir.Value, depth int) bool {
	const maxDepth = 5
	def, in := &v.In.Values[x], v.In.Def(x)
	switch {
	case in == nil:
		return def.IsLiteral() || def.Block == ir.Entry && x != v.In.Params(ir.Entry)[indexParam]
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
		return x == v.In.Params(ir.Entry)[indexParam]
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
	case x == v.In.Params(ir.Entry)[indexParam]:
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
	case ir.OpULt, ir.OpUGe, ir.OpSLt, ir.OpSGe:
		if !v.isRun(args[0]) || !v.isFixed(args[1], 0) || v.In.Values[args[1]].IsLiteral() && v.In.Def(args[0]) == nil {
			return ir.None
		}
		bound := v.computeAhead(args[1])
		if in.Op.Is(ir.Signed) {
			bound = v.Op(ir.OpSMax, ir.I32, bound, v.Zero(ir.I32))
		}
		v.require(args[0], bound)
		if in.Op == ir.OpULt || in.Op == ir.OpSLt {
			return v.Const(ir.Bool, 1)
		}
		return v.Zero(ir.Bool)
	case ir.OpAccess:
		if last > 0 && v.isRun(args[last]) && v.areFixed(args[:last], 0) {
			return v.window(in)
		}
	}
	return ir.None
}

// window returns the workgroup's part of the array sized at run time that an access ends in, or None.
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
	part.Name, part.Len = "", v.size
	partType, err := types.Intern(part)
	if err != nil {
		return ir.None // it would be too large
	}
	arrayPointer, _ := types.Pointer(t)
	partPointer, _ := types.Pointer(partType)
	array := v.Op(ir.OpAccess, arrayPointer, mapped(path, v.computeAhead)...)
	v.require(run, v.Op(ir.OpArrayLen, ir.I32, array))
	window := v.Reserve(partPointer)
	v.Emit(ir.Instr{Op: ir.OpOpaque, Result: window, Sym: int32(v.Name(opaque.Cast)), Pos: in.Pos}, array, v.computeAhead(run))
	return window
}

// require makes the test ask that a run stay below a bound, as unsigned numbers.
func (v *versioner) require(run, bound ir.Value) {
	start, spare := v.computeAhead(run), v.Int(ir.I32, int64(v.size-1))
	below := v.Op(ir.OpSub, ir.I32, v.Op(ir.OpUMax, ir.I32, bound, spare), spare)
	if i := slices.IndexFunc(v.limits, func(l limit) bool { return l.start == start }); i >= 0 {
		v.limits[i].below = v.Op(ir.OpUMin, ir.I32, v.limits[i].below, below)
	} else {
		v.limits = append(v.limits, limit{start, below})
	}
}

func (v *versioner) copyOf(x ir.Value) ir.Value {
	if def := &v.In.Values[x]; x == ir.None || def.IsLiteral() || def.Kind == ir.Param && def.Block == ir.Entry {
		return x
	}
	if v.copies[x] == ir.None {
		v.copies[x] = v.Add(ir.ValueDef{Type: v.In.Type(x), Hint: v.In.Values[x].Hint})
	}
	return v.copies[x]
}

func (v *versioner) writeCopy(blocks []ir.Block, assumed []ir.Value) {
	f := v.In
	for b := range ir.Block(len(f.Blocks)) {
		if b == ir.Entry {
			v.Open(blocks[b])
		} else {
			v.Open(blocks[b], mapped(f.Params(b), v.copyOf)...)
		}
		for _, in := range f.Code(b) {
			known, args := assumed[in.Result], mapped(f.Args(&in), v.copyOf)
			switch {
			case known == ir.None:
			case in.Op == ir.OpAccess:
				args = []ir.Value{known, f.Params(ir.Entry)[indexParam]}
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
