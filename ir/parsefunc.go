package ir

import (
	"math"
	"slices"
	"strings"
)

// body is a function being parsed. What a name or a literal means is settled
// late, because the text that decides it may come further down. Until
// resolve, a literal's Bits and an edge's Case hold the extent of their text.
type body struct {
	*parser
	f        *Func
	b        *Builder // until the closing brace
	mentions []int32  // by value: the offset where it is defined, or else first used
	callees  []extent // by Instr.Sym of a call
}

func (p *parser) parseFunc(pos Pos) {
	f := p.module.Declare(p.declare(len(p.module.Funcs), false), Void)
	f.File, f.Pos = p.file, pos
	fn := &body{parser: p, f: f, b: newBareBuilder(f)}
	fn.makeRoom()
	fn.b.NewBlock("entry")
	p.expect('(', `"("`)
	named := true
	p.list(')', func() {
		if named = named && (p.tok.kind == '%' || p.tok.kind == '$'); named {
			f.ParamTypes = append(f.ParamTypes, f.Type(fn.parseParam(Entry)))
		} else {
			f.ParamTypes = append(f.ParamTypes, p.parseType(0))
		}
	})
	if p.accept(tokArrow) && !p.acceptWord("void") {
		f.Result = p.parseType(0)
	}
	signatureEnd := p.lexer
	if p.skipNewlines(); p.tok.kind != '{' {
		p.lexer = signatureEnd
		*f = *f.Blank()
		return
	}
	if !named {
		p.failAt(pos, "a function with a body needs a name for each parameter, as in %%x: i32")
	}
	p.next()
	for p.skipNewlines(); !p.accept('}'); {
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
	text, _, _ := strings.Cut(fn.src[fn.offset:], "func")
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
	fn.values.reset(values)
	fn.blocks.reset(blocks)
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
	fn.b.SetPos(fn.tok.pos)
	switch fn.tok.kind {
	case '%':
		result := fn.parseDefinition()
		fn.expect('=', `"="`)
		if fn.tok.kind == '%' || fn.tok.kind == tokNumber {
			fn.expected("an operation, such as copy " + fn.tok.text)
		}
		fn.parseInstr(fn.expect(tokWord, "an operation"), result)
	case '$':
		fn.parseAssignment()
	default:
		word := fn.parseName(`an instruction, a label or "}"`)
		switch {
		case fn.tok.kind == ':' || fn.tok.kind == '(' || fn.atFrequency():
			fn.parseBlockHeader(word)
			fn.skipNewlines()
			return
		case word.text == "var" && fn.tok.kind == '$':
			fn.b.Def(fn.parseDefinition()).Block = fn.b.block
		default:
			fn.parseInstr(word, None)
		}
	}
	fn.endLine()
}

// atFrequency tells the header "jump freq 3:" from a jump to the block freq.
func (l *lexer) atFrequency() bool {
	if l.tok.text != "freq" {
		return false
	}
	ahead := *l
	ahead.next()
	return ahead.tok.kind == tokNumber
}

func (fn *body) parseBlockHeader(label token) {
	f, block := fn.f, Entry
	if first, ok := fn.blocks.find(label.name()); ok {
		fn.failAt(label.pos, "block %s is defined twice; the first definition is at %s", label.text, f.Blocks[first].Pos)
	}
	if !fn.blocks.isEmpty() || len(f.Instrs) > 0 {
		block = fn.b.NewBlock("")
	}
	f.Blocks[block].Label, f.Blocks[block].Pos = fn.spell(label.name()), label.pos
	fn.blocks.add(label.name(), int32(block))
	fn.b.SetBlock(block)
	if fn.accept('(') {
		fn.list(')', func() {
			if block == Entry {
				fn.failAt(fn.tok.pos, "the first block takes the function's parameters and none of its own")
			}
			fn.parseParam(block)
		})
	}
	if fn.acceptWord("freq") {
		f.Blocks[block].Frequency = uint32(fn.count("a frequency", math.MaxUint32))
	}
	fn.expect(':', `":" after the label`)
}

func (fn *body) parseParam(block Block) Value {
	if fn.tok.kind != '%' && block != Entry {
		fn.expected("a parameter such as %x: i32")
	}
	v := fn.parseDefinition()
	fn.b.Def(v).Block = block
	fn.b.BindParam(block, v)
	return v
}

// parseDefinition reads a name with its type and qualifiers.
func (fn *body) parseDefinition() Value {
	name := fn.tok
	v := fn.parseValue()
	def := fn.b.Def(v)
	if def.Type != Invalid {
		fn.failAt(name.pos, "%s is defined twice; the first definition is at %s", name.text, fn.posOf(fn.mentions[v]))
	}
	fn.mentions[v] = name.start
	if !fn.accept(':') {
		fn.expected(`":" and the type of ` + name.text)
	}
	def.Type = fn.parseType(0)
	for fn.tok.kind == tokWord {
		if fn.acceptWord("class") {
			def.Class = uint16(fn.count("a class", math.MaxUint16))
			continue
		}
		flag := Relaxed
		for !fn.acceptWord(flagName(flag)) {
			if flag <<= 1; flag > Addressed {
				fn.expected(`"=" or a qualifier`)
			}
		}
		def.Flags |= flag
	}
	return v
}

// parseValue reads the name of a value or register, which need not be defined yet.
func (fn *body) parseValue() Value {
	name, start := fn.tok.text, fn.tok.start
	fn.advance()
	if v, ok := fn.values.find(name); ok {
		return Value(v)
	}
	def := ValueDef{Hint: fn.b.intern(hintOf(name[1:])), Name: fn.spell(name[1:])}
	if name[0] == '$' {
		def.Kind = Register
	}
	v := fn.mention(def, start)
	fn.values.add(name, int32(v))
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
			fn.failAtOffset(fn.mentions[v], "%s is never defined", f.Describe(v))
		}
	}
	reentered := false
	for i, label := range fn.targets {
		to, ok := fn.blocks.find(nameIn(fn.textOf(label)))
		if !ok {
			fn.failAtOffset(label.start(), "there is no block %s in @%s, which starts at %s", fn.textOf(label), quoteName(f.Name), f.Pos)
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
	b.SetBlock(Entry)
	b.Jump(Entry + 1)
}
