package dispatch

import (
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// The parameters of a kernel. All are i32.
const (
	indexParam  = 0 // the invocation's number in its workgroup
	groupParams = 1 // the workgroup's place along x, y and z
	countParams = 4 // the number of workgroups along them
	numParams   = 7
)

// builtIns writes the code for the built-ins of one invocation.
type builtIns struct {
	*ir.Builder
	size [3]int
}

// buildKernel gives f a body that sets the built-ins that the shader uses, and calls the entry point.
// If that is to stay a call, the first invocation also clears the workgroup's variables.
func (d *Dispatch) buildKernel(f *ir.Func) error {
	b, entry := builtIns{ir.NewBuilder(f), d.Size}, f.Module.Funcs[d.Entry.Func]
	b.SetPos(entry.Pos)
	if d.Calls {
		first, rest := b.NewBlock(""), b.NewBlock("")
		b.Branch(b.Op(ir.OpEq, ir.Bool, b.Arg(indexParam), b.number(0)), ir.To(first), ir.To(rest))
		b.SetBlock(first)
		for _, index := range d.globals {
			if g := &f.Module.Globals[index]; g.Space == ir.Workgroup {
				b.Op(ir.OpStore, ir.Void, b.Global(int(index)), b.Zero(f.Module.Types.Info(g.Type).Shape))
			}
		}
		b.Jump(rest)
		b.SetBlock(rest)
	}
	for _, index := range d.globals {
		if g := &f.Module.Globals[index]; isMade(g) {
			b.Op(ir.OpStore, ir.Void, b.Global(int(index)), b.value(g))
		}
	}
	b.Call(entry)
	b.Ret(ir.None)
	return b.FinishUnverified()
}

// isMade reports whether a dispatch gives a global its value.
func isMade(g *ir.Global) bool {
	return makers[g.BuiltIn] != nil && g.Type.IsInt() && g.Type.Lanes() > 0
}

// makers gives, for each built-in, one of its components as an i32.
var makers = map[string]func(b builtIns, c int) ir.Value{
	"NumWorkgroups":        onAxes(func(b builtIns, axis int) ir.Value { return b.Arg(countParams + axis) }),
	"WorkgroupId":          onAxes(func(b builtIns, axis int) ir.Value { return b.Arg(groupParams + axis) }),
	"WorkgroupSize":        onAxes(func(b builtIns, axis int) ir.Value { return b.number(b.size[axis]) }),
	"LocalInvocationId":    onAxes(builtIns.local),
	"GlobalInvocationId":   onAxes(builtIns.global),
	"LocalInvocationIndex": first(func(b builtIns) ir.Value { return b.Arg(indexParam) }),

	"SubgroupSize":              first(func(b builtIns) ir.Value { return b.number(subgroup.Size) }),
	"NumSubgroups":              first(func(b builtIns) ir.Value { return b.number((b.total() + subgroup.Size - 1) / subgroup.Size) }),
	"SubgroupId":                first(func(b builtIns) ir.Value { return b.with(ir.OpUDiv, b.Arg(indexParam), subgroup.Size) }),
	"SubgroupLocalInvocationId": first(builtIns.lane),
	"SubgroupEqMask":            laneMask(0b0001, 0),
	"SubgroupGeMask":            laneMask(0b1111, 0),
	"SubgroupGtMask":            laneMask(0b1110, 0),
	"SubgroupLtMask":            laneMask(0b1111, 0b1111),
	"SubgroupLeMask":            laneMask(0b1110, 0b1111),
}

func onAxes(component func(b builtIns, axis int) ir.Value) func(builtIns, int) ir.Value {
	return func(b builtIns, c int) ir.Value {
		if c >= len(b.size) {
			return b.number(0)
		}
		return component(b, c)
	}
}

func first(component func(b builtIns) ir.Value) func(builtIns, int) ir.Value {
	return func(b builtIns, c int) ir.Value {
		if c > 0 {
			return b.number(0)
		}
		return component(b)
	}
}

// laneMask is the mask of the first lane, moved up to this one, with some bits flipped.
func laneMask(ofFirst, flipped int) func(builtIns, int) ir.Value {
	return first(func(b builtIns) ir.Value {
		moved := b.Op(ir.OpShl, ir.I32, b.number(ofFirst), b.lane())
		return b.with(ir.OpXor, b.with(ir.OpAnd, moved, 1<<subgroup.Size-1), flipped)
	})
}

func (b builtIns) value(g *ir.Global) ir.Value {
	components, scalar := make([]ir.Value, g.Type.Lanes()), g.Type.Scalar()
	for c := range components {
		components[c] = makers[g.BuiltIn](b, c)
		if scalar == ir.I64 {
			components[c] = b.Op(ir.OpZExt, scalar, components[c])
		} else if scalar != ir.I32 {
			components[c] = b.Op(ir.OpNarrow, scalar, components[c])
		}
	}
	if g.Type.IsScalar() {
		return components[0]
	}
	return b.Op(ir.OpConstruct, g.Type, components...)
}

func (b builtIns) number(n int) ir.Value { return b.Int(ir.I32, int64(n)) }
func (b builtIns) total() int            { return b.size[0] * b.size[1] * b.size[2] }
func (b builtIns) lane() ir.Value        { return b.with(ir.OpURem, b.Arg(indexParam), subgroup.Size) }

func (b builtIns) with(op ir.Op, x ir.Value, n int) ir.Value { return b.Op(op, ir.I32, x, b.number(n)) }

func (b builtIns) global(axis int) ir.Value {
	return b.Op(ir.OpAdd, ir.I32, b.with(ir.OpMul, b.Arg(groupParams+axis), b.size[axis]), b.local(axis))
}

func (b builtIns) local(axis int) ir.Value {
	if b.size[axis] == 1 {
		return b.number(0)
	}
	step := 1
	for _, n := range b.size[:axis] {
		step *= n
	}
	along := b.divided(step)
	if step*b.size[axis] == b.total() {
		return along
	}
	return b.Op(ir.OpSub, ir.I32, along, b.with(ir.OpMul, b.divided(step*b.size[axis]), b.size[axis]))
}

func (b builtIns) divided(n int) ir.Value { return b.with(ir.OpUDiv, b.Arg(indexParam), n) }
