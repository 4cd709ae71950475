package expand

import (
	"math/bits"

	"github.com/coalesce/coalesce/ir"
)

// geometry expands the operations on vectors and matrices.
type geometry struct{ expander }

// dot goes through Derived, so that a target which keeps it gets it in other expansions too.
func (e geometry) dot(x, y value) value {
	if e.Type(x).IsScalar() {
		return e.fmul(x, y)
	}
	return Derived(e.Builder, ir.OpDot, e.Type(x).Scalar(), [4]value{x, y})
}

func (e geometry) scale(x, by value) value { return e.fmul(x, e.Splat(e.Type(x), by)) }

func (e geometry) length(x value) value {
	if e.Type(x).IsScalar() {
		return e.fabs(x)
	}
	return e.sqrt(e.dot(x, x))
}

func (e geometry) expandVector(op ir.Op, t ir.Type, x, y, z value) value {
	switch op {
	case ir.OpDot:
		return e.Reduce(ir.OpFAdd, e.fmul(x, y))
	case ir.OpLength:
		return e.length(x)
	case ir.OpDistance:
		return e.length(e.fsub(x, y))
	case ir.OpNormalize:
		return e.fdiv(x, e.Splat(t, e.length(x)))
	case ir.OpCross:
		turned := func(v value) value { return e.Shuffle(t, []value{v, v, e.Index(1), e.Index(2), e.Index(0)}) }
		return turned(e.fsub(e.fmul(x, turned(y)), e.fmul(turned(x), y)))
	case ir.OpReflect:
		return e.fsub(x, e.scale(y, e.times(e.dot(y, x), 2)))
	case ir.OpFaceForward:
		return e.Select(e.below(e.dot(z, y), 0), x, e.Unary(ir.OpFNeg, x))
	}
	cosine := e.dot(y, x)
	k := e.oneMinus(e.fmul(e.fmul(z, z), e.oneMinus(e.fmul(cosine, cosine))))
	refracted := e.fsub(e.scale(x, z), e.scale(y, e.fadd(e.fmul(z, cosine), e.sqrt(k))))
	return e.Select(e.below(k, 0), e.Zero(t), refracted)
}

func (e geometry) element(m value, column, row int) value { return e.Part(e.Part(m, column), row) }

func (e geometry) buildMatrix(t ir.Type, element func(column, row int) value) value {
	return e.Build(t, func(column int) value {
		return e.Build(e.PartType(t, column), func(row int) value { return element(column, row) })
	})
}

func (e geometry) expandMatrix(op ir.Op, t ir.Type, x, y value) value {
	switch {
	case op == ir.OpScale && t.IsMatrix():
		return e.Build(t, func(i int) value { return e.scale(e.Part(x, i), y) })
	case op == ir.OpScale:
		return e.scale(x, y)
	case op == ir.OpOuter:
		return e.Build(t, func(i int) value { return e.scale(x, e.Part(y, i)) })
	case op == ir.OpTranspose:
		return e.buildMatrix(t, func(column, row int) value { return e.element(x, row, column) })
	case op == ir.OpMatMul && e.Type(x).IsVector():
		return e.Build(t, func(i int) value { return e.dot(x, e.Part(y, i)) })
	case op == ir.OpMatMul && t.IsVector():
		return e.transform(x, y)
	case op == ir.OpMatMul:
		return e.Build(t, func(i int) value { return e.transform(x, e.Part(y, i)) })
	}
	size, _ := e.Type(x).Dims()
	all := uint(1)<<size - 1
	determinant := e.minor(x, all, all)
	if op == ir.OpDeterminant {
		return determinant
	}
	adjugate := e.buildMatrix(t, func(column, row int) value {
		cofactor := e.minor(x, all&^(1<<row), all&^(1<<column))
		if (column+row)%2 == 1 {
			return e.Unary(ir.OpFNeg, cofactor)
		}
		return cofactor
	})
	return e.expandMatrix(ir.OpScale, t, adjugate, e.fdiv(e.like(determinant, 1), determinant))
}

func (e geometry) transform(m, v value) value {
	sum := e.scale(e.Part(m, 0), e.Part(v, 0))
	for i := 1; i < e.Type(v).Lanes(); i++ {
		sum = e.fadd(sum, e.scale(e.Part(m, i), e.Part(v, i)))
	}
	return sum
}

// minor returns the determinant of the columns and rows of m whose bits are set,
// by Laplace's expansion. Value numbering shares the smaller minors.
func (e geometry) minor(m value, columns, rows uint) value {
	column, otherColumns := bits.TrailingZeros(columns), columns&(columns-1)
	if otherColumns == 0 {
		return e.element(m, column, bits.TrailingZeros(rows))
	}
	sum := none
	for i, left := 0, rows; left != 0; i, left = i+1, left&(left-1) {
		row := bits.TrailingZeros(left)
		term := e.fmul(e.element(m, column, row), e.minor(m, otherColumns, rows&^(1<<row)))
		switch {
		case i == 0:
			sum = term
		case i%2 == 1:
			sum = e.fsub(sum, term)
		default:
			sum = e.fadd(sum, term)
		}
	}
	return sum
}
