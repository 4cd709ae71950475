package expand

import (
	"math"

	"github.com/coalesce/coalesce/internal/pass/fold"
	"github.com/coalesce/coalesce/ir"
)

// maths expands the elementary functions. They reduce their argument to a short interval and
// evaluate a polynomial there, with no branch, table or call, so that they work
// on vectors lane by lane. An f16 is computed as an f32.
type maths struct{ expander }

// series is a polynomial by rising powers: for f32 the minimax fit of the
// relative error (by Remez's exchange), and for f64 the start of Taylor's series.
type series struct {
	single []float64
	terms  int
	taylor func(k int) float64
}

var (
	// (sin(x)/x - 1) / x² by x², for |x| up to π/2. The last term is raised so that cos 0 is 1.
	sinSeries = series{
		[]float64{-0.166666597, 0.0083330553, -0.000198087815, 2.6045e-06},
		10, func(k int) float64 { return power(-1, k+1) / factorial(2*k+3) },
	}
	// (2^x - 1) / x, for x from 0 to 1.
	exp2Series = series{
		[]float64{0.693147182, 0.240227148, 0.0554965474, 0.00965069234, 0.00127096369, 0.000207471283},
		16, func(k int) float64 { return power(math.Ln2, k+1) / factorial(k+1) },
	}
	// log2((1+x) / (1-x)) / x by x², for |x| up to 3 - 2√2.
	log2Series = series{
		[]float64{2.88539004, 0.961798847, 0.576713562, 0.431753308},
		11, func(k int) float64 { return 2 * math.Log2E / float64(2*k+1) },
	}
	// (atan(x)/x - 1) / x² by x², for |x| up to 1, or for f64 up to tan(π/16).
	atanSeries = series{
		[]float64{-0.333323926, 0.199742138, -0.140413284, 0.0996847302, -0.0602031313, 0.0247340649, -0.00482253451},
		11, func(k int) float64 { return power(-1, k+1) / float64(2*k+3) },
	}
)

// power multiplies, because math.Pow need not give the same bits on every machine.
func power(x float64, n int) float64 {
	product := 1.0
	for range n {
		product *= x
	}
	return product
}

func factorial(n int) float64 {
	product := 1.0
	for i := range n {
		product *= float64(i + 1)
	}
	return product
}

func (e maths) isDouble(x value) bool { return e.Type(x).Scalar() == ir.F64 }

func (e maths) evaluate(s *series, x value) value {
	terms, coefficient := len(s.single), func(k int) float64 { return s.single[k] }
	if e.isDouble(x) {
		terms, coefficient = s.terms, s.taylor
	}
	sum := e.like(x, coefficient(terms-1))
	for k := terms - 2; k >= 0; k-- {
		sum = e.fma(sum, x, e.like(x, coefficient(k)))
	}
	return sum
}

// evaluateOdd returns x + x³ s(x²).
func (e maths) evaluateOdd(s *series, x value) value {
	square := e.fmul(x, x)
	return e.fma(e.fmul(x, square), e.evaluate(s, square), x)
}

// format returns the bits of the fraction and the bias of the exponent of x's type.
func (e maths) format(x value) (fraction, bias int) {
	switch e.Type(x).Scalar() {
	case ir.F16:
		return 10, 15
	case ir.F32:
		return 23, 127
	}
	return 52, 1023
}

func (e maths) expand(op ir.Op, t ir.Type, x, y value) value {
	if wide := ir.Vec(ir.F32, t.Lanes()); t.Scalar() == ir.F16 {
		if e.Type(y) == t {
			y = e.Convert(ir.OpFConvert, wide, y)
		}
		return e.Convert(ir.OpFConvert, t, e.expand(op, wide, e.Convert(ir.OpFConvert, wide, x), y))
	}
	switch op {
	case ir.OpSin:
		return e.sin(x)
	case ir.OpCos:
		return e.cos(x)
	case ir.OpTan:
		return e.fdiv(e.sin(x), e.cos(x))
	case ir.OpAsin:
		return e.atan2(x, e.otherLeg(x))
	case ir.OpAcos:
		return e.atan2(e.otherLeg(x), x)
	case ir.OpAtan:
		return e.atan2(x, e.like(x, 1))
	case ir.OpAtan2:
		return e.atan2(x, y)
	case ir.OpExp:
		return e.exp2(e.times(x, math.Log2E))
	case ir.OpExp2:
		return e.exp2(x)
	case ir.OpLog:
		return e.log(x)
	case ir.OpLog2:
		return e.log2(x)
	case ir.OpPow:
		return e.pow(x, y)
	case ir.OpLdexp:
		return e.ldexp(x, y)
	case ir.OpSinh, ir.OpCosh, ir.OpTanh:
		return e.hyperbolic(op, x)
	}
	return e.inverseHyperbolic(op, x)
}

func (e maths) sin(x value) value {
	n := e.Unary(ir.OpRoundEven, e.times(x, 1/math.Pi))
	return e.wave(x, n, n)
}

func (e maths) cos(x value) value {
	n := e.Unary(ir.OpRoundEven, e.fma(x, e.like(x, 1/math.Pi), e.like(x, 0.5)))
	return e.wave(x, e.plus(n, -0.5), n)
}

// wave returns sin(x - kπ), negated where n is odd.
func (e maths) wave(x, k, n value) value {
	const single, singleRest, double = 0x1.921fb6p1, -0x1.777a5cp-24, 0x1.921fb54442d18p1 // π in pieces that each type holds
	pieces := []float64{single, singleRest, math.Pi - single - singleRest}
	if e.isDouble(x) {
		pieces = []float64{double, math.Pi - double}
	}
	rest := x
	for _, piece := range pieces {
		rest = e.fma(k, e.like(x, -piece), rest)
	}
	// The clamp bounds the result however large x is. It loses a NaN, which x×0 brings back.
	sine := e.fma(x, e.like(x, 0), e.clamp(e.evaluateOdd(&sinSeries, rest), -1, 1))
	ints := fold.IntsLike(e.Type(x))
	return e.flipSign(sine, e.With(ir.OpShl, e.Convert(ir.OpFPToSI, ints, n), ints.Bits()-1))
}

// otherLeg returns √(1 - x²).
func (e maths) otherLeg(x value) value {
	return e.sqrt(e.fma(e.Unary(ir.OpFNeg, x), x, e.like(x, 1)))
}

func (e maths) atan2(y, x value) value {
	width, height := e.fabs(x), e.fabs(y)
	steep := e.Compare(ir.OpFGt, height, width)
	short, long := e.Select(steep, width, height), e.Select(steep, height, width)
	slope := e.Select(e.equals(long, 0), short, e.fdiv(short, long))
	halvings := 0
	for ; e.isDouble(x) && halvings < 2; halvings++ {
		slope = e.fdiv(slope, e.plus(e.sqrt(e.fma(slope, slope, e.like(x, 1))), 1))
	}
	angle := e.times(e.evaluateOdd(&atanSeries, slope), power(2, halvings))
	angle = e.Select(steep, e.fsub(e.like(x, math.Pi/2), angle), angle)
	return e.signedAs(e.Select(e.below(x, 0), e.fsub(e.like(x, math.Pi), angle), angle), y)
}

// exp2 gives zero in place of a subnormal number.
func (e maths) exp2(x value) value {
	fraction, bias := e.format(x)
	t, lowest, unit := e.Type(x), float64(-bias), math.Ldexp(1, fraction)
	x = e.Select(e.below(x, lowest), e.like(x, lowest), x) // unlike fmax, this keeps a NaN
	n := e.Binary(ir.OpFMin, e.Unary(ir.OpFloor, x), e.like(x, float64(bias+1)))
	scale := e.Convert(ir.OpFPToSI, fold.IntsLike(t), e.fma(n, e.like(x, unit), e.like(x, unit*float64(bias))))
	rest := e.fsub(x, n)
	return e.fmul(e.fma(e.evaluate(&exp2Series, rest), rest, e.like(x, 1)), e.Convert(ir.OpBitcast, t, scale))
}

// log2 takes a subnormal number for zero.
func (e maths) log2(x value) value {
	fraction, bias := e.format(x)
	t, bits := e.Type(x), e.bitsOf(x)
	n := e.With(ir.OpAShr, e.Binary(ir.OpSub, bits, e.bitsOf(e.like(x, math.Sqrt2/2))), fraction)
	m := e.Convert(ir.OpBitcast, t, e.Binary(ir.OpSub, bits, e.With(ir.OpShl, n, fraction)))
	s := e.fdiv(e.plus(m, -1), e.plus(m, 1))
	log := e.fma(s, e.evaluate(&log2Series, e.fmul(s, s)), e.Convert(ir.OpSIToFP, t, n))
	log = e.Select(e.below(x, math.Inf(1)), log, x)
	tiny := e.Select(e.below(x, 0), e.like(x, math.NaN()), e.like(x, math.Inf(-1)))
	return e.Select(e.below(x, math.Ldexp(1, 1-bias)), tiny, log)
}

func (e maths) log(x value) value { return e.times(e.log2(x), math.Ln2) }

// pow squares a negative number too: many shaders count on that, although Vulkan does not promise it.
func (e maths) pow(x, y value) value {
	squares, square := e.equals(y, 2), e.fmul(x, x)
	if holds, known := e.ConstBits(squares); known && holds == 1 {
		return square
	}
	return e.Select(squares, square, e.exp2(e.fmul(y, e.log2(x))))
}

// expm1 returns e^x - 1 for x that is not negative.
func (e maths) expm1(x value) value {
	x = e.times(x, math.Log2E)
	return e.Select(e.below(x, 1), e.fmul(e.evaluate(&exp2Series, x), x), e.plus(e.exp2(x), -1))
}

// log1p returns log(1+x) for x that is not negative, making up for what the sum rounds off.
func (e maths) log1p(x value) value {
	sum := e.plus(x, 1)
	lost := e.fdiv(e.fsub(x, e.plus(sum, -1)), sum)
	return e.fadd(e.log(sum), e.Select(e.below(x, 1), lost, e.like(x, 0)))
}

func (e maths) hyperbolic(op ir.Op, x value) value {
	size, one := e.fabs(x), e.like(x, 1)
	switch op {
	case ir.OpCosh:
		growth := e.exp2(e.times(size, math.Log2E))
		return e.times(e.fadd(growth, e.fdiv(one, growth)), 0.5)
	case ir.OpSinh:
		m := e.expm1(size)
		return e.signedAs(e.times(e.fadd(m, e.Binary(ir.OpFMin, e.fdiv(m, e.plus(m, 1)), one)), 0.5), x)
	}
	m := e.expm1(e.fadd(size, size))
	return e.signedAs(e.Select(e.above(size, 20), one, e.fdiv(m, e.plus(m, 2))), x)
}

func (e maths) inverseHyperbolic(op ir.Op, x value) value {
	size := e.fabs(x)
	var excess value // of e to the result, over 1
	switch op {
	case ir.OpAtanh:
		return e.signedAs(e.times(e.log1p(e.fdiv(e.fadd(size, size), e.oneMinus(size))), 0.5), x)
	case ir.OpAsinh:
		square := e.fmul(x, x)
		excess = e.fadd(size, e.fdiv(square, e.plus(e.sqrt(e.plus(square, 1)), 1)))
	default:
		size, excess = x, e.plus(x, -1)
		excess = e.fma(e.sqrt(excess), e.sqrt(e.plus(x, 1)), excess)
	}
	huge := e.above(size, 0x1p54) // there both are log 2x, and a square may overflow
	result := e.fadd(e.log1p(e.Select(huge, size, excess)), e.Select(huge, e.like(x, math.Ln2), e.like(x, 0)))
	return e.signedAs(result, x)
}

// ldexp multiplies by three powers of two, the most extreme last, so that only one product is rounded.
func (e maths) ldexp(x, n value) value {
	fraction, bias := e.format(x)
	t, ints := e.Type(x), fold.IntsLike(e.Type(x))
	if e.Type(n).Bits() < ints.Bits() {
		n = e.Convert(ir.OpSExt, ints, n)
	}
	var steps [3]value
	for i := range steps {
		step := e.With(ir.OpSMin, e.With(ir.OpSMax, n, 1-bias), bias)
		steps[len(steps)-1-i] = e.Resize(ir.OpSExt, ints, step)
		n = e.Binary(ir.OpSub, n, step)
	}
	for _, step := range steps {
		x = e.fmul(x, e.Convert(ir.OpBitcast, t, e.With(ir.OpShl, e.With(ir.OpAdd, step, bias), fraction)))
	}
	return x
}

func (e maths) frexp(t ir.Type, x value) value {
	fraction, bias := e.format(x)
	ints, size, field := fold.IntsLike(e.Type(x)), e.fabs(x), 2*bias+1
	subnormal := e.below(size, math.Ldexp(1, 1-bias))
	bits := e.bitsOf(e.Select(subnormal, e.times(x, math.Ldexp(1, fraction)), x))
	exponent := e.With(ir.OpAnd, e.With(ir.OpLShr, bits, fraction), field)
	exponent = e.Binary(ir.OpSub, exponent, e.Select(subnormal, e.Int(ints, bias-1+fraction), e.Int(ints, bias-1)))
	mantissa := e.With(ir.OpOr, e.With(ir.OpAnd, bits, ^(field<<fraction)), (bias-1)<<fraction)
	ordinary := e.Binary(ir.OpAnd, e.above(size, 0), e.below(size, math.Inf(1)))
	return e.Construct(t,
		e.Select(ordinary, e.Convert(ir.OpBitcast, e.Type(x), mantissa), x),
		e.Resize(ir.OpSExt, ir.Vec(ir.I32, ints.Lanes()), e.Select(ordinary, exponent, e.Zero(ints))))
}
