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
// It marks those as placed.
func assemblyLines(a *explain.Analysis, code *arm64.Function, placed []bool) []line {
	f, sources := a.Func, make(map[ir.Pos]source, len(a.Func.Instrs))
	for b := range ir.Block(len(f.Blocks)) {
		for _, in := range f.Code(b) {
			if _, taken := sources[in.Pos]; !taken && in.Pos != (ir.Pos{}) {
				values := operands(f, &in) // what an edge passes belongs to the moves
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
		if in.IsEdit {
			l.Values = nil
		}
		if !known {
			l.Block = ir.NoBlock
		}
		lines = append(lines, l)
	}
	notes, ends := make([][]string, len(lines)), make([]bool, len(lines))
	for _, p := range code.Placement() {
		l := &lines[p.Line+1]
		v, ok := untag(f, p.Value)
		if ok {
			notes[p.Line+1] = append(notes[p.Line+1], a.Names.Value(v)+" in "+p.Location.String())
			placed[v] = true
		}
		if ok && len(l.Values) < 2*maxTied && !slices.Contains(l.Values, v) {
			l.Values = append(slices.Clip(l.Values), v)
		}
		ends[p.Line+1] = true
	}
	for i := len(lines) - 1; i >= 0; i-- {
		// An edit of several instructions says what it carries at the last.
		if i > 0 && i < len(listing) && listing[i-1].IsEdit && !ends[i] && strings.HasPrefix(lines[i].Text, " ") {
			lines[i].Values = lines[i+1].Values[:min(1, len(lines[i+1].Values))]
		}
		if notes[i] != nil {
			lines[i].Text = fmt.Sprintf("%-20s // %s", lines[i].Text, strings.Join(notes[i], ", "))
		}
	}
	return lines
}

// explainAbsences says why a value is on no line of the assembly.
func explainAbsences(a *explain.Analysis, out *Func, isShown []bool) {
	isRead := make([]bool, len(out.Values))
	for _, l := range out.Assembly {
		for _, v := range l.Values {
			isShown[v] = true
		}
	}
	f := a.Func
	for b := range ir.Block(len(f.Blocks)) {
		for _, in := range f.Code(b) {
			for _, v := range mentioned(f, b, &in) {
				isRead[v] = isRead[v] || v != in.Result
			}
		}
	}
	for v, described := range out.Values {
		if described == nil || isShown[v] {
			continue
		}
		switch def := f.Def(ir.Value(v)); {
		case !a.Tree.Reachable(described.Block):
			described.Codeless = "its block is never reached"
		case !isRead[v]:
			described.Codeless = "nothing reads it"
		case def == nil:
			described.Codeless = "it is a constant or another value on every edge, or its branch became a select, or no result depends on it"
		case def.Op == ir.OpCopy:
			described.Codeless = "a copy makes no code, and its readers read its operand"
		case def.Op == ir.OpLocal || def.Op == ir.OpAccess:
			described.Codeless = "an address is part of the loads and stores that use it, or their variable is in registers"
		default:
			described.Codeless = "it was folded into its readers or to a constant, or an equal value stands for it, or no result depends on it"
		}
	}
}
