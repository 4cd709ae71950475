package ir

import (
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
)

// typeDecl is a named type, parsed when first needed so that declarations may come in any order.
type typeDecl struct {
	start, end lex.Lexer
	typ        Type
	parsing    bool
}

// findTypeDecls notes each line that starts with "type NAME".
func (p *parser) findTypeDecls() {
	l := p.Lexer
	for from := 0; ; from += len("type") {
		found := strings.Index(p.Src[from:], "type")
		if found < 0 {
			return
		}
		from += found
		if before := strings.TrimRightFunc(p.Src[:from], lex.IsBlank); before != "" && !strings.ContainsAny(before[len(before)-1:], "\r\n") {
			continue
		}
		l.SkipTo(from)
		at := l
		at.Advance()
		if at.AcceptWord("type") && (at.Tok.Kind == lex.Word || at.Tok.Kind == lex.Quoted) && !atBlockFigure(&at) {
			p.noteTypeDecl(at)
		}
	}
}

func (p *parser) noteTypeDecl(at lex.Lexer) {
	name := at.Tok
	if first, ok := p.typeNames[name.Name()]; ok {
		p.FailAt(name.Pos, "type %s is defined twice; the first definition is at %s", name.Text, first.start.Tok.Pos)
	}
	if name.Kind == lex.Word && isTypeKeyword(name.Text) {
		p.FailAt(name.Pos, "%s is a keyword and cannot name a type", name.Text)
	}
	p.typeNames[name.Name()] = &typeDecl{start: at}
}

func (p *parser) resolveType(name lex.Token, depth int) *typeDecl {
	decl := p.typeNames[name.Name()]
	switch {
	case decl == nil:
		p.FailAt(name.Pos, "there is no type %s; the scalars are bool, i8 to i64 and f16 to f64", name)
	case decl.parsing:
		p.FailAt(name.Pos, "type %s contains itself", name.Text)
	case decl.typ != Invalid:
		return decl
	}
	resume := p.Lexer
	p.Lexer, decl.parsing = decl.start, true
	p.Next()
	p.Expect('=', `"="`)
	decl.typ = p.parseNamedType(name.KeptName(), depth+1)
	decl.end, decl.parsing = p.Lexer, false
	p.Lexer = resume
	return decl
}

func (p *parser) parseType(depth int) Type { return p.parseNamedType("", depth) }

// parseNamedType gives the name to an array or struct; for other types it is a mere alias.
func (p *parser) parseNamedType(name string, depth int) Type {
	if scalar := scalarByName(p.Tok.Text); scalar != Invalid {
		p.Advance()
		return scalar
	}
	tok := p.Tok
	if depth > 2*MaxTypeDepth+1 { // a named level takes two calls
		p.FailAt(tok.Pos, "%v", errTypeDepth())
	}
	def := TypeDef{Name: name}
	switch {
	case p.Accept('['):
		def.Kind = ArrayKind
		if p.Tok.Kind == lex.Number {
			def.Len = p.Count("the size of an array", MaxTypeSize)
			if def.Len == 0 {
				p.FailAt(tok.Pos, "an array needs at least one element")
			}
		}
		def.Stride = p.parseStride()
		p.Expect(']', `"]"`)
		def.Elem = p.parseType(depth + 1)
	case p.AcceptWord("struct"):
		p.parseFields(&def, depth)
	case tok.Kind == lex.Word && isGeneric(tok.Text):
		def = p.parseGeneric(depth)
	case tok.Kind == lex.Word || tok.Kind == lex.Quoted:
		return p.resolveType(p.Next(), depth).typ
	default:
		p.Expected("a type")
	}
	t, err := p.module.Types.Intern(def)
	if err != nil {
		p.FailAt(tok.Pos, "%v", err)
	}
	return t
}

func (p *parser) parseFields(def *TypeDef, depth int) {
	def.Kind = StructKind
	p.Expect('{', `"{"`)
	p.List('}', func() {
		def.Fields = append(def.Fields, p.parseType(depth+1))
		if p.AcceptWord("at") {
			def.Offsets = append(def.Offsets, p.Count("an offset", MaxTypeSize))
		}
	})
}

func (p *parser) parseGeneric(depth int) (def TypeDef) {
	word := p.Next().Text
	p.Expect('<', `"<"`)
	switch word {
	case "ptr":
		def = TypeDef{Kind: PointerKind, Elem: p.parseType(depth + 1)}
	case "opaque":
		def = TypeDef{Kind: OpaqueKind, Name: p.ParseName("a name").KeptName()}
		if p.Comma() {
			def.Len = p.Count("a size", MaxTypeSize)
		}
	default:
		def = TypeDef{Kind: VectorKind, Len: int(word[3] - '0'), Elem: p.parseType(depth + 1), Stride: p.parseStride()}
		if word[0] == 'm' {
			def.Kind = MatrixKind
		}
		if len(word) > 4 {
			def.Elem = Vec(def.Elem, int(word[5]-'0'))
			if def.Elem == Invalid {
				def.Elem = Bool // so that Intern explains what a matrix is
			}
		}
	}
	p.Expect('>', `">"`)
	return def
}

func (p *parser) parseStride() int {
	if p.AcceptWord("stride") {
		return p.Count("a stride", MaxTypeSize)
	}
	return 0
}

func scalarByName(word string) Type {
	for t := Bool; t <= F64; t++ {
		if name := scalarName(t); len(word) > 1 && word[1] == name[1] && word == name {
			return t
		}
	}
	return Invalid
}

// isGeneric reports whether word starts a type with angle brackets.
func isGeneric(word string) bool {
	switch {
	case len(word) == 4 && lex.IsDigit(word[3]):
		return word[:3] == "vec" || word[:3] == "mat"
	case len(word) == 6 && word[:3] == "mat":
		return lex.IsDigit(word[3]) && word[4] == 'x' && lex.IsDigit(word[5])
	}
	return word == "ptr" || word == "opaque"
}

func isLiteralWord(word string) bool {
	switch word {
	case "true", "false", "zero", "undef", "inf", "nan":
		return true
	}
	return strings.HasPrefix(word, "nan.")
}

func isTypeKeyword(word string) bool {
	return word == "struct" || word == "void" || isGeneric(word) || scalarByName(word) != Invalid || isLiteralWord(word)
}
