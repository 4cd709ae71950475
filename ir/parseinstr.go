package ir

import "github.com/coalesce/coalesce/internal/lex"

func (fn *body) parseAssignment() {
	register := fn.parseValue()
	fn.args = append(fn.args[:0], register)
	for fn.Accept('[') {
		fn.List(']', fn.appendOperand)
	}
	fn.Expect('=', `"="`)
	switch {
	case len(fn.args) > 1:
		fn.appendOperand()
		fn.b.Emit(OpUpdate, register, 0, fn.args...)
	case fn.Tok.Kind == lex.Word && (fn.op(fn.Tok.Text) != OpInvalid || !isLiteralWord(fn.Tok.Text)):
		fn.parseInstr(fn.Next(), register)
	default:
		fn.b.Emit(OpMove, register, 0, fn.parseOperand(0))
	}
}

func (fn *body) parseInstr(word lex.Token, result Value) {
	op, sym := fn.op(word.Text), int32(0)
	fn.args = fn.args[:0]
	switch {
	case op == OpInvalid:
		fn.FailAt(word.Pos, "there is no operation %s%s", word, adviceOn(word.Text))
	case op == OpCall:
		sym = int32(len(fn.callees))
		fn.callees = append(fn.callees, fn.Expect('@', "a function").Extent())
		fn.Expect('(', `"("`)
		fn.List(')', fn.appendOperand)
	case op == OpOpaque:
		if fn.Tok.Kind == lex.Quoted {
			sym = fn.b.Symbol(fn.Next().Name())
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
	for first := true; (op == OpBr || op == OpSwitch) && fn.Comma(); first = false {
		var literal lex.Extent
		if op == OpSwitch && !first {
			literal = fn.Expect(lex.Number, "a case such as 1: block").Extent()
			fn.Expect(':', `":" after the case`)
		}
		fn.parseTarget(literal)
	}
}

// adviceOn helps with words that other IRs have, or that show a mistake further up.
func adviceOn(word string) string {
	switch word {
	case "phi":
		return ": give the block a parameter, as in head(%i: i32):, and each edge an argument"
	case "const", "constant":
		return ": write a literal where it is used"
	case "return":
		return ": write ret"
	case "goto", "jmp":
		return ": write jump"
	case "func":
		return `: the function above lacks its "}"`
	}
	return ""
}

func (fn *body) parseOperands() {
	for more := !fn.AtLineEnd(); more; more = fn.Comma() {
		fn.appendOperand()
	}
}

func (fn *body) appendOperand() { fn.args = append(fn.args, fn.parseOperand(0)) }

func (fn *body) parseTarget(caseLiteral lex.Extent) {
	fn.targets = append(fn.targets, fn.ParseName("a block").Extent())
	fn.args = fn.args[:0]
	if fn.Accept('(') {
		fn.List(')', fn.appendOperand)
	}
	fn.b.edge(Target{Args: fn.args, Case: uint64(caseLiteral)})
}
