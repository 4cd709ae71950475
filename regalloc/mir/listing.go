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
func (f *Func) Listing(r *regalloc.Result) []byte { return f.list(r, false).out }

// Line is a line of a listing, with what it stands for. What it does not is -1.
type Line struct {
	Text  string
	Block regalloc.Block // that it is in, or whose edge it is on
	Edge  int            // that has the line in a block of its own
	Instr int
	Edit  int // of Result.Edits
}

// Lines returns Listing line by line.
func (f *Func) Lines(r *regalloc.Result) (lines []Line) {
	l, start := f.list(r, true), 0
	for text := range strings.Lines(string(l.out)) {
		line, known := l.lines[start]
		if !known {
			line = Line{Block: -1, Edge: -1, Instr: -1, Edit: -1}
		}
		line.Text, start = strings.TrimSuffix(text, "\n"), start+len(text)
		lines = append(lines, line)
	}
	return lines
}

func (f *Func) list(r *regalloc.Result, withLines bool) *lister {
	l := &lister{printer: printer{spelling: spell(f.Machine), f: f}, r: r, entering: map[regalloc.Block][]int{}}
	if withLines {
		l.lines = map[int]Line{}
	}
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
	return l
}

type lister struct {
	printer
	r         *regalloc.Result
	entering  map[regalloc.Block][]int // the edges whose edits start a block
	lineStart int
	place     Line         // the block and the edge at hand
	lines     map[int]Line // by their offset in out, if they are wanted
}

// note says what the next line stands for.
func (l *lister) note(instr, edit int) {
	if l.lines != nil {
		l.lines[len(l.out)] = Line{Block: l.place.Block, Edge: l.place.Edge, Instr: instr, Edit: edit}
	}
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
	l.place = Line{Block: b, Edge: -1}
	l.note(-1, -1)
	l.begin(l.label(b), ":")
	l.arrivals(b)
	for _, e := range l.entering[b] {
		l.edits(l.r.Edges[e].Edits)
	}
	last := int(def.Instrs.End) - 1
	for i := int(def.Instrs.Start); i < last; i++ {
		l.edits(l.r.Instrs[i])
		l.instr(i, regalloc.Span{})
	}
	l.edits(l.r.Instrs[last])
	for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
		if l.r.Edges[e].Place == phielim.SourceEnd {
			l.edits(l.r.Edges[e].Edits)
		}
	}
	l.instr(last, def.Edges)
	for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
		if l.r.Edges[e].Place == phielim.OwnBlock {
			l.place.Edge = e
			l.note(-1, -1)
			l.write(l.target(e), ":\n")
			l.edits(l.r.Edges[e].Edits)
			l.note(-1, -1)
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
	switch halves := f.Halves(v); {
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
	halves := l.f.Halves(v)
	if !loc.IsReg() || halves == 2 && !loc.IsUpper() || halves == 1 {
		return l.location(loc, halves == 1)
	}
	if loc.IsUpper() {
		halves++
	}
	return l.location(loc, false) + ".." + l.location(loc.File().Reg(loc.Number()+(halves-1)/2), halves%2 == 1)[1:]
}

func (l *lister) edits(edits regalloc.Span) {
	for i, e := range l.r.Edits[edits.Start:edits.End] {
		l.note(-1, int(edits.Start)+i)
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
	l.note(instr, -1)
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
