package pass_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// expressions builds random straight-line code by trial: it keeps any
// instruction that the verifier accepts, so it needs no knowledge of signatures.
type expressions struct {
	*rand.Rand
	module *ir.Module
	types  []ir.Type // a few that fit together
	b      *ir.Builder
	values []ir.Value
}

func (e *expressions) chooseTypes() {
	lanes, other := 1+e.IntN(4), 2+e.IntN(3)
	integer, float := ir.I8+ir.Type(e.IntN(4)), ir.F16+ir.Type(e.IntN(3))
	e.types = []ir.Type{ir.I32, ir.Vec(ir.Bool+ir.Type(e.IntN(8)), []int{lanes, other}[e.IntN(2)]), ir.Mat(float, other, max(2, lanes))}
	for _, scalar := range []ir.Type{ir.Bool, integer, float} {
		e.types = append(e.types, scalar, ir.Vec(scalar, lanes))
	}
	first := e.types[len(e.types)-1-2*e.IntN(2)]
	pair, _ := e.module.Types.Struct("", first, []ir.Type{first, ir.Vec(ir.I32, lanes)}[e.IntN(2)])
	array, _ := e.module.Types.Array(e.typ(), 2+e.IntN(2))
	e.types = append(e.types, pair, array, ir.Vec(float, other))
}

func (e *expressions) typ() ir.Type { return e.types[e.IntN(len(e.types))] }

// bits favours the values at which folds apply.
func (e *expressions) bits(t ir.Type) uint64 {
	if t.IsFloat() {
		return ir.FloatBits(t, []float64{0, math.Copysign(0, -1), 1, -1, 2, 0.25, math.Inf(1), math.NaN(), e.NormFloat64(), 300 * e.NormFloat64()}[e.IntN(10)])
	}
	return ir.Truncate(t, []uint64{0, 1, 2, 3, 32, math.MaxUint64, 1 << (t.Bits() - 1), e.Uint64()}[e.IntN(8)])
}

func (e *expressions) literal(t ir.Type) ir.Value {
	info := e.module.Types.Info(t)
	switch {
	case e.IntN(12) == 0:
		return []ir.Value{e.b.Zero(t), e.b.Undef(t)}[e.IntN(2)]
	case t.IsScalar() || t.IsVector() && e.IntN(2) == 0:
		return e.b.Const(t, e.bits(t))
	}
	parts := make([]ir.Value, info.Parts())
	for i := range parts {
		part, _ := info.Part(i)
		parts[i] = e.literal(part)
	}
	return e.b.Composite(t, parts...)
}

func (e *expressions) argument(t ir.Type, v *interp.Value) {
	info := e.module.Types.Info(t)
	if t.IsScalar() {
		v.Bits = append(v.Bits, e.bits(t))
	}
	for i := range info.Parts() {
		part, _ := info.Part(i)
		e.argument(part, v)
	}
}

// operand prefers the latest values, so that instructions feed each other.
func (e *expressions) operand(t ir.Type) ir.Value {
	for i := len(e.values) - 1; i >= 0 && e.IntN(40) > 0; i-- {
		if e.b.Def(e.values[i]).Type == t && e.IntN(3) > 0 {
			return e.values[i]
		}
	}
	return e.literal(t)
}

// signature is an operation with the types of its result and operands. Invalid stands for the literal 0 or 1.
type signature struct {
	op       ir.Op
	result   ir.Type
	operands []ir.Type
}

func (e *expressions) emit(b *ir.Builder, s signature, operand func(ir.Type) ir.Value) ir.Value {
	args := make([]ir.Value, len(s.operands))
	for i, t := range s.operands {
		if t == ir.Invalid {
			args[i] = b.Int(ir.I32, int64(i%2))
		} else {
			args[i] = operand(t)
		}
	}
	return b.Op(s.op, s.result, args...)
}

func (e *expressions) findSignature(op ir.Op) (signature, bool) {
	for range 60 {
		s, t := signature{op: op, result: e.typ()}, e.typ()
		for range 1 + e.IntN(4) {
			t = []ir.Type{t, t, s.result, e.typ(), ir.I32, ir.Invalid}[e.IntN(6)]
			s.operands = append(s.operands, t)
		}
		b := ir.NewBuilder(&ir.Func{Module: e.module, Result: s.result})
		if b.Ret(e.emit(b, s, b.Undef)); b.Finish() == nil {
			return s, true
		}
	}
	return signature{}, false
}

// seesNaNs reports whether the result could show the payload of a NaN, which is unspecified.
func seesNaNs(s signature) bool {
	return s.op == ir.OpBitcast && s.operands[0].IsFloat() || s.op == ir.OpPackHalf2x16
}

// function returns a struct of every value that it computes from the given signatures.
func (e *expressions) function(t *testing.T, signatures []signature) *ir.Func {
	e.module.Funcs, e.values = nil, nil
	f := e.module.Declare("f", ir.Void, e.types...)
	e.b = ir.NewBuilder(f)
	for i := range e.types {
		e.values = append(e.values, e.b.Arg(i))
	}
	var results []ir.Value
	var types []ir.Type
	for range 30 {
		s := signatures[e.IntN(len(signatures))]
		v := e.emit(e.b, s, e.operand)
		if seesNaNs(s) {
			v = e.b.Op(s.op, s.result, e.b.Op(ir.OpFMin, s.operands[0], e.operand(s.operands[0]), e.b.Float(s.operands[0], 9)))
		}
		e.values, results, types = append(e.values, v), append(results, v), append(types, s.result)
	}
	f.Result, _ = e.module.Types.Struct("", types...)
	e.b.Ret(e.b.Op(ir.OpConstruct, f.Result, results...))
	require.NoError(t, e.b.Finish())
	return f
}

func TestRandomExpressions(t *testing.T) {
	covered := map[ir.Op]bool{}
	for seed := range *seeds / 8 {
		e := &expressions{Rand: rand.New(rand.NewPCG(seed, 0)), module: ir.NewModule()}
		e.chooseTypes()
		var all []signature
		for _, op := range gen.Computations() {
			tries := 1
			if op.Is(ir.Rearranges) {
				tries = 9
			}
			for range tries {
				if s, ok := e.findSignature(op); ok {
					all, covered[op] = append(all, s), true
				}
			}
		}
		for range 16 {
			start := e.IntN(len(all))
			f := e.function(t, append(all[start:min(len(all), start+12):min(len(all), start+12)], all[:4]...))
			e.requireSame(t, f)
		}
	}
	require.Greater(t, len(covered), int(ir.OpLocal)*9/10)
}

func (e *expressions) requireSame(t *testing.T, f *ir.Func) {
	before := interp.New(e.module, interp.Options{})
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		out := lowered(t, e.module, targets[name])
		after := interp.New(out, interp.Options{})
		for range 4 {
			args := make([]interp.Value, len(f.ParamTypes))
			for i, typ := range f.ParamTypes {
				args[i].Type = typ
				e.argument(typ, &args[i])
			}
			want, err := before.Call(t.Context(), f, args...)
			require.NoError(t, err)
			got, err := after.Call(t.Context(), out.Funcs[0], args...)
			require.NoError(t, err)
			if types := e.module.Types; !got.Equal(types, want) {
				t.Fatalf("target %s, arguments %v:\n%s\nwant %s\ngot  %s", name, args, e.module.Text(), want.Format(types), got.Format(types))
			}
		}
	}
}
