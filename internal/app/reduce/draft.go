package reduce

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
)

// draft is a function in a form that is easy to edit.
type draft struct {
	source *ir.Func
	editor *edit.Editor
	alias  map[ir.Value]ir.Value
	blocks []block
}

type block struct {
	params []ir.Value
	code   []instr
	edges  []ir.Target
}

type instr struct {
	ir.Instr
	args []ir.Value
}

func newDraft(f *ir.Func) *draft {
	d := &draft{source: f, editor: edit.New(f), alias: map[ir.Value]ir.Value{}, blocks: make([]block, len(f.Blocks))}
	d.editor.Begin(0)
	for b := range ir.Block(len(f.Blocks)) {
		out := &d.blocks[b]
		out.params = f.Params(b)
		for _, in := range f.Code(b) {
			out.code = append(out.code, instr{in, f.Args(&in)})
		}
		for _, edge := range f.Out(b) {
			out.edges = append(out.edges, ir.Target{Block: edge.To, Args: f.EdgeArgs(&edge), Case: edge.Case})
		}
	}
	return d
}

func (d *draft) resolve(v ir.Value) ir.Value {
	for d.alias[v] != ir.None {
		v = d.alias[v]
	}
	return v
}

// replace makes every use of v a use of with, or of zero if with is v itself.
func (d *draft) replace(v, with ir.Value) {
	if d.resolve(with) == v {
		with = d.editor.Zero(d.source.Type(v))
	}
	d.alias[v] = with
}

func (b *block) terminator() ir.Op { return b.code[len(b.code)-1].Op }

func (b *block) terminate(op ir.Op, args []ir.Value, edges ...ir.Target) {
	b.code[len(b.code)-1], b.edges = instr{ir.Instr{Op: op}, args}, edges
}

// finish returns the function without its unreachable blocks, and without the parameters and instructions that were replaced.
func (d *draft) finish() *ir.Func {
	e := d.editor
	order := reachable(len(d.blocks), func(b ir.Block, visit func(ir.Block)) {
		for _, edge := range d.blocks[b].edges {
			visit(edge.Block)
		}
	})
	for _, b := range order {
		at := &d.blocks[b]
		e.Open(b, d.remaining(at.params, at.params)...)
		for _, in := range at.code {
			if d.alias[in.Result] == ir.None {
				e.Emit(in.Instr, d.remaining(in.args, nil)...)
			}
		}
		for _, edge := range at.edges {
			e.Edge(edge.Block, edge.Case, d.remaining(edge.Args, d.blocks[edge.Block].params)...)
		}
	}
	return e.Finish()
}

// remaining returns what has become of values, without those that go with a parameter that was replaced.
func (d *draft) remaining(values, params []ir.Value) (kept []ir.Value) {
	for i, v := range values {
		if params == nil || d.alias[params[i]] == ir.None {
			kept = append(kept, d.resolve(v))
		}
	}
	return kept
}

// reachable returns in ascending order the blocks that the first leads to.
func reachable(blocks int, successors func(b ir.Block, visit func(ir.Block))) []ir.Block {
	order, seen := []ir.Block{ir.Entry}, make([]bool, blocks)
	for i := 0; i < len(order); i++ {
		successors(order[i], func(to ir.Block) {
			if !seen[to] {
				seen[to], order = true, append(order, to)
			}
		})
	}
	slices.Sort(order)
	return order
}
