package gen

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/ir"
)

// Shader returns a structured function of about the given number of values, as
// a front end makes from source with branches, loops, switches, array edits and
// many swaps. About one value in five is a phi. @f takes two i32s.
func Shader(seed uint64, values int) *ir.Module {
	m := ir.NewModule()
	s := &shader{writer: newWriter(m, "f", ir.I32, ir.I32), r: newRand(seed)}
	array, color := must(m.Types.Array(ir.I32, 4)), ir.Vec(ir.F32, 4)
	var all []int
	for i, t := range []ir.Type{ir.I32, ir.I32, ir.I32, ir.I32, ir.I32, ir.I32, ir.F32, ir.F32, ir.F32, color, color, array, array} {
		v := s.binary(ir.OpAdd, s.Arg(i%2), s.i32(i))
		if t.IsFloat() {
			v = s.Op(ir.OpSIToFP, ir.F32, v)
		}
		if !t.IsScalar() {
			v = s.Op(ir.OpConstruct, t, v, v, v, v)
		}
		s.vars, all = append(s.vars, ir.None), append(all, i)
		s.assign(i, v)
	}
	for s.values < values-100 { // the return takes the rest
		s.statement(all, 0)
	}
	s.retHash(s.vars)
	return s.finish()
}

type shader struct {
	writer
	r       *rand.Rand
	vars    []ir.Value // the current value of each source variable
	values  int
	counted int
}

func (s *shader) assign(variable int, v ir.Value) {
	s.vars[variable] = s.SetHint(v, "v"+strconv.Itoa(variable))
}

// peer returns one of the variables that has type t, or -1.
func (s *shader) peer(among []int, t ir.Type) int {
	start := s.r.IntN(len(among))
	for i := range among {
		if variable := among[(start+i)%len(among)]; s.typeOf(s.vars[variable]) == t {
			return variable
		}
	}
	return -1
}

func (s *shader) read(t ir.Type) ir.Value {
	for {
		if v := pick(s.r, s.vars); s.typeOf(v) == t {
			return v
		}
	}
}

func (s *shader) condition() ir.Value {
	return s.less(s.binary(ir.OpAnd, s.read(ir.I32), s.i32(15)), s.i32(4+s.r.IntN(8)))
}

// statement appends one statement that assigns only the writable variables.
func (s *shader) statement(writable []int, depth int) {
	target := pick(s.r, writable)
	t := s.typeOf(s.vars[target])
	switch roll := s.r.IntN(20 + 6*depth); {
	case roll < 3 && depth < 4:
		s.choice(2, writable, depth)
	case roll < 5 && depth < 4:
		s.loop(writable, depth)
	case roll < 6 && depth < 4:
		s.choice(3+s.r.IntN(2), writable, depth)
	case roll%4 == 0:
		other := s.peer(writable, t)
		s.vars[target], s.vars[other] = s.vars[other], s.vars[target]
	case roll%16 == 7:
		s.vars[target] = s.read(t)
	default:
		s.assign(target, s.expression(target, t))
	}
	for values := s.Func().Values; s.counted < len(values); s.counted++ {
		if !values[s.counted].IsLiteral() {
			s.values++
		}
	}
}

func (s *shader) expression(target int, t ir.Type) ir.Value {
	switch {
	case t == ir.I32:
		element := s.Op(ir.OpExtract, t, s.vars[len(s.vars)-1-s.r.IntN(2)], s.binary(ir.OpAnd, s.read(t), s.i32(3)))
		return s.binary(ir.OpAdd, s.binary(ir.OpMul, s.binary(ir.OpXor, s.read(t), element), s.i32(3+2*s.r.IntN(8))), s.vars[target])
	case t == ir.F32:
		lane := s.Op(ir.OpExtract, t, s.read(ir.Vec(t, 4)), s.i32(s.r.IntN(4)))
		return s.binary(ir.OpFAdd, s.binary(ir.OpFMul, s.binary(ir.OpFSub, s.read(t), lane), s.Float(t, 0.25)), s.Float(t, float64(s.r.IntN(9))))
	case !t.IsVector():
		return s.Op(ir.OpUpdate, t, s.vars[target], s.binary(ir.OpAnd, s.read(ir.I32), s.i32(3)), s.binary(ir.OpAdd, s.read(ir.I32), s.read(ir.I32)))
	case s.r.IntN(2) == 0:
		return s.Op(ir.OpUpdate, t, s.vars[target], s.i32(s.r.IntN(4)), s.binary(ir.OpFMul, s.read(ir.F32), s.Float(ir.F32, 0.5)))
	}
	return s.binary(ir.OpFMul, s.binary(ir.OpFAdd, s.vars[target], s.read(t)), s.Float(t, 0.5))
}

func (s *shader) body(writable []int, depth int) {
	for range 1 + s.r.IntN(4) {
		s.statement(writable, depth+1)
	}
}

// choice appends an if with an else, or a switch of more arms.
func (s *shader) choice(arms int, writable []int, depth int) {
	targets := make([]ir.Target, arms)
	for i := range targets {
		targets[i] = ir.Target{Block: s.NewBlock(""), Case: uint64(i)}
	}
	if arms == 2 {
		s.Branch(s.condition(), targets[0], targets[1])
	} else {
		s.Switch(s.binary(ir.OpAnd, s.read(ir.I32), s.i32(3)), targets[0], targets[1:]...)
	}
	before, after := s.vars, make([][]ir.Value, arms)
	for i := range targets {
		s.SetBlock(targets[i].Block)
		s.vars = slices.Clone(before)
		if i == 0 || s.r.IntN(3) > 0 {
			s.body(writable, depth)
		}
		after[i], targets[i].Block = slices.Clone(s.vars), s.Block()
	}
	join := s.NewBlock("")
	for variable, v := range after[0] {
		if slices.ContainsFunc(after, func(vars []ir.Value) bool { return vars[variable] != v }) {
			s.assign(variable, s.AddParam(join, s.typeOf(v)))
			for i := range targets {
				targets[i].Args = append(targets[i].Args, after[i][variable])
			}
		}
	}
	for _, arm := range targets {
		s.SetBlock(arm.Block)
		s.Jump(join, arm.Args...)
	}
	s.SetBlock(join)
}

// loop appends a loop of two or three rounds, tested at the top or at the bottom.
func (s *shader) loop(writable []int, depth int) {
	carried := slices.Clone(writable)
	s.r.Shuffle(len(carried), func(i, j int) { carried[i], carried[j] = carried[j], carried[i] })
	carried = carried[:min(len(carried), 2+s.r.IntN(4))]
	args := func(counter ir.Value) []ir.Value {
		values := []ir.Value{counter}
		for _, variable := range carried {
			values = append(values, s.vars[variable])
		}
		return values
	}
	head, rounds := s.NewBlock(""), s.i32(2+s.r.IntN(2))
	s.Jump(head, args(s.i32(0))...)
	s.SetBlock(head)
	counter := s.SetHint(s.AddParam(head, ir.I32), "i")
	for _, variable := range carried {
		s.assign(variable, s.AddParam(head, s.typeOf(s.vars[variable])))
	}
	exit, atHead, testFirst := s.NewBlock(""), slices.Clone(s.vars), s.r.IntN(3) > 0
	if testFirst {
		body := s.NewBlock("")
		s.Branch(s.less(counter, rounds), ir.To(body), ir.To(exit))
		s.SetBlock(body)
	}
	s.body(carried, depth)
	next := s.SetHint(s.binary(ir.OpAdd, counter, s.i32(1)), "i")
	if testFirst {
		s.Jump(head, args(next)...)
		s.vars = atHead
	} else {
		s.Branch(s.less(next, rounds), ir.To(head, args(next)...), ir.To(exit))
	}
	s.SetBlock(exit)
}
