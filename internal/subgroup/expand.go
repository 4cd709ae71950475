package subgroup

import (
	"math"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// Expand writes the code for an instruction of f for which Is holds, other than a barrier. It is given which
// lanes run, as bools, and the operands in each lane. Every lane gets a result, whether it runs or not.
func Expand(b *ir.Builder, f *ir.Func, in *ir.Instr, running Lanes, operands []Lanes) (results Lanes) {
	name := strings.TrimPrefix(f.Names[in.Sym], prefix)
	e := expander{b: b, running: running, result: f.Type(in.Result), cluster: Size}
	how, args := instructions[name], f.Args(in)
	if strings.HasPrefix(how.operands, "g") {
		e.group = number(f, args[1])
	}
	if e.group == clusteredReduce || name == "RotateKHR" && len(args) > 3 {
		e.cluster = int(number(f, args[len(args)-1]))
	}
	for lane := range Size {
		switch {
		case lane > 0 && IsUniform(f, in):
			results[lane] = results[0]
		case how.combine != ir.OpInvalid:
			results[lane] = e.combine(how.combine, operands[2], lane)
		case how.operands == "vn":
			results[lane] = e.fetch(operands[1], e.source(name, lane, e.resize(operands[2][lane], ir.I32)))
		case strings.Contains(how.operands, "m"):
			results[lane] = e.readBallot(name, operands[1+strings.Index(how.operands, "m"):], lane)
		default:
			results[lane] = e.vote(name, operands[len(operands)-1], lane)
		}
	}
	return results
}

type expander struct {
	b       *ir.Builder
	running Lanes
	result  ir.Type
	group   int64
	cluster int
}

func (e *expander) typeOf(v ir.Value) ir.Type { return e.b.Def(v).Type }
func (e *expander) number(n int) ir.Value     { return e.b.Int(ir.I32, int64(n)) }

// op is for an operation whose result has the type of its last operand.
func (e *expander) op(op ir.Op, args ...ir.Value) ir.Value {
	return e.b.Op(op, e.typeOf(args[len(args)-1]), args...)
}

func (e *expander) resize(v ir.Value, t ir.Type) ir.Value {
	switch from := e.typeOf(v); {
	case from.Bits() < t.Bits():
		return e.b.Op(ir.OpZExt, t, v)
	case from.Bits() > t.Bits():
		return e.b.Op(ir.OpNarrow, t, v)
	}
	return v
}

// span returns the lanes whose values the group operation combines for a lane.
func (e *expander) span(lane int) (from, to int) {
	switch e.group {
	case inclusiveScan:
		return 0, lane + 1
	case exclusiveScan:
		return 0, lane
	}
	from = lane &^ (e.cluster - 1)
	return from, from + e.cluster
}

func (e *expander) combine(op ir.Op, values Lanes, lane int) ir.Value {
	t := e.typeOf(values[0])
	from, to := e.span(lane)
	sum := e.b.Const(t, Identity(op, t))
	for i := from; i < to; i++ {
		sum = e.op(ir.OpSelect, e.running[i], e.op(op, sum, values[i]), sum)
	}
	return sum
}

// Identity returns the operand with which an operation changes nothing.
func Identity(op ir.Op, t ir.Type) uint64 {
	switch op {
	case ir.OpMul:
		return 1
	case ir.OpAnd, ir.OpUMin:
		return math.MaxUint64
	case ir.OpSMin:
		return 1<<(t.Bits()-1) - 1
	case ir.OpSMax:
		return 1 << (t.Bits() - 1)
	case ir.OpFMul:
		return ir.FloatBits(t, 1)
	case ir.OpFMin:
		return ir.FloatBits(t, math.Inf(1))
	case ir.OpFMax:
		return ir.FloatBits(t, math.Inf(-1))
	}
	return 0
}

// source returns the number of the lane that a shuffle reads.
func (e *expander) source(name string, lane int, n ir.Value) ir.Value {
	switch self := e.number(lane); name {
	case "ShuffleXor":
		return e.op(ir.OpXor, self, n)
	case "ShuffleUp":
		return e.op(ir.OpSub, self, n)
	case "ShuffleDown":
		return e.op(ir.OpAdd, self, n)
	case "QuadSwap":
		return e.op(ir.OpXor, self, e.op(ir.OpAdd, n, e.number(1)))
	case "RotateKHR":
		within := e.op(ir.OpAnd, e.op(ir.OpAdd, self, n), e.number(e.cluster-1))
		return e.op(ir.OpOr, within, e.number(lane&^(e.cluster-1)))
	}
	return n
}

func (e *expander) fetch(values Lanes, source ir.Value) ir.Value {
	result := e.b.Zero(e.result)
	for i, v := range values {
		chosen := e.op(ir.OpAnd, e.running[i], e.b.Op(ir.OpEq, ir.Bool, source, e.number(i)))
		result = e.op(ir.OpSelect, chosen, v, result)
	}
	return result
}

func (e *expander) first(values Lanes) ir.Value {
	result := values[Size-1]
	for i := Size - 2; i >= 0; i-- {
		result = e.op(ir.OpSelect, e.running[i], values[i], result)
	}
	return result
}

func (e *expander) vote(name string, values Lanes, lane int) ir.Value {
	switch name {
	case "Elect":
		return e.b.Op(ir.OpEq, ir.Bool, e.number(lane), e.first(Lanes{e.number(0), e.number(1), e.number(2), e.number(3)}))
	case "BroadcastFirst":
		return e.first(values)
	case "Any":
		return e.combine(ir.OpOr, values, 0)
	case "Ballot":
		for i, v := range values {
			values[i] = e.op(ir.OpSelect, v, e.number(1<<i), e.number(0))
		}
		return e.b.Op(ir.OpConstruct, e.result, e.combine(ir.OpOr, values, 0), e.number(0), e.number(0), e.number(0))
	case "AllEqual":
		first, t, equal := e.first(values), e.typeOf(values[0]), ir.OpEq
		if t.IsFloat() {
			equal = ir.OpFEq
		}
		for i, v := range values {
			values[i] = e.b.Op(ir.OpAll, ir.Bool, e.b.Op(equal, ir.Vec(ir.Bool, t.Lanes()), v, first))
		}
	}
	return e.combine(ir.OpAnd, values, 0)
}

func (e *expander) readBallot(name string, operands []Lanes, lane int) ir.Value {
	from, to := e.span(lane)
	ballot := e.op(ir.OpAnd, e.b.Op(ir.OpExtract, ir.I32, operands[0][lane], e.number(0)), e.number(1<<to-1<<from))
	bit := e.number(lane)
	switch name {
	case "BallotBitCount":
		return e.resize(e.op(ir.OpPopCount, ballot), e.result)
	case "BallotFindLSB":
		return e.resize(e.op(ir.OpFindLSB, ballot), e.result)
	case "BallotFindMSB":
		return e.resize(e.op(ir.OpFindUMSB, ballot), e.result)
	case "BallotBitExtract":
		bit = e.op(ir.OpUMin, e.resize(operands[1][lane], ir.I32), e.number(Size))
	}
	return e.b.Op(ir.OpNe, ir.Bool, e.op(ir.OpAnd, e.op(ir.OpLShr, ballot, bit), e.number(1)), e.number(0))
}
