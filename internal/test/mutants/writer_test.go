package mutants

// writerFaults are in promotion and in the SPIR-V writer, where the IR's checker cannot see them. Their judge is --check.
var writerFaults = []fault{
	{name: "the moves of edges are dropped", file: "spirv/writeedges.go", right: "for _, m := range moves {", wrong: "for _, m := range moves[:0] {"},
	{name: "moves are made in the wrong order", file: "spirv/writeedges.go", right: "for _, m := range moves {", wrong: "for _, m := range slices.Backward(moves) {"},
	{name: "moves before a branch are dropped", file: "spirv/writeedges.go", right: "w.plan.Edges[e].Place == phielim.SourceEnd", wrong: "false"},
	{name: "a guard forgets its moves", file: "spirv/writeedges.go", right: "w.branch(edges, join)", wrong: "w.code.add(spv.OpBranch, join)"},
	{name: "every phi takes the operands of the first", file: "spirv/writeedges.go", right: "Args.Start+def.Index]", wrong: "Args.Start]"},
	{name: "a load is reused in another block", file: "spirv/writevalues.go", right: "if w.loaded[v] < w.firstID {", wrong: "if w.loaded[v] == 0 {"},
	{name: "a result is not stored", file: "spirv/writevalues.go", right: "w.assign(v, w.own(v))", wrong: "w.own(v)"},
	{name: "every load is relaxed", file: "spirv/writevalues.go", right: "w.decorate(id, w.plan.Registers[r].Flags)", wrong: "w.decorate(id, ir.Relaxed)"},
	{name: "a load loses NonUniform", file: "spirv/writevalues.go", right: "w.decorate(id, w.plan.Registers[r].Flags)", wrong: "w.decorate(id, w.plan.Registers[r].Flags&ir.Relaxed)"},
	{name: "an update does not copy its base", file: "spirv/writeparts.go", right: "w.code.add(spv.OpStore, w.registers[r].variable, w.read(base))", wrong: "_ = base"},
	{name: "a constant's part is always its first", file: "spirv/writeparts.go", right: "uint32(w.f.Values[index].Bits))", wrong: "uint32(w.f.Values[index].Bits&0))"},
	{name: "promotion forgets a store to a part", file: "internal/pass/promote/promote.go", right: "b.Set(p.variable, v)", wrong: "if len(p.path) == 0 {\n\t\tb.Set(p.variable, v)\n\t}"},
	{name: "promotion forgets a store of a constant", file: "spirv/promote.go", right: "r.b.Set(l.variable, v)", wrong: "if !r.f.Values[v].IsLiteral() {\n\t\tr.b.Set(l.variable, v)\n\t}"},
	{name: "promotion stores to the first element", file: "spirv/promote.go", right: "update := r.place(p, r.f.Type(v)).Store(r.b, v)", wrong: "place := r.place(p, r.f.Type(v))\n\tif r.IR.Types.Info(l.typ.value).Kind == ir.ArrayKind && l.typ.traits&specSized == 0 {\n\t\tr.args[0] = r.number(0)\n\t}\n\tupdate := place.Store(r.b, v)"},
}
