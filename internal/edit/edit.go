// Package edit is how a pass writes a new function from an old one, which it never changes.
//
// Values keep their ids, so what a pass does not care about it copies as it is.
// This one turns every negation into a subtraction:
//
//	e := edit.New(f)
//	e.Begin(0)
//	for in := range e.Instrs() {
//		if in.Op == ir.OpNeg {
//			e.Replace(in, ir.OpSub, e.Zero(f.Type(in.Result)), f.Args(in)[0])
//		} else {
//			e.Copy(in)
//		}
//	}
//	return e.Finish()
//
// Blocks are written one after the other, in any order, and go by their numbers
// in the old function until Finish. One that is never opened is dropped. Nothing
// is verified: a front end, whose input may be wrong, uses an ir.Builder.
package edit

import (
	"iter"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Editor reads one function and writes another. The zero Editor is ready for
// Read, and reuses its own memory from function to function.
type Editor struct {
	In  *ir.Func
	Out *ir.Func // until Finish, only its signature, Values and Names are meaningful; a hot loop may append to Instrs and Operands itself
	Pos ir.Pos   // of the instructions and blocks that are made from now on
	Err error    // the first failure of Must, after which nothing that the editor writes is of use

	tree    dom.Tree
	hasTree bool
	source  ir.Block   // the block of In that was opened last
	spare   ir.Func    // see Recycle
	placed  []ir.Block // by block of In, then of NewBlock: its number in Out
}

// Size is how much a pass expects to write. A wrong guess costs only time.
type Size struct{ Values, Instrs, Operands, Blocks, Edges int }

// New returns an editor that reads f.
func New(f *ir.Func) *Editor { return &Editor{In: f} }

// Read turns to f, and forgets the analyses of the function before.
func (e *Editor) Read(f *ir.Func) { e.In, e.Out, e.hasTree = f, nil, false }

// Tree returns the dominators, loops and block weights of In. They are computed at most once.
func (e *Editor) Tree() *dom.Tree {
	if !e.hasTree {
		e.tree.Compute(e.In)
		e.hasTree = true
	}
	return &e.tree
}

// Begin starts a function with the values and names of In, and room for so many
// more instructions. A parameter or result that is never written stays reserved.
func (e *Editor) Begin(extra int) {
	in := e.In
	e.BeginEmpty(Size{
		Values: len(in.Values) + 2*extra, Instrs: len(in.Instrs) + extra, Operands: len(in.Operands) + 2*extra,
		Blocks: len(in.Blocks) + 2, Edges: len(in.Edges) + 2,
	})
	e.Out.Values = append(e.Out.Values[:0], in.Values...)
	for v := range e.Out.Values {
		switch def := &e.Out.Values[v]; def.Kind {
		case ir.Param, ir.Result:
			def.Kind = ir.Reserved
		case ir.Composite:
			def.Index = e.list(in.Elements(ir.Value(v))).Start
		}
	}
}

// Amend is Begin for a pass that changes little, and defines every value of In again.
// Out starts with the operands of In too, so that Keep has next to nothing to do.
func (e *Editor) Amend() {
	in := e.In
	e.BeginEmpty(Size{Values: len(in.Values) * 3 / 2, Instrs: len(in.Instrs) * 3 / 2, Operands: len(in.Operands) * 2, Blocks: len(in.Blocks), Edges: len(in.Edges)})
	e.Out.Values, e.Out.Operands = append(e.Out.Values[:0], in.Values...), append(e.Out.Operands, in.Operands...)
}

// Keep appends instructions of In as they are, after Amend. No terminator may be among them.
func (e *Editor) Keep(code ir.Span) {
	e.Out.Instrs = append(e.Out.Instrs, e.In.Instrs[code.Start:code.End]...)
}

// BeginEmpty is Begin for a pass that makes every value anew, and so cannot Copy.
func (e *Editor) BeginEmpty(size Size) {
	out := e.In.Blank()
	out.Names = slices.Clip(e.In.Names)
	out.Values = append(take(&e.spare.Values, size.Values), ir.ValueDef{})
	out.Instrs, out.Operands = take(&e.spare.Instrs, size.Instrs), take(&e.spare.Operands, size.Operands)
	out.Blocks, out.Edges = take(&e.spare.Blocks, size.Blocks), take(&e.spare.Edges, size.Edges)
	e.Out, e.Pos = out, e.In.Pos
	e.source = ir.Entry
	e.placed = scratch.Filled(e.placed, len(e.In.Blocks), ir.NoBlock)
}

// take returns an empty slice with room for n elements, which is the spare one if that will do.
func take[T any](spare *[]T, n int) []T {
	taken := *spare
	if cap(taken) < n {
		return make([]T, 0, n)
	}
	*spare = nil
	return taken[:0]
}

// Recycle lets the next function that is begun have the memory of f's body, which nothing may use or share any more.
func (e *Editor) Recycle(f *ir.Func) {
	e.spare.Values, e.spare.Instrs, e.spare.Operands, e.spare.Blocks, e.spare.Edges = f.Values, f.Instrs, f.Operands, f.Blocks, f.Edges
}

// Instrs opens each block of In and yields its instructions, with Pos set to
// theirs. A pass that adds parameters or a prologue opens the entry itself, first.
func (e *Editor) Instrs() iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for b := range ir.Block(len(e.In.Blocks)) {
			if e.placed[b] == ir.NoBlock {
				e.Open(b, e.In.Params(b)...)
			}
			code := e.In.Code(b)
			for i := range code {
				e.Pos = code[i].Pos
				if !yield(&code[i]) {
					return
				}
			}
		}
	}
}

// Source returns the block of In that is being rewritten.
func (e *Editor) Source() ir.Block { return e.source }

// NewBlock returns the number of a block that In does not have.
func (e *Editor) NewBlock() ir.Block {
	e.placed = append(e.placed, ir.NoBlock)
	return ir.Block(len(e.placed) - 1)
}

// Open ends the block being written and starts b. A new block runs as often as
// Source. The caller may change the description, other than its spans, until the next Open.
func (e *Editor) Open(b ir.Block, params ...ir.Value) *ir.BlockDef {
	e.close()
	out := e.Out
	e.placed[b] = ir.Block(len(out.Blocks))
	def := scratch.Push(&out.Blocks)
	if int(b) < len(e.In.Blocks) {
		*def = e.In.Blocks[b]
		e.source = b
	} else {
		def.Pos, def.Frequency = e.Pos, e.In.Blocks[e.source].Frequency
	}
	def.Params = e.list(params)
	def.Instrs.Start, def.Edges.Start = int32(len(out.Instrs)), int32(len(out.Edges))
	for _, param := range params {
		e.define(param, ir.Param)
	}
	return def
}

func (e *Editor) close() {
	if out := e.Out; len(out.Blocks) > 0 {
		def := &out.Blocks[len(out.Blocks)-1]
		def.Instrs.End, def.Edges.End = int32(len(out.Instrs)), int32(len(out.Edges))
	}
}

// Placed returns the number in Out of a block that has been opened.
func (e *Editor) Placed(b ir.Block) ir.Block { return e.placed[b] }

// Emit appends an instruction like in, but with the given operands.
func (e *Editor) Emit(in ir.Instr, args ...ir.Value) {
	e.define(in.Result, ir.Result)
	in.Args = e.list(args)
	e.Out.Instrs = append(e.Out.Instrs, in)
}

// define leaves alone a register of the phi-free form, which may be assigned many times.
func (e *Editor) define(v ir.Value, kind ir.ValueKind) {
	if def := &e.Out.Values[v]; v != ir.None && def.Kind == ir.Reserved {
		def.Kind = kind
	}
}

// Copy appends an instruction of In as it is. The terminator of Source takes its edges along.
func (e *Editor) Copy(in *ir.Instr) {
	e.Emit(*in, e.In.Args(in)...)
	if in.Op.IsTerminator() {
		for _, edge := range e.In.Out(e.source) {
			e.Edge(edge.To, edge.Case, e.In.EdgeArgs(&edge)...)
		}
	}
}

// Replace appends another operation that gives the result of in.
func (e *Editor) Replace(in *ir.Instr, op ir.Op, args ...ir.Value) {
	e.Emit(ir.Instr{Op: op, Result: in.Result, Pos: in.Pos}, args...)
}

// Op appends a new instruction and returns its result, or None if t is Void.
func (e *Editor) Op(op ir.Op, t ir.Type, args ...ir.Value) (result ir.Value) {
	if t != ir.Void {
		result = e.Reserve(t)
	}
	e.Emit(ir.Instr{Op: op, Result: result, Pos: e.Pos}, args...)
	return result
}

// Edge adds the next edge of the block's terminator. Only a case of a switch has a selector.
func (e *Editor) Edge(to ir.Block, selector uint64, args ...ir.Value) {
	e.Out.Edges = append(e.Out.Edges, ir.Edge{To: to, Args: e.list(args), Case: selector})
}

// Jump ends the block with an edge to another.
func (e *Editor) Jump(to ir.Block, args ...ir.Value) {
	e.Op(ir.OpJump, ir.Void)
	e.Edge(to, 0, args...)
}

// Branch ends the block with a choice between two edges.
func (e *Editor) Branch(condition ir.Value, ifTrue, ifFalse ir.Target) {
	e.Op(ir.OpBr, ir.Void, condition)
	e.Edge(ifTrue.Block, 0, ifTrue.Args...)
	e.Edge(ifFalse.Block, 0, ifFalse.Args...)
}

func (e *Editor) list(values []ir.Value) ir.Span {
	out := e.Out
	start := int32(len(out.Operands))
	for _, v := range values { //nolint:staticcheck // for so few, a loop beats the call to memmove
		out.Operands = append(out.Operands, v)
	}
	return ir.Span{Start: start, End: start + int32(len(values))}
}

// Finish returns the function. Its parameters are those of its first block.
func (e *Editor) Finish() *ir.Func {
	e.close()
	out := e.Out
	for i := range out.Edges {
		out.Edges[i].To = e.placed[out.Edges[i].To]
	}
	out.Reindex()
	params := out.Params(ir.Entry)
	if !slices.EqualFunc(params, out.ParamTypes, func(v ir.Value, t ir.Type) bool { return out.Type(v) == t }) {
		out.ParamTypes = make([]ir.Type, len(params))
		for i, param := range params {
			out.ParamTypes[i] = out.Type(param)
		}
	}
	return out
}

// FinishTight is Finish for a function that is kept. That gets just the memory that it needs, and the next one has the rest.
func (e *Editor) FinishTight() *ir.Func {
	const large = 1 << 16 // a copy would only raise the peak
	f := e.Finish()
	if len(f.Values) > large {
		return f
	}
	e.Recycle(f)
	f.Values, f.Instrs, f.Operands = slices.Clone(f.Values), slices.Clone(f.Instrs), slices.Clone(f.Operands)
	f.Blocks, f.Edges = slices.Clone(f.Blocks), slices.Clone(f.Edges)
	return f
}
