package lower

import (
	"math"

	"github.com/coalesce/coalesce/ir"
)

// The elementary functions reduce their argument to a short interval and
// evaluate a polynomial there, with no branch, table or call, so that they work
// on vectors lane by lane. An f16 is computed as an f32.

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

func (r *rewriter) isDouble(x val) bool { return r.typeOf(x).Scalar() == ir.F64 }

func (r *rewriter) evaluate(s *series, x val) val {
	terms, coefficient := len(s.single), func(k int) float64 { return s.single[k] }
	if r.isDouble(x) {
		terms, coefficient = s.terms, s.taylor
	}
	sum := r.like(x, coefficient(terms-1))
	for k := terms - 2; k >= 0; k-- {
		sum = r.fma(sum, x, r.like(x, coefficient(k)))
	}
	return sum
}

// evaluateOdd returns x + x³ s(x²).
func (r *rewriter) evaluateOdd(s *series, x val) val {
	square := r.fmul(x, x)
	return r.fma(r.fmul(x, square), r.evaluate(s, square), x)
}

// format returns the bits of the fraction and the bias of the exponent of x's type.
func (r *rewriter) format(x val) (fraction, bias int) {
	switch r.typeOf(x).Scalar() {
	case ir.F16:
		return 10, 15
	case ir.F32:
		return 23, 127
	}
	return 52, 1023
}

func (r *rewriter) expandMaths(op ir.Op, t ir.Type, x, y val) val {
	if wide := ir.Vec(ir.F32, t.Lanes()); t.Scalar() == ir.F16 {
		if r.typeOf(y) == t {
			y = r.convert(ir.OpFConvert, wide, y)
		}
		return r.convert(ir.OpFConvert, t, r.expandMaths(op, wide, r.convert(ir.OpFConvert, wide, x), y))
	}
	switch op {
	case ir.OpSin:
		return r.sin(x)
	case ir.OpCos:
		return r.cos(x)
	case ir.OpTan:
		return r.fdiv(r.sin(x), r.cos(x))
	case ir.OpAsin:
		return r.atan2(x, r.otherLeg(x))
	case ir.OpAcos:
		return r.atan2(r.otherLeg(x), x)
	case ir.OpAtan:
		return r.atan2(x, r.like(x, 1))
	case ir.OpAtan2:
		return r.atan2(x, y)
	case ir.OpExp:
		return r.exp2(r.times(x, math.Log2E))
	case ir.OpExp2:
		return r.exp2(x)
	case ir.OpLog:
		return r.log(x)
	case ir.OpLog2:
		return r.log2(x)
	case ir.OpPow:
		return r.pow(x, y)
	case ir.OpLdexp:
		return r.ldexp(x, y)
	case ir.OpSinh, ir.OpCosh, ir.OpTanh:
		return r.hyperbolic(op, x)
	}
	return r.inverseHyperbolic(op, x)
}

func (r *rewriter) sin(x val) val {
	n := r.unary(ir.OpRoundEven, r.times(x, 1/math.Pi))
	return r.wave(x, n, n)
}

func (r *rewriter) cos(x val) val {
	n := r.unary(ir.OpRoundEven, r.fma(x, r.like(x, 1/math.Pi), r.like(x, 0.5)))
	return r.wave(x, r.plus(n, -0.5), n)
}

// wave returns sin(x - kπ), negated where n is odd.
func (r *rewriter) wave(x, k, n val) val {
	const single, singleRest, double = 0x1.921fb6p1, -0x1.777a5cp-24, 0x1.921fb54442d18p1 // π in pieces that each type holds
	pieces := []float64{single, singleRest, math.Pi - single - singleRest}
	if r.isDouble(x) {
		pieces = []float64{double, math.Pi - double}
	}
	rest := x
	for _, piece := range pieces {
		rest = r.fma(k, r.like(x, -piece), rest)
	}
	// The clamp bounds the result however large x is. It loses a NaN, which x×0 brings back.
	sine := r.fma(x, r.like(x, 0), r.clamp(r.evaluateOdd(&sinSeries, rest), -1, 1))
	ints := intsLike(r.typeOf(x))
	return r.flipSign(sine, r.with(ir.OpShl, r.convert(ir.OpFPToSI, ints, n), ints.Bits()-1))
}

// otherLeg returns √(1 - x²).
func (r *rewriter) otherLeg(x val) val {
	return r.sqrt(r.fma(r.unary(ir.OpFNeg, x), x, r.like(x, 1)))
}

func (r *rewriter) atan2(y, x val) val {
	width, height := r.fabs(x), r.fabs(y)
	steep := r.compare(ir.OpFGt, height, width)
	short, long := r.choose(steep, width, height), r.choose(steep, height, width)
	slope := r.choose(r.equals(long, 0), short, r.fdiv(short, long))
	halvings := 0
	for ; r.isDouble(x) && halvings < 2; halvings++ {
		slope = r.fdiv(slope, r.plus(r.sqrt(r.fma(slope, slope, r.like(x, 1))), 1))
	}
	angle := r.times(r.evaluateOdd(&atanSeries, slope), power(2, halvings))
	angle = r.choose(steep, r.fsub(r.like(x, math.Pi/2), angle), angle)
	return r.signedAs(r.choose(r.below(x, 0), r.fsub(r.like(x, math.Pi), angle), angle), y)
}

// exp2 gives zero in place of a subnormal number.
func (r *rewriter) exp2(x val) val {
	fraction, bias := r.format(x)
	t, lowest, unit := r.typeOf(x), float64(-bias), math.Ldexp(1, fraction)
	x = r.choose(r.below(x, lowest), r.like(x, lowest), x) // unlike fmax, this keeps a NaN
	n := r.binary(ir.OpFMin, r.unary(ir.OpFloor, x), r.like(x, float64(bias+1)))
	scale := r.convert(ir.OpFPToSI, intsLike(t), r.fma(n, r.like(x, unit), r.like(x, unit*float64(bias))))
	rest := r.fsub(x, n)
	return r.fmul(r.fma(r.evaluate(&exp2Series, rest), rest, r.like(x, 1)), r.convert(ir.OpBitcast, t, scale))
}

// log2 takes a subnormal number for zero.
func (r *rewriter) log2(x val) val {
	fraction, bias := r.format(x)
	t, bits := r.typeOf(x), r.bitsOf(x)
	n := r.with(ir.OpAShr, r.binary(ir.OpSub, bits, r.bitsOf(r.like(x, math.Sqrt2/2))), fraction)
	m := r.convert(ir.OpBitcast, t, r.binary(ir.OpSub, bits, r.with(ir.OpShl, n, fraction)))
	s := r.fdiv(r.plus(m, -1), r.plus(m, 1))
	log := r.fma(s, r.evaluate(&log2Series, r.fmul(s, s)), r.convert(ir.OpSIToFP, t, n))
	log = r.choose(r.below(x, math.Inf(1)), log, x)
	tiny := r.choose(r.below(x, 0), r.like(x, math.NaN()), r.like(x, math.Inf(-1)))
	return r.choose(r.below(x, math.Ldexp(1, 1-bias)), tiny, log)
}

func (r *rewriter) log(x val) val { return r.times(r.log2(x), math.Ln2) }

// pow squares a negative number too: many shaders count on that, although Vulkan does not promise it.
func (r *rewriter) pow(x, y val) val {
	squares, square := r.equals(y, 2), r.fmul(x, x)
	if holds, known := r.constantBits(squares); known && holds == 1 {
		return square
	}
	return r.choose(squares, square, r.exp2(r.fmul(y, r.log2(x))))
}

// expm1 returns e^x - 1 for x that is not negative.
func (r *rewriter) expm1(x val) val {
	x = r.times(x, math.Log2E)
	return r.choose(r.below(x, 1), r.fmul(r.evaluate(&exp2Series, x), x), r.plus(r.exp2(x), -1))
}

// log1p returns log(1+x) for x that is not negative, making up for what the sum rounds off.
func (r *rewriter) log1p(x val) val {
	sum := r.plus(x, 1)
	lost := r.fdiv(r.fsub(x, r.plus(sum, -1)), sum)
	return r.fadd(r.log(sum), r.choose(r.below(x, 1), lost, r.like(x, 0)))
}

func (r *rewriter) hyperbolic(op ir.Op, x val) val {
	size, one := r.fabs(x), r.like(x, 1)
	switch op {
	case ir.OpCosh:
		e := r.exp2(r.times(size, math.Log2E))
		return r.times(r.fadd(e, r.fdiv(one, e)), 0.5)
	case ir.OpSinh:
		m := r.expm1(size)
		return r.signedAs(r.times(r.fadd(m, r.binary(ir.OpFMin, r.fdiv(m, r.plus(m, 1)), one)), 0.5), x)
	}
	m := r.expm1(r.fadd(size, size))
	return r.signedAs(r.choose(r.above(size, 20), one, r.fdiv(m, r.plus(m, 2))), x)
}

func (r *rewriter) inverseHyperbolic(op ir.Op, x val) val {
	size := r.fabs(x)
	var excess val // of e to the result, over 1
	switch op {
	case ir.OpAtanh:
		return r.signedAs(r.times(r.log1p(r.fdiv(r.fadd(size, size), r.oneMinus(size))), 0.5), x)
	case ir.OpAsinh:
		square := r.fmul(x, x)
		excess = r.fadd(size, r.fdiv(square, r.plus(r.sqrt(r.plus(square, 1)), 1)))
	default:
		size, excess = x, r.plus(x, -1)
		excess = r.fma(r.sqrt(excess), r.sqrt(r.plus(x, 1)), excess)
	}
	huge := r.above(size, 0x1p54) // there both are log 2x, and a square may overflow
	result := r.fadd(r.log1p(r.choose(huge, size, excess)), r.choose(huge, r.like(x, math.Ln2), r.like(x, 0)))
	return r.signedAs(result, x)
}

// ldexp multiplies by three powers of two, the most extreme last, so that only one product is rounded.
func (r *rewriter) ldexp(x, n val) val {
	fraction, bias := r.format(x)
	t, ints := r.typeOf(x), intsLike(r.typeOf(x))
	if r.typeOf(n).Bits() < ints.Bits() {
		n = r.convert(ir.OpSExt, ints, n)
	}
	var steps [3]val
	for i := range steps {
		step := r.with(ir.OpSMin, r.with(ir.OpSMax, n, 1-bias), bias)
		steps[len(steps)-1-i], n = r.resize(ir.OpSExt, ints, step), r.binary(ir.OpSub, n, step)
	}
	for _, step := range steps {
		x = r.fmul(x, r.convert(ir.OpBitcast, t, r.with(ir.OpShl, r.with(ir.OpAdd, step, bias), fraction)))
	}
	return x
}

func (r *rewriter) frexp(t ir.Type, x val) val {
	fraction, bias := r.format(x)
	ints, size, field := intsLike(r.typeOf(x)), r.fabs(x), 2*bias+1
	subnormal := r.below(size, math.Ldexp(1, 1-bias))
	bits := r.bitsOf(r.choose(subnormal, r.times(x, math.Ldexp(1, fraction)), x))
	exponent := r.with(ir.OpAnd, r.with(ir.OpLShr, bits, fraction), field)
	exponent = r.binary(ir.OpSub, exponent, r.choose(subnormal, r.integer(ints, bias-1+fraction), r.integer(ints, bias-1)))
	mantissa := r.with(ir.OpOr, r.with(ir.OpAnd, bits, ^(field<<fraction)), (bias-1)<<fraction)
	ordinary := r.binary(ir.OpAnd, r.above(size, 0), r.below(size, math.Inf(1)))
	return r.construct(t,
		r.choose(ordinary, r.convert(ir.OpBitcast, r.typeOf(x), mantissa), x),
		r.resize(ir.OpSExt, ir.Vec(ir.I32, ints.Lanes()), r.choose(ordinary, exponent, r.zero(ints))))
}
