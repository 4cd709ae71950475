package phielim

import (
	"cmp"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
)

// RewriteModule returns a copy of m in which each function that has a plan is rewritten.
func RewriteModule(m *ir.Module, plans []*Plan) *ir.Module {
	var funcs []*ir.Func
	for _, plan := range plans {
		if f := plan.Rewrite(); f != nil {
			funcs = append(funcs, f)
		}
	}
	return m.With(funcs...)
}

// Rewrite returns the phi-free form of the function, without its unreachable
// blocks. Values keep their ids, and register r becomes RegisterValue(r).
// A plan that did not come from Eliminate gives nil.
func (p *Plan) Rewrite() *ir.Func {
	if p == nil || p.Allocation == nil {
		return nil
	}
	f := p.Func
	w := rewriter{Plan: p, Editor: edit.New(f), splitID: make([]ir.Block, len(f.Edges))}
	w.Begin(p.Totals.Moves + p.Totals.Splits + len(p.Registers)/2)
	w.Out.Source = cmp.Or(f.Source, f)
	for v := range w.Out.Values {
		w.Out.Values[v].Variable = 0
	}
	w.addRegisters()
	for b := range ir.Block(len(f.Blocks)) {
		if p.Blocks[b].Reachable {
			w.block(b)
			w.splitEdges(b)
		}
	}
	for r, b := range p.Declare {
		w.Out.Values[p.RegisterValue(coalesce.Reg(r))].Block = w.Placed(b)
	}
	return w.Finish()
}

// RegisterValue returns the value that stands for r in the result of Rewrite.
func (p *Plan) RegisterValue(r coalesce.Reg) ir.Value { return ir.Value(len(p.Func.Values) + int(r)) }

type rewriter struct {
	*Plan
	*edit.Editor
	splitID []ir.Block // by edge
	args    []ir.Value
}

// ownBlock returns the block that holds the moves of edge e.
func (w *rewriter) ownBlock(e int32) ir.Block {
	if w.splitID[e] == ir.Entry {
		w.splitID[e] = w.NewBlock()
	}
	return w.splitID[e]
}

func (w *rewriter) addRegisters() {
	f := w.Func
	plainTaken, temp := make([]bool, len(f.Names)), ir.Name(0)
	for _, reg := range w.Registers {
		def := ir.ValueDef{Type: reg.Type, Kind: ir.Register, Flags: reg.Flags, Class: reg.Class, Hint: reg.Name}
		switch {
		case len(reg.Members) == 0:
			if temp == 0 {
				temp = w.tempHint()
			}
			def.Hint = temp
		case reg.Name == 0 || plainTaken[reg.Name]:
			def.Name = w.memberSpelling(reg)
		default:
			plainTaken[reg.Name] = true
		}
		w.Add(def)
	}
}

// memberSpelling names a register after a member rather than by counting, so
// that an edit elsewhere in the source does not rename it.
func (w *rewriter) memberSpelling(reg coalesce.Register) ir.Name {
	f := w.Func
	for _, v := range reg.Members {
		if def := &f.Values[v]; def.Hint == reg.Name && f.Names[def.Name] != f.Names[def.Hint] {
			return def.Name
		}
	}
	return 0
}

// tempHint reuses the function's own hint "tmp" if it has one, since equal hints must have equal ids.
func (w *rewriter) tempHint() ir.Name {
	for _, reg := range w.Registers {
		if w.Func.Names[reg.Name] == "tmp" {
			return reg.Name
		}
	}
	return w.Name("tmp")
}

// home returns where v is in the output.
func (w *rewriter) home(v ir.Value) ir.Value {
	if r := w.RegOf[v]; r != coalesce.NoReg {
		return w.RegisterValue(r)
	}
	return w.Origin(v)
}

func (w *rewriter) staysPhi(param ir.Value) bool {
	return w.RegOf[param] == coalesce.NoReg && !w.Dead(param)
}

func (w *rewriter) block(b ir.Block) {
	f := w.Func
	w.args = w.args[:0]
	for _, param := range f.Params(b) {
		if b == ir.Entry || w.staysPhi(param) {
			w.args = append(w.args, w.home(param))
		}
	}
	def := w.Open(b, w.args...)
	def.Added = false
	if def.Label == 0 && w.Placed(b) != b {
		def.Label = w.Name(f.Label(b))
	}
	for _, e := range f.In(b) {
		if w.Edges[e].Place == TargetStart {
			w.emitMoves(w.Moves(int(e)), def.Pos)
		}
	}
	w.emitMoves(w.SharedMoves(b), def.Pos)
	code := f.Code(b)
	for i := range code[:len(code)-1] {
		if code[i].Op == ir.OpCopy {
			w.copy(code[i])
		} else {
			w.instr(code[i])
		}
	}
	w.terminate(b)
}

// copy writes a copy into a register as the move that it is, and leaves out one that does nothing.
func (w *rewriter) copy(in ir.Instr) {
	f, v := w.Func, in.Result
	operand := f.Args(&in)[0]
	switch dst, src := w.home(v), w.home(operand); {
	case w.Dead(v) || dst == src:
	case w.RegOf[v] == coalesce.NoReg || f.Type(v) != f.Type(operand):
		w.instr(in)
	case !f.IsUndef(w.Origin(operand)):
		w.move(dst, src, in.Pos)
	}
}

func (w *rewriter) instr(in ir.Instr) {
	args := w.Func.Args(&in)
	inPlace := in.Op == ir.OpUpdate && w.RegOf[in.Result] != coalesce.NoReg
	in.Result = w.home(in.Result)
	if inPlace && w.home(args[0]) != in.Result && !w.Func.IsUndef(w.Origin(args[0])) {
		w.move(in.Result, w.home(args[0]), in.Pos)
	}
	w.args = w.args[:0]
	for _, arg := range args {
		w.args = append(w.args, w.home(arg))
	}
	if inPlace {
		w.args[0] = in.Result
	}
	w.Emit(in, w.args...)
}

func (w *rewriter) move(dst, src ir.Value, pos ir.Pos) {
	w.Emit(ir.Instr{Op: ir.OpMove, Result: dst, Pos: pos}, src)
}

func (w *rewriter) emitMoves(moves []Move, pos ir.Pos) {
	for _, m := range moves {
		if m.Src == coalesce.NoReg {
			w.move(w.RegisterValue(m.Dst), m.Value, pos)
		} else {
			w.move(w.RegisterValue(m.Dst), w.RegisterValue(m.Src), pos)
		}
	}
}

// phiArgs returns what edge e passes to the parameters that stay phis. If
// moves follow, arguments in registers are first saved from them.
func (w *rewriter) phiArgs(e int32, movesFollow bool) []ir.Value {
	f, edge := w.Func, &w.Func.Edges[e]
	w.args = w.args[:0]
	for i, param := range f.Params(edge.To) {
		if !w.staysPhi(param) {
			continue
		}
		arg := w.home(f.EdgeArgs(edge)[i])
		if def := w.Out.Values[arg]; movesFollow && def.Kind == ir.Register {
			def.Kind = ir.Result
			saved := w.Add(def)
			w.move(saved, arg, f.Terminator(edge.From).Pos)
			arg = saved
		}
		w.args = append(w.args, arg)
	}
	return w.args
}

func (w *rewriter) terminate(b ir.Block) {
	f, end := w.Func, *w.Func.Terminator(b)
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		edge, plan := &f.Edges[e], w.Edges[e]
		if plan.Place == OwnBlock {
			w.Edge(w.ownBlock(plan.Leader), edge.Case)
		} else {
			w.Edge(edge.To, edge.Case, w.phiArgs(e, plan.Place == SourceEnd)...)
		}
		if plan.Place == SourceEnd {
			w.emitMoves(w.Moves(int(e)), end.Pos)
		}
	}
	w.instr(end)
}

// splitEdges puts the blocks of b's edges right after it.
func (w *rewriter) splitEdges(b ir.Block) {
	f := w.Func
	w.Pos = f.Terminator(b).Pos
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		if w.Edges[e].Place != OwnBlock || w.Edges[e].Leader != e {
			continue
		}
		to := f.Edges[e].To
		def := w.Open(w.ownBlock(e))
		def.Label = w.Name(plainLabel(f, b) + "." + plainLabel(f, to))
		def.Added, def.Frequency = true, 0
		args := w.phiArgs(e, true)
		w.emitMoves(w.Moves(int(e)), w.Pos)
		w.Jump(to, args...)
	}
}

func plainLabel(f *ir.Func, b ir.Block) string {
	if label := f.Names[f.Blocks[b].Label]; label != "" {
		return label
	}
	return f.Label(b)
}
