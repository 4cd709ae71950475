package main

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// selector turns a function of the IR into machine code. An integer is kept zero-extended to 64 bits.
type selector struct {
	source    *ir.Func
	f         *function
	at        *block
	values    []value // by value of the source
	reads     []int   // likewise
	constants map[valueInfo]value
	pos       ir.Pos
	err       error
}

func selectFunc(source *ir.Func) (*function, error) {
	s := &selector{
		source: source, f: &function{values: make([]valueInfo, 1)}, pos: source.Pos,
		values: make([]value, len(source.Values)), reads: make([]int, len(source.Values)), constants: map[valueInfo]value{},
	}
	s.f.name = s.symbol(source)
	if !source.IsSSA() {
		s.refuse("the phi-free form")
	}
	for _, v := range source.Operands {
		s.reads[v]++
	}
	for b := range ir.Block(len(source.Blocks)) {
		s.block(b)
	}
	return s.f, s.err
}

func (s *selector) refuse(what string) {
	if s.err == nil {
		s.err = s.source.Errorf(s.pos, "this compiler cannot take %s", what)
	}
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *selector) symbol(f *ir.Func) string {
	if !identifier.MatchString(f.Name) {
		s.refuse(fmt.Sprintf("the name %q, which is not one of C", f.Name))
	}
	return f.Name
}

func (s *selector) newValue(isFloat bool) value {
	s.f.values = append(s.f.values, valueInfo{isFloat: isFloat})
	return value(len(s.f.values) - 1)
}

func (s *selector) constant(t ir.Type, bits uint64) value {
	info := valueInfo{isFloat: t.IsFloat(), isConstant: true, bits: bits}
	if s.constants[info] == 0 {
		s.constants[info] = s.newValue(false)
		s.f.values[s.constants[info]] = info
	}
	return s.constants[info]
}

func (s *selector) value(v ir.Value) value {
	def := &s.source.Values[v]
	if !def.Type.IsScalar() || def.Type == ir.F16 {
		s.refuse("the type " + s.source.Module.Types.String(def.Type))
	}
	if def.IsLiteral() {
		return s.constant(def.Type, def.Bits)
	}
	if s.values[v] == 0 {
		s.values[v] = s.newValue(def.Type.IsFloat())
	}
	return s.values[v]
}

func (s *selector) list(values []ir.Value) (ours []value) {
	for _, v := range values {
		ours = append(ours, s.value(v))
	}
	return ours
}

func (s *selector) add(in instr) {
	in.id = int32(len(s.f.instrs))
	s.at.code, s.f.instrs = append(s.at.code, &in), append(s.f.instrs, &in)
}

// compute adds an instruction with one new result.
func (s *selector) compute(t ir.Type, in instr, operands ...value) value {
	in.results, in.operands = []value{s.newValue(t.IsFloat())}, operands
	s.add(in)
	return in.results[0]
}

func (s *selector) define(v ir.Value, as value) {
	s.add(instr{form: plainCopy, results: []value{s.value(v)}, operands: []value{as}})
}

func (s *selector) block(b ir.Block) {
	s.at = new(block)
	s.f.blocks = append(s.f.blocks, s.at)
	if b == ir.Entry {
		s.enter()
	} else {
		s.at.params = s.list(s.source.Params(b))
	}
	code := s.source.Code(b)
	last := &code[len(code)-1]
	fused := s.fusedComparison(last)
	for i := range code[:len(code)-1] {
		s.pos = code[i].Pos
		if in := &code[i]; in.Op == ir.OpCall {
			s.call(in)
		} else if in.Result == ir.None {
			s.refuse("the operation " + in.Op.String())
		} else if in != fused {
			s.define(in.Result, s.operation(in))
		}
	}
	s.pos = last.Pos
	s.terminator(last, s.source.Out(b), fused)
}

// onStack returns the indices of the arguments that System V has no registers for.
func (s *selector) onStack(args []ir.Value) (indices []int) {
	left := map[bool]int{false: generalArguments, true: floatArguments}
	for i, arg := range args {
		isFloat := s.source.Type(arg).IsFloat()
		if left[isFloat] == 0 {
			indices = append(indices, i)
		} else {
			left[isFloat]--
		}
	}
	return indices
}

func (s *selector) enter() {
	params := s.source.Params(ir.Entry)
	onStack, entry := s.onStack(params), instr{form: boundary}
	arrived := make([]value, len(params))
	for i, param := range params {
		if !slices.Contains(onStack, i) {
			arrived[i] = s.newValue(s.source.Type(param).IsFloat())
			entry.results = append(entry.results, arrived[i])
		}
	}
	s.add(entry)
	for i, param := range params {
		t := s.source.Type(param)
		if k := slices.Index(onStack, i); k >= 0 {
			arrived[i] = s.compute(t, instr{text: fmt.Sprintf("movq %d(%%rbp), {0q}", 16+8*k)})
		}
		s.define(param, s.truncate(t, arrived[i]))
	}
}

func (s *selector) call(in *ir.Instr) {
	args := s.source.Args(in)
	onStack := s.onStack(args)
	s.f.stackBytes = max(s.f.stackBytes, 8*len(onStack))
	out := instr{text: "call " + s.symbol(s.source.Module.Funcs[in.Sym]), form: call}
	for i, arg := range s.list(args) {
		if k := slices.Index(onStack, i); k >= 0 {
			s.add(instr{text: fmt.Sprintf("movq {0q}, %d(%%rsp)", 8*k), operands: []value{arg}})
		} else {
			out.operands = append(out.operands, arg)
		}
	}
	if in.Result == ir.None {
		s.add(out)
		return
	}
	t := s.source.Type(in.Result)
	s.define(in.Result, s.truncate(t, s.compute(t, out, out.operands...)))
}

// fusedComparison returns the comparison of integers that only a branch reads, and that therefore becomes part of it.
func (s *selector) fusedComparison(last *ir.Instr) *ir.Instr {
	if last.Op != ir.OpBr {
		return nil
	}
	condition := s.source.Args(last)[0]
	def := s.source.Def(condition)
	if def == nil || conditionCode(def.Op) == "" || s.reads[condition] > 1 || s.source.Values[condition].Block != ir.Block(len(s.f.blocks)-1) {
		return nil
	}
	return def
}

func (s *selector) terminator(in *ir.Instr, edges []ir.Edge, fused *ir.Instr) {
	for i := range edges {
		s.at.edges = append(s.at.edges, &edge{to: int(edges[i].To), args: s.list(s.source.EdgeArgs(&edges[i]))})
	}
	s.f.edges = append(s.f.edges, s.at.edges...)
	if fused != nil {
		out := s.comparison(fused, 0)
		out.text += "\nj" + conditionCode(fused.Op) + " {e0}\njmp {e1}"
		s.add(out)
		return
	}
	out := instr{operands: s.list(s.source.Args(in))}
	switch in.Op {
	case ir.OpJump:
		out.text = "jmp {e0}"
	case ir.OpBr:
		out.text, out.takesMemory = "cmpb $0, {0b}\njne {e0}\njmp {e1}", true
	case ir.OpSwitch:
		out.form, out.results = search, []value{s.newValue(false)}
		for i, e := range edges[1:] {
			out.text += fmt.Sprintf("movq $%d, {0q}\ncmpq {0q}, {1q}\nje {e%d}\n", int64(e.Case), i+1)
		}
		out.text += "jmp {e0}"
	case ir.OpRet:
		out.text, out.form = "ret", boundary
	case ir.OpUnreachable:
		out.text = "ud2"
	default:
		s.refuse("the operation " + in.Op.String())
	}
	s.add(out)
}
