// Package readonly finds the memory from which loads may be shared and hoisted freely.
package readonly

import (
	"slices"
	"strings"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// volatileBuiltIns begin the names of the inputs that Vulkan lets change during an invocation.
var volatileBuiltIns = [...]string{"HelperInvocation", "RayTmax", "Subgroup", "SMID", "WarpID"}

// Globals returns, by global, whether it holds the same throughout an
// invocation: the host provides it, and the module only indexes and loads it.
func Globals(m *ir.Module) []bool {
	unchanging := make([]bool, len(m.Globals))
	for i := range m.Globals {
		g := &m.Globals[i]
		volatile := g.BuiltIn != "" && slices.ContainsFunc(volatileBuiltIns[:], func(name string) bool { return strings.HasPrefix(g.BuiltIn, name) })
		unchanging[i] = g.Space == ir.Uniform || g.Space == ir.Push || g.Space == ir.Handle || g.Space == ir.Input && !volatile
	}
	if !slices.Contains(unchanging, true) {
		return unchanging
	}
	values := 0
	for _, f := range m.Funcs {
		values = max(values, len(f.Values))
	}
	e := exposure{exposed: make([]bool, len(m.Globals)), seen: make([]bool, values)}
	for _, f := range m.Funcs {
		e.scan(f)
	}
	written := map[memory]bool{}
	for i := range m.Globals {
		if e.exposed[i] {
			written[memoryOf(m, i)] = true
		}
	}
	for i := range unchanging {
		unchanging[i] = unchanging[i] && !written[memoryOf(m, i)]
	}
	return unchanging
}

// memory is equal for globals that are views of the same bytes.
type memory struct {
	space       ir.Space
	set, number uint32
}

func memoryOf(m *ir.Module, global int) memory {
	switch g := &m.Globals[global]; g.Space {
	case ir.Uniform, ir.Storage, ir.Handle:
		return memory{ir.Storage, g.Set, g.Binding}
	case ir.Push:
		return memory{space: ir.Push}
	default:
		return memory{space: g.Space, number: uint32(global)}
	}
}

// exposure finds the globals whose address is stored through, or goes where it cannot be followed.
type exposure struct {
	exposed []bool // by global
	f       *ir.Func
	seen    []bool // by value
}

func (e *exposure) scan(f *ir.Func) {
	e.f, e.seen = f, scratch.Zeroed(e.seen, len(f.Values))
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op.Is(ir.Effects) || in.Op.Is(ir.Rearranges) && f.Type(in.Result).Scalar() == ir.Invalid {
			e.expose(f.Args(in))
		}
	}
	for i := range f.Edges {
		e.expose(f.EdgeArgs(&f.Edges[i]))
	}
}

func (e *exposure) expose(values []ir.Value) {
	for _, v := range values {
		for e.f.Type(v).Scalar() == ir.Invalid && !e.seen[v] {
			e.seen[v] = true
			switch def := &e.f.Values[v]; {
			case def.Kind == ir.GlobalRef:
				e.exposed[def.Index] = true
			case def.Kind == ir.Composite:
				e.expose(e.f.Elements(v))
			case def.Kind == ir.Result && e.f.Def(v).Op == ir.OpAccess:
				v = e.f.Args(e.f.Def(v))[0]
			}
		}
	}
}
