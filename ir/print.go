package ir

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/lex"
)

// Text returns the module as text IR, which Parse reads back. Its functions must be valid, declared or still being built.
func (m *Module) Text() []byte { return m.TextOf(m.Funcs...) }

// TextOf is Text with the bodies of the given functions only. What they call is declared.
func (m *Module) TextOf(funcs ...*Func) []byte {
	types := newTypePrinter(m.Types)
	var out []byte
	paragraph := func() {
		if n := len(out); n > 1 && out[n-2] != '\n' {
			out = append(out, '\n')
		}
	}
	for t, name := range types.names {
		if name != "" {
			out = append(types.append(append(out, "type "...), Type(t)), " = "...)
			out = append(types.appendDef(out, Type(t)), '\n')
		}
	}
	paragraph()
	for i := range m.Globals {
		out = appendGlobal(out, types, &m.Globals[i])
	}
	shown, size := make([]*Func, len(m.Funcs)), 0
	for _, f := range funcs {
		if !m.hasPlaceFor(f) {
			continue
		}
		shown[f.Index], size = f, size+f.likelyTextSize()
		for i := range f.Instrs {
			if in := &f.Instrs[i]; in.Op == OpCall && shown[in.Sym] == nil {
				shown[in.Sym] = m.Funcs[in.Sym].Blank()
			}
		}
	}
	out = slices.Grow(out, size)
	paragraph()
	for _, entry := range m.Entries {
		if f := shown[entry.Func]; f != nil {
			out = fmt.Appendf(out, "entry %s %s @%s", lex.Quote(entry.Name), lex.Quote(entry.Stage), lex.Quote(f.Name))
			if size := entry.LocalSize; size != [3]uint32{} {
				out = fmt.Appendf(out, " size %d, %d, %d", size[0], size[1], size[2])
			}
			out = append(out, '\n')
		}
	}
	for _, refusal := range m.Refusals {
		if refusal.Func == WholeModule {
			out = fmt.Appendf(out, "refuse %q\n", refusal.Cause)
		} else if f := shown[refusal.Func]; f != nil {
			out = fmt.Appendf(out, "refuse @%s %q\n", lex.Quote(f.Name), refusal.Cause)
		}
	}
	for _, f := range shown {
		if f != nil {
			paragraph()
			out = f.spelling(types).appendFunc(out)
		}
	}
	if n := len(out); n > 1 && out[n-2] == '\n' {
		out = out[:n-1]
	}
	return out
}

func appendGlobal(out []byte, types typePrinter, g *Global) []byte {
	out = types.append(fmt.Appendf(out, "global @%s: ", lex.Quote(g.Name)), g.Type)
	out = fmt.Appendf(out, " %s", g.Space)
	if g.Space == Uniform || g.Space == Storage || g.Space == Handle || g.Set|g.Binding != 0 {
		out = fmt.Appendf(out, " binding %d, %d", g.Set, g.Binding)
	}
	if (g.Space == Input || g.Space == Output) && g.BuiltIn == "" || g.Location|g.Component != 0 {
		out = fmt.Appendf(out, " location %d, %d", g.Location, g.Component)
	}
	if g.BuiltIn != "" {
		out = fmt.Appendf(out, " builtin %s", lex.Quote(g.BuiltIn))
	}
	if g.Cause != "" {
		out = fmt.Appendf(out, " because %q", g.Cause)
	}
	if g.Init != nil {
		out = fmt.Appendf(out, ` init "%x"`, g.Init)
	}
	return append(out, '\n')
}

// String returns the function as text IR, without the types and globals that it refers to.
func (f *Func) String() string { return string(f.Spelling().appendFunc(nil)) }

func (s *Spelling) appendFunc(out []byte) []byte {
	f := s.f
	out = s.AppendSignature(out)
	if !f.isArranged() {
		return append(out, '\n')
	}
	declaredIn := make([]int32, len(f.Values))
	for v := range f.Values {
		declaredIn[v] = -1
		if f.Values[v].Kind == Register {
			declaredIn[v] = int32(f.Values[v].Block)
		}
	}
	for _, param := range f.Params(Entry) {
		declaredIn[param] = -1
	}
	var declared graph.Lists
	declared.Group(len(f.Blocks), declaredIn)
	out = append(out, " {\n"...)
	for b := range Block(len(f.Blocks)) {
		out = append(s.AppendHeader(out, b), '\n')
		for _, register := range declared.Of(int32(b)) {
			out = append(s.AppendDefinition(append(out, "  var "...), Value(register)), '\n')
		}
		code := f.Code(b)
		for i := range code {
			out = append(s.AppendInstr(append(out, "  "...), b, &code[i]), '\n')
		}
	}
	return append(out, "}\n"...)
}

// likelyTextSize errs on the high side, since room that is never written costs less than growing.
func (f *Func) likelyTextSize() int {
	return 64 + 32*len(f.Instrs) + 10*len(f.Operands) + 16*len(f.Blocks)
}

// isArranged reports whether f has a body that its builder has put in order. Any other prints as a declaration.
func (f *Func) isArranged() bool { return len(f.Blocks) > 0 && f.Blocks[Entry].Instrs.Len() > 0 }

// AppendSignature appends the function's first line, without the brace.
func (s *Spelling) AppendSignature(out []byte) []byte {
	f := s.f
	out = append(append(append(out, "func @"...), lex.Quote(f.Name)...), '(')
	for i, t := range f.ParamTypes {
		out = separate(out, i)
		if !f.isArranged() {
			out = s.types.append(out, t)
		} else {
			out = s.AppendDefinition(out, f.Params(Entry)[i])
		}
	}
	out = append(out, ')')
	if f.Result != Void {
		out = s.types.append(append(out, " -> "...), f.Result)
	}
	return out
}

// AppendHeader appends the label and the parameters of b.
func (s *Spelling) AppendHeader(out []byte, b Block) []byte {
	out = append(out, s.Block(b)...)
	if params := s.f.Params(b); b != Entry && len(params) > 0 {
		out = append(out, '(')
		for i, param := range params {
			out = s.AppendDefinition(separate(out, i), param)
		}
		out = append(out, ')')
	}
	if frequency := s.f.Blocks[b].Frequency; frequency != 0 {
		out = fmt.Appendf(out, " freq %d", frequency)
	}
	if depth := s.f.Blocks[b].Depth; depth != 0 {
		out = fmt.Appendf(out, " depth %d", depth)
	}
	return append(out, ':')
}

// AppendDefinition appends v's name, type and qualifiers.
func (s *Spelling) AppendDefinition(out []byte, v Value) []byte {
	def := &s.f.Values[v]
	out = s.types.append(append(s.AppendValue(out, v), ": "...), def.Type)
	for flag := Relaxed; flag <= min(def.Flags, Exclusive); flag <<= 1 {
		if def.Flags&flag != 0 {
			out = append(append(out, ' '), flagName(flag)...)
		}
	}
	if def.Class != 0 {
		out = strconv.AppendUint(append(out, " class "...), uint64(def.Class), 10)
	}
	if def.Variable != 0 && int(def.Variable) < len(s.ordinals) {
		out = append(out, " var"...)
		if ordinal := s.ordinals[def.Variable]; ordinal > 1 {
			out = strconv.AppendInt(append(out, ' '), int64(ordinal), 10)
		}
	}
	return out
}

// AppendInstr appends an instruction of block b, without indentation or line end.
func (s *Spelling) AppendInstr(out []byte, b Block, in *Instr) []byte {
	f := s.f
	args := f.Args(in)
	switch toRegister := f.Values[in.Result].Kind == Register; {
	case toRegister && in.Op == OpUpdate && args[0] == in.Result:
		out = s.AppendValue(out, in.Result)
		for i := 1; i < len(args)-1; i++ {
			out = append(s.appendOperand(append(out, '['), in, i), ']')
		}
		return s.appendOperand(append(out, " = "...), in, len(args)-1)
	case toRegister && in.Op == OpMove:
		return s.AppendValue(append(s.AppendValue(out, in.Result), " = "...), args[0])
	case toRegister:
		out = append(s.AppendValue(out, in.Result), " = "...)
	case in.Result != None:
		out = append(s.AppendDefinition(out, in.Result), " = "...)
	}
	out = append(out, in.Op.String()...)
	if in.Op == OpOpaque {
		out = lex.AppendQuoted(append(out, ' '), f.Names[in.Sym])
	}
	if in.Op == OpCall {
		out = append(append(append(out, " @"...), lex.Quote(f.Module.Funcs[in.Sym].Name)...), '(')
	} else if len(args) > 0 || in.Op == OpJump {
		out = append(out, ' ')
	}
	for i := range args {
		out = s.appendOperand(separate(out, i), in, i)
	}
	if in.Op == OpCall {
		out = append(out, ')')
	}
	if in.Op.IsTerminator() {
		out = s.appendEdges(out, b, in)
	}
	return out
}

func (s *Spelling) appendEdges(out []byte, b Block, in *Instr) []byte {
	f := s.f
	for i, edge := range f.Out(b) {
		out = separate(out, i+in.Args.Len())
		if in.Op == OpSwitch && i > 0 {
			out = append(AppendScalar(out, f.Type(f.Args(in)[0]), edge.Case), ": "...)
		}
		out = append(out, s.Block(edge.To)...)
		if edge.Args.Len() > 0 {
			out = append(out, '(')
			for at, arg := range f.EdgeArgs(&edge) {
				out = s.AppendValue(separate(out, at), arg)
			}
			out = append(out, ')')
		}
	}
	return out
}

// appendOperand puts a literal's type before it where the parser would not arrive at it.
func (s *Spelling) appendOperand(out []byte, in *Instr, i int) []byte {
	v := s.f.Args(in)[i]
	def, start := &s.f.Values[v], len(out)
	out = s.AppendValue(out, v)
	if !def.IsLiteral() || def.Kind == GlobalRef {
		return out
	}
	implied := s.f.literalType(in, i, false)
	if implied == Invalid && def.Kind == Const {
		implied = defaultType(in.Op, string(out[start:]))
	}
	if implied == def.Type {
		return out
	}
	return s.AppendValue(append(s.types.append(out[:start], def.Type), ' '), v)
}
