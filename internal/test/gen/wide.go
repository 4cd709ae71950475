package gen

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
)

// LargeArray updates each element of one array in turn, every other one under a condition.
var LargeArray = Shape{"large array", func(w writer, n int) {
	t := must(w.Func().Module.Types.Array(ir.I32, n/3))
	array := w.Op(ir.OpZero, t)
	for i := 0; i < n/3; i += 2 {
		array = w.Op(ir.OpUpdate, t, array, w.i32(i), w.Arg(0))
		change, join := w.NewBlock(""), w.NewBlock("")
		w.Branch(w.less(w.Arg(0), w.i32(i)), ir.To(change), ir.To(join, array))
		w.SetBlock(change)
		w.Jump(join, w.Op(ir.OpUpdate, t, array, w.i32(i+1), w.i32(i)))
		w.SetBlock(join)
		array = w.AddParam(join, t)
	}
	w.Ret(w.Op(ir.OpExtract, ir.I32, array, w.Arg(0)))
}}

// EntryPoints is a module of many small shaders, each with globals of its own.
var EntryPoints = Shape{"entry points", func(w writer, n int) {
	w.Ret(w.Arg(0))
	m := w.Func().Module
	for i := range n / 5 {
		name := fmt.Sprint("shader", i)
		b := ir.NewBuilder(m.Declare(name, ir.Void))
		m.Entries = append(m.Entries, ir.EntryPoint{Name: name, Stage: "Fragment", Func: b.Func().Index})
		global := func(space ir.Space) ir.Value {
			m.Globals = append(m.Globals, ir.Global{Name: fmt.Sprint(space, i), Type: ir.F32, Space: space})
			return b.Global(len(m.Globals) - 1)
		}
		private := global(ir.Private)
		b.Op(ir.OpStore, ir.Void, private, b.Op(ir.OpLoad, ir.F32, global(ir.Input)))
		b.Op(ir.OpStore, ir.Void, global(ir.Output), b.Op(ir.OpLoad, ir.F32, private))
		b.Op(ir.OpRet, ir.Void)
		must(b, b.Finish())
	}
}}
