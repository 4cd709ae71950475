package ir

import "slices"

// Module is a set of functions with the types and globals that they share.
type Module struct {
	Types   *Types
	Funcs   []*Func
	Globals []Global
	Entries []EntryPoint
	// Refusals say what in the module no stage can run.
	Refusals []Refusal
	// InBounds says that every index into an array sized at run time has been clamped.
	InBounds bool
}

// NewModule returns an empty module.
func NewModule() *Module { return &Module{Types: newTypes()} }

// Declare adds a function without a body. NewBuilder gives it one.
func (m *Module) Declare(name string, result Type, params ...Type) *Func {
	if m.Types == nil {
		m.Types = newTypes()
	}
	f := &Func{Module: m, Index: int32(len(m.Funcs)), Name: name, Result: result, ParamTypes: slices.Clone(params)}
	m.Funcs = append(m.Funcs, f)
	return f
}

// Func returns the function of the given name, or nil.
func (m *Module) Func(name string) *Func {
	if i := slices.IndexFunc(m.Funcs, func(f *Func) bool { return f.Name == name }); i >= 0 {
		return m.Funcs[i]
	}
	return nil
}

// With returns a copy of m in which each given function replaces the one of its Index.
// A nil function, or one whose Index m does not have, replaces nothing.
func (m *Module) With(funcs ...*Func) *Module {
	out := *m
	out.Funcs = slices.Clone(m.Funcs)
	for _, f := range funcs {
		if m.hasPlaceFor(f) {
			out.Funcs[f.Index] = f
		}
	}
	moved := make([]Func, len(out.Funcs))
	for i, f := range out.Funcs {
		moved[i] = *f
		moved[i].Module = &out
		out.Funcs[i] = &moved[i]
	}
	return &out
}

func (m *Module) hasPlaceFor(f *Func) bool {
	return f != nil && f.Index >= 0 && int(f.Index) < len(m.Funcs)
}

// Space says where a global lives and who provides it.
type Space uint8

// The spaces of globals.
const (
	Private   Space = iota // one per invocation
	Workgroup              // shared by a workgroup
	Input                  // a location or a built-in
	Output                 // a location or a built-in
	Uniform                // a read-only buffer binding
	Storage                // a writable buffer binding
	Push                   // push constants
	Handle                 // a binding of images, samplers or the like
	Foreign                // anything else; it passes through but cannot run
)

// String returns the space's keyword in text IR.
func (s Space) String() string {
	return [...]string{"private", "workgroup", "input", "output", "uniform", "storage", "push", "handle", "foreign"}[min(s, Foreign)]
}

// Global is a variable outside any function. As an operand it is a pointer to Type.
type Global struct {
	Name                string
	Type                Type
	Space               Space
	Set, Binding        uint32 // Uniform, Storage and Handle
	Location, Component uint32 // Input and Output, unless BuiltIn is set
	BuiltIn             string // SPIR-V's name for it, such as "FragCoord"
	Cause               string // what makes it Foreign, such as "the storage class RayPayloadKHR"
	Init                []byte // initial contents, little-endian in Type's layout; nil for zeros
}

// EntryPoint marks a function as the start of a shader.
type EntryPoint struct {
	Name      string
	Stage     string // SPIR-V's name for it, such as "Fragment" or "GLCompute"
	Func      int32  // index in Module.Funcs
	LocalSize [3]uint32
}
