package arm64_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// form is an operation with types that the verifier accepts.
type form struct {
	op       ir.Op
	result   ir.Type
	operands []ir.Type
}

// forms finds every operation at every scalar and vector type, by asking the verifier.
var forms = sync.OnceValue(func() (all []form) {
	var types []ir.Type
	for scalar := ir.Bool; scalar <= ir.F64; scalar++ {
		for lanes := 1; lanes <= 4; lanes++ {
			types = append(types, ir.Vec(scalar, lanes))
		}
	}
	m := ir.NewModule()
	for _, op := range gen.Computations() {
		for _, t := range types {
			n, s := t.Lanes(), t.Scalar()
			bools, results := ir.Vec(ir.Bool, n), []ir.Type{t, ir.Vec(ir.Bool, n), s}
			operands := [][]ir.Type{{t}, {t, t}, {t, t, t}, {t, ir.Vec(ir.I32, n)}, {t, ir.Vec(ir.I8, n)}, {t, s}, {t, t, s}, {t, ir.I32, ir.I32}, {t, t, ir.I32, ir.I32}}
			switch {
			case op.Is(ir.Converts|ir.Packs) || op == ir.OpBitcast:
				results, operands = types, operands[:1]
			case op == ir.OpSelect:
				operands = [][]ir.Type{{ir.Bool, t, t}, {bools, t, t}}
			case op == ir.OpConstruct:
				operands = [][]ir.Type{slices.Repeat([]ir.Type{s}, n), {s, ir.Vec(s, max(1, n-1))}}
			case op == ir.OpExtract || op == ir.OpUpdate:
				operands = [][]ir.Type{{t, ir.I32}, {t, ir.I64}, {t, ir.I8, s}, {t, ir.I32, s}}
			case op == ir.OpShuffle && n > 1: // its lanes must be literals, so the verifier is not asked
				for lanes := 2; lanes <= 4; lanes++ {
					all = append(all, form{op, ir.Vec(s, lanes), append([]ir.Type{t, t}, slices.Repeat([]ir.Type{ir.I32}, lanes)...)})
				}
				continue
			}
			first := len(all)
			for _, result := range results {
				for _, params := range operands {
					m.Funcs = nil
					b := ir.NewBuilder(m.Declare("f", result, params...))
					args := make([]ir.Value, len(params))
					for i := range args {
						args[i] = b.Arg(i)
					}
					b.Ret(b.Op(op, result, args...))
					known := slices.ContainsFunc(all[first:], func(f form) bool { return f.result == result && slices.Equal(f.operands, params) })
					if !known && b.Finish() == nil {
						all = append(all, form{op, result, params})
					}
				}
			}
		}
	}
	return all
})

// awkwardBits returns a scalar that is likely to lie at some edge.
func awkwardBits(r *rand.Rand, t ir.Type) uint64 {
	if t.IsFloat() {
		special := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2.5, -3.5, 1e-40, 3e9, -1e19, math.Inf(1), math.Inf(-1), math.NaN()}
		switch n := r.IntN(2*len(special) + 1); {
		case n < len(special):
			return ir.FloatBits(t, special[n])
		case n == len(special):
			return ir.FloatBits(t, math.Inf(1)) | 1 // a signalling NaN
		}
		return ir.FloatBits(t, r.NormFloat64()*10)
	}
	power := uint64(1) << r.IntN(t.Bits())
	choices := []uint64{0, 1, math.MaxUint64, r.Uint64N(5), r.Uint64N(70), power, power - 1, power + 1, -power, 1 << (t.Bits() - 1), r.Uint64()}
	return ir.Truncate(t, choices[r.IntN(len(choices))])
}

func awkwardValue(r *rand.Rand, t ir.Type) interp.Value {
	v := interp.Value{Type: t}
	for range t.Lanes() {
		v.Bits = append(v.Bits, awkwardBits(r, t))
	}
	return v
}

func awkwardLiteral(r *rand.Rand, b *ir.Builder, t ir.Type) ir.Value {
	if t.IsScalar() || r.IntN(2) == 0 {
		return b.Const(t, awkwardBits(r, t))
	}
	var lanes []ir.Value
	for range t.Lanes() {
		lanes = append(lanes, b.Const(t.Scalar(), awkwardBits(r, t)))
	}
	return b.Composite(t, lanes...)
}

// apply emits the form, with the operands that get returns.
func (f form) apply(r *rand.Rand, b *ir.Builder, get func(i int) ir.Value) ir.Value {
	args := make([]ir.Value, len(f.operands))
	for i := range args {
		if f.op == ir.OpShuffle && i >= 2 {
			args[i] = b.Int(ir.I32, r.Int64N(2*int64(f.operands[0].Lanes())))
		} else {
			args[i] = get(i)
		}
	}
	return b.Op(f.op, f.result, args...)
}

// sample is a function over a struct of inputs that returns a struct of results. One call then tries many instructions.
type sample struct {
	*ir.Builder
	inputs  []ir.Type
	loaded  []ir.Value
	results []ir.Value
}

// buildSample builds twice from one seed: first to learn the types of the structs.
func buildSample(t *testing.T, seed uint64, body func(r *rand.Rand, s *sample)) (f *ir.Func, inputs []ir.Type) {
	draft := &sample{Builder: ir.NewBuilder(ir.NewModule().Declare("f", ir.Void))}
	body(rand.New(rand.NewPCG(seed, 0)), draft)
	var outputs []ir.Type
	for _, v := range draft.results {
		outputs = append(outputs, draft.Def(v).Type)
	}
	m := ir.NewModule()
	in, err := m.Types.Struct("", draft.inputs...)
	require.NoError(t, err)
	out, err := m.Types.Struct("", outputs...)
	require.NoError(t, err)
	s := &sample{Builder: ir.NewBuilder(m.Declare("f", out, in))}
	for i, input := range draft.inputs {
		s.loaded = append(s.loaded, s.Op(ir.OpExtract, input, s.Arg(0), s.Int(ir.I32, int64(i))))
	}
	body(rand.New(rand.NewPCG(seed, 0)), s)
	s.Ret(s.Op(ir.OpConstruct, out, s.results...))
	require.NoError(t, s.Finish())
	return s.Func(), s.inputs
}

func (s *sample) input(t ir.Type) ir.Value {
	if s.inputs = append(s.inputs, t); s.loaded == nil {
		return s.Undef(t)
	}
	return s.loaded[len(s.inputs)-1]
}

func (tr *trial) addSample(name string, seed uint64, runs int, body func(r *rand.Rand, s *sample)) {
	f, inputs := buildSample(tr.t, seed, body)
	unit, r := tr.add(tr.t.Context(), name, f.Module, variants[seed%uint64(len(variants))]), rand.New(rand.NewPCG(seed, 1))
	for range runs {
		arg := interp.Value{Type: f.ParamTypes[0]}
		for _, t := range inputs {
			arg.Bits = append(arg.Bits, awkwardValue(r, t).Bits...)
		}
		tr.expect(name, unit, f, arg)
	}
}

func TestEveryOperationAtEveryType(t *testing.T) {
	tr := newTrial(t)
	for _, op := range gen.Computations() {
		ofOp := slices.DeleteFunc(slices.Clone(forms()), func(f form) bool { return f.op != op })
		for part := range slices.Chunk(ofOp, 32) {
			tr.addSample(fmt.Sprint(op), *firstSeed+uint64(op), 12, func(r *rand.Rand, s *sample) {
				for _, f := range part {
					s.results = append(s.results, f.apply(r, s.Builder, func(i int) ir.Value { return s.input(f.operands[i]) }))
					if literal := r.IntN(len(f.operands) + 1); len(f.operands) > 1 && !op.Is(ir.Derived) {
						s.results = append(s.results, f.apply(r, s.Builder, func(i int) ir.Value {
							if i >= literal || i == len(f.operands)-1 {
								return awkwardLiteral(r, s.Builder, f.operands[i])
							}
							return s.input(f.operands[i])
						}))
					}
				}
			})
		}
	}
	tr.finish()
}

// TestExpressionTrees tries the instructions that absorb others, which need operands with a single use.
func TestExpressionTrees(t *testing.T) {
	byResult := map[ir.Type][]form{}
	for _, f := range forms() {
		// The bits of a NaN are not defined.
		if !f.op.Is(ir.Derived) && (f.op != ir.OpBitcast || f.operands[0].IsInt()) {
			weight := 1
			if !slices.ContainsFunc(f.operands, func(t ir.Type) bool { return t.IsVector() != f.result.IsVector() || t.Bits() < 32 && t != ir.Bool }) {
				weight = 6
			}
			byResult[f.result] = append(byResult[f.result], slices.Repeat([]form{f}, weight)...)
		}
	}
	roots := []ir.Type{ir.I32, ir.I32, ir.I64, ir.Bool, ir.I8, ir.F32, ir.F64, ir.Vec(ir.F32, 2), ir.Vec(ir.F32, 3), ir.Vec(ir.I32, 4), ir.Vec(ir.F64, 2), ir.Vec(ir.Bool, 3)}
	tr := newTrial(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		tr.addSample(fmt.Sprint("seed ", seed), seed, 8, func(r *rand.Rand, s *sample) {
			var grow func(t ir.Type, depth int) ir.Value
			grow = func(t ir.Type, depth int) ir.Value {
				if depth == 0 {
					return s.input(t)
				}
				f := byResult[t][r.IntN(len(byResult[t]))]
				return f.apply(r, s.Builder, func(i int) ir.Value {
					if i > 0 && r.IntN(3) == 0 {
						return awkwardLiteral(r, s.Builder, f.operands[i])
					}
					return grow(f.operands[i], max(0, depth-1-r.IntN(2)))
				})
			}
			for range 60 {
				s.results = append(s.results, grow(roots[r.IntN(len(roots))], 4))
			}
		})
	}
	tr.finish()
}
