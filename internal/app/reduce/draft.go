package reduce

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// draft is a function in a form that is easy to edit.
type draft struct {
	source *ir.Func
	values []ir.ValueDef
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
	d := &draft{source: f, values: slices.Clone(f.Values), alias: map[ir.Value]ir.Value{}, blocks: make([]block, len(f.Blocks))}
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

func (d *draft) zero(t ir.Type) ir.Value {
	def := ir.ValueDef{Type: t, Kind: ir.Zero}
	if t.IsScalar() {
		def.Kind = ir.Const
	}
	d.values = append(d.values, def)
	return ir.Value(len(d.values) - 1)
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
		with = d.zero(d.values[v].Type)
	}
	d.alias[v] = with
}

func (b *block) terminator() ir.Op { return b.code[len(b.code)-1].Op }

func (b *block) terminate(op ir.Op, args []ir.Value, edges ...ir.Target) {
	b.code[len(b.code)-1], b.edges = instr{ir.Instr{Op: op}, args}, edges
}

// finish returns the function without its unreachable blocks, and without the parameters and instructions that were replaced.
func (d *draft) finish() *ir.Func {
	f := d.source.Blank()
	f.Values, f.Names, f.Operands = d.values, d.source.Names, slices.Clone(d.source.Operands)
	operands := func(values, owners []ir.Value) ir.Span {
		start := int32(len(f.Operands))
		for i, v := range values {
			if owners == nil || d.alias[owners[i]] == ir.None {
				f.Operands = append(f.Operands, d.resolve(v))
			}
		}
		return ir.Span{Start: start, End: int32(len(f.Operands))}
	}
	order := d.reachable()
	for _, b := range order {
		def := d.source.Blocks[b]
		def.Params = operands(d.blocks[b].params, d.blocks[b].params)
		def.Instrs.Start, def.Edges.Start = int32(len(f.Instrs)), int32(len(f.Edges))
		for _, in := range d.blocks[b].code {
			if d.alias[in.Result] == ir.None {
				in.Args = operands(in.args, nil)
				f.Instrs = append(f.Instrs, in.Instr)
			}
		}
		for _, edge := range d.blocks[b].edges {
			to, _ := slices.BinarySearch(order, edge.Block)
			f.Edges = append(f.Edges, ir.Edge{To: ir.Block(to), Args: operands(edge.Args, d.blocks[edge.Block].params), Case: edge.Case})
		}
		def.Instrs.End, def.Edges.End = int32(len(f.Instrs)), int32(len(f.Edges))
		f.Blocks = append(f.Blocks, def)
	}
	f.Reindex()
	f.ParamTypes = nil
	for _, param := range f.Params(ir.Entry) {
		f.ParamTypes = append(f.ParamTypes, f.Type(param))
	}
	return f
}

func (d *draft) reachable() []ir.Block {
	order, seen := []ir.Block{ir.Entry}, make([]bool, len(d.blocks))
	for i := 0; i < len(order); i++ {
		for _, edge := range d.blocks[order[i]].edges {
			if !seen[edge.Block] {
				seen[edge.Block], order = true, append(order, edge.Block)
			}
		}
	}
	slices.Sort(order)
	return order
}
