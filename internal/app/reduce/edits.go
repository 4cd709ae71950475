package reduce

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// reduction simplifies one block. It calls chosen once for each site where it
// could, and changes those for which that is true. The result need not be valid.
type reduction func(d *draft, b ir.Block, chosen func() bool)

func returnEarly(d *draft, b ir.Block, chosen func() bool) {
	if len(d.blocks[b].edges) == 0 || !chosen() {
		return
	}
	var result []ir.Value
	if t := d.source.Result; t != ir.Void {
		result = append(result, d.editor.Zero(t))
	}
	d.blocks[b].terminate(ir.OpRet, result)
}

func takeEdge(i int) reduction {
	return func(d *draft, b ir.Block, chosen func() bool) {
		if at := &d.blocks[b]; at.terminator() != ir.OpJump && i < len(at.edges) && chosen() {
			at.terminate(ir.OpJump, nil, at.edges[i])
		}
	}
}

func dropCases(d *draft, b ir.Block, chosen func() bool) {
	if at := &d.blocks[b]; at.terminator() == ir.OpSwitch {
		at.edges = at.edges[:1+len(slices.DeleteFunc(at.edges[1:], func(ir.Target) bool { return chosen() }))]
	}
}

func zeroResults(d *draft, b ir.Block, chosen func() bool) {
	d.blocks[b].code = slices.DeleteFunc(d.blocks[b].code, func(in instr) bool {
		drop := !in.Op.IsTerminator() && chosen()
		if drop && in.Result != ir.None {
			d.replace(in.Result, in.Result)
		}
		return drop
	})
}

func dropParams(d *draft, b ir.Block, chosen func() bool) {
	for _, param := range d.blocks[b].params {
		if chosen() {
			d.replace(param, param)
		}
	}
}

// forwardOperands replaces a result by one of its operands, or a parameter by one of its arguments.
func forwardOperands(d *draft, b ir.Block, chosen func() bool) {
	f := d.source
	forward := func(v, with ir.Value) {
		if v != ir.None && f.Type(v) == f.Type(with) && chosen() && d.alias[v] == ir.None {
			d.replace(v, with)
		}
	}
	for i, param := range f.Params(b) {
		for _, e := range f.In(b) {
			forward(param, f.EdgeArgs(&f.Edges[e])[i])
		}
	}
	for _, in := range d.blocks[b].code {
		for _, arg := range in.args {
			forward(in.Result, arg)
		}
	}
}

// mergeBlocks appends to a block the one that only it jumps to.
func mergeBlocks(d *draft, b ir.Block, chosen func() bool) {
	for at := &d.blocks[b]; at.terminator() == ir.OpJump; {
		edge := at.edges[0]
		if edge.Block == b || len(d.source.In(edge.Block)) > 1 || !chosen() {
			return
		}
		next := &d.blocks[edge.Block]
		for i, param := range next.params {
			d.replace(param, edge.Args[i])
		}
		at.code, at.edges = slices.Concat(at.code[:len(at.code)-1], next.code), next.edges
		*next = block{code: []instr{{Instr: ir.Instr{Op: ir.OpUnreachable}}}}
	}
}

// skipBlocks leads an edge past a block that does nothing but jump.
func skipBlocks(d *draft, b ir.Block, chosen func() bool) {
	for i := range d.blocks[b].edges {
		edge := &d.blocks[b].edges[i]
		next := &d.blocks[edge.Block]
		if len(next.code) > 1 || next.terminator() != ir.OpJump || !chosen() {
			continue
		}
		args := slices.Clone(next.edges[0].Args)
		for at, arg := range args {
			if param := slices.Index(next.params, arg); param >= 0 {
				args[at] = edge.Args[param]
			}
		}
		edge.Block, edge.Args = next.edges[0].Block, args
	}
}
