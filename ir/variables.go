package ir

import "slices"

// Variable is a source variable, which unlike a value may be assigned many
// times. The builder turns it into values and block parameters.
type Variable int32

type variable struct {
	def     ValueDef // what its parameters are made from
	block   Block    // of the latest access
	current Value    // what it holds at the end of block so far
	lastSet int32    // the latest access if that was a Set, else -1
}

// access is a Set, or a Get whose answer is not known yet.
type access struct {
	variable Variable
	block    Block
	value    Value
	set      bool
	tracked  bool  // the variable keeps its assignments, and the block can still take a copy
	at       int32 // how many instructions came before
	pos      Pos
}

// Declare returns a new variable, which is undef until it is set. Finish places
// the block parameters that it needs and no others, in any control flow. They
// follow those of AddParam, take name as their hint, and get their arguments by themselves.
//
// A variable with a name stays one: see ValueDef.Variable. For that, Finish adds a
// copy for each Set whose value was not computed just before it and for it alone,
// and one for each Get whose result is used in another block or after the next Set.
func (b *Builder) Declare(t Type, name string) Variable {
	if !b.isOpen() {
		return -1
	}
	x, def := Variable(len(b.variables)), ValueDef{Type: t, Hint: b.intern(name)}
	if name != "" {
		def.Variable = int32(x) + 1
	}
	b.variables = append(b.variables, variable{def: def, block: NoBlock})
	return x
}

// GrowVariables makes room for that many more variables, and calls of Get and Set.
func (b *Builder) GrowVariables(variables, accesses int) {
	if b.isOpen() {
		b.variables, b.accesses = slices.Grow(b.variables, max(0, variables)), slices.Grow(b.accesses, max(0, accesses))
	}
}

// VariableDef returns the description that x's values will have, so that its Flags, Class
// and ID can be set before it is used. With Variable set to 0, x only places parameters, and
// its name is only a hint. The pointer is good until the next Declare.
func (b *Builder) VariableDef(x Variable) *ValueDef {
	if !b.isVariable(x) {
		return &ValueDef{}
	}
	return &b.variables[x].def
}

// Set assigns v to x at the end of the current block so far.
func (b *Builder) Set(x Variable, v Value) {
	if !b.isVariable(x) || !b.isValue(v) {
		return
	}
	state, def := &b.variables[x], &b.f.Values[v]
	if types := b.f.Module.Types; def.Type != state.def.Type {
		b.fail("variable %q holds %s, not %s", b.f.Names[state.def.Hint], types.String(state.def.Type), types.String(def.Type))
	}
	if state.def.Variable != 0 {
		b.record(x, v, true)
		return
	}
	if def.Hint == 0 && def.Variable == 0 && !def.IsLiteral() {
		def.Hint = state.def.Hint
	}
	if state.block == b.block && state.lastSet >= 0 {
		b.accesses[state.lastSet].value = v
	} else {
		state.block, state.lastSet = b.block, int32(len(b.accesses))
		b.record(x, v, true)
	}
	state.current = v
}

// Get returns what x holds at the end of the current block so far. That may be a
// reserved value, which Finish replaces wherever it is used (see Actual).
func (b *Builder) Get(x Variable) Value {
	if !b.isVariable(x) {
		return None
	}
	state := &b.variables[x]
	if state.block != b.block || state.def.Variable != 0 {
		state.block, state.lastSet, state.current = b.block, -1, b.add(state.def)
		b.record(x, state.current, false)
	}
	return state.current
}

func (b *Builder) record(x Variable, v Value, set bool) {
	tracked := b.variables[x].def.Variable != 0 && !b.closed[b.block]
	b.accesses = append(b.accesses, access{x, b.block, v, set, tracked, int32(len(b.f.Instrs)), b.pos})
}

func (b *Builder) isVariable(x Variable) bool {
	return b.isOpen() && (uint(x) < uint(len(b.variables)) || b.failID("variable", int32(x)))
}
