package report

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/ir"
)

// line is a line of code in one of the panes.
type line struct {
	Text   string     `json:"text"`
	Block  ir.Block   `json:"block"`            // of the SSA, or ir.NoBlock
	Values []ir.Value `json:"values,omitempty"` // those that it defines or reads, the result first
	Copies []int      `json:"copies,omitempty"` // those that it makes
}

func ssaLines(a *explain.Analysis) []line {
	f := a.Func
	lines := make([]line, 1, 1+len(f.Blocks)+len(f.Instrs))
	lines[0] = line{Text: string(a.Names.AppendSignature(nil)), Block: ir.NoBlock, Values: f.Params(ir.Entry)}
	for b := range ir.Block(len(f.Blocks)) {
		header := line{Text: string(a.Names.AppendHeader(nil, b)), Block: b}
		if b != ir.Entry {
			header.Values = f.Params(b)
		}
		lines = append(lines, header)
		for _, in := range f.Code(b) {
			lines = append(lines, line{Text: "  " + string(a.Names.AppendInstr(nil, b, &in)), Block: b, Values: mentioned(f, b, &in)})
		}
	}
	return lines
}

func operands(f *ir.Func, in *ir.Instr) []ir.Value {
	return withoutLiterals(f, slices.Concat([]ir.Value{in.Result}, f.Args(in)))
}

// mentioned is operands, and what a terminator passes.
func mentioned(f *ir.Func, b ir.Block, in *ir.Instr) []ir.Value {
	values := operands(f, in)
	if in.Op.IsTerminator() {
		for _, edge := range f.Out(b) {
			values = append(values, f.EdgeArgs(&edge)...)
		}
	}
	return withoutLiterals(f, values)
}

func withoutLiterals(f *ir.Func, values []ir.Value) []ir.Value {
	return slices.DeleteFunc(values, func(v ir.Value) bool { return v == ir.None || f.Values[v].IsLiteral() })
}

// phiFreeLines relies on the rewritten function keeping the order of the
// source's blocks and instructions, with moves and the blocks of edges in between.
func phiFreeLines(a *explain.Analysis, copies []copyNote) []line {
	f, out, names := a.Func, a.PhiFree, a.PhiFreeNames
	origin, declared := origins(a), make([][]ir.Value, len(out.Blocks))
	isParam := make([]bool, len(out.Values))
	for _, param := range out.Params(ir.Entry) {
		isParam[param] = true
	}
	for r := range coalesce.Reg(len(a.Registers)) {
		if v := a.RegisterValue(r); !isParam[v] {
			declared[out.Values[v].Block] = append(declared[out.Values[v].Block], v)
		}
	}
	near := copiesNear(a, copies)
	lines := make([]line, 1, 1+len(out.Blocks)+len(out.Instrs)+len(a.Registers))
	lines[0] = line{Text: string(names.AppendSignature(nil)), Block: ir.NoBlock, Values: f.Params(ir.Entry)}
	for b := range ir.Block(len(out.Blocks)) {
		from, added := origin[b], out.Blocks[b].Added
		lines = append(lines, line{Text: string(names.AppendHeader(nil, b)), Block: from})
		for _, v := range declared[b] {
			lines = append(lines, line{Text: "  var " + string(names.AppendDefinition(nil, v)), Block: from})
		}
		source := f.Code(from)
		for _, in := range out.Code(b) {
			l := line{Text: "  " + string(names.AppendInstr(nil, b, &in)), Block: from}
			if in.Op == ir.OpMove {
				dst, src := in.Result, out.Args(&in)[0]
				named := dst
				if isTemporary(a, dst) {
					named = src
				}
				for _, i := range near[registerIn{from, named}] {
					if c := copies[i]; makes(a, dst, src, c) && (!added || c.From == from && c.To == origin[out.Out(b)[0].To]) {
						l.Copies, l.Values = append(l.Copies, i), append(l.Values, c.Dst, c.Src)
					}
				}
			} else if !added {
				for source[0].Op == ir.OpCopy && !isRewritten(a, &source[0], &in) {
					source = source[1:]
				}
				l.Values, source = mentioned(f, from, &source[0]), source[1:]
			}
			lines = append(lines, l)
		}
	}
	return lines
}

// isRewritten reports whether a copy of the source is the given instruction. Most have become moves, or nothing.
func isRewritten(a *explain.Analysis, source, in *ir.Instr) bool {
	r := a.RegOf[source.Result]
	return in.Op == ir.OpCopy && (in.Result == source.Result || r != coalesce.NoReg && in.Result == a.RegisterValue(r))
}

// origins gives for each phi-free block the SSA block that it is, or whose edge it splits.
func origins(a *explain.Analysis) []ir.Block {
	origin, b := make([]ir.Block, len(a.PhiFree.Blocks)), ir.NoBlock
	for i, def := range a.PhiFree.Blocks {
		if !def.Added {
			for b++; !a.Blocks[b].Reachable; {
				b++
			}
		}
		origin[i] = b
	}
	return origin
}

// makes reports whether the move dst = src is the copy c, or half of it through a temporary.
func makes(a *explain.Analysis, dst, src ir.Value, c copyNote) bool {
	return (dst == a.RegisterValue(a.RegOf[c.Dst]) || isTemporary(a, dst)) && (src == a.RegisterValue(a.RegOf[c.Src]) || isTemporary(a, src))
}

func isTemporary(a *explain.Analysis, v ir.Value) bool {
	r := int(v - a.RegisterValue(0))
	return r >= 0 && r < len(a.Registers) && len(a.Registers[r].Members) == 0
}

type registerIn struct {
	block    ir.Block
	register ir.Value
}

// copiesNear files each copy under both its registers, in each block where its move may be.
func copiesNear(a *explain.Analysis, copies []copyNote) map[registerIn][]int {
	near := map[registerIn][]int{}
	for i, c := range copies {
		for _, b := range slices.Compact([]ir.Block{c.From, c.To}) {
			for _, v := range []ir.Value{c.Dst, c.Src} {
				key := registerIn{b, a.RegisterValue(a.RegOf[v])}
				near[key] = append(near[key], i)
			}
		}
	}
	return near
}
