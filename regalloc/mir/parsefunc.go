package mir

import (
	"math"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// body is a function being parsed. Values and blocks may be used before they are defined.
type body struct {
	*parser
	f *Func
	b *regalloc.Builder

	mentions  []lex.Pos // by value: where it is defined, or else first used
	defined   []bool    // by value
	variables map[string]int32
	headers   []lex.Pos   // by block
	targets   []lex.Token // by edge
	literals  []literal
	ended     bool // the current block has its edges

	operands []regalloc.Operand // of the current instruction
	ties     []lex.Token        // by operand
}

// literal is an argument of an edge that takes its class from the parameter.
type literal struct {
	edge, index int
	text        string
}

func (p *parser) parseFunc(pos lex.Pos) (*Func, error) {
	name := p.Expect('@', "a name that starts with @")
	p.funcs.declare(p, name.Pos, name.KeptName(), struct{}{})
	fn := &body{
		parser: p, b: regalloc.NewBuilder(p.machine, name.KeptName()), variables: map[string]int32{"": 0},
		mentions: make([]lex.Pos, 1), defined: []bool{true}, headers: []lex.Pos{pos},
	}
	f := &Func{Func: fn.b.Func(), File: p.file, Pos: ir.Pos(pos), Spellings: []string{"_"}, Labels: []string{"entry"}}
	f.ValueName = func(v regalloc.Value) string { return f.Spellings[v] }
	f.InstrName = func(instr int) string { return f.Op(instr) + " in line " + f.lineOf(instr) }
	fn.f = f
	p.values.Reset(0)
	p.blocks.Reset(0)
	p.SkipNewlines()
	if p.Tok.Kind == '(' {
		p.FailAt(p.Tok.Pos, "a machine function has no signature: its arguments are the fixed results of a first instruction")
	}
	p.Expect('{', `"{"`)
	for p.SkipNewlines(); !p.Accept('}'); {
		if fn.atHeader() {
			fn.parseHeader()
			p.SkipNewlines()
		} else {
			fn.parseStatement()
			p.EndLine()
		}
	}
	fn.nameEntry()
	fn.resolve()
	if _, err := fn.b.Finish(); err != nil {
		return nil, f.Locate(err)
	}
	return f, f.Locate(f.Verify())
}

// nameEntry keeps the label of a first block that has none in the text from being that of a later one.
func (fn *body) nameEntry() {
	for n := 1; ; n++ {
		if block, _ := fn.blocks.Find(fn.f.Labels[0]); block == 0 {
			return
		}
		fn.f.Labels[0] = "entry." + strconv.Itoa(n)
	}
}

func (f *Func) lineOf(instr int) string {
	line, _, _ := strings.Cut(f.PosOf(instr).String(), ":")
	return line
}

// atHeader tells the label of a block from an instruction without results.
func (fn *body) atHeader() bool {
	if !isName(fn.Tok) {
		return false
	}
	ahead := fn.Lexer
	ahead.Advance()
	if ahead.Tok.Kind == '(' {
		return true
	}
	ahead.AcceptWord("divergent")
	return ahead.Tok.Kind == ':' || ahead.AcceptWord("freq") && ahead.Tok.Kind == lex.Number
}

func isName(tok lex.Token) bool {
	return tok.Kind == lex.Word || tok.Kind == lex.Quoted || tok.Kind == lex.Number
}

func (fn *body) parseHeader() {
	label, f := fn.Next(), fn.f
	if first, ok := fn.blocks.Find(label.Name()); ok {
		fn.FailAt(label.Pos, "block %s is defined twice; the first definition is at %s", label.Text, fn.headers[first])
	}
	var params []regalloc.Value
	if fn.Accept('(') {
		fn.List(')', func() { params = append(params, fn.parseDefinition()) })
	}
	block := regalloc.Block(0)
	switch {
	case !fn.blocks.IsEmpty() || len(f.Instrs) > 0:
		block = fn.b.NewBlock(params...)
		fn.b.SetBlock(block)
		f.Labels, fn.headers = append(f.Labels, ""), append(fn.headers, label.Pos)
	case len(params) > 0:
		fn.FailAt(label.Pos, "the first block has no parameters: the arguments are the fixed results of its first instruction")
	}
	f.Labels[block], fn.headers[block], fn.ended = label.KeptName(), label.Pos, false
	fn.blocks.Add(label.Name(), int32(block))
	for !fn.Accept(':') {
		switch {
		case fn.AcceptWord("freq"):
			f.Blocks[block].Frequency = uint32(fn.Count("a frequency", math.MaxUint32))
		case fn.AcceptWord("divergent"):
			f.Blocks[block].Divergent = true
		default:
			fn.Expected(`":" after the label`)
		}
	}
}

// parseValue reads the name of a value, which need not be defined yet.
func (fn *body) parseValue() regalloc.Value {
	name := fn.Expect('%', "a value such as %x")
	if v, ok := fn.values.Find(name.Text); ok {
		return regalloc.Value(v)
	}
	v := fn.newValue(strings.Clone(name.Text), name.Pos)
	fn.values.Add(name.Text, int32(v))
	hint := lex.HintOf(name.Text[1:])
	variable, known := fn.variables[hint]
	if !known {
		variable = int32(len(fn.variables))
		fn.variables[hint] = variable
	}
	fn.f.Values[v].Variable = variable
	return v
}

func (fn *body) newValue(spelling string, pos lex.Pos) regalloc.Value {
	fn.f.Spellings = append(fn.f.Spellings, spelling)
	fn.mentions, fn.defined = append(fn.mentions, pos), append(fn.defined, false)
	return fn.b.Value(0)
}

// parseDefinition reads a name and its class.
func (fn *body) parseDefinition() regalloc.Value {
	name := fn.Tok
	v := fn.parseValue()
	if fn.defined[v] {
		fn.FailAt(name.Pos, "%s is defined twice; the first definition is at %s", name.Text, fn.mentions[v])
	}
	fn.mentions[v], fn.defined[v] = name.Pos, true
	if !fn.Accept(':') {
		fn.Expected(`":" and the class of ` + name.Text)
	}
	def := &fn.f.Values[v]
	if fn.AcceptWord("memory") {
		def.Class, def.Bytes = regalloc.Memory, int32(fn.Count("the bytes of a value", ir.MaxTypeSize))
	} else {
		def.Class = fn.classes.parse(fn.parser)
	}
	return v
}

func (fn *body) parseEdge(kind regalloc.EdgeKind) {
	edge := len(fn.targets)
	fn.targets = append(fn.targets, fn.ParseName("a block"))
	var args []regalloc.Value
	if fn.Accept('(') {
		fn.List(')', func() {
			arg := regalloc.None
			switch {
			case fn.Tok.Kind == lex.Number || fn.Tok.Text == "undef":
				fn.literals = append(fn.literals, literal{edge, len(args), fn.Next().Text})
			case !fn.AcceptWord("_"):
				arg = fn.parseValue()
			}
			args = append(args, arg)
		})
	}
	fn.b.EdgeOf(kind, 0, args...)
	fn.ended = true
}

// resolve checks that all names are defined, and links the edges.
func (fn *body) resolve() {
	f := fn.f
	for v, defined := range fn.defined {
		if !defined {
			fn.FailAt(fn.mentions[v], "%s is never defined", f.Spellings[v])
		}
	}
	for b := range f.Blocks {
		if f.Blocks[b].Instrs.Len() == 0 {
			fn.FailAt(fn.headers[b], "block %s is empty; it needs at least an instruction that ends it", lex.Quote(f.Labels[b]))
		}
	}
	for e, label := range fn.targets {
		to, ok := fn.blocks.Find(label.Name())
		switch {
		case !ok:
			fn.FailAt(label.Pos, "there is no block %s; if a value is meant, its name starts with %%", label.Text)
		case to == 0:
			fn.FailAt(label.Pos, "no edge may lead to the first block; put another before it")
		case f.Blocks[to].Params.Len() != f.Edges[e].Args.Len():
			fn.FailAt(label.Pos, "block %s has %d parameters, and the edge passes %d", label.Text, f.Blocks[to].Params.Len(), f.Edges[e].Args.Len())
		}
		f.Edges[e].To = regalloc.Block(to)
	}
	fn.resolveLiterals()
}

// resolveLiterals makes a value of each number or undef, once for each class.
func (fn *body) resolveLiterals() {
	type key struct {
		text  string
		class regalloc.ClassID
		bytes int32
	}
	f, made := fn.f, map[key]regalloc.Value{}
	for _, l := range fn.literals {
		param := f.Values[f.Params(f.Edges[l.edge].To)[l.index]]
		k := key{l.text, param.Class, param.Bytes}
		if made[k] == regalloc.None {
			v := fn.newValue(strings.Clone(l.text), lex.Pos{})
			f.Values[v] = regalloc.ValueDef{Class: param.Class, Kind: regalloc.Remade, Cheap: true, ID: int32(v), Bytes: param.Bytes}
			if l.text == "undef" {
				f.Values[v].Kind, f.Values[v].Cheap = regalloc.Undefined, false
			}
			made[k] = v
		}
		f.Args(l.edge)[l.index] = made[k]
	}
}
