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

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/pass"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/internal/scratch"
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

// MaxGrowth bounds the bytes of a local in the result, over those in the original.
const MaxGrowth = 4 * lanes

// Source returns the target for which to simplify what is then widened for a machine. It leaves an fma
// of f16s, and takes apart short vectors of integers, as those often differ in which lanes are uniform.
func Source(machine pass.Target) pass.Target {
	source := machine
	source.Native = func(op ir.Op, result, operand ir.Type) bool {
		return op == ir.OpFMA && result == ir.F16 || machine.Native(op, result, operand)
	}
	source.Whole = func(t ir.Type) bool { return machine.Whole(t) && (t.IsFloat() || t.Lanes() == lanes) }
	return source
}

// Widener holds memory that is reused from function to function. The zero Widener is ready for use.
type Widener struct{ w widener }

// Func widens a function without a result, for which Obstacle is "". Its first parameter numbers the invocation within a
// workgroup of the given size. In the result, that is the first lane's number. But for its Names, it lasts until the next call.
func (r *Widener) Func(a *uniform.Analysis, size int, target *pass.Target) (Result, error) {
	w, f := &r.w, a.F
	w.begin(a, size, target)
	for i, param := range f.Params(ir.Entry) {
		w.values[param] = value{Shape: a.Shape(param), typ: f.Type(param), parts: parts{w.b.Arg(i)}}
	}
	if size%lanes != 0 {
		w.steps[0].mask = &mask{condition: ordered(ir.OpULt, w.b.Arg(0), w.number(size))}
	}
	w.prepare()
	for at := range a.Last() {
		w.run(at)
	}
	w.end()
	if w.err != nil {
		return Result{}, edit.RefuseType(f, f.Pos, w.err)
	}
	return Result{w.out, w.ratio()}, w.b.FinishUnverified()
}

type widener struct {
	*uniform.Analysis
	f         *ir.Func
	types     *ir.Types
	target    *pass.Target
	b         *ir.Builder
	out       *ir.Func
	rebuilder edit.Rebuilder
	err       error

	values   []value   // by value
	held     []*holder // by value, if it is a parameter or is read after its loop
	isRead   []bool    // by value
	holders  scratch.Arena[holder]
	unpacked map[ir.Value]ir.Value // what each result of unpack was made from
	numbers  [2*lanes + 1]ir.Value
	steps    []step
	at       uniform.Step
	mask     *mask // of the step at hand

	// The memory of the lists that one instruction needs.
	valueLists []value
	lists      []ir.Value

	estimate
}

func (w *widener) begin(a *uniform.Analysis, size int, target *pass.Target) {
	f := a.F
	w.b = w.rebuilder.Begin(f)
	w.out = w.b.Func()
	w.isRead = scratch.Zeroed(w.isRead, len(f.Values))
	w.Analysis, w.f, w.types, w.target, w.err = a, f, f.Module.Types, target, nil
	w.values, w.held, w.steps = scratch.Zeroed(w.values, len(f.Values)), scratch.Zeroed(w.held, len(f.Values)), scratch.Zeroed(w.steps, len(a.Steps))
	w.unpacked, w.estimate = scratch.Emptied(w.unpacked), estimate{subgroups: (size + lanes - 1) / lanes, size: size}
	clear(w.numbers[:])
}

func (w *widener) instruction(in *ir.Instr) {
	w.b.SetPos(in.Pos)
	w.countNarrow(in)
	result, args := value{Shape: w.Shape(in.Result), typ: w.f.Type(in.Result)}, w.f.Args(in)
	switch {
	case isAddress(w.f, in), in.Op == ir.OpLocal:
		return // each use follows the chain itself, and locals are in the entry block
	case in.Op == ir.OpBarrier:
		w.op(in.Op, ir.Void)
		rest := w.newBlock("") // as fission wants it
		w.b.Jump(rest)
		w.b.SetBlock(rest)
	case in.Op == ir.OpFence:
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
		join := ir.OpOr
		if op == ir.OpAll {
			join = ir.OpAnd
		}
		result.parts[0] = w.component(args[0], 0)
		for c := 1; c < args[0].typ.Lanes(); c++ {
			result.parts[0] = w.op(join, t, result.parts[0], w.component(args[0], c))
		}
	case (op == ir.OpUDiv || op == ir.OpSDiv) && result.typ.Scalar() == ir.I32 && isDivisor(&w.f.Values[w.f.Args(in)[1]]):
		for c := range components {
			result.parts[c] = w.divide(op, w.component(args[0], c), args[0].Max, w.f.Values[w.f.Args(in)[1]].Bits)
		}
	case op == ir.OpBitcast && args[0].typ.Lanes() != components:
		return false
	case isSmall(result.typ) || isSmall(args[0].typ) || isSmall(args[len(args)-1].typ):
		for c := range components {
			result.parts[c] = w.small(op, result.typ.Scalar(), args, c)
		}
		return result.parts[0] != ir.None
	default:
		for c := range components {
			result.parts[c] = w.lanewise(op, t, args, c)
		}
	}
	return true
}

// lanewise does an operation on one component of its operands.
func (w *widener) lanewise(op ir.Op, t ir.Type, args []value, c int) ir.Value {
	var operands parts
	for i, arg := range args {
		operands[i] = w.component(arg, min(c, arg.typ.Lanes()-1))
	}
	return w.op(op, t, operands[:len(args)]...)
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
