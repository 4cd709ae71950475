package promote

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Fate says what is done with a variable. Each allows for what those before it do.
type Fate uint8

// The fates.
const (
	Read Fate = iota
	// Steady says that no paths meet on which the variable may differ, where it is still to be read. So
	// if each block is taken after its dominators, and each callee at its call, a load sees the latest store.
	Steady
	Varying // it needs SSA construction
	Escaped // its address is put to some use but loading, storing and indexing
)

// Fates finds those of a module's locals and private globals, and of what its parameters point to.
//
// A variable is steady if only its home block stores to it: that of a local, or else the entry. All its
// loads are then in that block or follow the whole of it. So is a local that only one block uses, starting
// with a store of all of it, which is how glslang passes an argument.
type Fates struct {
	module      *ir.Module
	values      [][]usage // by function and value; nil for a function that Find has not seen
	globals     []Fate    // in any function so far
	hasPrivates bool

	// The function at hand.
	f      *ir.Func
	isMain bool
}

type usage struct {
	fate    Fate
	away    bool     // it is stored to outside its home block
	carried bool     // a block may read what another has stored
	user    ir.Block // 1 + the first block that uses it
}

// NewFates returns the analysis for a module, with no function seen.
func NewFates(m *ir.Module) Fates {
	hasPrivates := slices.ContainsFunc(m.Globals, func(g ir.Global) bool { return g.Space == ir.Private })
	return Fates{module: m, hasPrivates: hasPrivates, values: make([][]usage, len(m.Funcs)), globals: make([]Fate, len(m.Globals))}
}

// Value returns the fate of a local or a parameter of the function with this index.
func (s *Fates) Value(f int32, v ir.Value) Fate {
	if s.values[f] == nil {
		return Escaped
	}
	return s.values[f][v].fate
}

// Global returns the fate of a private global in the functions that Find has seen.
func (s *Fates) Global(index int32) Fate { return s.globals[index] }

// Find looks at f, which is main if it is an entry point that nothing calls.
// It follows an address into the calls that are inlined, whose callees it must have seen.
func (s *Fates) Find(f *ir.Func, isMain bool, inlined func(instr int32) bool) {
	s.f, s.isMain, s.values[f.Index] = f, isMain, make([]usage, len(f.Values))
	for b := range ir.Block(len(f.Blocks)) {
		code := f.Code(b)
		for i := range code {
			switch in := &code[i]; {
			case in.Op.IsArithmetic() && !in.Op.Is(ir.Rearranges), in.Op == ir.OpAccess, in.Args.Len() == 0:
			case in.Op == ir.OpLoad:
				s.use(b, f.Args(in)[0], Read, false)
			case in.Op == ir.OpStore:
				s.use(b, f.Args(in)[0], Steady, true)
				s.escape(f.Args(in)[1:]...)
			case in.Op == ir.OpCall && inlined(f.Blocks[b].Instrs.Start+int32(i)):
				s.pass(b, s.module.Funcs[in.Sym], f.Args(in))
			default:
				s.escape(f.Args(in)...)
			}
		}
	}
	for i := range f.Edges {
		s.escape(f.EdgeArgs(&f.Edges[i])...)
	}
	if !s.hasPrivates {
		return
	}
	for v := range f.Values {
		if def := &f.Values[v]; def.Kind == ir.Composite && def.Type.Scalar() == ir.Invalid {
			s.escape(f.Elements(ir.Value(v))...)
		}
	}
}

func (s *Fates) pass(b ir.Block, callee *ir.Func, args []ir.Value) {
	for i, param := range callee.Params(ir.Entry) {
		if callee.Type(param).Scalar() == ir.Invalid {
			s.use(b, args[i], s.Value(callee.Index, param), false)
		}
	}
}

// use notes what a block does with a pointer, and whether that overwrites all that it points to.
func (s *Fates) use(b ir.Block, pointer ir.Value, fate Fate, overwrites bool) {
	in := s.f.Def(pointer)
	if in != nil && in.Op == ir.OpAccess {
		pointer, overwrites = s.f.Args(in)[0], false
		in = s.f.Def(pointer)
	}
	u, home, isLocal := &s.values[s.f.Index][pointer], ir.Entry, in != nil && in.Op == ir.OpLocal
	if isLocal {
		home = s.f.Values[pointer].Block
	}
	if u.user == 0 {
		u.user, u.carried = b+1, !isLocal || !overwrites
	}
	u.carried = u.carried || u.user != b+1
	u.away = u.away || fate >= Steady && b != home
	if u.away && u.carried || in != nil && !isLocal { // a longer chain of accesses is not followed
		fate = max(fate, Varying)
	}
	if fate > u.fate {
		s.raise(pointer, fate)
	}
}

func (s *Fates) escape(values ...ir.Value) {
	for _, v := range values {
		if s.f.Type(v).Scalar() == ir.Invalid {
			s.raise(v, Escaped)
		}
	}
}

// raise gives a fate to v, and to what it is a part of.
func (s *Fates) raise(v ir.Value, fate Fate) {
	for uses := s.values[s.f.Index]; uses[v].fate < fate; {
		uses[v].fate = fate
		if def := &s.f.Values[v]; def.Kind == ir.GlobalRef {
			if !s.isMain {
				fate = max(fate, Varying) // it may be called anywhere
			}
			s.globals[def.Index] = max(s.globals[def.Index], fate)
			return
		}
		if in := s.f.Def(v); in != nil && in.Op == ir.OpAccess {
			v = s.f.Args(in)[0]
		}
	}
}
