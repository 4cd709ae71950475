package spirv

import (
	"cmp"
	"iter"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// edgeWriter is the part of funcWriter that writes moves on edges.
//
// Structured control flow does not let every edge have a block of its own: a back
// edge must come from the block that leaves the loop, and a case that another falls
// into must stay a target of its switch. There are three shapes:
//
//	split:  merge M; br c, N, B      N: moves; br A
//	nest:   merge X; br c, N, X      N: moves; br A      X: br B
//	guard:  merge G; br c, N, G      N: moves; br G      G: the original terminator
//
// A selection header can split. A conditional break or continue has no merge, and
// nests. Every other edge is guarded, which is always valid. All new blocks come
// after the source's own code and hold only moves, and a guard reconverges at
// once, so every other instruction is reached by the same invocations as before.
type edgeWriter struct {
	parents    []uint32         // by edge: the label of the block that it leaves in the output
	ownLabels  []uint32         // by edge that leads others: the label of its own block
	phiArgs    map[int32]uint32 // by operand of an edge: its id, if the parameter stays a phi
	phis       []openPhi
	terminator spv.Inst
	headerAt   []int32 // by block: where in code its branch is, if it heads an if
}

// openPhi is an OpPhi whose operands are still to be filled in.
type openPhi struct {
	param ir.Value
	at    int // in code
}

func (w *funcWriter) beginEdges() {
	edges := len(w.f.Edges)
	w.parents, w.ownLabels = scratch.Sized(w.parents, edges), scratch.Sized(w.ownLabels, edges)
	w.headerAt = scratch.Zeroed(w.headerAt, len(w.f.Blocks))
	w.phiArgs, w.phis = map[int32]uint32{}, w.phis[:0]
}

func (w *funcWriter) startPiece(label uint32) {
	w.labelAt = len(w.code)
	w.code.add(spv.OpLabel, label)
	w.label, w.firstID = label, w.bound
}

// enter writes the phis that stay, and the moves at the start of a block.
func (w *funcWriter) enter() {
	params := w.f.Params(w.block)
	if w.block == ir.Entry || len(params) == 0 {
		return
	}
	for _, param := range params {
		if id := w.f.Values[param].ID; w.staysPhi(param) {
			w.openPhi(param)
		} else if id != 0 {
			w.gone[id] = true
		}
		if r := w.regOf[param]; r != coalesce.NoReg {
			w.registers[r].holds = param
		}
	}
	for _, e := range w.f.In(w.block) {
		if w.plan.Edges[e].Place == phielim.TargetStart {
			w.move(w.plan.Moves(int(e)))
		}
	}
	w.move(w.plan.SharedMoves(w.block))
}

// parentEdges yields one edge into b from each of its parents.
func (w *funcWriter) parentEdges(b ir.Block) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		edges := w.f.In(b)
		for i, e := range edges {
			if (i == 0 || w.f.Edges[edges[i-1]].From != w.f.Edges[e].From) && !yield(e) {
				return
			}
		}
	}
}

func (w *funcWriter) openPhi(param ir.Value) {
	w.operands = w.operands[:0]
	for range w.parentEdges(w.block) {
		w.operands = append(w.operands, 0, 0)
	}
	if 3+len(w.operands) > spv.MaxWords {
		panic(refusal{w.f.Errorf(w.f.DefPos(param), "OpPhi: %d parents are more than one instruction can hold", len(w.operands)/2)})
	}
	w.phis = append(w.phis, openPhi{param, len(w.code) + 3})
	w.code.addWith(w.operands, spv.OpPhi, w.typeID(param), w.own(param))
	w.keepResult(param)
}

func (w *funcWriter) completePhis() {
	for _, phi := range w.phis {
		def, at := &w.f.Values[phi.param], phi.at
		for e := range w.parentEdges(def.Block) {
			w.code[at], w.code[at+1] = w.phiArgs[w.f.Edges[e].Args.Start+def.Index], w.parents[e]
			at += 2
		}
	}
}

func (w *funcWriter) move(moves []phielim.Move) {
	for _, m := range moves {
		if m.Src == coalesce.NoReg {
			w.code.add(spv.OpStore, w.registers[m.Dst].variable, w.read(m.Value))
		} else {
			w.code.add(spv.OpStore, w.registers[m.Dst].variable, w.load(m.Src))
		}
	}
}

// leave writes the end of a block: the moves of its edges, its merge instruction and its terminator.
func (w *funcWriter) leave(in spv.Inst) {
	w.terminator = append(w.terminator[:0], w.readOperands(in)...)
	edges := w.f.Blocks[w.block].Edges
	w.readPhiArgs(edges)
	var merge spv.Inst
	if at := w.body.blocks[w.block].merge; at != 0 {
		merge = w.inst(int(at))
	}
	switch {
	case !w.moveBeforeBranch(edges):
		w.finish(merge, edges)
	case merge == nil:
		w.nestOrGuard(edges)
	case merge.Op() == spv.OpLoopMerge:
		w.closeHeader(merge)
		w.nestOrGuard(edges)
	case w.canSplit(merge, edges):
		w.code = append(w.code, merge...)
		w.noteHeader(merge, len(w.code))
		w.branch(edges, 0)
	default:
		w.guard(edges)
		w.finish(merge, edges)
	}
}

func (w *funcWriter) readPhiArgs(edges ir.Span) {
	for e := edges.Start; e < edges.End; e++ {
		edge := &w.f.Edges[e]
		for i, param := range w.f.Params(edge.To) {
			if at := edge.Args.Start + int32(i); w.staysPhi(param) {
				w.phiArgs[at] = w.read(w.f.Operands[at])
			}
		}
	}
}

// moveBeforeBranch writes the moves that can precede the terminator, and reports whether others remain.
func (w *funcWriter) moveBeforeBranch(edges ir.Span) (remain bool) {
	oneWay := true
	for e := edges.Start; e < edges.End; e++ {
		if w.plan.Edges[e].Place == phielim.SourceEnd {
			w.move(w.plan.Moves(int(e)))
		}
		remain = remain || w.hasOwnBlock(e)
		oneWay = oneWay && w.plan.Edges[e].Leader == edges.Start
	}
	if remain && oneWay {
		w.move(w.plan.Moves(int(edges.Start)))
	}
	return remain && !oneWay
}

func (w *funcWriter) hasOwnBlock(e int32) bool { return w.plan.Edges[e].Place == phielim.OwnBlock }

func (w *funcWriter) labelOf(e int32) uint32 { return w.body.blocks[w.f.Edges[e].To].label }

// finish writes the terminator.
func (w *funcWriter) finish(merge spv.Inst, edges ir.Span) {
	w.code = append(w.code, merge...)
	w.noteHeader(merge, len(w.code))
	w.code = append(w.code, w.terminator...)
	for e := edges.Start; e < edges.End; e++ {
		w.parents[e] = w.label
	}
}

// closeHeader ends a loop header before its branch, which is then free to have a merge of its own.
func (w *funcWriter) closeHeader(merge spv.Inst) {
	next, start := w.newID(), len(w.code)
	w.code = append(w.code, merge...)
	if slices.ContainsFunc(w.f.Out(w.block), func(edge ir.Edge) bool { return edge.To == w.block }) {
		w.code[start+2] = next // a single-block loop gets a continue target
	}
	w.code.add(spv.OpBranch, next)
	w.startPiece(next)
}

func (w *funcWriter) canSplit(merge spv.Inst, edges ir.Span) bool {
	for e := edges.Start; e < edges.End; e++ {
		intoCase := w.terminator.Op() == spv.OpSwitch && w.labelOf(e) != merge[1]
		if w.hasOwnBlock(e) && (intoCase || w.f.Edges[e].To <= w.block) {
			return false
		}
	}
	return true
}

// branch writes the terminator with each edge that has a block of its own led
// there, and then those blocks. If join is not 0, all ways end there instead of at their targets.
func (w *funcWriter) branch(edges ir.Span, join uint32) {
	stride, start := 1, len(w.code)
	if w.terminator.Op() == spv.OpSwitch {
		stride = switchStride(w.f.Type(w.f.Args(w.f.Terminator(w.block))[0]))
	}
	w.code = append(w.code, w.terminator...)
	for e := edges.Start; e < edges.End; e++ {
		if w.hasOwnBlock(e) && w.plan.Edges[e].Leader == e {
			w.ownLabels[e] = w.newID()
		}
		target := &w.code[start+2+stride*int(e-edges.Start)]
		*target, w.parents[e] = cmp.Or(join, *target), w.label
		if w.hasOwnBlock(e) {
			*target = w.ownLabels[w.plan.Edges[e].Leader]
			w.parents[e] = *target
		}
	}
	for e := edges.Start; e < edges.End; e++ {
		if w.hasOwnBlock(e) && w.plan.Edges[e].Leader == e {
			w.startPiece(w.ownLabels[e])
			w.move(w.plan.Moves(int(e)))
			w.code.add(spv.OpBranch, cmp.Or(join, w.labelOf(e)))
		}
	}
}

func (w *funcWriter) guard(edges ir.Span) {
	join := w.newID()
	w.code.add(spv.OpSelectionMerge, join, 0)
	w.branch(edges, join)
	w.startPiece(join)
}

func (w *funcWriter) nestOrGuard(edges ir.Span) {
	exit := w.nestableExit(edges)
	if exit < 0 {
		w.guard(edges)
		w.finish(nil, edges)
		return
	}
	inner, after := w.newID(), w.newID()
	w.terminator[2], w.terminator[3] = after, after
	w.terminator[2+exit-edges.Start] = inner
	w.code.add(spv.OpSelectionMerge, after, 0)
	w.code = append(w.code, w.terminator...)
	w.edgeBlock(inner, exit)
	w.edgeBlock(after, edges.Start+edges.End-1-exit)
}

// nestableExit returns an edge of a conditional branch that may be taken from inside a new selection, or -1.
func (w *funcWriter) nestableExit(edges ir.Span) int32 {
	exit := int32(-1)
	for e := edges.Start; e < edges.End; e++ {
		to := w.f.Edges[e].To
		if to <= w.block || w.terminator.Op() != spv.OpBranchConditional {
			return -1
		}
		if w.body.blocks[to].exit && (exit < 0 || w.hasOwnBlock(e)) {
			exit = e
		}
	}
	return exit
}

func (w *funcWriter) edgeBlock(label uint32, e int32) {
	w.startPiece(label)
	if w.hasOwnBlock(e) {
		w.move(w.plan.Moves(int(e)))
	}
	w.code.add(spv.OpBranch, w.labelOf(e))
	w.parents[e] = label
}
