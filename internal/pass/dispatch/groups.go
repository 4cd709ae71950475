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
	param := func(name string) ir.Value { return e.Add(ir.ValueDef{Type: ir.I64, Hint: e.Name(name)}) }
	divide := func(n, by ir.Value) (quotient, remainder ir.Value) {
		return e.Op(ir.OpUDiv, ir.I64, n, wide(by)), e.Op(ir.OpNarrow, ir.I32, e.Op(ir.OpURem, ir.I64, n, wide(by)))
	}
	row, group, done := e.NewBlock(), e.NewBlock(), e.NewBlock()

	first, count := param("first"), param("count")
	e.Open(e.NewBlock(), append(counts, first, count)...).Frequency = frequency / perRow / 2
	for axis, name := range []string{"x", "y", "z"} {
		e.Out.Values[counts[axis]].Hint = e.Name(name)
	}
	var memory []ir.Value
	if !d.Calls {
		memory = localise(e, ir.Workgroup)
	}
	rowsExist := e.Op(ir.OpNe, ir.Bool, e.Op(ir.OpUMin, ir.I32, counts[0], counts[1]), e.Zero(ir.I32))
	e.Branch(rowsExist, ir.To(row, first, count), ir.To(done))

	first, count = param("first"), param("count")
	e.Open(row, first, count).Frequency = frequency / perRow
	rows, start := divide(first, counts[0])
	z, y := divide(rows, counts[1])
	e.Emit(ir.Instr{Op: ir.OpCopy, Result: place[1], Pos: e.Pos}, y)
	e.Emit(ir.Instr{Op: ir.OpNarrow, Result: place[2], Pos: e.Pos}, z)
	inRow := e.Op(ir.OpUMin, ir.I64, count, wide(e.Op(ir.OpSub, ir.I32, counts[0], start)))
	end := e.Op(ir.OpAdd, ir.I32, start, e.Op(ir.OpNarrow, ir.I32, inRow))
	exists := e.Op(ir.OpAnd, ir.Bool, e.Op(ir.OpULt, ir.Bool, z, wide(counts[2])), e.Op(ir.OpNe, ir.Bool, count, e.Zero(ir.I64)))
	first, count = e.Op(ir.OpAdd, ir.I64, first, inRow), e.Op(ir.OpSub, ir.I64, count, inRow)
	e.Branch(exists, ir.To(group, start), ir.To(done))

	e.Open(group, place[0]).Frequency = frequency
	d.WorkgroupBytes = initialise(e, memory)
	workgroup()
	next := e.Op(ir.OpAdd, ir.I32, place[0], e.Int(ir.I32, 1))
	e.Branch(e.Op(ir.OpULt, ir.Bool, next, end), ir.To(group, next), ir.To(row, first, count))

	e.Open(done).Frequency = frequency / perRow / 2
	e.Op(ir.OpRet, ir.Void)
}
