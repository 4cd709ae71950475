package ir

import (
	"math"
	"slices"
	"strings"
)

// body is a function being parsed. What a name or a literal means is settled
// late, because the text that decides it may come further down.
type body struct {
	*parser
	b        *Builder
	values   map[string]Value
	mentions []Pos // by value: where it is defined, or else first used
	blocks   map[string]Block
	targets  []token // by edge
	callees  []token // by Instr.Sym of a call
	literals []token // by ValueDef.Bits or Edge.Case, until resolve
	args     []Value
}

func (p *parser) parseFunc(pos Pos) {
	f := p.module.Declare(p.declare(len(p.module.Funcs), false), Void)
	f.File, f.Pos = p.file, pos
	fn := &body{parser: p, b: newBareBuilder(f)}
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

// makeRoom sizes the tables from a glance at the text up to the next function.
func (fn *body) makeRoom() {
	text, _, _ := strings.Cut(fn.src[fn.offset:], "func")
	var starts [256]int // how many words start with each byte
	for i := 1; i < len(text); i++ {
		if before := text[i-1]; before == ' ' || before == '(' {
			starts[text[i]]++
		}
	}
	most := len(text) / 8 // junk must not make us reserve more than code of its length would
	literals := starts['-'] + starts['{']
	for _, count := range starts['0' : '9'+1] {
		literals += count
	}
	blocks := min(most, strings.Count(text, ":\n")+strings.Count(text, ":\r"))
	values := min(most, starts['%']+starts['$'], strings.Count(text, ":")-blocks)
	literals = min(most, literals+literals/16)
	fn.b.Grow(values+literals, min(strings.Count(text, "\n")-blocks, values+2*blocks+8), min(2*most, starts['%']+starts['$']+literals), blocks)
	f := fn.b.f
	f.Names = slices.Grow(f.Names, values+blocks)
	fn.values, fn.blocks = make(map[string]Value, values), make(map[string]Block, blocks)
	fn.mentions, fn.targets, fn.literals = make([]Pos, 0, cap(f.Values)), make([]token, 0, cap(f.Edges)), make([]token, 0, literals)
}

// spell stores a label or the name of a value, which unlike a hint is unique already.
func (fn *body) spell(text string) Name {
	fn.b.f.Names = append(fn.b.f.Names, text)
	return Name(len(fn.b.f.Names) - 1)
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
func (fn *body) atFrequency() bool {
	if fn.tok.text != "freq" {
		return false
	}
	ahead := fn.lexer
	ahead.next()
	return ahead.tok.kind == tokNumber
}

func (fn *body) parseBlockHeader(label token) {
	f, block := fn.b.f, Entry
	if first, ok := fn.blocks[label.name()]; ok {
		fn.failAt(label.pos, "block %s is defined twice; the first definition is at %s", label.text, f.Blocks[first].Pos)
	}
	if len(fn.blocks) > 0 || len(f.Instrs) > 0 {
		block = fn.b.NewBlock("")
	}
	f.Blocks[block].Label, f.Blocks[block].Pos = fn.spell(label.name()), label.pos
	fn.blocks[label.name()] = block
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
	name := fn.next()
	v := fn.value(name)
	def := fn.b.Def(v)
	if def.Type != Invalid {
		fn.failAt(name.pos, "%s is defined twice; the first definition is at %s", name.text, fn.mentions[v])
	}
	fn.mentions[v] = name.pos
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

func (fn *body) value(name token) Value {
	v, ok := fn.values[name.text]
	if !ok {
		def := ValueDef{Hint: fn.b.intern(hintOf(name.text[1:])), Name: fn.spell(name.text[1:])}
		if name.kind == '$' {
			def.Kind = Register
		}
		v = fn.mention(def, name.pos)
		fn.values[name.text] = v
	}
	return v
}

func (fn *body) mention(def ValueDef, pos Pos) Value {
	v := fn.b.add(def)
	for len(fn.mentions) <= int(v) {
		fn.mentions = append(fn.mentions, pos)
	}
	fn.checkBuilder()
	return v
}

func (fn *body) parseAssignment() {
	register := fn.value(fn.next())
	fn.args = append(fn.args[:0], register)
	for fn.accept('[') {
		fn.list(']', fn.appendOperand)
	}
	fn.expect('=', `"="`)
	switch {
	case len(fn.args) > 1:
		fn.appendOperand()
		fn.b.Emit(OpUpdate, register, 0, fn.args...)
	case fn.tok.kind == tokWord && (fn.ops[fn.tok.text] != OpInvalid || !isLiteralWord(fn.tok.text)):
		fn.parseInstr(fn.next(), register)
	default:
		fn.b.Emit(OpMove, register, 0, fn.parseOperand(0))
	}
}

func (fn *body) parseInstr(word token, result Value) {
	op, sym := fn.ops[word.text], int32(0)
	fn.args = fn.args[:0]
	switch {
	case op == OpInvalid:
		fn.failAt(word.pos, "there is no operation %s", word)
	case op == OpCall:
		sym = int32(len(fn.callees))
		fn.callees = append(fn.callees, fn.expect('@', "a function"))
		fn.expect('(', `"("`)
		fn.list(')', fn.appendOperand)
	case op == OpOpaque:
		if fn.tok.kind == tokString {
			sym = fn.b.Symbol(fn.next().name())
		}
		fn.parseOperands()
	case op == OpBr || op == OpSwitch:
		fn.appendOperand()
	case op != OpJump:
		fn.parseOperands()
	}
	fn.b.Emit(op, result, sym, fn.args...)
	if op == OpJump {
		fn.parseTarget(0)
	}
	for first := true; (op == OpBr || op == OpSwitch) && fn.comma(); first = false {
		literal := 0
		if op == OpSwitch && !first {
			literal = len(fn.literals)
			fn.literals = append(fn.literals, fn.expect(tokNumber, "a case such as 1: block"))
			fn.expect(':', `":" after the case`)
		}
		fn.parseTarget(literal)
	}
}

func (fn *body) parseOperands() {
	for more := !fn.atLineEnd(); more; more = fn.comma() {
		fn.appendOperand()
	}
}

func (fn *body) appendOperand() { fn.args = append(fn.args, fn.parseOperand(0)) }

func (fn *body) parseTarget(caseLiteral int) {
	fn.targets = append(fn.targets, fn.parseName("a block"))
	fn.args = fn.args[:0]
	if fn.accept('(') {
		fn.list(')', fn.appendOperand)
	}
	fn.b.edge(Target{Args: fn.args, Case: uint64(caseLiteral)})
}

func (fn *body) finish() {
	f := fn.b.f
	for v := None + 1; int(v) < len(f.Values); v++ {
		if def := &f.Values[v]; !def.IsLiteral() && def.Type == Invalid {
			fn.failAt(fn.mentions[v], "%s is never defined", f.Describe(v))
		}
	}
	reentered := false
	for i, label := range fn.targets {
		to, ok := fn.blocks[label.name()]
		if !ok {
			fn.failAt(label.pos, "there is no block %s in @%s, which starts at %s", label.text, quoteName(f.Name), f.Pos)
		}
		f.Edges[i].To = to
		reentered = reentered || to == Entry
	}
	if reentered {
		fn.moveEntryCode()
	}
	_ = fn.b.FinishUnverified()
	fn.checkBuilder()
	fn.values, fn.blocks, fn.targets = nil, nil, nil
}

// moveEntryCode lets text branch to its first block, by putting an empty one before it.
func (fn *body) moveEntryCode() {
	b, f := fn.b, fn.b.f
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
