package ir

import (
	"encoding/hex"
	"fmt"
	"math"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/lex"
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
		case lex.Fault:
			err = &Error{File: file, Pos: Pos(cause.Pos), Msg: cause.Msg}
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	p := newParser(file, text)
	p.parseModule()
	if err := p.module.Verify(); err != nil {
		return nil, err
	}
	return p.module, nil
}

type parser struct {
	lex.Lexer
	file      string
	module    *Module
	ops       lex.Table
	typeNames map[string]*typeDecl
	symbols   map[string]symbol
	bodies    []*body
	entries   []lex.Extent // the function that each entry point names
	refused   []lex.Extent // and each refusal

	// These serve one function at a time.
	values, blocks lex.Table
	targets        []lex.Extent // by edge
	args           []Value
}

// symbol is a function or a global.
type symbol struct {
	index  int32
	global bool
	pos    lex.Pos
}

func newParser(file string, text []byte) *parser {
	p := &parser{
		Lexer: lex.New(text), file: file, module: NewModule(),
		typeNames: map[string]*typeDecl{}, symbols: map[string]symbol{},
	}
	p.ops.Reset(int(NumOps))
	for op := range Ops() {
		p.ops.Add(op.String(), int32(op))
	}
	return p
}

// op returns the operation of the given name, or OpInvalid.
func (p *parser) op(name string) Op {
	op, _ := p.ops.Find(name)
	return Op(op)
}

func (p *parser) parseModule() {
	p.findTypeDecls()
	p.Advance()
	for p.SkipNewlines(); p.Tok.Kind != lex.EOF; p.EndLine() {
		switch pos := p.Tok.Pos; {
		case p.AcceptWord("type"):
			p.Lexer = p.resolveType(p.Tok, 0).end
		case p.AcceptWord("global"):
			p.parseGlobal()
		case p.AcceptWord("entry"):
			p.parseEntryPoint()
		case p.AcceptWord("refuse"):
			p.parseRefusal(Pos(pos))
		case p.AcceptWord("func"):
			p.parseFunc(pos)
		default:
			p.Expected("func, type, global or entry")
		}
	}
	p.values, p.blocks, p.targets = lex.Table{}, lex.Table{}, nil
	for i, name := range p.entries {
		p.module.Entries[i].Func = p.lookUp(name, false)
	}
	for i, name := range p.refused {
		if refusal := &p.module.Refusals[i]; refusal.Func != WholeModule {
			refusal.Func = p.lookUp(name, false)
		}
	}
	for _, body := range p.bodies {
		body.resolve()
	}
}

func (p *parser) declare(index int, global bool) string {
	tok := p.Expect('@', "a name that starts with @")
	if first, ok := p.symbols[tok.Name()]; ok {
		p.FailAt(tok.Pos, "%s is defined twice; the first definition is at %s", tok.Text, first.pos)
	}
	p.symbols[tok.Name()] = symbol{int32(index), global, tok.Pos}
	return tok.KeptName()
}

func (p *parser) lookUp(name lex.Extent, global bool) int32 {
	text := p.TextOf(name)
	found, ok := p.symbols[lex.NameIn(text)]
	switch {
	case global && (!ok || !found.global):
		p.FailAtOffset(name.Start(), "there is no global %s", text)
	case !ok || found.global != global:
		p.FailAtOffset(name.Start(), "there is no function %s", text)
	}
	return found.index
}

func (p *parser) parseGlobal() {
	g := Global{Name: p.declare(len(p.module.Globals), true)}
	p.Expect(':', `":"`)
	g.Type = p.parseType(0)
	for !p.AcceptWord(g.Space.String()) {
		g.Space++
		if g.Space > Foreign {
			p.Expected("a space such as private, input, output, uniform or storage")
		}
	}
	for !p.AtLineEnd() {
		switch {
		case p.AcceptWord("binding"):
			g.Set, g.Binding = p.parsePair("a set and a binding")
		case p.AcceptWord("location"):
			g.Location, g.Component = p.parsePair("a location and a component")
		case p.AcceptWord("builtin"):
			g.BuiltIn = p.ParseName("the name of a built-in").KeptName()
		case p.AcceptWord("because"):
			g.Cause = p.Expect(lex.Quoted, "a cause in quotes").KeptName()
		case p.AcceptWord("init"):
			tok := p.Expect(lex.Quoted, "hexadecimal bytes in quotes")
			var err error
			if g.Init, err = hex.DecodeString(tok.Name()); err != nil || len(g.Init) != p.module.Types.Info(g.Type).Size {
				p.FailAt(tok.Pos, "expected %d bytes in hexadecimal", p.module.Types.Info(g.Type).Size)
			}
		default:
			p.Expected("binding, location, builtin or init")
		}
	}
	p.module.Globals = append(p.module.Globals, g)
}

func (p *parser) parseRefusal(pos Pos) {
	refusal := Refusal{Func: WholeModule, Pos: pos}
	p.refused = append(p.refused, p.Tok.Extent())
	if p.Tok.Kind == '@' {
		p.Advance()
		refusal.Func = 0 // until all functions are known
	}
	refusal.Cause = p.Expect(lex.Quoted, "a cause in quotes").KeptName()
	p.module.Refusals = append(p.module.Refusals, refusal)
}

func (p *parser) parsePair(what string) (first, second uint32) {
	first = uint32(p.Count(what, math.MaxUint32))
	p.Expect(',', what)
	return first, uint32(p.Count(what, math.MaxUint32))
}

func (p *parser) parseEntryPoint() {
	entry := EntryPoint{Name: p.ParseName("the entry point's name").KeptName(), Stage: p.ParseName("a stage").KeptName()}
	p.entries = append(p.entries, p.Expect('@', "a function").Extent())
	if p.AcceptWord("size") {
		entry.LocalSize[0], entry.LocalSize[1] = p.parsePair("three sizes")
		p.Expect(',', "three sizes")
		entry.LocalSize[2] = uint32(p.Count("a size", math.MaxUint32))
	}
	p.module.Entries = append(p.module.Entries, entry)
}
