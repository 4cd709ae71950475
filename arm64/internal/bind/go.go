package bind

import (
	"fmt"
	"go/format"
	"go/token"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

const goPreamble = generated + "\n//go:build arm64\n\n"

// variable is a parameter or the result of a Go function.
type variable struct {
	name, goType string
	offset, size int // in the caller's frame
	scalar       bool
	required     bool // a shader's pointer, which the wrapper tries so that nil panics at any offset
}

// signature is a function as Go sees it.
type signature struct {
	name   string
	params []variable
	result variable // without a name if there is none
	size   int      // of both
}

// Go returns a Go assembly file and the Go file that declares its functions.
// The code must not use x18, x27 or x28.
func (p Program) Go(pkg string) (assembly, declarations []byte, err error) {
	if !token.IsIdentifier(pkg) || pkg == "_" {
		return nil, nil, fmt.Errorf("%q cannot be the name of a Go package", pkg)
	}
	var names decl.Names
	names.Take("C")
	dispatches := p.dispatchesByFunc()
	// The form that runs all workgroups is written in Go.
	funcs := slices.DeleteFunc(p.public(), func(f *ir.Func) bool { return dispatches[f.Index] != nil && dispatches[f.Index].Func == f.Index })
	signatures := make([]signature, len(funcs))
	for i, f := range funcs {
		signatures[i].name = names.Unique(decl.Exported(f.Name, "F"))
	}
	types := decl.Go{Types: p.Module.Types, Prefix: decl.Exported(p.firstName(), "F"), Names: &names}
	var text strings.Builder
	invocation := names.Unique(types.Prefix + "Invocation")
	dispatcher := goDispatcher{Invocation: invocation, Spread: names.Unique("spread" + types.Prefix)}
	var fields []string
	if p.Layout != nil {
		fields = make([]string, len(p.Layout.Fields))
		fmt.Fprintf(&text, "\n// %s holds the globals of one invocation. It can be used again for the next.\n", invocation)
		fmt.Fprintf(&text, "type %s struct {\n%s}\n", invocation, goMembers(&types, p.Layout, fields))
	}
	entries := p.entries()
	for i, f := range funcs {
		s := &signatures[i]
		s.describe(&types, f, p.invocation(), invocation)
		doc := comment(s.name + " is the compiled function @" + f.Name + ".")
		if d := dispatches[f.Index]; d != nil {
			doc = "// " + s.name + " " + rangeDoc
			dispatcher.Shaders = append(dispatcher.Shaders, p.goShaderOf(&names, fields, d, s.name))
			for i := range s.params[1:] {
				s.params[1+i].goType = "u" + s.params[1+i].goType
			}
		} else if entry := entries[f.Index]; entry != "" {
			doc = comment(s.name+" "+entry) + "\n// " + statuses
		}
		var params []string
		for _, v := range s.params {
			params = append(params, v.name+" "+v.goType)
		}
		fmt.Fprintf(&text, "\n%s\n//\n//go:noescape\nfunc %s(%s) %s\n", doc, s.name, strings.Join(params, ", "), s.result.goType)
	}
	if assembly, err = p.goAssembly(funcs, signatures); err != nil {
		return nil, nil, err
	}
	imports, dispatching := dispatcher.text()
	declarations, err = format.Source(fmt.Appendf(nil, "%spackage %s\n%s%s%s%s%s", goPreamble, pkg, imports, &text, dispatching, p.obstacles(), types.Definitions()))
	return assembly, declarations, err
}

// goMembers also fills in the name of each field.
func goMembers(types *decl.Go, layout *shader.Layout, fields []string) string {
	var names decl.Names
	return members(layout, func(i int, f *shader.Field) string {
		name := names.Unique(decl.Exported(f.Name, decl.Exported(f.Space.String(), "")))
		fields[i] = name
		if f.Buffer {
			return name + " []byte"
		}
		return name + " " + types.Memory(f.Type)
	}, func(bytes int) string { return fmt.Sprintf("_ [%d]byte", bytes) })
}

// describe lays out f's parameters and result as Go's ABI0 does.
func (s *signature) describe(types *decl.Go, f *ir.Func, invocation ir.Type, invocationName string) {
	var names decl.Names
	names.Take("ret", "g") // g is a register
	for i, t := range f.ParamTypes {
		name := decl.Exported(f.Hint(f.Params(ir.Entry)[i]), "Arg")
		name = strings.ToLower(name[:1]) + name[1:]
		if token.IsKeyword(name) {
			name += "Arg"
		}
		v := s.add(types, names.Unique(name), t)
		info := types.Types.Info(t)
		v.required = info.Kind == ir.PointerKind && invocation != ir.Invalid
		switch {
		case info.Kind != ir.PointerKind:
		case t == invocation:
			v.goType = "*" + invocationName
		case types.Types.Info(info.Elem).MemoryOnly:
			v.goType = "*byte"
		default:
			v.goType = "*" + types.Memory(info.Elem)
		}
		s.params = append(s.params, v)
	}
	if f.Result != ir.Void {
		s.size = round.Up(s.size, 8)
		s.result = s.add(types, "ret", f.Result)
	}
}

func (s *signature) add(types *decl.Go, name string, t ir.Type) variable {
	if t.IsVector() && t.Scalar() == ir.Bool {
		t = ir.Vec(ir.I32, t.Lanes()) // masks, as in the register
	}
	info := types.Types.Info(t)
	v := variable{name: name, goType: types.Memory(t), offset: round.Up(s.size, info.Align), size: info.Size}
	v.scalar = t.IsScalar() && t != ir.F16 || info.Kind == ir.PointerKind
	s.size = v.offset + v.size
	return v
}
