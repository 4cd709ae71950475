package phielim

import (
	"slices"

	"github.com/coalesce/coalesce/coalesce"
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
	w := rewriter{Plan: p, out: f.Blank()}
	w.out.Source, w.out.Names = f, slices.Clip(f.Names)
	w.out.Operands = make([]ir.Value, 0, len(f.Operands)+len(p.moves))
	w.out.Instrs = make([]ir.Instr, 0, len(f.Instrs)+p.Totals.Moves+p.Totals.Splits)
	w.out.Edges = make([]ir.Edge, 0, len(f.Edges)+p.Totals.Splits)
	w.numberBlocks()
	w.copyValues()
	for b := range ir.Block(len(f.Blocks)) {
		if p.Blocks[b].Reachable {
			w.block(b)
			w.splitEdges(b)
		}
	}
	w.out.Reindex()
	return w.out
}

// RegisterValue returns the value that stands for r in the result of Rewrite.
func (p *Plan) RegisterValue(r coalesce.Reg) ir.Value { return ir.Value(len(p.Func.Values) + int(r)) }

type rewriter struct {
	*Plan
	out     *ir.Func
	blockID []ir.Block
	splitID []ir.Block // by edge
	args    []ir.Value
}

// numberBlocks puts each edge's own block right after the edge's source.
func (w *rewriter) numberBlocks() {
	f := w.Func
	w.blockID, w.splitID = make([]ir.Block, len(f.Blocks)), make([]ir.Block, len(f.Edges))
	next := ir.Entry
	for b := range f.Blocks {
		if !w.Blocks[b].Reachable {
			continue
		}
		w.blockID[b] = next
		next++
		for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
			if w.ownsBlock(e) {
				w.splitID[e] = next
				next++
			}
		}
	}
	w.out.Blocks = make([]ir.BlockDef, 0, next)
}

func (w *rewriter) ownsBlock(e int32) bool {
	return w.Edges[e].Place == OwnBlock && w.Edges[e].Leader == e
}

// copyValues leaves each parameter and result Reserved until it is emitted.
func (w *rewriter) copyValues() {
	f, out := w.Func, w.out
	out.Values = append(make([]ir.ValueDef, 0, len(f.Values)+len(w.Registers)), f.Values...)
	for v := range f.Values {
		switch def := &out.Values[v]; def.Kind {
		case ir.Param, ir.Result:
			def.Kind = ir.Reserved
		case ir.Composite:
			def.Index = int32(len(out.Operands))
			out.Operands = append(out.Operands, f.Elements(ir.Value(v))...)
		}
	}
	plainTaken, temp := make([]bool, len(f.Names)), ir.Name(0)
	for r, reg := range w.Registers {
		def := ir.ValueDef{Type: reg.Type, Kind: ir.Register, Flags: reg.Flags, Class: reg.Class, Block: w.blockID[w.Declare[r]], Hint: reg.Name}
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
		out.Values = append(out.Values, def)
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
	return w.name("tmp")
}

// home returns where v is in the output.
func (w *rewriter) home(v ir.Value) ir.Value {
	if r := w.RegOf[v]; r != coalesce.NoReg {
		return w.RegisterValue(r)
	}
	return v
}

func (w *rewriter) define(v ir.Value, kind ir.ValueKind) ir.Value {
	if v != ir.None && w.RegOf[v] == coalesce.NoReg {
		w.out.Values[v].Kind = kind
	}
	return w.home(v)
}

func (w *rewriter) staysPhi(param ir.Value) bool {
	return w.RegOf[param] == coalesce.NoReg && !w.Dead(param)
}

func (w *rewriter) operands(values ...ir.Value) ir.Span {
	start := int32(len(w.out.Operands))
	w.out.Operands = append(w.out.Operands, values...)
	return w.operandsSince(start)
}

func (w *rewriter) operandsSince(start int32) ir.Span {
	return ir.Span{Start: start, End: int32(len(w.out.Operands))}
}

func (w *rewriter) begin(def ir.BlockDef) {
	def.Instrs.Start, def.Edges.Start = int32(len(w.out.Instrs)), int32(len(w.out.Edges))
	w.out.Blocks = append(w.out.Blocks, def)
}

func (w *rewriter) end() {
	def := &w.out.Blocks[len(w.out.Blocks)-1]
	def.Instrs.End, def.Edges.End = int32(len(w.out.Instrs)), int32(len(w.out.Edges))
}

func (w *rewriter) block(b ir.Block) {
	f, def := w.Func, w.Func.Blocks[b]
	start := int32(len(w.out.Operands))
	for _, param := range f.Params(b) {
		if b == ir.Entry || w.staysPhi(param) {
			w.operands(w.define(param, ir.Param))
		}
	}
	def.Params, def.Added = w.operandsSince(start), false
	if def.Label == 0 && w.blockID[b] != b {
		def.Label = w.name(f.Label(b))
	}
	w.begin(def)
	for _, e := range f.In(b) {
		if w.Edges[e].Place == TargetStart {
			w.emitMoves(w.Moves(int(e)), def.Pos)
		}
	}
	w.emitMoves(w.SharedMoves(b), def.Pos)
	code := f.Code(b)
	for i := range code[:len(code)-1] {
		w.instr(code[i])
	}
	w.terminate(b)
	w.end()
}

func (w *rewriter) instr(in ir.Instr) {
	args := w.Func.Args(&in)
	inPlace := in.Op == ir.OpUpdate && w.RegOf[in.Result] != coalesce.NoReg
	in.Result = w.define(in.Result, ir.Result)
	if inPlace && w.home(args[0]) != in.Result && !w.Func.IsUndef(args[0]) {
		w.move(in.Result, w.home(args[0]), in.Pos)
	}
	start := int32(len(w.out.Operands))
	for _, arg := range args {
		w.operands(w.home(arg))
	}
	if in.Args = w.operandsSince(start); inPlace {
		w.out.Operands[start] = in.Result
	}
	w.out.Instrs = append(w.out.Instrs, in)
}

func (w *rewriter) move(dst, src ir.Value, pos ir.Pos) {
	w.out.Instrs = append(w.out.Instrs, ir.Instr{Op: ir.OpMove, Result: dst, Args: w.operands(src), Pos: pos})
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
func (w *rewriter) phiArgs(e int32, movesFollow bool) ir.Span {
	f, edge := w.Func, &w.Func.Edges[e]
	w.args = w.args[:0]
	for i, param := range f.Params(edge.To) {
		if !w.staysPhi(param) {
			continue
		}
		arg := w.home(f.EdgeArgs(edge)[i])
		if def := w.out.Values[arg]; movesFollow && def.Kind == ir.Register {
			def.Kind = ir.Result
			w.out.Values = append(w.out.Values, def)
			w.move(ir.Value(len(w.out.Values)-1), arg, f.Terminator(edge.From).Pos)
			arg = ir.Value(len(w.out.Values) - 1)
		}
		w.args = append(w.args, arg)
	}
	return w.operands(w.args...)
}

func (w *rewriter) terminate(b ir.Block) {
	f, end := w.Func, *w.Func.Terminator(b)
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		edge, plan := ir.Edge{To: w.blockID[f.Edges[e].To], Case: f.Edges[e].Case}, w.Edges[e]
		if plan.Place == OwnBlock {
			edge.To = w.splitID[plan.Leader]
		} else {
			edge.Args = w.phiArgs(e, plan.Place == SourceEnd)
		}
		if plan.Place == SourceEnd {
			w.emitMoves(w.Moves(int(e)), end.Pos)
		}
		w.out.Edges = append(w.out.Edges, edge)
	}
	w.instr(end)
}

func (w *rewriter) splitEdges(b ir.Block) {
	f, pos := w.Func, w.Func.Terminator(b).Pos
	for e := f.Blocks[b].Edges.Start; e < f.Blocks[b].Edges.End; e++ {
		if !w.ownsBlock(e) {
			continue
		}
		to := f.Edges[e].To
		w.begin(ir.BlockDef{Label: w.name(plainLabel(f, b) + "." + plainLabel(f, to)), Added: true, Pos: pos})
		args := w.phiArgs(e, true)
		w.emitMoves(w.Moves(int(e)), pos)
		w.out.Instrs = append(w.out.Instrs, ir.Instr{Op: ir.OpJump, Pos: pos})
		w.out.Edges = append(w.out.Edges, ir.Edge{To: w.blockID[to], Args: args})
		w.end()
	}
}

func (w *rewriter) name(text string) ir.Name {
	w.out.Names = append(w.out.Names, text)
	return ir.Name(len(w.out.Names) - 1)
}

func plainLabel(f *ir.Func, b ir.Block) string {
	if label := f.Names[f.Blocks[b].Label]; label != "" {
		return label
	}
	return f.Label(b)
}
