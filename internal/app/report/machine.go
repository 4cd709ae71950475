package report

import (
	"math"
	"strings"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/explain"
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// machine is the chart of a machine function: a row for each register and slot, and a point for each line of its listing.
type machine struct {
	Note   string  `json:"note"`
	Rows   []row   `json:"rows"`
	Limits []limit `json:"limits,omitempty"`
	Tuples []mark  `json:"tuples,omitempty"` // an operand, from its first row to its last
	Edits  []mark  `json:"edits,omitempty"`  // by copy: from the row that it reads to the one that it writes
}

type row struct {
	Label string `json:"label"`
	Slot  bool   `json:"slot,omitempty"`
	Bars  []*bar `json:"bars,omitempty"`
}

// bar is a stretch of points in which a row holds one thing that is yet to be read.
type bar struct {
	From   int              `json:"from"`
	To     int              `json:"to"`
	Values []regalloc.Value `json:"values"` // the one that it came as, then those that it is read as
}

// limit is a line above a row.
type limit struct {
	Row   int    `json:"row"`
	Label string `json:"label"`
}

type mark struct {
	Point int `json:"point"`
	From  int `json:"from"`
	To    int `json:"to"`
}

// DescribeMachine gathers what the page shows of a machine function. The budget is by the names of files.
func DescribeMachine(f *mir.Func, r *regalloc.Result, budget map[string]int) *Func {
	explained, listing := explain.NewMachine(f, r), f.Lines(r)
	out := &Func{File: f.File, Name: f.Name, Summary: explained.Summary(), Points: len(listing), SSA: machineSource(f), Blocks: machineBlocks(f, r)}
	spills := r.Stats.Spills
	out.Figures = figures{Values: len(f.Values) - 1, Copies: r.Stats.Moves + r.Stats.HalfMoves, Spills: &spills}
	for _, usage := range r.Files {
		out.Figures.Registers += usage.Registers
	}
	t := newTimeline(f, r, budget, listing)
	out.Machine, out.Values = &t.machine, machineValues(f, t)

	copyOf, cost := map[*regalloc.Edit]int{}, 0.0
	for i, e := range explained.Edits() {
		copyOf[e.Edit], cost = i, cost+float64(e.Weight)
		out.Copies = append(out.Copies, copyNote{
			Src: ir.Value(e.Value), Dst: ir.Value(e.For), Update: true, Cost: int64(math.Ceil(float64(e.Weight))), Title: e.Title, Reasons: e.Reasons,
		})
	}
	out.Figures.Cost, t.Edits = int64(math.Ceil(cost)), make([]mark, len(out.Copies))
	for point, l := range listing {
		described := line{Text: l.Text, Block: l.Block}
		switch {
		case l.Instr >= 0:
			described.Values = operandValues(f, l.Instr)
		case l.Edit >= 0:
			e := &r.Edits[l.Edit]
			described.Copies = []int{copyOf[e]}
			out.Copies[copyOf[e]].From, out.Copies[copyOf[e]].To = l.Block, l.Block
			t.Edits[copyOf[e]] = mark{point, t.rowOf(e.Src, t.rowOf(e.Dst, 0)), t.rowOf(e.Dst, 0)}
		case l.Block >= 0 && l.Edge < 0:
			out.Blocks[l.Block].Start = reach.Point(point)
		}
		out.PhiFree = append(out.PhiFree, described)
	}
	for e, edge := range f.Edges {
		edits := r.OnEdge(e)
		for i := range edits {
			if c, listed := copyOf[&edits[i]]; listed {
				out.Copies[c].From, out.Copies[c].To, out.Copies[c].Update = edge.From, edge.To, false
			}
		}
	}
	return out
}

// operandValues has the results first.
func operandValues(f *mir.Func, instr int) (values []ir.Value) {
	for _, writes := range []bool{true, false} {
		for _, o := range f.OperandsOf(instr) {
			if o.Writes == writes {
				values = append(values, ir.Value(o.Value))
			}
		}
	}
	return values
}

// machineSource relies on the text ending in a line for each block and instruction, and a brace.
func machineSource(f *mir.Func) (lines []line) {
	for text := range strings.Lines(string(mir.Text(f))) {
		lines = append(lines, line{Text: strings.TrimSuffix(text, "\n"), Block: ir.NoBlock})
	}
	body := lines[len(lines)-1-len(f.Blocks)-len(f.Instrs):]
	for b, def := range f.Blocks {
		for i := range 1 + def.Instrs.Len() {
			body[i].Block = ir.Block(b)
			if i > 0 {
				body[i].Values = operandValues(f, int(def.Instrs.Start)+i-1)
			}
		}
		body = body[1+def.Instrs.Len():]
	}
	return lines
}

func machineBlocks(f *mir.Func, r *regalloc.Result) []block {
	var tree graph.Dominators
	blocks, targets := make([]block, len(f.Blocks)), make([]int32, len(f.Edges))
	tree.Succs.Reset()
	for b, def := range f.Blocks {
		for e := def.Edges.Start; e < def.Edges.End; e++ {
			targets[e] = int32(f.Edges[e].To)
			blocks[b].Out = append(blocks[b].Out, f.Edges[e].To)
			tree.Succs.Add(targets[e])
		}
		tree.Succs.Close()
	}
	tree.Preds.Group(len(blocks), targets)
	for i, e := range tree.Preds.Items {
		tree.Preds.Items[i] = int32(f.Edges[e].From)
	}
	tree.Compute()
	for b := range blocks {
		blocks[b].Label, blocks[b].Idom, blocks[b].Start = lex.Quote(f.Labels[b]), ir.Block(tree.Nodes[b].Idom), -1
		blocks[b].Weight = r.Blocks[b].Weight
		blocks[b].Depth = int(math.Round(math.Log2(max(1, float64(blocks[b].Weight))) / 3)) // a loop is taken to run 8 times
	}
	return blocks
}

func machineValues(f *mir.Func, t *timeline) []*value {
	values, places := make([]*value, len(f.Values)), make([][]string, len(f.Values))
	for _, row := range t.Rows {
		for _, bar := range row.Bars {
			for _, v := range bar.Values {
				if n := len(places[v]); n == 0 || places[v][n-1] != row.Label {
					places[v] = append(places[v], row.Label)
				}
			}
		}
	}
	for v := 1; v < len(values); v++ {
		values[v] = &value{Name: f.Spellings[v], Type: "memory", Register: coalesce.NoReg, Homeless: "no instruction reads or writes it by this name"}
		if class := f.Values[v].Class; class != regalloc.Memory {
			values[v].Type = f.Machine.Classes[class].Name
		}
		if places[v] != nil {
			values[v].Homeless = "it is at times in " + strings.Join(places[v], ", ")
		}
	}
	for b, def := range f.Blocks {
		for _, v := range f.Params(ir.Block(b)) {
			values[v].Block = ir.Block(b)
		}
		for i := def.Instrs.Start; i < def.Instrs.End; i++ {
			for _, o := range f.OperandsOf(int(i)) {
				if o.Writes {
					values[o.Value].Block = ir.Block(b)
				}
			}
		}
	}
	return values
}
