package widen

import (
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/ir"
)

// Obstacle names what keeps f from being widened, or returns "".
func Obstacle(f *ir.Func) string {
	const cause = "a pointer that is chosen, stored or passed at run time"
	types := f.Module.Types
	isPointer := func(v ir.Value) bool { return holdsPointer(types, f.Type(v)) || opaque.TexelPointer(f, v) != nil }
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if in.Op.Is(ir.Lanewise) && in.Op != ir.OpSelect {
			continue
		}
		args := f.Args(in)
		if len(args) > 0 && takesAddress(f, in) {
			args = args[1:]
		}
		switch {
		case slices.ContainsFunc(args, isPointer), isPointer(in.Result) && !isAddress(f, in) && in.Op != ir.OpLocal && !opaque.IsCast(f, in):
			return cause
		case in.Op == ir.OpLocal && types.Info(f.Info(in.Result).Elem).MemoryOnly:
			return "a local with an explicit layout"
		case (in.Op == ir.OpLoad || in.Op == ir.OpStore) && isAggregate(types, f.Info(f.Args(in)[0]).Elem):
			return "a large aggregate that is passed to a function"
		}
	}
	for i := range f.Edges {
		if slices.ContainsFunc(f.EdgeArgs(&f.Edges[i]), isPointer) {
			return cause
		}
	}
	return ""
}

// takesAddress reports whether the first operand of an instruction may be one, to be followed in each lane.
func takesAddress(f *ir.Func, in *ir.Instr) bool {
	first := f.Args(in)[0]
	if opaque.TexelPointer(f, in.Result) == nil {
		return in.Op.Is(ir.Memory) || opaque.IsCast(f, in) || in.Op == ir.OpOpaque && opaque.TexelPointer(f, first) != nil
	}
	for isAddress(f, f.Def(first)) {
		first = f.Args(f.Def(first))[0]
	}
	return f.Values[first].Kind == ir.GlobalRef
}

func holdsPointer(types *ir.Types, t ir.Type) bool {
	return t.Scalar() == ir.Invalid && types.Info(t).Kind == ir.PointerKind
}

func isAggregate(types *ir.Types, t ir.Type) bool {
	return t.Lanes() == 0 && types.Info(t).IsComposite()
}
