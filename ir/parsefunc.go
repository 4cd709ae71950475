package ir

import (
	"math"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
)

// body is a function being parsed. What a name or a literal means is settled
// late, because the text that decides it may come further down. Until
// resolve, a literal's Bits and an edge's Case hold the extent of their text.
type body struct {
	*parser
	f        *Func
	b        *Builder     // until the closing brace
	mentions []int32      // by value: the offset where it is defined, or else first used
	callees  []lex.Extent // by Instr.Sym of a call

	variables map[variableName]int32
}

func (p *parser) parseFunc(pos lex.Pos) {
	f := p.module.Declare(p.declare(len(p.module.Funcs), false), Void)
	f.File, f.Pos = p.file, Pos(pos)
	fn := &body{parser: p, f: f, b: newBareBuilder(f)}
	fn.makeRoom()
	fn.b.NewBlock("entry")
	p.Expect('(', `"("`)
	named := true
	p.List(')', func() {
		named = named && (p.Tok.Kind == '%' || p.Tok.Kind == '$')
		if named {
			f.ParamTypes = append(f.ParamTypes, f.Type(fn.parseParam(Entry)))
		} else {
			f.ParamTypes = append(f.ParamTypes, p.parseType(0))
		}
	})
	if p.Accept(lex.Arrow) && !p.AcceptWord("void") {
		f.Result = p.parseType(0)
	}
	signatureEnd := p.Lexer
	p.SkipNewlines()
	if p.Tok.Kind != '{' {
		p.Lexer = signatureEnd
		*f = *f.Blank()
		return
	}
	if !named {
		p.FailAt(pos, "a function with a body needs a name for each parameter, as in %%x: i32")
	}
	p.Next()
	for p.SkipNewlines(); !p.Accept('}'); {
		fn.parseLine()
		fn.checkBuilder()
	}
	fn.finish()
	p.bodies = append(p.bodies, fn)
}

// The contexts of a byte that makeRoom tells apart.
const (
	inWord = iota
	atWordStart
	afterColon
)

var contextAfter = [256]uint8{' ': atWordStart, '(': atWordStart, ':': afterColon}

// makeRoom sizes the tables from a glance at the text up to the next function.
func (fn *body) makeRoom() {
	text, _, _ := strings.Cut(fn.Src[fn.Offset:], "func")
	var counts [afterColon + 1][256]int32
	context := uint8(inWord)
	for _, c := range []byte(text) {
		counts[context][c]++
		context = contextAfter[c]
	}
	count := func(context int, bytes string) (n int) {
		for _, c := range []byte(bytes) {
			n += int(counts[context][c])
		}
		return n
	}
	most := len(text) / 8 // junk must not make us reserve more than code of its length would
	names, literals := count(atWordStart, "%$"), count(atWordStart, "-{0123456789")
	blocks := min(most, count(afterColon, "\r\n"))
	values := min(most, names, count(afterColon, " "))
	literals = min(most, literals+literals/16)
	instrs := min(strings.Count(text, "\n")-blocks, values+2*blocks+8)
	fn.b.Grow(values+literals, instrs, min(2*most, names+literals), blocks)
	f := fn.f
	f.Names = slices.Grow(f.Names, values+values/32+blocks+8)
	fn.values.Reset(values)
	fn.blocks.Reset(blocks)
	fn.mentions, fn.targets = make([]int32, 1, cap(f.Values)), slices.Grow(fn.targets[:0], cap(f.Edges))
}

// spell stores a label or the name of a value, which unlike a hint is unique already.
func (fn *body) spell(text string) Name {
	fn.f.Names = append(fn.f.Names, text)
	return Name(len(fn.f.Names) - 1)
}

func (fn *body) checkBuilder() {
	if fn.b.err != nil {
		panic(fn.b.err)
	}
}

func (fn *body) parseLine() {
	fn.b.SetPos(Pos(fn.Tok.Pos))
	switch fn.Tok.Kind {
	case '%':
		result := fn.parseDefinition()
		fn.Expect('=', `"="`)
		if fn.Tok.Kind == '%' || fn.Tok.Kind == lex.Number {
			fn.Expected("an operation, such as copy " + fn.Tok.Text)
		}
		fn.parseInstr(fn.Expect(lex.Word, "an operation"), result)
	case '$':
		fn.parseAssignment()
	default:
		word := fn.ParseName(`an instruction, a label or "}"`)
		switch {
		case fn.Tok.Kind == ':' || fn.Tok.Kind == '(' || atBlockFigure(&fn.Lexer):
			fn.parseBlockHeader(word)
			fn.SkipNewlines()
			return
		case word.Text == "var" && fn.Tok.Kind == '$':
			fn.b.Def(fn.parseDefinition()).Block = fn.b.block
		default:
			fn.parseInstr(word, None)
		}
	}
	fn.EndLine()
}

// atBlockFigure tells the header "jump freq 3:" from a jump to the block freq.
func atBlockFigure(l *lex.Lexer) bool {
	if l.Tok.Text != "freq" && l.Tok.Text != "depth" {
		return false
	}
	ahead := *l
	ahead.Next()
	return ahead.Tok.Kind == lex.Number
}

func (fn *body) parseBlockHeader(label lex.Token) {
	f, block := fn.f, Entry
	if first, ok := fn.blocks.Find(label.Name()); ok {
		fn.FailAt(label.Pos, "block %s is defined twice; the first definition is at %s", label.Text, f.Blocks[first].Pos)
	}
	if !fn.blocks.IsEmpty() || len(f.Instrs) > 0 {
		block = fn.b.NewBlock("")
	}
	f.Blocks[block].Label, f.Blocks[block].Pos = fn.spell(label.Name()), Pos(label.Pos)
	fn.blocks.Add(label.Name(), int32(block))
	fn.b.SetBlock(block)
	if fn.Accept('(') {
		fn.List(')', func() {
			if block == Entry {
				fn.FailAt(fn.Tok.Pos, "the first block takes the function's parameters and none of its own")
			}
			fn.parseParam(block)
		})
	}
	if fn.AcceptWord("freq") {
		f.Blocks[block].Frequency = uint32(fn.Count("a frequency", math.MaxUint32))
	}
	if fn.AcceptWord("depth") {
		f.Blocks[block].Depth = uint16(fn.Count("a depth", math.MaxUint16))
	}
	fn.Expect(':', `":" after the label`)
}

func (fn *body) parseParam(block Block) Value {
	if fn.Tok.Kind != '%' && block != Entry {
		fn.Expected("a parameter such as %x: i32")
	}
	v := fn.parseDefinition()
	fn.b.Def(v).Block = block
	fn.b.BindParam(block, v)
	return v
}

// parseDefinition reads a name with its type and qualifiers.
func (fn *body) parseDefinition() Value {
	name := fn.Tok
	v := fn.parseValue()
	def := fn.b.Def(v)
	if def.Type != Invalid {
		fn.FailAt(name.Pos, "%s is defined twice; the first definition is at %s", name.Text, fn.PosOf(fn.mentions[v]))
	}
	fn.mentions[v] = name.Start
	if !fn.Accept(':') {
		fn.Expected(`":" and the type of ` + name.Text)
	}
	def.Type = fn.parseType(0)
	for fn.Tok.Kind == lex.Word {
		if fn.AcceptWord("class") {
			def.Class = uint16(fn.Count("a class", math.MaxUint16))
			continue
		}
		if fn.AcceptWord("var") {
			def.Variable = fn.parseVariable(def.Hint)
			continue
		}
		flag := Relaxed
		for !fn.AcceptWord(flagName(flag)) {
			if flag <<= 1; flag > Exclusive {
				fn.Expected(`"=" or a qualifier`)
			}
		}
		def.Flags |= flag
	}
	return v
}

// variableName is how text tells a variable: the nth of its name.
type variableName struct {
	hint    Name
	ordinal int
}

// parseVariable reads what follows the qualifier var.
func (fn *body) parseVariable(hint Name) int32 {
	name := variableName{hint, 1}
	if fn.Tok.Kind == lex.Number {
		name.ordinal = fn.Count("a variable's number", MaxValues)
	}
	if fn.variables == nil {
		fn.variables = map[variableName]int32{}
	}
	if fn.variables[name] == 0 {
		fn.variables[name] = int32(len(fn.variables)) + 1
	}
	return fn.variables[name]
}

// parseValue reads the name of a value or register, which need not be defined yet.
func (fn *body) parseValue() Value {
	name, start := fn.Tok.Text, fn.Tok.Start
	fn.Advance()
	if v, ok := fn.values.Find(name); ok {
		return Value(v)
	}
	def := ValueDef{Hint: fn.b.intern(lex.HintOf(name[1:])), Name: fn.spell(name[1:])}
	if name[0] == '$' {
		def.Kind = Register
	}
	v := fn.mention(def, start)
	fn.values.Add(name, int32(v))
	return v
}

func (fn *body) mention(def ValueDef, offset int32) Value {
	v := fn.b.add(def)
	fn.mentions = append(fn.mentions, offset)
	fn.checkBuilder()
	return v
}

func (fn *body) finish() {
	f := fn.f
	for v := None + 1; int(v) < len(f.Values); v++ {
		if def := &f.Values[v]; !def.IsLiteral() && def.Type == Invalid {
			fn.FailAtOffset(fn.mentions[v], "%s is never defined", f.Describe(v))
		}
	}
	reentered := false
	for i, label := range fn.targets {
		to, ok := fn.blocks.Find(lex.NameIn(fn.TextOf(label)))
		if !ok {
			fn.FailAtOffset(label.Start(), "there is no block %s in @%s, which starts at %s", fn.TextOf(label), lex.Quote(f.Name), f.Pos)
		}
		f.Edges[i].To = Block(to)
		reentered = reentered || Block(to) == Entry
	}
	if reentered {
		fn.moveEntryCode()
	}
	_ = fn.b.FinishUnverified()
	fn.checkBuilder()
	fn.b = nil
	detach(f.Names)
}

// detach moves names out of the text, into one allocation.
func detach(names []string) {
	all := strings.Join(names, "")
	for i, name := range names {
		names[i], all = all[:len(name)], all[len(name):]
	}
}

// moveEntryCode lets text branch to its first block, by putting an empty one before it.
func (fn *body) moveEntryCode() {
	b, f := fn.b, fn.f
	start := f.Blocks[Entry]
	start.Label = b.intern("start")
	f.Blocks, b.closed = slices.Insert(f.Blocks, 0, start), slices.Insert(b.closed, 0, false)
	for i := range b.instrBlock {
		b.instrBlock[i]++
	}
	for i := len(f.ParamTypes); i < len(b.paramBlock); i++ {
		b.paramBlock[i]++
	}
	for i := range f.Edges {
		f.Edges[i].From++
		f.Edges[i].To++
	}
	for v := range f.Values {
		if def := &f.Values[v]; def.Kind == Register && def.Block != Entry {
			def.Block++
		}
	}
	b.block, b.displaced = Entry, true
	b.Jump(Entry + 1)
}
