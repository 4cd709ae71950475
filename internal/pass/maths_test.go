package pass_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// ulps returns how far got is from want, in units of the last place of want in type t.
func ulps(t ir.Type, got, want float64) float64 {
	if nearest := ir.FloatValue(t, ir.FloatBits(t, want)); got == nearest && math.IsInf(got, 0) || math.IsNaN(got) && math.IsNaN(want) {
		return 0
	}
	digits, least := 24, 0x1p-126
	switch t {
	case ir.F16:
		digits, least = 11, 0x1p-14
	case ir.F64:
		digits, least = 53, 0x1p-1022
	}
	_, exponent := math.Frexp(max(math.Abs(want), least))
	if distance := math.Abs(got-want) / math.Ldexp(1, exponent-digits); !math.IsNaN(distance) {
		return distance
	}
	return math.Inf(1)
}

func eval(tb testing.TB, m *interp.Machine, op ir.Op, t ir.Type, xs ...float64) float64 {
	args := make([]interp.Value, len(xs))
	for i, x := range xs {
		args[i] = interp.Float(t, x)
	}
	v, err := m.Eval(op, t, args...)
	if err != nil {
		tb.Fatal(err)
	}
	return v.Float(0)
}

// The bounds are those of docs/operations.md: so many ulps, and so many more for each unit of |x|.
var functions = []struct {
	op          ir.Op
	want        func(float64) float64
	low, high   float64
	ulps, slope float64
}{
	{ir.OpSin, math.Sin, -1e5, 1e5, 3, 0},
	{ir.OpCos, math.Cos, -1e5, 1e5, 3, 0},
	{ir.OpTan, math.Tan, -1e5, 1e5, 5, 0},
	{ir.OpAsin, math.Asin, -1, 1, 5, 0},
	{ir.OpAcos, math.Acos, -1, 1, 5, 0},
	{ir.OpAtan, math.Atan, -1e30, 1e30, 4, 0},
	{ir.OpExp2, math.Exp2, -126, 130, 2, 0},
	{ir.OpExp, math.Exp, -87, 90, 2, 1.5},
	{ir.OpLog2, func(x float64) float64 { return math.Log(x) * math.Log2E }, 0x1p-126, 3e38, 4, 0},
	{ir.OpLog, math.Log, 0x1p-126, 3e38, 4, 0},
	{ir.OpSinh, math.Sinh, -88, 88, 4, 1.5},
	{ir.OpCosh, math.Cosh, -88, 88, 3, 1.5},
	{ir.OpTanh, math.Tanh, -1e30, 1e30, 4, 0},
	{ir.OpAsinh, math.Asinh, -3e38, 3e38, 5, 0},
	{ir.OpAcosh, math.Acosh, 1, 3e38, 5, 0},
	{ir.OpAtanh, math.Atanh, -1, 1, 5, 0},
	{ir.OpRSqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, 0x1p-126, 3e38, 1.5, 0},
}

// sample is uniform over the interval, or near zero, or in the exponent.
func sample(random *rand.Rand, t ir.Type, low, high float64) float64 {
	for {
		x := low + (high-low)*random.Float64()
		switch random.IntN(3) {
		case 0:
			x = 8*random.Float64() - 4
		case 1:
			x = ir.FloatValue(ir.F32, random.Uint64())
		}
		if x = ir.FloatValue(t, ir.FloatBits(t, x)); x >= low && x <= high && math.Abs(x) > 1e-37 {
			return x
		}
	}
}

func TestPrecision(t *testing.T) {
	m, random := interp.New(ir.NewModule(), interp.Options{}), rand.New(rand.NewPCG(1, 2))
	for _, f := range functions {
		var worst [3]float64
		for i, typ := range []ir.Type{ir.F16, ir.F32, ir.F64} {
			for range *seeds * 25 {
				x := sample(random, typ, f.low, f.high)
				got, want, limit := eval(t, m, f.op, typ, x), f.want(x), f.ulps
				if typ == ir.F64 {
					limit = doubleLimit(f.op, x, want)
				}
				off := ulps(typ, got, want) - f.slope*math.Abs(x)
				if worst[i] = max(worst[i], off); off > limit {
					t.Errorf("%s(%v) of %d bits is %v, %.1f ulps from %v", f.op, x, typ.Bits(), got, off, want)
					break
				}
			}
		}
		t.Logf("%s: f16 %.2f, f32 %.2f ulps", f.op, worst[0], worst[1])
	}
}

// doubleLimit allows for the error of Go's own functions, which grows near zeros and poles.
func doubleLimit(op ir.Op, x, want float64) float64 {
	switch op {
	case ir.OpSin, ir.OpCos, ir.OpTan:
		return 8 * max(1/math.Abs(want), math.Abs(want))
	case ir.OpAsin, ir.OpAcos:
		return 8 / (1 - x*x)
	}
	return 8
}

// Vulkan bounds the logarithms by 3 ulps outside [0.5, 2], and by 2^-21 inside.
func TestLogarithmsMeetVulkan(t *testing.T) {
	m := interp.New(ir.NewModule(), interp.Options{})
	for op, want := range map[ir.Op]func(float64) float64{ir.OpLog: math.Log, ir.OpLog2: math.Log2} {
		for x := float32(1.0 / 64); x < 64; x *= 1.0002 {
			got, want := eval(t, m, op, ir.F32, float64(x)), want(float64(x))
			if x >= 0.5 && x <= 2 && math.Abs(got-want) >= 0x1p-21 || (x < 0.5 || x > 2) && ulps(ir.F32, got, want) > 3 {
				t.Fatalf("%s(%v) is %v, not %v", op, x, got, want)
			}
		}
	}
}

func TestSpecialValues(t *testing.T) {
	m, inf := interp.New(ir.NewModule(), interp.Options{}), math.Inf(1)
	for _, typ := range []ir.Type{ir.F16, ir.F32, ir.F64} {
		for _, f := range functions {
			for _, x := range []float64{0, 1, -1, 2, -2, 2000, -2000, inf, -inf, math.NaN()} {
				got, want := eval(t, m, f.op, typ, x), f.want(x)
				if want == math.Round(want) || math.IsNaN(want) {
					assert.Zero(t, ulps(typ, got, want), "%s(%v) of %d bits is %v", f.op, x, typ.Bits(), got)
				}
			}
		}
		for _, x := range []float64{6e4, 1e9, 1e20, -3e38} {
			if typ != ir.F16 {
				assert.LessOrEqual(t, math.Abs(eval(t, m, ir.OpSin, typ, x)), 1.0)
				assert.LessOrEqual(t, math.Abs(eval(t, m, ir.OpCos, typ, x)), 1.0)
			}
		}
		assert.Equal(t, 9.0, eval(t, m, ir.OpPow, typ, -3, 2))
		assert.Equal(t, 0.0, eval(t, m, ir.OpPow, typ, 0, 0.5))
		assert.Equal(t, 1.0, eval(t, m, ir.OpPow, typ, 7, 0))
		assert.Equal(t, 1.0, eval(t, m, ir.OpPow, typ, 1, 7))
		assert.Equal(t, 0.0, eval(t, m, ir.OpAtan2, typ, 0, 0))
	}
}

func TestFunctionsOfTwo(t *testing.T) {
	m, random := interp.New(ir.NewModule(), interp.Options{}), rand.New(rand.NewPCG(3, 4))
	for range *seeds * 25 {
		x, y := sample(random, ir.F32, -100, 100), sample(random, ir.F32, -10, 10)
		if want := math.Atan2(y, x); math.Abs(want) > 1e-37 {
			require.LessOrEqual(t, ulps(ir.F32, eval(t, m, ir.OpAtan2, ir.F32, y, x), want), 5.0, "atan2(%v, %v)", y, x)
		}
		if want := math.Pow(math.Abs(x), y); want > 1e-37 && want < 1e38 {
			limit := 2 + 3*math.Abs(math.Log2(want))
			require.LessOrEqual(t, ulps(ir.F32, eval(t, m, ir.OpPow, ir.F32, math.Abs(x), y), want), limit, "pow(%v, %v)", x, y)
		}
	}
}

func TestExponentsAreExact(t *testing.T) {
	module, random := ir.NewModule(), rand.New(rand.NewPCG(5, 6))
	m := interp.New(module, interp.Options{})
	for _, typ := range []ir.Type{ir.F16, ir.F32, ir.F64} {
		pair, err := module.Types.Struct("", typ, ir.I32)
		require.NoError(t, err)
		for range *seeds * 10 {
			x := interp.Value{Type: typ, Bits: []uint64{ir.Truncate(typ, random.Uint64()) >> (random.IntN(2) * random.IntN(typ.Bits()))}}
			n := int64(random.Int32()-1<<30) >> random.IntN(32)
			got, err := m.Eval(ir.OpLdexp, typ, x, interp.Int(ir.I32, n))
			require.NoError(t, err)
			require.True(t, got.Equal(module.Types, interp.Float(typ, math.Ldexp(x.Float(0), int(n)))), "ldexp(%v, %d)", x.Float(0), n)

			got, err = m.Eval(ir.OpFrexp, pair, x)
			require.NoError(t, err)
			mantissa, exponent := math.Frexp(x.Float(0))
			want := interp.Value{Type: pair, Bits: []uint64{ir.FloatBits(typ, mantissa), uint64(uint32(exponent))}}
			require.True(t, got.Equal(module.Types, want), "frexp(%v)", x.Float(0))
		}
	}
}
