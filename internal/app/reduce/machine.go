package reduce

import (
	"slices"

	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// machineReduction simplifies one block of a machine function, as a reduction does one of text IR.
type machineReduction func(d *machineDraft, b *machineBlock, chosen func() bool)

// machineDraft is a machine function in a form that is easy to edit.
type machineDraft struct {
	source *mir.Func
	values []regalloc.ValueDef
	blocks []machineBlock
}

type machineBlock struct {
	params []regalloc.Value
	code   []machineInstr
	edges  []int // of the source
}

type machineInstr struct {
	regalloc.Instr
	op       string
	operands []regalloc.Operand
}

func editMachine(funcs []*mir.Func, change machineReduction, chosen func() bool) []byte {
	var edited []*mir.Func
	for _, f := range funcs {
		d := newMachineDraft(f)
		for b := range d.blocks {
			change(d, &d.blocks[b], chosen)
		}
		edited = append(edited, d.finish())
	}
	return mir.Text(edited...)
}

func newMachineDraft(f *mir.Func) *machineDraft {
	d := &machineDraft{source: f, values: slices.Clone(f.Values), blocks: make([]machineBlock, len(f.Blocks))}
	for b, def := range f.Blocks {
		out := &d.blocks[b]
		out.params = f.Params(regalloc.Block(b))
		for i := int(def.Instrs.Start); i < int(def.Instrs.End); i++ {
			out.code = append(out.code, machineInstr{f.Instrs[i], f.Ops[i], slices.Clone(f.OperandsOf(i))})
		}
		out.edges = regalloc.Range(int(def.Edges.Start), int(def.Edges.End)-1)
	}
	return d
}

// undefine makes v a value that needs no definition.
func (d *machineDraft) undefine(v regalloc.Value) {
	d.values[v].Kind = regalloc.Remade
	if d.values[v].Class == regalloc.Memory {
		d.values[v].Kind = regalloc.Undefined
	}
}

func dropEdges(_ *machineDraft, b *machineBlock, chosen func() bool) {
	b.edges = slices.DeleteFunc(b.edges, func(int) bool { return chosen() })
}

func dropInstrs(d *machineDraft, b *machineBlock, chosen func() bool) {
	last := b.code[len(b.code)-1]
	b.code = append(slices.DeleteFunc(b.code[:len(b.code)-1], func(in machineInstr) bool {
		drop := chosen()
		for _, o := range in.operands {
			if drop && o.Writes {
				d.undefine(o.Value)
			}
		}
		return drop
	}), last)
}

func undefineParams(d *machineDraft, b *machineBlock, chosen func() bool) {
	for _, param := range b.params {
		if chosen() {
			d.undefine(param)
		}
	}
}

func dropOperands(d *machineDraft, b *machineBlock, chosen func() bool) {
	for i := range b.code {
		in := &b.code[i]
		for k := len(in.operands) - 1; k >= 0 && !in.IsCopy; k-- {
			if !chosen() {
				continue
			}
			if in.operands[k].Writes {
				d.undefine(in.operands[k].Value)
			}
			in.operands = slices.Delete(in.operands, k, k+1)
			for other := range in.operands {
				switch o := &in.operands[other]; {
				case o.Constraint == regalloc.Tied && int(o.Tie) == k:
					*o = d.plain(*o)
				case o.Constraint == regalloc.Tied && int(o.Tie) > k:
					o.Tie--
				}
			}
		}
	}
}

// plain returns an operand that asks for nothing.
func (d *machineDraft) plain(o regalloc.Operand) regalloc.Operand {
	plain := regalloc.Operand{Value: o.Value, Writes: o.Writes, IsLate: o.Writes}
	if d.values[o.Value].Class == regalloc.Memory {
		return plain.OrSlot()
	}
	return plain
}

func dropConstraints(d *machineDraft, b *machineBlock, chosen func() bool) {
	for i := range b.code {
		in := &b.code[i]
		if in.Clobber != regalloc.NoClobber && chosen() {
			in.Clobber = regalloc.NoClobber
		}
		for k, o := range in.operands {
			if o != d.plain(o) && chosen() {
				in.operands[k] = d.plain(o)
			}
		}
	}
}

// absorbSuccessor appends to a block the one that it alone leads to.
func absorbSuccessor(d *machineDraft, b *machineBlock, chosen func() bool) {
	if len(b.edges) != 1 {
		return
	}
	to := d.source.Edges[b.edges[0]].To
	entered := 0
	for _, edge := range d.source.Edges {
		if edge.To == to {
			entered++
		}
	}
	if next := &d.blocks[to]; next != b && entered == 1 && len(next.params) == 0 && chosen() {
		b.code, b.edges = slices.Concat(b.code, next.code), next.edges
		next.edges = nil
	}
}

// finish returns the function without its unreachable blocks, and without the parameters that need no definition.
func (d *machineDraft) finish() *mir.Func {
	source := d.source
	f := &mir.Func{Func: &regalloc.Func{Name: source.Name, Machine: source.Machine, Values: d.values}, Spellings: source.Spellings}
	list := func(values, params []regalloc.Value) regalloc.Span {
		start := int32(len(f.Lists))
		for i, v := range values {
			if d.values[params[i]].Kind == regalloc.Computed {
				f.Lists = append(f.Lists, v)
			}
		}
		return regalloc.Span{Start: start, End: int32(len(f.Lists))}
	}
	order := reachable(len(d.blocks), func(b regalloc.Block, visit func(regalloc.Block)) {
		for _, e := range d.blocks[b].edges {
			visit(source.Edges[e].To)
		}
	})
	for _, b := range order {
		def, block := source.Blocks[b], &d.blocks[b]
		def.Params = list(block.params, block.params)
		def.Instrs.Start, def.Edges.Start = int32(len(f.Instrs)), int32(len(f.Edges))
		for _, in := range block.code {
			in.Operands = regalloc.Span{Start: int32(len(f.Operands)), End: int32(len(f.Operands) + len(in.operands))}
			f.Operands, f.Instrs, f.Ops = append(f.Operands, in.operands...), append(f.Instrs, in.Instr), append(f.Ops, in.op)
		}
		for _, e := range block.edges {
			edge := source.Edges[e]
			to, _ := slices.BinarySearch(order, edge.To)
			f.Edges = append(f.Edges, regalloc.Edge{To: regalloc.Block(to), Args: list(source.Args(e), d.blocks[edge.To].params), Kind: edge.Kind})
		}
		def.Instrs.End, def.Edges.End = int32(len(f.Instrs)), int32(len(f.Edges))
		f.Blocks, f.Labels = append(f.Blocks, def), append(f.Labels, source.Labels[b])
	}
	return f
}
