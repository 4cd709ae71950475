package ir

// Value indexes Func.Values.
type Value int32

// None is the absence of a value. Func.Values[None] is unused.
const None Value = 0

// Block indexes Func.Blocks.
type Block int32

// Entry is where a function starts. No edge leads to it, and its parameters are the function's.
const Entry Block = 0

// NoBlock is the absence of a block.
const NoBlock Block = -1

// Name indexes Func.Names. The zero Name is the empty string.
type Name int32

// Span is the half-open range [Start, End) of one of a function's flat slices.
type Span struct{ Start, End int32 }

// Len returns the number of elements in s.
func (s Span) Len() int { return int(s.End - s.Start) }

// Func is a function in SSA or phi-free form. Builder and Parse make one. After
// that every stage only reads it, so goroutines may share it. Its accessors
// index its slices, so they take only its own values and blocks.
type Func struct {
	Module     *Module
	Index      int32 // in Module.Funcs
	Name       string
	File       string // for error messages
	Pos        Pos
	Result     Type
	ParamTypes []Type
	// Source, for a phi-free form, is the SSA whose value ids it shares. Values print under the same names in both.
	Source *Func
	// Conventional says that the builder made every value of every variable, so that no two of one are live together.
	Conventional bool

	Values   []ValueDef
	Blocks   []BlockDef // empty for a function that is only declared
	Instrs   []Instr    // block by block
	Edges    []Edge     // block by block
	Incoming []int32    // indices into Edges, grouped by target
	Operands []Value
	Names    []string
}

//go:generate go tool stringer -type ValueKind,TypeKind -output enums.go

// ValueKind says where a value comes from.
type ValueKind uint8

// The kinds of value. Those from Const on are literals: they need no definition and no register.
const (
	Reserved  ValueKind = iota // made by Builder.Reserve and not defined
	Param                      // parameter Index of Block
	Result                     // result of Instrs[Index], in Block
	Register                   // phi-free form only: assignable, declared at the start of Block
	Const                      // the scalar Bits, zero-extended; in a vector type, every lane
	Composite                  // a composite of the literals that Func.Elements returns
	Zero                       // all bits zero, of any type
	Undef                      // any contents will do
	GlobalRef                  // the address of Module.Globals[Index]
)

// Flags qualify a value.
type Flags uint8

// The flags of a value. Values that differ in Relaxed or NonUniform never share a register.
const (
	Relaxed    Flags = 1 << iota // may be held at reduced precision
	NonUniform                   // differs between invocations where that must be declared
	Pinned                       // gets no register in any scope; a pinned parameter stays a phi
	Addressed                    // is in scope wherever a phi of its type is
	Exclusive                    // if it has no name, shares a register only where that removes a copy
)

// ValueDef describes a value.
type ValueDef struct {
	Type  Type
	Kind  ValueKind
	Flags Flags
	Class uint16 // the front end's own refinement of Type; values of different classes never share a register
	Block Block
	Index int32
	Hint  Name   // the source variable that the value belongs to
	Name  Name   // its exact spelling in text IR; the printer makes one up if this is empty
	ID    uint32 // the front end's own id; literals with different ids never count as equal
	// Variable is the source variable that was assigned the value, from 1, or else 0. All
	// values of a variable have its name as their hint; one with no name is a compiler's temporary.
	Variable int32
	Bits     uint64
}

// IsLiteral reports whether the value is a constant, undef or the address of a global.
func (d *ValueDef) IsLiteral() bool { return d.Kind >= Const }

// BlockDef describes a block.
type BlockDef struct {
	Label     Name
	ID        uint32 // the front end's own id; no stage reads it
	Frequency uint32 // how often it runs; if any block of a function has one, they replace loop depth in costs
	Added     bool   // made by phi elimination to hold the moves of an edge
	// Depth, unless 0, is the number of loops that the source has round a block on the way out of one, as before
	// a break. No cycle shows those. It says which invocations meet at a subgroup instruction there.
	Depth    uint16
	Pos      Pos
	Params   Span // of Operands
	Instrs   Span // of Instrs; the last one is the terminator
	Edges    Span // of Edges: br's are true then false; switch's are the default then the cases
	Incoming Span // of Incoming
}

// Instr is an instruction.
type Instr struct {
	Op     Op
	Result Value // None if there is none
	Args   Span  // of Operands
	Sym    int32 // OpCall: index in Module.Funcs; OpOpaque: index in Names
	Pos    Pos
}

// Edge is one way from a terminator to a block.
type Edge struct {
	From, To Block
	Args     Span   // of Operands, one per parameter of To
	Case     uint64 // the selector's bits, for a case of a switch
}

// Blank returns a function with f's signature and place in the module but no
// body, for a pass to build its output in.
func (f *Func) Blank() *Func {
	return &Func{Module: f.Module, Index: f.Index, Name: f.Name, File: f.File, Pos: f.Pos, Result: f.Result, ParamTypes: f.ParamTypes}
}

// Type returns the type of v.
func (f *Func) Type(v Value) Type { return f.Values[v].Type }

// Info describes the type of v.
func (f *Func) Info(v Value) *TypeInfo { return f.Module.Types.Info(f.Values[v].Type) }

// Hint returns the name hint of v, or "".
func (f *Func) Hint(v Value) string { return f.Names[f.Values[v].Hint] }

// Params returns the parameters of b.
func (f *Func) Params(b Block) []Value { return f.operands(f.Blocks[b].Params) }

// Code returns the instructions of b, with the terminator last.
func (f *Func) Code(b Block) []Instr { s := f.Blocks[b].Instrs; return f.Instrs[s.Start:s.End] }

// Terminator returns the last instruction of b.
func (f *Func) Terminator(b Block) *Instr { return &f.Instrs[f.Blocks[b].Instrs.End-1] }

// Out returns the edges that leave b.
func (f *Func) Out(b Block) []Edge { s := f.Blocks[b].Edges; return f.Edges[s.Start:s.End] }

// In returns the indices in f.Edges of the edges that enter b.
func (f *Func) In(b Block) []int32 { s := f.Blocks[b].Incoming; return f.Incoming[s.Start:s.End] }

// Args returns the operands of an instruction. Those of a terminator's edges are not among them.
func (f *Func) Args(in *Instr) []Value { return f.operands(in.Args) }

// EdgeArgs returns the arguments that e passes to the parameters of its target.
func (f *Func) EdgeArgs(e *Edge) []Value { return f.operands(e.Args) }

// Elements returns the parts of a Composite literal.
func (f *Func) Elements(v Value) []Value {
	d := &f.Values[v]
	return f.operands(Span{d.Index, d.Index + int32(d.Bits)})
}

// Def returns the instruction whose result is v, or nil.
func (f *Func) Def(v Value) *Instr {
	if d := &f.Values[v]; d.Kind == Result {
		return &f.Instrs[d.Index]
	}
	return nil
}

// DefPos returns where v is defined, or the function's position for its own parameters and for literals.
func (f *Func) DefPos(v Value) Pos {
	switch d := &f.Values[v]; d.Kind {
	case Result:
		return f.Instrs[d.Index].Pos
	case Param, Register:
		if d.Kind == Register || d.Block != Entry {
			return f.Blocks[d.Block].Pos
		}
	}
	return f.Pos
}

// IsUndef reports whether v is the literal undef or the result of that operation.
func (f *Func) IsUndef(v Value) bool {
	d := &f.Values[v]
	return d.Kind == Undef || d.Kind == Result && f.Instrs[d.Index].Op == OpUndef
}

// IsAssignment reports whether in is a copy that gives a variable a value made elsewhere.
func (f *Func) IsAssignment(in *Instr) bool {
	return in.Op == OpCopy && f.Values[in.Result].Variable != 0 && f.Type(in.Result) == f.Type(f.Operands[in.Args.Start])
}

// Int returns the sign-extended value of v if it is a scalar integer literal.
func (f *Func) Int(v Value) (n int64, ok bool) {
	d := &f.Values[v]
	if (d.Kind != Const && d.Kind != Zero) || d.Type < I8 || d.Type > I64 {
		return 0, false
	}
	return SignExtend(d.Type, d.Bits), true
}

// Same reports whether a and b are one value or equal literals. Undef equals nothing.
func (f *Func) Same(a, b Value) bool {
	x, y := &f.Values[a], &f.Values[b]
	if a == b || !x.IsLiteral() {
		return a == b && !f.IsUndef(a)
	}
	return x.Kind != Undef && x.Kind == y.Kind && x.Type == y.Type && x.Bits == y.Bits && x.Index == y.Index && x.ID == y.ID
}

// IsSSA reports whether f holds no registers, so that every value is assigned once.
func (f *Func) IsSSA() bool {
	for i := range f.Values {
		if f.Values[i].Kind == Register {
			return false
		}
	}
	return true
}

func (f *Func) operands(s Span) []Value { return f.Operands[s.Start:s.End:s.End] }
