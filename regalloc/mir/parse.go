package mir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// Is reports whether text starts with a machine, and so is for Parse and not for ir.Parse.
func Is(text []byte) (is bool) {
	defer func() { _ = recover() }() // a fault in the first token: no machine
	l := lex.New(text)
	l.Advance()
	l.SkipNewlines()
	return l.Tok.Text == "machine"
}

// Parse reads machines, each followed by its functions, and verifies them. The file name is used
// only in errors, which are of type *ir.Error. The functions do not refer to text.
func Parse(file string, text []byte) (funcs []*Func, err error) {
	if len(text) > ir.MaxFileSize {
		return nil, &ir.Error{File: file, Msg: fmt.Sprintf("the file is past the size limit of %d bytes", ir.MaxFileSize)}
	}
	defer guard.Recover(&err, "the parser")
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case lex.Fault:
			funcs, err = nil, &ir.Error{File: file, Pos: ir.Pos(cause.Pos), Msg: cause.Msg}
		default:
			panic(cause)
		}
	}()
	p := &parser{Lexer: lex.New(text), file: file}
	p.Advance()
	for p.SkipNewlines(); p.Tok.Kind != lex.EOF; p.EndLine() {
		switch pos := p.Tok.Pos; {
		case p.AcceptWord("machine"):
			p.parseMachine(pos)
		case p.machine == nil:
			p.Expected("a machine, before its functions")
		case p.AcceptWord("func"):
			f, err := p.parseFunc(pos)
			if err != nil {
				return nil, err
			}
			funcs = append(funcs, f)
		default:
			p.Expected("func or machine")
		}
	}
	return funcs, nil
}

type parser struct {
	lex.Lexer
	file string

	// These are of the latest machine.
	machine   *regalloc.Machine
	files     scope[regalloc.FileID]
	registers scope[regalloc.Loc]
	classes   scope[regalloc.ClassID]
	clobbers  scope[regalloc.ClobberID]
	funcs     scope[struct{}]

	values, blocks lex.Table // of the current function
}

// scope holds the names of one kind of thing.
type scope[T any] struct {
	kind  string
	named map[string]T
}

func newScope[T any](kind string) scope[T] { return scope[T]{kind, map[string]T{}} }

func (s scope[T]) declare(p *parser, pos lex.Pos, name string, thing T) {
	if _, taken := s.named[name]; taken {
		p.FailAt(pos, "the %s %s is defined twice", s.kind, lex.Quote(name))
	}
	s.named[name] = thing
}

func (s scope[T]) find(p *parser, pos lex.Pos, name string) T {
	thing, ok := s.named[name]
	if !ok {
		p.FailAt(pos, "the machine has no %s %s", s.kind, lex.Quote(name))
	}
	return thing
}

// define reads the name of a new thing.
func (s scope[T]) define(p *parser, thing T) string {
	name := p.ParseName("the name of the " + s.kind)
	s.declare(p, name.Pos, name.KeptName(), thing)
	return name.KeptName()
}

// parse reads the name of a known thing.
func (s scope[T]) parse(p *parser) T {
	if kind := p.Tok.Kind; kind != lex.Word && kind != lex.Quoted && kind != lex.Number {
		p.Expected("a " + s.kind)
	}
	name := p.Next()
	return s.find(p, name.Pos, name.Name())
}

// parseNames reads names in brackets, where r0..r3 stands for four.
func (p *parser) parseNames(each func(pos lex.Pos, name string)) {
	p.Expect('[', `a list in "[" and "]"`)
	p.List(']', func() {
		tok := p.ParseName("a register")
		from, to, isRange := strings.Cut(tok.Text, "..")
		if !isRange || tok.Kind == lex.Quoted {
			each(tok.Pos, tok.KeptName())
			return
		}
		stem, first := splitNumber(from)
		lastStem, last := splitNumber(to)
		if stem != lastStem || first < 0 || last < first || last-first >= regalloc.MaxRegisters {
			p.FailAt(tok.Pos, "%s is not a range: its ends differ only in their numbers, which ascend, as in r0..r3", tok)
		}
		for n := first; n <= last; n++ {
			each(tok.Pos, stem+strconv.Itoa(n))
		}
	})
}

// splitNumber returns the stem and the number of a name such as r12, or -1 if it ends in none.
func splitNumber(name string) (stem string, n int) {
	stem = strings.TrimRight(name, "0123456789")
	n, err := strconv.Atoi(name[len(stem):])
	if err != nil || stem+strconv.Itoa(n) != name {
		return name, -1
	}
	return stem, n
}
