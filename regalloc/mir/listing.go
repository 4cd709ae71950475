package mir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

const commentColumn = 40

// Listing writes f as a compiler would emit it from r: each instruction with its
// locations, the edits among them, and in comments the values that they stand for.
func (f *Func) Listing(r *regalloc.Result) []byte {
	l := lister{printer: printer{spelling: spell(f.Machine), f: f}, r: r, entering: map[regalloc.Block][]int{}}
	for e := range f.Edges {
		if r.Edges[e].Place == phielim.TargetStart {
			l.entering[f.Edges[e].To] = append(l.entering[f.Edges[e].To], e)
		}
	}
	l.write("func @", lex.Quote(f.Name), " {\n")
	l.summary()
	for _, b := range r.Order {
		l.block(b)
	}
	l.write("}\n")
	return l.out
}

type lister struct {
	printer
	r         *regalloc.Result
	entering  map[regalloc.Block][]int // the edges whose edits start a block
	lineStart int
}

func (l *lister) summary() {
	for id, usage := range l.r.Files {
		if usage.Registers == 0 {
			continue
		}
		l.out = fmt.Appendf(l.out, "  ; file %s: registers %d", lex.Quote(l.files[id]), usage.Registers)
		if l.m.Files[id].Granule != 0 {
			l.out = fmt.Appendf(l.out, ", peak %d, step %d", usage.Peak, usage.Step)
		}
		l.write("\n")
	}
	if len(l.r.Saved) > 0 {
		l.write("  ; saves ", l.list(l.r.Saved), "\n")
	}
	for n, slot := range l.r.Slots {
		l.out = fmt.Appendf(l.out, "  ; slot%d: %d bytes at %d\n", n, slot.Bytes, slot.Offset)
	}
}

func (l *lister) begin(texts ...string) {
	l.lineStart = len(l.out)
	l.write(texts...)
}

// comment starts that of the current line.
func (l *lister) comment() {
	l.write(strings.Repeat(" ", max(1, commentColumn-(len(l.out)-l.lineStart))), "; ")
}

func (l *lister) block(b regalloc.Block) {
	def := &l.f.Blocks[b]
	l.begin(l.label(b), ":")
	l.arrivals(b)
	for _, e := range l.entering[b] {
		l.edits(l.r.OnEdge(e))
	}
	last := int(def.Instrs.End) - 1
	for i := int(def.Instrs.Start); i < last; i++ {
		l.edits(l.r.Before(i))
		l.instr(i, regalloc.Span{})
	}
	l.edits(l.r.Before(last))
	for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
		if l.r.Edges[e].Place == phielim.SourceEnd {
			l.edits(l.r.OnEdge(e))
		}
	}
	l.instr(last, def.Edges)
	for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
		if l.r.Edges[e].Place == phielim.OwnBlock {
			l.write(l.target(e), ":\n")
			l.edits(l.r.OnEdge(e))
			l.write("  jump ", l.label(l.f.Edges[e].To), "\n")
		}
	}
}

// target names the block that an edge enters. One that holds its edits is named after both ends.
func (l *lister) target(e int) string {
	edge := &l.f.Edges[e]
	if l.r.Edges[e].Place != phielim.OwnBlock {
		return l.label(edge.To)
	}
	name, from := l.f.Labels[edge.From]+"."+l.f.Labels[edge.To], l.f.Blocks[edge.From].Edges
	if from.Len() > 2 || from.Len() == 2 && l.f.Edges[from.Start].To == l.f.Edges[from.Start+1].To {
		name += "." + strconv.Itoa(e-int(from.Start))
	}
	return lex.Quote(name)
}

func (l *lister) arrivals(b regalloc.Block) {
	span, items := l.r.Blocks[b].Arrivals, 0
	for _, arrival := range l.r.Arrivals[span.Start:span.End] {
		if items == 0 {
			l.comment()
		}
		l.separator(&items, "")
		l.write(l.f.Part(arrival.Value, arrival.Part, arrival.Half), " in ", l.location(arrival.Loc, arrival.Half))
	}
	l.write("\n")
}

// Part names one register of a value, or with half one half of a register, as in %t[2].
func (f *Func) Part(v regalloc.Value, part uint8, half bool) string {
	switch halves := f.halves(v); {
	case half && halves > 1:
		return fmt.Sprintf("%s[%d.%s]", f.Spellings[v], part/2, [...]string{"lo", "hi"}[part%2])
	case halves > 2:
		return fmt.Sprintf("%s[%d]", f.Spellings[v], part)
	}
	return f.Spellings[v]
}

func (l *lister) location(loc regalloc.Loc, half bool) string {
	switch {
	case loc == regalloc.NoLoc:
		return "_"
	case loc.IsSlot():
		return l.m.LocName(loc)
	case half && !loc.IsUpper():
		return "$" + l.register(loc) + ".lo"
	}
	return "$" + l.register(loc)
}

func (l *lister) operandLocation(loc regalloc.Loc, v regalloc.Value) string {
	halves := l.f.halves(v)
	if !loc.IsReg() || halves == 2 && !loc.IsUpper() || halves == 1 {
		return l.location(loc, halves == 1)
	}
	if loc.IsUpper() {
		halves++
	}
	return l.location(loc, false) + ".." + l.location(loc.File().Reg(loc.Number()+(halves-1)/2), halves%2 == 1)[1:]
}

func (l *lister) edits(edits []regalloc.Edit) {
	for _, e := range edits {
		dst, carried := l.location(e.Dst, e.Half), l.f.Part(e.Value, e.Part, e.Half)
		switch e.Kind {
		case regalloc.Remake:
			l.begin("  ", dst, " = ", carried)
		case regalloc.Exchange:
			l.begin("  exchange ", dst, ", ", l.location(e.Src, e.Half))
		default:
			l.begin("  ", dst, " = ", l.location(e.Src, e.Half))
		}
		if e.Value != regalloc.None && (e.Kind != regalloc.Remake || e.For != regalloc.None) {
			l.comment()
			l.write(carried)
			if e.For != regalloc.None {
				l.write(" for ", l.f.Spellings[e.For])
			}
		}
		l.write("\n")
	}
}

func (l *lister) instr(instr int, edges regalloc.Span) {
	operands, locs := l.f.OperandsOf(instr), l.r.LocsOf(instr)
	// line writes the instruction with something for each operand.
	line := func(spell func(i int) string) (items int) {
		for _, writes := range []bool{true, false} {
			first := ""
			if !writes {
				if items > 0 {
					l.write(" = ")
				}
				l.write(l.f.Op(instr))
				items, first = 0, " "
			}
			for i := range operands {
				if operands[i].Writes == writes {
					l.separator(&items, first)
					l.write(spell(i))
				}
			}
		}
		return items
	}
	l.begin("  ")
	if !l.f.Instrs[instr].IsCopy {
		items := line(func(i int) string { return l.operandLocation(locs[i], operands[i].Value) })
		for e := int(edges.Start); e < int(edges.End); e++ {
			l.separator(&items, " ")
			l.write(kindPrefix(l.f.Edges[e].Kind), l.target(e))
		}
	}
	if len(operands) > 0 {
		l.comment()
		line(func(i int) string { return l.f.Spellings[operands[i].Value] })
	}
	l.write("\n")
}
