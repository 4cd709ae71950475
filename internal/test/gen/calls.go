package gen

import "github.com/coalesce/coalesce/ir"

// CallShapes lists modules that drive an inliner past linear time. In each, half
// of the size goes to calls, and half to a callee that has few instructions.
var CallShapes = []Shape{
	{"table in a callee", calling(tableLookup)},
	{"switch in a callee", calling(switchLookup)},
}

func calling(callee func(w writer, n int)) func(writer, int) {
	return func(w writer, n int) {
		g := newWriter(w.Func().Module, "g", ir.I32)
		callee(g, n/2)
		g.finish()
		x := w.Arg(0)
		for range n / 2 {
			x = w.Call(g.Func(), x)
		}
		w.Ret(x)
	}
}

func tableLookup(w writer, n int) {
	entries := make([]ir.Value, n)
	for i := range entries {
		entries[i] = w.i32((7*i + 1) % n)
	}
	table := w.Composite(must(w.Func().Module.Types.Array(ir.I32, n)), entries...)
	w.Ret(w.Op(ir.OpExtract, ir.I32, table, w.Arg(0)))
}

func switchLookup(w writer, n int) {
	done := w.NewBlock("")
	cases := make([]ir.Target, n)
	for i := range cases {
		cases[i] = ir.Target{Block: done, Args: []ir.Value{w.i32((7*i + 1) % n)}, Case: uint64(i)}
	}
	w.Switch(w.Arg(0), ir.To(done, w.i32(0)), cases...)
	w.SetBlock(done)
	w.Ret(w.AddParam(done, ir.I32))
}
