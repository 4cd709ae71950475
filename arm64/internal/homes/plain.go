package homes

import (
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// plain returns a selected function as package phielim takes it: with the same values, blocks and edges, and
// each instruction opaque or an update, whose Sym is its index in f. The arguments are the entry's parameters.
func plain(e *edit.Editor, f *mach.Func) *ir.Func {
	e.Read(f.Source)
	e.BeginEmpty(edit.Size{Values: len(f.Values), Instrs: len(f.Instrs), Operands: len(f.Operands) + len(f.Lists), Blocks: len(f.Blocks), Edges: len(f.Edges)})
	for v := 1; v < len(f.Values); v++ {
		def, facts := &f.Values[v], &f.Facts[v]
		e.Add(ir.ValueDef{Type: facts.Type, Kind: kinds[def.Kind], Class: uint16(facts.Class), Hint: ir.Name(def.Variable), ID: uint32(v)})
	}
	var list []ir.Value
	convert := func(values []regalloc.Value) []ir.Value {
		list = list[:0]
		for _, v := range values {
			list = append(list, ir.Value(v))
		}
		return list
	}
	for b := range ir.Block(len(f.Blocks)) {
		code := f.Blocks[b].Instrs
		convert(f.Params(b))
		if b == ir.Entry {
			for _, argument := range f.OperandsOf(0) {
				list = append(list, ir.Value(argument.Value))
			}
			code.Start++
		}
		e.Open(b, list...)
		for i := code.Start; i < code.End; i++ {
			selected := f.Instr(int(i))
			in := ir.Instr{Op: ir.OpOpaque, Result: ir.Value(selected.Result), Sym: i, Pos: selected.Pos}
			list = list[:0]
			for _, o := range f.OperandsOf(int(i)) {
				if !o.Writes {
					list = append(list, ir.Value(o.Value))
				} else if o.Constraint == regalloc.Tied {
					in.Op = ir.OpUpdate
				}
			}
			if i == code.End-1 {
				in.Op = f.Source.Terminator(b).Op
			}
			e.Emit(in, list...)
		}
		for edge := f.Blocks[b].Edges.Start; edge < f.Blocks[b].Edges.End; edge++ {
			e.Edge(f.Edges[edge].To, f.Source.Edges[edge].Case, convert(f.Args(int(edge)))...)
		}
	}
	return e.Finish()
}

var kinds = [...]ir.ValueKind{regalloc.Computed: ir.Reserved, regalloc.Remade: ir.Const, regalloc.SlotAddress: ir.Const, regalloc.Undefined: ir.Undef}
