package dispatch

import (
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
)

// overGroups puts the code of one workgroup into a loop over a range of them, x fastest, and unless the kernel calls the entry
// point, gives it the workgroup's memory. The parameters become the counts along x, y and z, the first group, and how many.
func (d *Dispatch) overGroups(e *edit.Editor, workgroup func()) {
	params := e.In.Params(ir.Entry)
	place, counts := params[groupParams:countParams], params[countParams:]
	// A row is taken to have so many workgroups.
	const perRow = 8
	frequency := e.In.Blocks[ir.Entry].Frequency
	wide := func(v ir.Value) ir.Value { return e.Op(ir.OpZExt, ir.I64, v) }
	test := func(op ir.Op, x, y ir.Value) ir.Value { return e.Op(op, ir.Bool, x, y) }
	both := func(x, y ir.Value) ir.Value { return e.Op(ir.OpAnd, ir.Bool, x, y) }
	divide := func(n, by ir.Value) (quotient, remainder ir.Value) {
		return e.Op(ir.OpUDiv, ir.I64, n, wide(by)), e.Op(ir.OpNarrow, ir.I32, e.Op(ir.OpURem, ir.I64, n, wide(by)))
	}
	row, group, nextRow, done := e.NewBlock(), e.NewBlock(), e.NewBlock(), e.NewBlock()
	first, count := e.Add(ir.ValueDef{Type: ir.I64, Hint: e.Name("first")}), e.Add(ir.ValueDef{Type: ir.I64, Hint: e.Name("count")})
	zero, one, none := e.Zero(ir.I32), e.Int(ir.I32, 1), e.Zero(ir.I64)

	e.Open(e.NewBlock(), append(counts, first, count)...).Frequency = frequency / perRow / 2
	for axis, name := range []string{"x", "y", "z"} {
		e.Out.Values[counts[axis]].Hint = e.Name(name)
	}
	var memory []ir.Value
	if !d.Calls {
		memory = localise(e, ir.Workgroup)
	}
	rows, x := divide(first, counts[0])
	z, y := divide(rows, counts[1])
	exists := both(both(test(ir.OpNe, counts[0], zero), test(ir.OpNe, counts[1], zero)), test(ir.OpULt, z, wide(counts[2])))
	e.Branch(both(exists, test(ir.OpNe, count, none)), ir.To(row, x, y, e.Op(ir.OpNarrow, ir.I32, z), count), ir.To(done))

	start, left := e.Reserve(ir.I32), e.Reserve(ir.I64)
	e.Open(row, start, place[1], place[2], left).Frequency = frequency / perRow
	inRow := e.Op(ir.OpUMin, ir.I64, left, wide(e.Op(ir.OpSub, ir.I32, counts[0], start)))
	end, later := e.Op(ir.OpAdd, ir.I32, start, e.Op(ir.OpNarrow, ir.I32, inRow)), e.Op(ir.OpSub, ir.I64, left, inRow)
	e.Jump(group, start)

	e.Open(group, place[0]).Frequency = frequency
	d.WorkgroupBytes = initialise(e, memory)
	workgroup()
	x = e.Op(ir.OpAdd, ir.I32, place[0], one)
	e.Branch(test(ir.OpULt, x, end), ir.To(group, x), ir.To(nextRow))

	e.Open(nextRow).Frequency = frequency / perRow
	y = e.Op(ir.OpAdd, ir.I32, place[1], one)
	wraps := test(ir.OpEq, y, counts[1])
	y, z = e.Op(ir.OpSelect, ir.I32, wraps, zero, y), e.Op(ir.OpAdd, ir.I32, place[2], e.Op(ir.OpZExt, ir.I32, wraps))
	e.Branch(both(test(ir.OpNe, later, none), test(ir.OpULt, z, counts[2])), ir.To(row, zero, y, z, later), ir.To(done))

	e.Open(done).Frequency = frequency / perRow / 2
	e.Op(ir.OpRet, ir.Void)
}
