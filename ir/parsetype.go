package ir

import "strings"

// typeDecl is a named type, parsed when first needed so that declarations may come in any order.
type typeDecl struct {
	start, end lexer
	typ        Type
	parsing    bool
}

// findTypeDecls notes each line that starts with "type NAME".
func (p *parser) findTypeDecls() {
	l := p.lexer
	for from := 0; ; from += len("type") {
		found := strings.Index(p.src[from:], "type")
		if found < 0 {
			return
		}
		from += found
		if before := strings.TrimRightFunc(p.src[:from], isBlank); before != "" && !strings.ContainsAny(before[len(before)-1:], "\r\n") {
			continue
		}
		l.skipTo(from)
		at := l
		if at.advance(); at.acceptWord("type") && (at.tok.kind == tokWord || at.tok.kind == tokString) && !at.atFrequency() {
			p.noteTypeDecl(at)
		}
	}
}

func (p *parser) noteTypeDecl(at lexer) {
	name := at.tok
	if first, ok := p.typeNames[name.name()]; ok {
		p.failAt(name.pos, "type %s is defined twice; the first definition is at %s", name.text, first.start.tok.pos)
	}
	if name.kind == tokWord && isTypeKeyword(name.text) {
		p.failAt(name.pos, "%s is a keyword and cannot name a type", name.text)
	}
	p.typeNames[name.name()] = &typeDecl{start: at}
}

func (p *parser) resolveType(name token, depth int) *typeDecl {
	decl := p.typeNames[name.name()]
	switch {
	case decl == nil:
		p.failAt(name.pos, "there is no type %s; the scalars are bool, i8 to i64 and f16 to f64", name)
	case decl.parsing:
		p.failAt(name.pos, "type %s contains itself", name.text)
	case decl.typ != Invalid:
		return decl
	}
	resume := p.lexer
	p.lexer, decl.parsing = decl.start, true
	p.next()
	p.expect('=', `"="`)
	decl.typ = p.parseNamedType(name.keptName(), depth+1)
	p.lexer, decl.end, decl.parsing = resume, p.lexer, false
	return decl
}

func (p *parser) parseType(depth int) Type { return p.parseNamedType("", depth) }

// parseNamedType gives the name to an array or struct; for other types it is a mere alias.
func (p *parser) parseNamedType(name string, depth int) Type {
	if scalar := scalarByName(p.tok.text); scalar != Invalid {
		p.advance()
		return scalar
	}
	tok := p.tok
	if depth > 2*MaxTypeDepth+1 { // a named level takes two calls
		p.failAt(tok.pos, "%v", errTypeDepth())
	}
	def := TypeDef{Name: name}
	switch {
	case p.accept('['):
		def.Kind = ArrayKind
		if p.tok.kind == tokNumber {
			if def.Len = p.count("the size of an array", MaxTypeSize); def.Len == 0 {
				p.failAt(tok.pos, "an array needs at least one element")
			}
		}
		def.Stride = p.parseStride()
		p.expect(']', `"]"`)
		def.Elem = p.parseType(depth + 1)
	case p.acceptWord("struct"):
		p.parseFields(&def, depth)
	case tok.kind == tokWord && isGeneric(tok.text):
		def = p.parseGeneric(depth)
	case tok.kind == tokWord || tok.kind == tokString:
		return p.resolveType(p.next(), depth).typ
	default:
		p.expected("a type")
	}
	t, err := p.module.Types.Intern(def)
	if err != nil {
		p.failAt(tok.pos, "%v", err)
	}
	return t
}

func (p *parser) parseFields(def *TypeDef, depth int) {
	def.Kind = StructKind
	p.expect('{', `"{"`)
	p.list('}', func() {
		def.Fields = append(def.Fields, p.parseType(depth+1))
		if p.acceptWord("at") {
			def.Offsets = append(def.Offsets, p.count("an offset", MaxTypeSize))
		}
	})
}

func (p *parser) parseGeneric(depth int) (def TypeDef) {
	word := p.next().text
	p.expect('<', `"<"`)
	switch word {
	case "ptr":
		def = TypeDef{Kind: PointerKind, Elem: p.parseType(depth + 1)}
	case "opaque":
		def = TypeDef{Kind: OpaqueKind, Name: p.parseName("a name").keptName()}
		if p.comma() {
			def.Len = p.count("a size", MaxTypeSize)
		}
	default:
		def = TypeDef{Kind: VectorKind, Len: int(word[3] - '0'), Elem: p.parseType(depth + 1), Stride: p.parseStride()}
		if word[0] == 'm' {
			def.Kind = MatrixKind
		}
		if len(word) > 4 {
			if def.Elem = Vec(def.Elem, int(word[5]-'0')); def.Elem == Invalid {
				def.Elem = Bool // so that Intern explains what a matrix is
			}
		}
	}
	p.expect('>', `">"`)
	return def
}

func (p *parser) parseStride() int {
	if p.acceptWord("stride") {
		return p.count("a stride", MaxTypeSize)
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
	case len(word) == 4 && isDigit(word[3]):
		return word[:3] == "vec" || word[:3] == "mat"
	case len(word) == 6 && word[:3] == "mat":
		return isDigit(word[3]) && word[4] == 'x' && isDigit(word[5])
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
