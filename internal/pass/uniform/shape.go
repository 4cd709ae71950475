package uniform

import (
	"math"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/internal/subgroup"
	"github.com/coalesce/coalesce/ir"
)

// Kind says how the lanes of a value differ.
type Kind uint8

// The kinds.
const (
	unseen  Kind = iota
	Uniform      // not at all
	Affine       // an i32 that grows by Stride from lane to lane
	Ordered      // a comparison of a value that IsRun with a uniform one
	Varying
)

// Shape is what is known of a value in all lanes, running or not.
// A Uniform or Affine one is the same operation on the first lanes of its operands.
type Shape struct {
	Kind   Kind
	Zeros  uint8 // low bits that are zero in the first lane of an i32
	Stride uint32
	Max    uint32 // a bound on all lanes of an i32, read as unsigned
}

// Unknown is the shape of a uniform value of which nothing else is known.
var Unknown = Shape{Kind: Uniform, Max: math.MaxUint32}

// Any is that of a value of which nothing is known.
var Any = Shape{Kind: Varying, Max: math.MaxUint32}

// laneBits is the number of bits in a lane's number.
const laneBits = 2

// Index returns the shape of the number of an invocation in a workgroup of the given size.
func Index(size int) Shape {
	return Shape{Kind: Affine, Zeros: laneBits, Stride: 1, Max: uint32(size-1) | (subgroup.Size - 1)}
}

// IsRun reports whether the lanes count up from a multiple of their number, and so never wrap.
func (s Shape) IsRun() bool { return s.Kind == Affine && s.Stride == 1 && s.Zeros >= laneBits }

func (s Shape) isLinear() bool  { return s.Kind == Uniform || s.Kind == Affine }
func (s Shape) isAligned() bool { return s.Kind == Uniform && s.Zeros >= laneBits }

func (s Shape) asParam() Shape {
	if !s.isLinear() {
		return Any
	}
	return s
}

func linear(stride uint32, zeros int) Shape {
	s := Shape{Kind: Affine, Stride: stride, Zeros: uint8(min(zeros, 32))}
	if stride == 0 {
		s.Kind = Uniform
	}
	return s
}

// lower joins s into the shape of v. Unless v is still to be read in this round, a change needs another.
func (a *Analysis) lower(v ir.Value, s Shape, ahead bool) {
	old := a.shapes[v]
	switch {
	case old.Kind == unseen:
	case old.Kind != s.Kind || old.Stride != s.Stride:
		s = Any
	case s.isLinear():
		s.Zeros, s.Max = min(s.Zeros, old.Zeros), max(s.Max, old.Max)
		if !ahead && s.Max > old.Max {
			s.Max = math.MaxUint32 // or a counter would take a round for each step
		}
	}
	a.shapes[v] = s
	a.changed = a.changed || !ahead && s != old
}

func (a *Analysis) shapeBlock(b ir.Block, at Step) {
	if a.blended[b] {
		for _, param := range a.F.Params(b) {
			a.shapes[param] = Any
		}
	}
	code := a.F.Code(b)
	for i := range code {
		if in := &code[i]; in.Result != ir.None {
			a.shapes[in.Result] = a.shapeOf(in, at)
		}
	}
}

func (a *Analysis) shapeOf(in *ir.Instr, at Step) Shape {
	f, args := a.F, a.F.Args(in)
	switch {
	case in.Op.IsArithmetic():
	case in.Op == ir.OpAccess || opaque.IsCast(f, in):
		a.roots[in.Result] = a.roots[args[0]]
	case in.Op == ir.OpLoad || in.Op == ir.OpAtomicLoad:
		if root := &f.Values[a.roots[args[0]]]; root.Kind != ir.GlobalRef || !a.options.Steady(root.Index) {
			return Any
		}
	case opaque.IsIntrinsic(f, in):
	case subgroup.Is(f, in) && subgroup.IsUniform(f, in):
		return Unknown
	case !in.Op.IsPure():
		return Any
	}
	if a.counts && len(args) == 2 && f.Type(args[0]) == ir.I32 && f.Type(args[1]) == ir.I32 {
		x, y := a.ShapeAt(args[0], at), a.ShapeAt(args[1], at)
		switch {
		case in.Op.Is(ir.Compares):
			return comparisonShape(in.Op, x, y)
		case f.Type(in.Result) == ir.I32:
			n, constant := f.Int(args[1])
			s := integerShape(in.Op, x, y, uint32(n), constant)
			s.Max = uint32(min(bound(f, in, uint64(x.Max), uint64(y.Max), uint32(n), constant), math.MaxUint32))
			return s
		}
	}
	for _, arg := range args {
		if a.ShapeAt(arg, at).Kind != Uniform {
			return Any
		}
	}
	return Unknown
}

func comparisonShape(op ir.Op, x, y Shape) Shape {
	below, above := op == ir.OpULt || op == ir.OpSLt || op == ir.OpUGe || op == ir.OpSGe, op == ir.OpUGt || op == ir.OpSGt || op == ir.OpULe || op == ir.OpSLe
	switch {
	case x.Kind == Uniform && y.Kind == Uniform, x.IsRun() && y.isAligned() && below, y.IsRun() && x.isAligned() && above:
		return Unknown
	case x.IsRun() && y.Kind == Uniform, y.IsRun() && x.Kind == Uniform:
		return Shape{Kind: Ordered}
	}
	return Any
}

// integerShape leaves out Max. If the second operand is a constant, it is n.
func integerShape(op ir.Op, x, y Shape, n uint32, constant bool) Shape {
	const lanes = subgroup.Size
	zeros, uniform := int(min(x.Zeros, y.Zeros)), x.Kind == Uniform && y.Kind == Uniform
	// The lanes of a run differ only in their low bits.
	sameAbove := constant && (uniform || x.IsRun())
	switch {
	case !x.isLinear() || !y.isLinear():
	case op == ir.OpAdd:
		return linear(x.Stride+y.Stride, zeros)
	case op == ir.OpSub:
		return linear(x.Stride-y.Stride, zeros)
	case op == ir.OpMul && (constant || uniform):
		return linear(x.Stride*n, int(x.Zeros+y.Zeros))
	case op == ir.OpShl && constant:
		return linear(x.Stride<<(n%32), int(x.Zeros)+int(n%32))
	case op == ir.OpAnd && (uniform || sameAbove && (n%lanes == 0 || n%lanes == lanes-1)):
		return linear(x.Stride&n, int(max(x.Zeros, y.Zeros)))
	case (op == ir.OpOr || op == ir.OpXor) && (uniform || x.IsRun() && y.isAligned() || y.IsRun() && x.isAligned()):
		return linear(x.Stride+y.Stride, zeros)
	case uniform, sameAbove && ((op == ir.OpLShr || op == ir.OpAShr) && n%32 >= laneBits || op == ir.OpUDiv && n%lanes == 0):
		return Unknown
	}
	return Any
}

// bound returns one on the result of an operation on two i32s, from theirs. It may not fit 32 bits.
func bound(f *ir.Func, in *ir.Instr, x, y uint64, n uint32, constant bool) uint64 {
	natural := x <= math.MaxInt32 && y <= math.MaxInt32
	switch op := in.Op; {
	case op == ir.OpAdd:
		return x + y
	case op == ir.OpMul:
		return x * y
	case op == ir.OpAnd, op == ir.OpUMin, op == ir.OpSMin && natural:
		return min(x, y)
	case op == ir.OpOr, op == ir.OpXor:
		return 1<<bits.Len64(x|y) - 1
	case op == ir.OpSub:
		return remainderBound(f, in)
	case !constant:
	case op == ir.OpShl:
		return x << (n % 32)
	case op == ir.OpLShr, op == ir.OpAShr && natural:
		return x >> (n % 32)
	case op == ir.OpUDiv, op == ir.OpSDiv && natural:
		return x / uint64(max(n, 1))
	}
	return math.MaxUint32
}

// remainderBound returns one on a difference, which is small if it is x - x / n * n. All
// of that must be in one block: across blocks, a lane that does not run keeps no values.
func remainderBound(f *ir.Func, difference *ir.Instr) uint64 {
	x, product := f.Args(difference)[0], f.Def(f.Args(difference)[1])
	if product == nil || product.Op != ir.OpMul || f.Values[f.Args(product)[1]].Kind != ir.Const {
		return math.MaxUint32
	}
	quotient, n := f.Def(f.Args(product)[0]), f.Args(product)[1]
	if quotient == nil || quotient.Op != ir.OpUDiv || !slices.Equal(f.Args(quotient), []ir.Value{x, n}) || f.Values[quotient.Result].Block != f.Values[difference.Result].Block {
		return math.MaxUint32
	}
	return f.Values[n].Bits - 1
}
