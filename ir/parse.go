package ir

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/coalesce/coalesce/internal/guard"
)

// Parse reads and verifies text IR, in SSA or phi-free form. The file name is
// used only in errors, which are of type *Error. The module does not refer to text.
func Parse(file string, text []byte) (_ *Module, err error) {
	if len(text) > MaxFileSize {
		return nil, &Error{File: file, Msg: fmt.Sprintf("the file is past the size limit of %d bytes", MaxFileSize)}
	}
	defer guard.Recover(&err, "the parser")
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case syntaxError:
			err = &Error{File: file, Pos: cause.pos, Msg: cause.msg}
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	p := newParser(file, strings.TrimPrefix(unsafe.String(unsafe.SliceData(text), len(text)), "\ufeff"))
	p.parseModule()
	if err := p.module.Verify(); err != nil {
		return nil, err
	}
	return p.module, nil
}

type parser struct {
	lexer
	file      string
	module    *Module
	ops       nameTable
	typeNames map[string]*typeDecl
	symbols   map[string]symbol
	bodies    []*body
	entries   []extent // the function that each entry point names

	// These serve one function at a time.
	values, blocks nameTable
	targets        []extent // by edge
	args           []Value
}

// symbol is a function or a global.
type symbol struct {
	index  int32
	global bool
	pos    Pos
}

func newParser(file, src string) *parser {
	p := &parser{
		lexer: lexer{src: src, line: 1}, file: file, module: NewModule(),
		typeNames: map[string]*typeDecl{}, symbols: map[string]symbol{},
	}
	p.ops.reset(int(NumOps))
	for op := OpInvalid + 1; op < NumOps; op++ {
		p.ops.add(op.String(), int32(op))
	}
	return p
}

// op returns the operation of the given name, or OpInvalid.
func (p *parser) op(name string) Op {
	op, _ := p.ops.find(name)
	return Op(op)
}

func (p *parser) parseModule() {
	p.findTypeDecls()
	p.advance()
	for p.skipNewlines(); p.tok.kind != tokEOF; p.endLine() {
		switch pos := p.tok.pos; {
		case p.acceptWord("type"):
			p.lexer = p.resolveType(p.tok, 0).end
		case p.acceptWord("global"):
			p.parseGlobal()
		case p.acceptWord("entry"):
			p.parseEntryPoint()
		case p.acceptWord("func"):
			p.parseFunc(pos)
		default:
			p.expected("func, type, global or entry")
		}
	}
	p.values, p.blocks, p.targets = nameTable{}, nameTable{}, nil
	for i, name := range p.entries {
		p.module.Entries[i].Func = p.lookUp(name, false)
	}
	for _, body := range p.bodies {
		body.resolve()
	}
}

func (p *parser) declare(index int, global bool) string {
	tok := p.expect('@', "a name that starts with @")
	if first, ok := p.symbols[tok.name()]; ok {
		p.failAt(tok.pos, "%s is defined twice; the first definition is at %s", tok.text, first.pos)
	}
	p.symbols[tok.name()] = symbol{int32(index), global, tok.pos}
	return tok.keptName()
}

func (p *parser) lookUp(name extent, global bool) int32 {
	text := p.textOf(name)
	found, ok := p.symbols[nameIn(text)]
	switch {
	case global && (!ok || !found.global):
		p.failAtOffset(name.start(), "there is no global %s", text)
	case !ok || found.global != global:
		p.failAtOffset(name.start(), "there is no function %s", text)
	}
	return found.index
}

func (p *parser) parseGlobal() {
	g := Global{Name: p.declare(len(p.module.Globals), true)}
	p.expect(':', `":"`)
	g.Type = p.parseType(0)
	for !p.acceptWord(g.Space.String()) {
		if g.Space++; g.Space > Foreign {
			p.expected("a space such as private, input, output, uniform or storage")
		}
	}
	for !p.atLineEnd() {
		switch {
		case p.acceptWord("binding"):
			g.Set, g.Binding = p.parsePair("a set and a binding")
		case p.acceptWord("location"):
			g.Location, g.Component = p.parsePair("a location and a component")
		case p.acceptWord("builtin"):
			g.BuiltIn = p.parseName("the name of a built-in").keptName()
		case p.acceptWord("init"):
			tok := p.expect(tokString, "hexadecimal bytes in quotes")
			var err error
			if g.Init, err = hex.DecodeString(tok.name()); err != nil || len(g.Init) != p.module.Types.Info(g.Type).Size {
				p.failAt(tok.pos, "expected %d bytes in hexadecimal", p.module.Types.Info(g.Type).Size)
			}
		default:
			p.expected("binding, location, builtin or init")
		}
	}
	p.module.Globals = append(p.module.Globals, g)
}

func (p *parser) parsePair(what string) (first, second uint32) {
	first = uint32(p.count(what, math.MaxUint32))
	p.expect(',', what)
	return first, uint32(p.count(what, math.MaxUint32))
}

func (p *parser) parseEntryPoint() {
	entry := EntryPoint{Name: p.parseName("the entry point's name").keptName(), Stage: p.parseName("a stage").keptName()}
	p.entries = append(p.entries, p.expect('@', "a function").extent())
	if p.acceptWord("size") {
		entry.LocalSize[0], entry.LocalSize[1] = p.parsePair("three sizes")
		p.expect(',', "three sizes")
		entry.LocalSize[2] = uint32(p.count("a size", math.MaxUint32))
	}
	p.module.Entries = append(p.module.Entries, entry)
}

func (p *parser) parseName(what string) token {
	if kind := p.tok.kind; kind != tokWord && kind != tokString && kind != tokNumber {
		p.expected(what)
	}
	return p.next()
}
