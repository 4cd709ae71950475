package lower

import (
	"math/bits"

	"github.com/coalesce/coalesce/ir"
)

// dot goes through derived, so that a target which keeps it gets it in other expansions too.
func (r *rewriter) dot(x, y val) val {
	if r.typeOf(x).IsScalar() {
		return r.fmul(x, y)
	}
	return r.derived(ir.OpDot, r.typeOf(x).Scalar(), [4]val{x, y})
}

func (r *rewriter) scale(x, by val) val { return r.fmul(x, r.splat(r.typeOf(x), by)) }

func (r *rewriter) length(x val) val {
	if r.typeOf(x).IsScalar() {
		return r.fabs(x)
	}
	return r.sqrt(r.dot(x, x))
}

func (r *rewriter) expandGeometry(op ir.Op, t ir.Type, x, y, z val) val {
	switch op {
	case ir.OpDot:
		return r.reduce(ir.OpFAdd, r.fmul(x, y))
	case ir.OpLength:
		return r.length(x)
	case ir.OpDistance:
		return r.length(r.fsub(x, y))
	case ir.OpNormalize:
		return r.fdiv(x, r.splat(t, r.length(x)))
	case ir.OpCross:
		turned := func(v val) val { return r.shuffle(t, []val{v, v, r.index(1), r.index(2), r.index(0)}) }
		return turned(r.fsub(r.fmul(x, turned(y)), r.fmul(turned(x), y)))
	case ir.OpReflect:
		return r.fsub(x, r.scale(y, r.times(r.dot(y, x), 2)))
	case ir.OpFaceForward:
		return r.choose(r.below(r.dot(z, y), 0), x, r.unary(ir.OpFNeg, x))
	}
	cosine := r.dot(y, x)
	k := r.oneMinus(r.fmul(r.fmul(z, z), r.oneMinus(r.fmul(cosine, cosine))))
	refracted := r.fsub(r.scale(x, z), r.scale(y, r.fadd(r.fmul(z, cosine), r.sqrt(k))))
	return r.choose(r.below(k, 0), r.zero(t), refracted)
}

func (r *rewriter) element(m val, column, row int) val { return r.part(r.part(m, column), row) }

func (r *rewriter) buildMatrix(t ir.Type, element func(column, row int) val) val {
	return r.build(t, func(column int) val {
		return r.build(r.partType(t, column), func(row int) val { return element(column, row) })
	})
}

func (r *rewriter) expandMatrix(op ir.Op, t ir.Type, x, y val) val {
	switch {
	case op == ir.OpScale && t.IsMatrix():
		return r.build(t, func(i int) val { return r.scale(r.part(x, i), y) })
	case op == ir.OpScale:
		return r.scale(x, y)
	case op == ir.OpOuter:
		return r.build(t, func(i int) val { return r.scale(x, r.part(y, i)) })
	case op == ir.OpTranspose:
		return r.buildMatrix(t, func(column, row int) val { return r.element(x, row, column) })
	case op == ir.OpMatMul && r.typeOf(x).IsVector():
		return r.build(t, func(i int) val { return r.dot(x, r.part(y, i)) })
	case op == ir.OpMatMul && t.IsVector():
		return r.transform(x, y)
	case op == ir.OpMatMul:
		return r.build(t, func(i int) val { return r.transform(x, r.part(y, i)) })
	}
	size, _ := r.typeOf(x).Dims()
	all := uint(1)<<size - 1
	determinant := r.minor(x, all, all)
	if op == ir.OpDeterminant {
		return determinant
	}
	adjugate := r.buildMatrix(t, func(column, row int) val {
		cofactor := r.minor(x, all&^(1<<row), all&^(1<<column))
		if (column+row)%2 == 1 {
			return r.unary(ir.OpFNeg, cofactor)
		}
		return cofactor
	})
	return r.expandMatrix(ir.OpScale, t, adjugate, r.fdiv(r.like(determinant, 1), determinant))
}

func (r *rewriter) transform(m, v val) val {
	sum := r.scale(r.part(m, 0), r.part(v, 0))
	for i := 1; i < r.typeOf(v).Lanes(); i++ {
		sum = r.fadd(sum, r.scale(r.part(m, i), r.part(v, i)))
	}
	return sum
}

// minor returns the determinant of the columns and rows of m whose bits are set,
// by Laplace's expansion. Value numbering shares the smaller minors.
func (r *rewriter) minor(m val, columns, rows uint) val {
	column, otherColumns := bits.TrailingZeros(columns), columns&(columns-1)
	if otherColumns == 0 {
		return r.element(m, column, bits.TrailingZeros(rows))
	}
	sum := none
	for i, left := 0, rows; left != 0; i, left = i+1, left&(left-1) {
		row := bits.TrailingZeros(left)
		term := r.fmul(r.element(m, column, row), r.minor(m, otherColumns, rows&^(1<<row)))
		switch {
		case i == 0:
			sum = term
		case i%2 == 1:
			sum = r.fsub(sum, term)
		default:
			sum = r.fadd(sum, term)
		}
	}
	return sum
}
