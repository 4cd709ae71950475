package ir

import (
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
)

// parseOperand reads a value or a literal. A literal's type, unless one is
// written before it, and its bits are filled in by resolve.
func (fn *body) parseOperand(depth int) Value {
	if depth == 0 && (fn.Tok.Kind == '%' || fn.Tok.Kind == '$') {
		return fn.parseValue()
	}
	tok, def := fn.Tok, ValueDef{Kind: Const}
	if depth > MaxTypeDepth {
		fn.FailAt(tok.Pos, "the literal nests past the limit of %d levels", MaxTypeDepth)
	}
	if tok.Kind == '[' || tok.Kind == lex.Quoted || tok.Kind == lex.Word && !isLiteralWord(tok.Text) {
		if tok.Kind == lex.Word && !isTypeKeyword(tok.Text) && fn.typeNames[tok.Text] == nil {
			fn.FailAt(tok.Pos, "expected an operand, found %s: the name of a value starts with %%", tok)
		}
		def.Type = fn.parseType(0)
	}
	switch {
	case fn.Accept('{'):
		var parts []Value
		fn.List('}', func() { parts = append(parts, fn.parseOperand(depth+1)) })
		def.Kind, def.Index, def.Bits = Composite, fn.b.store(parts).Start, uint64(len(parts))
	case fn.AcceptWord("zero"):
		def.Kind = Zero
	case fn.AcceptWord("undef"):
		def.Kind = Undef
	case fn.Tok.Kind == '@' || fn.Tok.Kind == lex.Number || fn.Tok.Kind == lex.Word && isLiteralWord(fn.Tok.Text):
		if fn.Tok.Kind == '@' {
			def.Kind = GlobalRef
		}
		def.Bits = uint64(fn.Next().Extent())
	case depth > 0:
		fn.Expected("a literal")
	default:
		fn.Expected("an operand")
	}
	return fn.mention(def, tok.Start)
}

// resolve links calls and globals and types the literals, once the whole module has been read.
func (fn *body) resolve() {
	f := fn.f
	for v := range f.Values {
		if def := &f.Values[v]; def.Kind == GlobalRef {
			def.Index, def.Bits = fn.lookUp(lex.Extent(def.Bits), true), 0
			var err error
			if def.Type, err = f.Module.Types.Pointer(f.Module.Globals[def.Index].Type); err != nil {
				fn.FailAtOffset(fn.mentions[v], "%v", err)
			}
		}
	}
	for i := range f.Instrs {
		in := &f.Instrs[i]
		if in.Op == OpCall {
			in.Sym = fn.lookUp(fn.callees[in.Sym], false)
		}
		if want := f.arity(in); in.Args.Len() != want {
			panic(f.Errorf(in.Pos, "%s: %v", in.Op, errOperandCount(want, in.Args.Len())))
		}
		for at, arg := range f.Args(in) {
			if f.Values[arg].IsLiteral() {
				fn.resolveLiteral(arg, f.literalType(in, at, true), in.Op)
			}
		}
	}
	fn.resolveEdges()
}

func (fn *body) resolveEdges() {
	f := fn.f
	for i := range f.Edges {
		edge := &f.Edges[i]
		end := f.Terminator(edge.From)
		params := f.Params(edge.To)
		if len(params) != edge.Args.Len() {
			panic(f.Errorf(end.Pos, "%s: %v", end.Op, f.argumentCount(edge)))
		}
		for at, arg := range f.EdgeArgs(edge) {
			fn.resolveLiteral(arg, f.Type(params[at]), end.Op)
		}
		if end.Op == OpSwitch && int32(i) != f.Blocks[edge.From].Edges.Start {
			if selector := f.Type(f.Args(end)[0]); isScalarInt(selector) {
				edge.Case = fn.parseScalar(selector, lex.Extent(edge.Case))
			}
		}
	}
}

func (fn *body) resolveLiteral(v Value, t Type, op Op) {
	f := fn.f
	def, offset := &f.Values[v], fn.mentions[v]
	if !def.IsLiteral() {
		return
	}
	if def.Type == Invalid {
		def.Type = t
	}
	if def.Type == Invalid && def.Kind == Const {
		def.Type = defaultType(op, fn.TextOf(lex.Extent(def.Bits)))
	}
	if def.Type == Invalid {
		fn.FailAtOffset(offset, "nothing here gives this literal a type: write one before it, as in vec2<f32> zero")
	}
	info := f.Info(v)
	switch def.Kind {
	case Const:
		text := lex.Extent(def.Bits)
		if def.Type.Lanes() == 0 {
			fn.FailAtOffset(offset, "%s is not a literal of type %s", fn.TextOf(text), f.Module.Types.String(def.Type))
		}
		def.Bits = fn.parseScalar(def.Type, text)
	case Composite:
		if !info.IsComposite() || info.Parts() != int(def.Bits) {
			fn.FailAtOffset(offset, "%s cannot be made of %s", f.Module.Types.String(def.Type), plural(int(def.Bits), "part"))
		}
		for i, part := range f.Elements(v) {
			partType, _ := info.Part(i)
			fn.resolveLiteral(part, partType, op)
		}
	}
}

func (fn *body) parseScalar(t Type, text lex.Extent) uint64 {
	bits, err := ParseScalar(t, fn.TextOf(text))
	if err != nil {
		fn.FailAtOffset(text.Start(), "%v", err)
	}
	return bits
}

// literalType is operandType with the conventions that only text needs.
func (f *Func) literalType(in *Instr, i int, trustLiterals bool) Type {
	t, args, result := f.operandType(in, i, trustLiterals), f.Args(in), f.Type(in.Result)
	switch {
	case t != Invalid:
	case in.Op == OpCopy, in.Op == OpShl, in.Op == OpLShr, in.Op == OpAShr:
		return result
	case in.Op == OpLdexp:
		return Vec(I32, result.Lanes())
	case in.Op == OpSelect:
		return Bool
	case in.Op == OpConstruct && result.IsVector():
		return result.Scalar()
	case (in.Op == OpStore || in.Op == OpAtomicStore) && i == 1:
		return f.Module.Types.Info(f.Info(args[0]).Elem).Shape
	}
	return t
}

// defaultType is the type of a number that stands where any type would do.
func defaultType(op Op, text string) Type {
	switch domain := signatures[op].domain; {
	case text == "true" || text == "false":
		return Bool
	case domain == floats || domain == floatGrids:
		return F32
	case strings.ContainsAny(text, ".n") || strings.ContainsAny(text, "eE") && !strings.ContainsAny(text, "xX"):
		return F32
	}
	return I32
}
