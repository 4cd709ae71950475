package mir

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// parseStatement reads an instruction, or the declaration of a value that needs none.
func (fn *body) parseStatement() {
	pos := fn.Tok.Pos
	fn.operands, fn.ties = fn.operands[:0], fn.ties[:0]
	if fn.Tok.Kind == '%' {
		for more := true; more; more = fn.Comma() {
			fn.parseOperand(regalloc.Def(fn.parseDefinition()))
		}
		fn.Expect('=', `a constraint or "="`)
	}
	if fn.Tok.Kind != lex.Word && fn.Tok.Kind != lex.Quoted {
		fn.Expected(`an operation, a label or "}"`)
	}
	op := fn.Next()
	switch op.Text {
	case "func":
		fn.FailAt(op.Pos, `the function above lacks its "}"`)
	case "remade", "undef", "address":
		fn.parseDeclaration(op)
		return
	}
	if fn.ended {
		fn.FailAt(pos, "the instruction above has edges, so it ends its block; a label must follow it")
	}
	if isReserved(op.Text) {
		fn.parseCopy(op)
	} else {
		fn.parseInstr()
	}
	fn.f.Ops, fn.f.Positions = append(fn.f.Ops, op.KeptName()), append(fn.f.Positions, ir.Pos(pos))
}

// plainResults returns the results so far, of an operation that takes no constraints.
func (fn *body) plainResults(op lex.Token) []regalloc.Value {
	var results []regalloc.Value
	for _, o := range fn.operands {
		if o != regalloc.Def(o.Value) {
			fn.FailAt(op.Pos, "%s takes no constraints; for an instruction of that name, write %q", op.Text, op.Text)
		}
		results = append(results, o.Value)
	}
	if len(results) == 0 || len(results) > 1 && op.Text != "split" {
		fn.FailAt(op.Pos, "%s cannot have %d results; for an instruction of that name, write %q", op.Text, len(results), op.Text)
	}
	return results
}

func (fn *body) parseDeclaration(op lex.Token) {
	v := fn.plainResults(op)[0]
	def := fn.f.Values[v]
	switch op.Text {
	case "remade":
		def.Kind, def.Cheap = regalloc.Remade, fn.AcceptWord("cheap")
	case "undef":
		def.Kind = regalloc.Undefined
	case "address":
		def.Kind, def.Cheap, def.Base = regalloc.SlotAddress, true, fn.parseValue()
		if fn.Comma() {
			tok := fn.Expect(lex.Number, "an offset")
			offset, err := strconv.ParseInt(tok.Text, 10, 32)
			if err != nil {
				fn.FailAt(tok.Pos, "an offset must be a whole number of 32 bits, not %s", tok)
			}
			def.Offset = int32(offset)
		}
	}
	fn.f.Values[v] = def
}

func (fn *body) parseCopy(op lex.Token) {
	id, results := int32(len(fn.f.Instrs)), fn.plainResults(op)
	sources := []regalloc.Value{fn.parseValue()}
	switch op.Text {
	case "split":
		fn.b.Split(id, results, sources[0])
	case "extract":
		fn.Expect(',', `"," and an offset`)
		offset := fn.Count("an offset", 2*regalloc.MaxTuple-1)
		if fn.b.Extract(id, results[0], sources[0], offset) < 0 {
			fn.FailAt(op.Pos, "a value in memory cannot be extracted")
		}
	default:
		for op.Text == "collect" && fn.Comma() {
			sources = append(sources, fn.parseValue())
		}
		fn.b.Collect(id, results[0], sources...)
	}
}

// parseInstr reads what follows an operation: operands, further results, a clobber and edges.
func (fn *body) parseInstr() {
	clobber := regalloc.NoClobber
	for more := !fn.AtLineEnd(); more; more = fn.Comma() {
		switch tok := fn.Tok; {
		case tok.Kind == '%':
			fn.parseOperand(regalloc.Use(fn.parseValue()))
		case fn.acceptPrefix("def"):
			fn.parseOperand(regalloc.Def(fn.parseDefinition()))
		case fn.acceptPrefix("clobber"):
			if clobber != regalloc.NoClobber {
				fn.FailAt(tok.Pos, "an instruction has one clobber; declare one that holds both")
			}
			clobber = fn.clobbers.parse(fn.parser)
		case fn.acceptPrefix("lane"):
			fn.parseEdge(regalloc.LaneEdge)
		case fn.acceptPrefix("wave"):
			fn.parseEdge(regalloc.WaveEdge)
		case tok.Kind == lex.Number:
			fn.FailAt(tok.Pos, `an immediate is no operand: put it in the operation, as in "add 1"; a constant in a register is declared, as in %%k: CLASS = remade`)
		case isName(tok):
			fn.parseEdge(regalloc.BothEdge)
		default:
			fn.Expected("an operand or a block")
		}
	}
	fn.resolveTies()
	fn.b.Clobbering(int32(len(fn.f.Instrs)), clobber, fn.operands...)
}

// acceptPrefix accepts a keyword, but not the label of a block that is spelled the same.
func (fn *body) acceptPrefix(word string) bool {
	if fn.Tok.Text != word {
		return false
	}
	ahead := fn.Lexer
	ahead.Advance()
	return (isName(ahead.Tok) || ahead.Tok.Kind == '%') && fn.AcceptWord(word)
}

// parseOperand reads the constraint and the timing that follow a value.
func (fn *body) parseOperand(o regalloc.Operand) {
	var tie lex.Token
	for fn.Tok.Kind == lex.Word {
		word, before := fn.Tok, o.Constraint
		switch {
		case fn.AcceptWord("early"):
			o = o.Early()
			continue
		case fn.AcceptWord("late"):
			o = o.Late()
			continue
		case fn.AcceptWord("at"):
			o = o.At(fn.parseRegister())
		case fn.AcceptWord("in"):
			o = o.In(fn.classes.parse(fn.parser))
		case fn.AcceptWord("tied"):
			o, tie = o.Tied(0), fn.Next()
		case fn.AcceptWord("or") && fn.AcceptWord("slot"):
			o = o.OrSlot()
		case fn.AcceptWord("if") && fn.AcceptWord("held"):
			o = o.IfHeld()
		default:
			fn.FailAt(word.Pos, "expected at REGISTER, in CLASS, tied VALUE, or slot, if held, early or late, found %s", word)
		}
		if before != regalloc.AnyReg {
			fn.FailAt(word.Pos, "an operand has one constraint, and this is a second")
		}
	}
	fn.operands, fn.ties = append(fn.operands, o), append(fn.ties, tie)
}

func (fn *body) parseRegister() regalloc.Loc {
	name := fn.ParseName("a register")
	_, isWhole := fn.registers.named[name.Name()]
	if whole, isUpper := strings.CutSuffix(name.Name(), ".hi"); isUpper && !isWhole {
		return fn.registers.find(fn.parser, name.Pos, whole).Upper()
	}
	return fn.registers.find(fn.parser, name.Pos, name.Name())
}

// resolveTies finds the operand that each tie names: the first read of a value, or one by its number.
func (fn *body) resolveTies() {
	for i, tie := range fn.ties {
		if fn.operands[i].Constraint != regalloc.Tied {
			continue
		}
		index, err := strconv.Atoi(tie.Text)
		if err != nil {
			index = slices.IndexFunc(fn.operands, func(o regalloc.Operand) bool { return !o.Writes && fn.f.Spellings[o.Value] == tie.Text })
		}
		if index < 0 || index >= min(len(fn.operands), math.MaxInt16) {
			fn.FailAt(tie.Pos, "a result is tied to a value that its instruction reads, and %s is none", tie)
		}
		fn.operands[i].Tie = int16(index)
	}
}
