package shader

import (
	"slices"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/opaque"
	"github.com/coalesce/coalesce/ir"
)

// writer edits a function that is to have no globals.
type writer struct {
	edit.Editor
	draft []ir.Value // the input's operands, to be changed before their instructions are written
}

// begin opens the entry block, and returns the parameter that it adds, first or last.
func (w *writer) begin(f *ir.Func, param ir.Type, first bool) ir.Value {
	w.Read(f)
	w.Amend()
	w.Out.Names = slices.Grow(w.Out.Names, 4)
	w.draft = append(w.draft[:0], f.Operands...)
	for i := range w.Out.Values {
		if def := &w.Out.Values[i]; def.Kind == ir.GlobalRef {
			def.Kind = ir.Undef
		}
	}
	self := w.named(w.Reserve(param), "invocation")
	if first {
		w.Open(ir.Entry, append([]ir.Value{self}, f.Params(ir.Entry)...)...)
	} else {
		w.Open(ir.Entry, append(f.Params(ir.Entry), self)...)
	}
	return self
}

func (w *writer) drafted(s ir.Span) []ir.Value { return w.draft[s.Start:s.End:s.End] }

func (w *writer) named(v ir.Value, hint string) ir.Value {
	w.Out.Values[v].Hint = w.Name(hint)
	return v
}

// unless splits the block. If the condition holds, control goes to what leave writes, which must not come back.
func (w *writer) unless(condition ir.Value, leave func()) {
	out, rest := w.NewBlock(), w.NewBlock()
	w.Branch(condition, ir.To(out), ir.To(rest))
	w.Open(out).Frequency = 0
	leave()
	w.Open(rest)
}

// when splits the block, and runs what body writes only if the condition holds.
// Body returns values for the parameters, which are otherwise zero.
func (w *writer) when(condition ir.Value, params []ir.Value, body func() []ir.Value) {
	inside, rest := w.NewBlock(), w.NewBlock()
	zeros := make([]ir.Value, len(params))
	for i, param := range params {
		zeros[i], w.Out.Values[param].Kind = w.Zero(w.Out.Type(param)), ir.Param
	}
	w.Branch(condition, ir.To(inside), ir.To(rest, zeros...))
	w.Open(inside)
	w.Jump(rest, body()...)
	w.Open(rest, params...)
}

// cast returns the bits of a pointer or an i64 as another such type.
func (w *writer) cast(t ir.Type, v ir.Value) ir.Value {
	result := w.Reserve(t)
	w.Emit(ir.Instr{Op: ir.OpOpaque, Result: result, Sym: int32(w.Name(opaque.Cast)), Pos: w.Pos}, v)
	return result
}
