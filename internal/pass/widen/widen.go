// Package widen turns the code of one invocation into that of a subgroup, with an invocation in each lane of a vector.
//
// What package uniform finds to be the same in all lanes stays scalar, and an index that steps with
// the lane stays its first lane. Where lanes disagree, blocks run one after the other under masks,
// and a block that no lane runs is skipped. With %i as the invocation's number,
//
//	%p: ptr<f32> = access @xs, %i
//	%x: f32 = load %p
//	%y: f32 = fmul %x, %scale
//
// becomes a test that four elements follow %i, one load of a vec4<f32>, and one multiplication.
// The result is wordy, and is meant for the pass simplify.
package widen

import (
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

const lanes = subgroup.Size

// Result is a widened function.
type Result struct {
	Func *ir.Func
	// Ratio estimates its instructions executed, over those of four invocations of the original.
	Ratio float64
}

// Func widens a function without a result, for which Obstacle is "". Its first parameter numbers
// the invocation within a workgroup of the given size. In the result, that is the first lane's number.
func Func(a *uniform.Analysis, size int, target *pass.Target) (Result, error) {
	f := a.F
	w := &widener{
		Analysis: a, f: f, types: f.Module.Types, target: target, b: ir.NewBuilder(f.Blank()),
		pointerTypes: map[ir.Type]ir.Type{},
		values:       make([]value, len(f.Values)), steps: make([]step, len(a.Steps)), held: make([]*holder, len(f.Values)),
	}
	w.b.Grow(4*len(f.Values), 4*len(f.Instrs), 4*len(f.Operands), 3*len(a.Steps))
	for i, param := range f.Params(ir.Entry) {
		w.values[param] = value{Shape: a.Shape(param), typ: f.Type(param), parts: parts{w.b.Arg(i)}}
	}
	w.filled = float64(size) / float64((size+lanes-1)/lanes)
	if size%lanes != 0 {
		w.steps[0].mask = &mask{condition: ordered(ir.OpULt, w.b.Arg(0), w.number(size))}
	}
	w.prepare()
	for at := range a.Last() {
		w.run(at)
	}
	w.b.SetBlock(w.steps[a.Last()].block)
	w.b.Ret(ir.None)
	if w.err != nil {
		return Result{}, w.err
	}
	return Result{w.b.Func(), w.ratio()}, w.b.FinishUnverified()
}

type widener struct {
	*uniform.Analysis
	f      *ir.Func
	types  *ir.Types
	target *pass.Target
	b      *ir.Builder
	err    error

	pointerTypes map[ir.Type]ir.Type // interning takes a lock

	values []value   // by value
	held   []*holder // by value, if it is a parameter or is read after its loop
	steps  []step
	at     uniform.Step
	mask   *mask // of the step at hand

	estimate
}

func (w *widener) instruction(in *ir.Instr) {
	w.b.SetPos(in.Pos)
	w.countNarrow(in)
	result, args := value{Shape: w.Shape(in.Result), typ: w.f.Type(in.Result)}, w.f.Args(in)
	switch {
	case isAddress(w.f, in), in.Op == ir.OpLocal:
		return // each use follows the chain itself, and locals are in the entry block
	case in.Op == ir.OpBarrier, in.Op == ir.OpFence:
		w.op(in.Op, ir.Void)
	case subgroup.IsBarrier(w.f, in):
		w.op(ir.OpFence, ir.Void)
	case subgroup.Is(w.f, in):
		result = w.together(in, result)
	case in.Op.Is(ir.Memory) || opaque.IsCast(w.f, in):
		result = w.memory(in, result)
	case in.Op.Is(ir.Calls):
		result = w.eachRunningLane(result.typ, func(lane int) ir.Value { return w.call(in, lane) })
	default:
		result = w.compute(in, result, w.operands(args))
	}
	if in.Result != ir.None {
		w.define(in.Result, result)
	}
}

// isAddress reports whether in gives that of a part of memory or of a texel.
func isAddress(f *ir.Func, in *ir.Instr) bool {
	return in != nil && (in.Op == ir.OpAccess || opaque.TexelPointer(f, in.Result) != nil)
}

// call asks the host for one lane. The address of a texel is made beside its use, which is how an atomic is known to be on one.
func (w *widener) call(in *ir.Instr, lane int) ir.Value {
	args := slices.Clone(w.f.Args(in))
	for i, arg := range args {
		switch texel := opaque.TexelPointer(w.f, arg); {
		case texel != nil:
			args[i] = w.call(texel, lane)
		case holdsPointer(w.types, w.f.Type(arg)):
			args[i] = w.pointer(w.addressOf(arg), lane)
		default:
			args[i] = w.lane(w.operand(arg), lane)
		}
	}
	return w.like(in, args...)
}

// like emits an instruction such as in, with other operands.
func (w *widener) like(in *ir.Instr, args ...ir.Value) (result ir.Value) {
	if in.Result != ir.None {
		result = w.b.Reserve(w.f.Type(in.Result))
	}
	symbol := in.Sym
	if in.Op == ir.OpOpaque {
		symbol = w.b.Symbol(w.f.Names[in.Sym])
	}
	w.count(costOf(in.Op))
	w.b.Emit(in.Op, result, symbol, args...)
	return result
}

// compute is for an operation without effects.
func (w *widener) compute(in *ir.Instr, result value, args []value) value {
	switch {
	case result.Kind == uniform.Ordered && args[0].Kind == uniform.Uniform:
		return ordered(mirrored[in.Op], args[1].parts[0], args[0].parts[0])
	case result.Kind == uniform.Ordered:
		return ordered(in.Op, args[0].parts[0], args[1].parts[0])
	case result.Kind != uniform.Varying:
		result.parts[0] = w.like(in, w.lanesOf(args, 0)...)
		return result
	case result.typ.Lanes() > 0 && !slices.ContainsFunc(args, func(v value) bool { return v.typ.Lanes() == 0 }) && w.byComponent(in, &result, args):
		return result
	}
	return w.eachLane(result.typ, func(lane int) ir.Value { return w.like(in, w.lanesOf(args, lane)...) })
}

// byComponent does an operation on scalars and vectors for all lanes at once, and reports whether it could.
func (w *widener) byComponent(in *ir.Instr, result *value, args []value) bool {
	t, components := across(result.typ), result.typ.Lanes()
	switch op := in.Op; {
	case op == ir.OpConstruct:
		n := 0
		for _, arg := range args {
			for c := range arg.typ.Lanes() {
				result.parts[n] = w.component(arg, c)
				n++
			}
		}
	case op == ir.OpShuffle:
		for c, index := range w.f.Args(in)[2:] {
			n, _ := w.f.Int(index)
			if left := args[0].typ.Lanes(); int(n) < left {
				result.parts[c] = w.component(args[0], int(n))
			} else {
				result.parts[c] = w.component(args[1], int(n)-left)
			}
		}
	case op == ir.OpExtract, op == ir.OpUpdate:
		n, constant := w.f.Int(w.f.Args(in)[1])
		if !constant {
			return false
		}
		at := int(max(0, min(n, int64(args[0].typ.Lanes()-1))))
		if op == ir.OpExtract {
			result.parts[0] = w.component(args[0], at)
		} else {
			result.parts = w.spread(args[0])
			result.parts[at] = w.component(args[2], 0)
		}
	case op == ir.OpAny, op == ir.OpAll:
		join := map[ir.Op]ir.Op{ir.OpAny: ir.OpOr, ir.OpAll: ir.OpAnd}[op]
		result.parts[0] = w.component(args[0], 0)
		for c := 1; c < args[0].typ.Lanes(); c++ {
			result.parts[0] = w.op(join, t, result.parts[0], w.component(args[0], c))
		}
	case (op == ir.OpUDiv || op == ir.OpSDiv) && t == across(ir.I32) && isDivisor(&w.f.Values[w.f.Args(in)[1]]):
		for c := range components {
			result.parts[c] = w.divide(op, w.component(args[0], c), w.f.Values[w.f.Args(in)[1]].Bits)
		}
	case op == ir.OpBitcast && args[0].typ.Lanes() != components:
		return false
	default:
		operands := make([]ir.Value, len(args))
		for c := range components {
			for i, arg := range args {
				operands[i] = w.component(arg, min(c, arg.typ.Lanes()-1))
			}
			result.parts[c] = w.op(op, t, operands...)
		}
	}
	return true
}

// together does a subgroup instruction.
func (w *widener) together(in *ir.Instr, result value) value {
	var running subgroup.Lanes
	args := w.operands(w.f.Args(in))
	operands := make([]subgroup.Lanes, len(args))
	for lane := range lanes {
		running[lane] = w.runs(lane)
		for i, arg := range args {
			operands[i][lane] = w.lane(arg, lane)
		}
	}
	results := subgroup.Expand(w.b, w.f, in, running, operands)
	if result.Kind == uniform.Uniform {
		result.parts[0] = results[0]
		return result
	}
	return w.eachLane(result.typ, func(lane int) ir.Value { return results[lane] })
}
