package ir

func (fn *body) parseAssignment() {
	register := fn.parseValue()
	fn.args = append(fn.args[:0], register)
	for fn.accept('[') {
		fn.list(']', fn.appendOperand)
	}
	fn.expect('=', `"="`)
	switch {
	case len(fn.args) > 1:
		fn.appendOperand()
		fn.b.Emit(OpUpdate, register, 0, fn.args...)
	case fn.tok.kind == tokWord && (fn.op(fn.tok.text) != OpInvalid || !isLiteralWord(fn.tok.text)):
		fn.parseInstr(fn.next(), register)
	default:
		fn.b.Emit(OpMove, register, 0, fn.parseOperand(0))
	}
}

func (fn *body) parseInstr(word token, result Value) {
	op, sym := fn.op(word.text), int32(0)
	fn.args = fn.args[:0]
	switch {
	case op == OpInvalid:
		fn.failAt(word.pos, "there is no operation %s%s", word, adviceOn(word.text))
	case op == OpCall:
		sym = int32(len(fn.callees))
		fn.callees = append(fn.callees, fn.expect('@', "a function").extent())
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
		var literal extent
		if op == OpSwitch && !first {
			literal = fn.expect(tokNumber, "a case such as 1: block").extent()
			fn.expect(':', `":" after the case`)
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
	for more := !fn.atLineEnd(); more; more = fn.comma() {
		fn.appendOperand()
	}
}

func (fn *body) appendOperand() { fn.args = append(fn.args, fn.parseOperand(0)) }

func (fn *body) parseTarget(caseLiteral extent) {
	fn.targets = append(fn.targets, fn.parseName("a block").extent())
	fn.args = fn.args[:0]
	if fn.accept('(') {
		fn.list(')', fn.appendOperand)
	}
	fn.b.edge(Target{Args: fn.args, Case: uint64(caseLiteral)})
}
