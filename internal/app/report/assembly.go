package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/ir"
)

const (
	tagFormat = "f%dv%d"
	// maxTied bounds the values tied to a line: an edge or a call with n of them becomes n lines, and each needs few.
	maxTied = 32
)

// Tag returns a copy of m in which each value's name hint identifies it.
// Lowering renumbers, splits and inlines values, but they keep their hints.
func Tag(m *ir.Module) *ir.Module {
	m = m.With()
	for _, f := range m.Funcs {
		f.Values, f.Names = slices.Clone(f.Values), slices.Clone(f.Names)
		for v := range f.Values {
			if def := &f.Values[v]; def.Kind == ir.Param || def.Kind == ir.Result {
				def.Name, def.Hint = 0, ir.Name(len(f.Names))
				f.Names = append(f.Names, fmt.Sprintf(tagFormat, f.Index, v))
			}
		}
	}
	return m
}

// untag returns the value of f that a lowered value is, or is a part of.
func untag(f *ir.Func, lowered string) (v ir.Value, ok bool) {
	var index int32
	_, err := fmt.Sscanf(lowered, "%%"+tagFormat, &index, &v)
	return v, err == nil && index == f.Index && v > ir.None && int(v) < len(f.Values)
}

type source struct {
	block  ir.Block
	values []ir.Value
}

// assemblyLines ties each instruction to the one of the source that has its position, and notes where values arrive.
func assemblyLines(a *explain.Analysis, code *arm64.Function) []line {
	f, sources := a.Func, make(map[ir.Pos]source, len(a.Func.Instrs))
	for b := range ir.Block(len(f.Blocks)) {
		for _, in := range f.Code(b) {
			if _, taken := sources[in.Pos]; !taken && in.Pos != (ir.Pos{}) {
				values := mentioned(f, b, &in)
				if len(values) > maxTied {
					values = nil
				}
				sources[in.Pos] = source{b, values}
			}
		}
	}
	listing := code.Lines()
	lines := make([]line, 1, 1+len(listing))
	lines[0] = line{Text: code.Name + ":", Block: ir.NoBlock}
	for _, in := range listing {
		from, known := sources[in.Pos]
		l := line{Block: from.block, Values: from.values}
		if number, isLabel := strings.CutPrefix(in.Text, "label "); isLabel {
			l.Text, l.Values = number+":", nil
		} else {
			l.Text = "  " + in.Text
		}
		if !known {
			l.Block = ir.NoBlock
		}
		lines = append(lines, l)
	}
	notes := make([][]string, len(lines))
	for _, p := range code.Placement() {
		if v, ok := untag(f, p.Value); ok {
			notes[p.Line+1] = append(notes[p.Line+1], a.Names.Value(v)+" in "+p.Location.String())
		}
	}
	for i, note := range notes {
		if note != nil {
			lines[i].Text = fmt.Sprintf("%-20s // %s", lines[i].Text, strings.Join(note, ", "))
		}
	}
	return lines
}
