package shader

import (
	"slices"

	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/ir"
)

// writer makes a function from another that most instructions leave as they are.
// Values and operands keep their places, and blocks come in the same order.
type writer struct {
	from, to *ir.Func
	b        *ir.Builder // for literals alone
	pos      ir.Pos
	starts   []ir.Block // where each block of from starts
}

// begin opens the entry block, and returns the parameter that it adds. Extra is a guess at the instructions to come.
func (w *writer) begin(from, to *ir.Func, param ir.Type, extra int) ir.Value {
	to.ParamTypes = nil
	w.from, w.to, w.b, w.pos, w.starts = from, to, ir.NewBuilder(to), from.Pos, w.starts[:0]
	to.ParamTypes = append(slices.Clip(from.ParamTypes), param)
	to.Values, to.Operands, to.Names = withRoom(from.Values, 2*extra), withRoom(from.Operands, 2*extra), withRoom(from.Names, extra/4)
	to.Instrs, to.Edges = make([]ir.Instr, 0, len(from.Instrs)+extra), make([]ir.Edge, 0, len(from.Edges)+2)
	to.Blocks = make([]ir.BlockDef, 0, len(from.Blocks)+2)
	for i := range to.Values {
		if def := &to.Values[i]; def.Kind == ir.GlobalRef {
			def.Kind = ir.Undef
		}
	}
	self := w.named(w.b.Reserve(param), "invocation")
	to.Values[self].Kind = ir.Param
	w.open(ir.Entry)
	to.Blocks[ir.Entry].Params = w.list(append(from.Params(ir.Entry), self)...)
	return self
}

func withRoom[T any](items []T, room int) []T {
	return append(make([]T, 0, len(items)+room), items...)
}

func (w *writer) named(v ir.Value, hint string) ir.Value {
	w.to.Values[v].Hint, w.to.Names = ir.Name(len(w.to.Names)), append(w.to.Names, hint)
	return v
}

// open starts the copy of a block.
func (w *writer) open(block ir.Block) {
	w.starts = append(w.starts, ir.Block(len(w.to.Blocks)))
	w.start(w.from.Blocks[block])
}

func (w *writer) start(def ir.BlockDef) {
	def.Instrs.Start, def.Edges.Start = int32(len(w.to.Instrs)), int32(len(w.to.Edges))
	w.to.Blocks = append(w.to.Blocks, def)
}

func (w *writer) list(values ...ir.Value) ir.Span {
	w.to.Operands = append(w.to.Operands, values...)
	return ir.Span{Start: int32(len(w.to.Operands) - len(values)), End: int32(len(w.to.Operands))}
}

// emit appends an instruction. The edges of a terminator come before it.
func (w *writer) emit(in ir.Instr) {
	if w.to.Instrs = append(w.to.Instrs, in); in.Op.IsTerminator() {
		block := &w.to.Blocks[len(w.to.Blocks)-1]
		block.Instrs.End, block.Edges.End = int32(len(w.to.Instrs)), int32(len(w.to.Edges))
	}
}

func (w *writer) op(op ir.Op, t ir.Type, args ...ir.Value) (result ir.Value) {
	if t != ir.Void {
		result = w.b.Reserve(t)
		w.to.Values[result].Kind = ir.Result
	}
	w.emit(ir.Instr{Op: op, Result: result, Args: w.list(args...), Pos: w.pos})
	return result
}

// unless splits the block. If the condition holds, control goes to what leave writes, which must not come back.
func (w *writer) unless(condition ir.Value, leave func()) {
	next := ir.Block(len(w.to.Blocks))
	w.to.Edges = append(w.to.Edges, ir.Edge{To: ^next}, ir.Edge{To: ^(next + 1)}) // finish tells these from the old by their sign
	w.op(ir.OpBr, ir.Void, condition)
	w.start(ir.BlockDef{Pos: w.pos})
	leave()
	w.start(ir.BlockDef{Pos: w.pos, Frequency: w.to.Blocks[next-1].Frequency})
}

func (w *writer) finish() {
	for i := range w.to.Edges {
		if e := &w.to.Edges[i]; e.To < 0 {
			e.To = ^e.To
		} else {
			e.To = w.starts[e.To]
		}
	}
	w.to.Reindex()
}

// when splits the block, and runs what body writes, which is one block, only if the condition holds.
// Body returns values for the parameters, which are otherwise zero.
func (w *writer) when(condition ir.Value, params []ir.Value, body func() []ir.Value) {
	next := ir.Block(len(w.to.Blocks))
	zeros := make([]ir.Value, len(params))
	for i, param := range params {
		zeros[i] = w.b.Zero(w.to.Type(param))
		w.to.Values[param].Kind = ir.Param
	}
	w.to.Edges = append(w.to.Edges, ir.Edge{To: ^next}, ir.Edge{To: ^(next + 1), Args: w.list(zeros...)})
	w.op(ir.OpBr, ir.Void, condition)
	def := ir.BlockDef{Pos: w.pos, Frequency: w.to.Blocks[next-1].Frequency}
	w.start(def)
	results := w.list(body()...)
	w.to.Edges = append(w.to.Edges, ir.Edge{To: ^(next + 1), Args: results})
	w.op(ir.OpJump, ir.Void)
	def.Params = w.list(params...)
	w.start(def)
}

// cast returns the bits of a pointer or an i64 as another such type.
func (w *writer) cast(t ir.Type, v ir.Value) ir.Value {
	result := w.op(ir.OpOpaque, t, v)
	w.to.Instrs[len(w.to.Instrs)-1].Sym = int32(len(w.to.Names))
	w.to.Names = append(w.to.Names, opaque.Cast)
	return result
}
