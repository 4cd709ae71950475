package widen

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/pass/uniform"
	"github.com/coalesce/coalesce/ir"
)

// step is what stands for a step of the plan.
type step struct {
	block     ir.Block // in which it goes on, once some way leads to it
	continues bool     // that block has the end of the step before
	mask      *mask
	odds      odds
	gathered  ir.Variable // the lanes that wait for it, if it gathers them
	forget    []variables // for the way into a loop: what no lane needs from an earlier visit
}

// variables hold the parts of a value. The builder puts them into SSA for the new control flow.
type variables struct {
	first ir.Variable
	count int
	typ   ir.Type
}

// holder carries a value to where its definition may no longer dominate.
type holder struct {
	incoming variables  // of a parameter
	last     variables  // as the latest round of its loop left it
	kept     variables  // as each lane left it
	scope    dom.LoopID // the outermost loop after which it is read
}

func (w *widener) declare(kind uniform.Kind, t ir.Type) (v variables) {
	v.count, v.typ = partTypes(kind, t)
	v.first = w.b.Declare(v.typ, "")
	for range v.count - 1 {
		w.b.Declare(v.typ, "")
	}
	return v
}

func (w *widener) get(v variables) (all parts) {
	for i := range v.count {
		all[i] = w.b.Get(v.first + ir.Variable(i))
	}
	return all
}

func (w *widener) set(v variables, all parts) {
	for i := range v.count {
		w.b.Set(v.first+ir.Variable(i), all[i])
	}
}

// forget keeps what a variable held in an earlier round from staying live.
func (w *widener) forget(v variables) {
	for i := range v.count {
		w.b.Set(v.first+ir.Variable(i), w.b.Undef(v.typ))
	}
}

func (w *widener) holderOf(v ir.Value) *holder {
	if w.held[v] == nil {
		w.held[v] = &w.holders.Take(1)[0]
		w.held[v].scope = w.Tree.LoopOf(w.f.Values[v].Block)
	}
	return w.held[v]
}

// prepare makes the variables and the locals.
func (w *widener) prepare() {
	w.steps[0].odds = odds{1, 1}
	for at := uniform.Step(1); at < w.Last(); at++ {
		place := w.Steps[at]
		w.guess(at)
		if w.Gathers(at) {
			w.steps[at].gathered = w.b.Declare(bools, "")
		}
		if place.Role != uniform.Body {
			continue
		}
		for _, param := range w.f.Params(place.Block) {
			w.holderOf(param).incoming = w.declare(w.Shape(param).Kind, w.f.Type(param))
		}
	}
	w.weigh(0)
	w.setFrequency(ir.Entry)
	for _, b := range w.Tree.Order {
		code := w.f.Code(b)
		for i := range code {
			switch in := &code[i]; in.Op {
			case ir.OpAccess:
			case ir.OpLocal:
				w.values[in.Result].parts[0] = w.b.Op(ir.OpLocal, w.pointerTo(w.interleaved(w.f.Info(in.Result).Elem)))
			default:
				w.noteReads(w.f.Args(in), w.Of(b))
			}
		}
		for _, edge := range w.f.Out(b) {
			w.noteReads(w.f.EdgeArgs(&edge), w.Of(b))
		}
	}
	for _, h := range w.held {
		if h != nil && h.kept.count > 0 {
			enter := &w.steps[w.Of(w.Tree.Loops[h.scope].Header)-1]
			enter.forget = append(enter.forget, h.kept)
		}
	}
}

func (w *widener) noteReads(values []ir.Value, at uniform.Step) {
	for _, v := range values {
		for in := w.f.Def(v); isAddress(w.f, in); in = w.f.Def(v) {
			w.noteReads(w.f.Args(in)[1:], at)
			v = w.f.Args(in)[0]
		}
		def := &w.f.Values[v]
		w.isRead[v] = true
		if def.IsLiteral() || w.isLocal(v) || !w.Leaves(def.Block, at) {
			continue
		}
		h := w.holderOf(v)
		for outer := w.Tree.Loops[h.scope].Parent; outer != dom.NoLoop && w.Leaves(w.Tree.Loops[outer].Header, at); outer = w.Tree.Loops[outer].Parent {
			h.scope = outer
		}
		if !w.Outlives(v, at) && h.last.count == 0 {
			h.last = w.declare(w.Shape(v).Kind, def.Type)
		} else if w.Outlives(v, at) && h.kept.count == 0 {
			h.kept = w.declare(uniform.Varying, def.Type)
		}
	}
}

func (w *widener) define(v ir.Value, as value) {
	w.values[v] = as
	if hint := w.f.Hint(v); hint != "" && as.Kind != uniform.Ordered {
		for _, part := range as.parts {
			if part != ir.None && w.b.Def(part).Hint == 0 && !w.b.Def(part).IsLiteral() {
				w.b.SetHint(part, hint)
			}
		}
	}
	if h := w.held[v]; h != nil {
		w.set(h.last, as.parts)
		if h.kept.count > 0 {
			w.set(h.kept, w.blend(w.vector(w.mask), as, w.get(h.kept)))
		}
	}
}

// run writes a step.
func (w *widener) run(at uniform.Step) {
	plan, place := &w.Plans[at], w.Steps[at]
	w.b.SetBlock(w.steps[at].block)
	w.b.SetPos(w.f.Blocks[place.Block].Pos)
	if w.Gathers(at) {
		w.steps[at].mask = maskOf(w.b.Get(w.steps[at].gathered))
	}
	w.at, w.mask = at, w.steps[plan.Mask].mask
	w.weigh(at)
	if plan.MayBeEmpty {
		w.skipIfEmpty(plan.Waiting)
	} else if !w.steps[at].continues {
		w.setFrequency(w.b.Block())
	}
	switch place.Role {
	case uniform.Enter:
		for _, v := range w.steps[at].forget {
			w.forget(v)
		}
		w.send(at+1, w.mask, false)
		w.proceed(w.With(plan.Waiting, at+1))
	case uniform.Latch:
		w.send(w.Of(place.Block), w.mask, false)
		w.b.Jump(w.steps[w.Of(place.Block)].block)
	default:
		w.body(place.Block, plan.Waiting)
	}
}

// end writes the step at which all lanes have returned.
func (w *widener) end() {
	if last := w.steps[w.Last()]; last.continues {
		w.b.SetBlock(last.block)
	} else {
		w.weigh(0)
		w.b.SetBlock(w.blockOf(w.Last()))
		w.setFrequency(w.b.Block())
	}
	w.b.Ret(ir.None)
}

// skipIfEmpty goes on with the step at hand only if a lane runs.
func (w *widener) skipIfEmpty(waiting []uniform.Step) {
	some, weight := w.newBlock(w.label(w.at)), w.weight
	w.weight /= w.steps[w.at].odds.entered()
	if !w.steps[w.at].continues {
		w.setFrequency(w.b.Block())
	}
	w.count(1)
	w.release(waiting)
	w.b.Branch(w.anyRuns(w.mask), ir.To(some), ir.To(w.blockOf(waiting[0])))
	w.b.SetBlock(some)
	w.weight = weight
}

// othersHaveEnded reports whether the lanes that do not run a step have nothing left to do.
func (w *widener) othersHaveEnded(at uniform.Step) bool {
	return !slices.ContainsFunc(w.Plans[at].Waiting, func(other uniform.Step) bool {
		return other != w.Last() && w.f.Code(w.Steps[other].Block)[0].Op != ir.OpRet
	})
}

func (w *widener) label(at uniform.Step) string {
	if place := w.Steps[at]; place.Role == uniform.Body {
		return w.f.Names[w.f.Blocks[place.Block].Label]
	}
	return ""
}

// blockOf returns the block in which a step other than the first starts.
func (w *widener) blockOf(at uniform.Step) ir.Block {
	s := &w.steps[at]
	if s.block == ir.Entry {
		s.block = w.b.NewBlock(w.label(at))
	}
	return s.block
}

func (w *widener) body(b ir.Block, waiting []uniform.Step) {
	for _, param := range w.f.Params(b) {
		if b != ir.Entry {
			w.define(param, value{Shape: w.Shape(param), typ: w.f.Type(param), parts: w.get(w.held[param].incoming)})
		}
	}
	code := w.f.Code(b)
	for i := range code[:len(code)-1] {
		w.valueLists, w.lists = w.valueLists[:0], w.lists[:0]
		w.instruction(&code[i])
	}
	last, edges := &code[len(code)-1], w.f.Out(b)
	w.b.SetPos(last.Pos)
	w.countNarrow(last)
	switch {
	case len(edges) == 0:
		w.proceed(w.With(waiting, w.Last()))
	case last.Op == ir.OpJump:
		w.proceed(w.take(&edges[0], w.mask, waiting))
	case w.Diverges(w.at):
		for i, m := range w.split(make([]*mask, 0, 2), last, edges) {
			waiting = w.take(&edges[i], m, waiting)
		}
		w.proceed(waiting)
	default:
		w.branch(last, edges, waiting)
	}
}

// split appends, to no masks, the lanes that take each edge of a branch.
func (w *widener) split(masks []*mask, branch *ir.Instr, edges []ir.Edge) []*mask {
	by := w.operand(w.f.Args(branch)[0])
	if branch.Op == ir.OpBr {
		taken := w.narrowed(by, false)
		return append(masks, taken, w.others(taken))
	}
	masks = append(masks, make([]*mask, len(edges))...)
	selector, matched := w.component(by, 0), w.b.Const(bools, 0)
	for i := 1; i < len(edges); i++ {
		matches := w.op(ir.OpEq, bools, selector, w.b.Const(across(by.typ), edges[i].Case))
		masks[i] = w.narrowed(varying(ir.Bool, parts{matches}), false)
		matched = w.op(ir.OpOr, bools, matched, matches)
	}
	masks[0] = w.narrowed(varying(ir.Bool, parts{matched}), true)
	return masks
}

// branch keeps one on which all lanes agree.
func (w *widener) branch(in *ir.Instr, edges []ir.Edge, waiting []uniform.Step) {
	w.count(1)
	w.weight /= float32(len(edges))
	targets := make([]ir.Target, 0, 2)
	for i := range edges {
		targets = append(targets, ir.Target{Block: w.newBlock(w.label(w.Target(&edges[i]))), Case: edges[i].Case})
	}
	if by := w.operand(w.f.Args(in)[0]).parts[0]; in.Op == ir.OpBr {
		w.b.Branch(by, targets[0], targets[1])
	} else {
		w.b.Switch(by, targets[0], targets[1:]...)
	}
	for i := range edges {
		w.b.SetBlock(targets[i].Block)
		w.proceed(w.take(&edges[i], w.mask, waiting))
	}
}

// take sends some lanes along an edge, to wait at its end, and returns where lanes wait then.
func (w *widener) take(edge *ir.Edge, m *mask, waiting []uniform.Step) []uniform.Step {
	target := w.Target(edge)
	_, others := slices.BinarySearch(waiting, target)
	if w.Plans[target].Branch == edge {
		w.steps[target].mask = m
	}
	w.send(target, m, others)
	args := w.operands(w.f.EdgeArgs(edge))
	for i, param := range w.f.Params(edge.To) {
		switch incoming := w.held[param].incoming; {
		case others:
			w.set(incoming, w.blend(w.vector(m), args[i], w.get(incoming)))
		case w.Shape(param).Kind == uniform.Varying:
			w.set(incoming, w.spread(args[i]))
		default:
			w.set(incoming, args[i].parts)
		}
	}
	return w.With(waiting, target)
}

// send adds lanes to those that wait at a step, of which there may be others.
func (w *widener) send(at uniform.Step, m *mask, others bool) {
	if !w.Gathers(at) {
		return
	}
	all := w.vector(m)
	if others {
		all = w.op(ir.OpOr, bools, w.b.Get(w.steps[at].gathered), all)
	}
	w.b.Set(w.steps[at].gathered, all)
}

// proceed goes to the first step at which lanes may wait. If nothing else does, that step goes on in the same block.
func (w *widener) proceed(waiting []uniform.Step) {
	w.release(waiting)
	if next := waiting[0]; w.Plans[next].Arrivals == 1 && w.Steps[next-1].Role != uniform.Enter {
		w.steps[next].block, w.steps[next].continues = w.b.Block(), true
	} else {
		w.b.Jump(w.blockOf(next))
	}
}

// release empties the steps at which only other ways to the next leave lanes waiting.
func (w *widener) release(waiting []uniform.Step) {
	for _, at := range w.Plans[waiting[0]].Waiting {
		if _, found := slices.BinarySearch(waiting, at); found || at == w.Last() {
			continue
		}
		if w.Gathers(at) {
			w.b.Set(w.steps[at].gathered, w.b.Const(bools, 0))
		}
		for _, param := range w.f.Params(w.Steps[at].Block) {
			w.forget(w.held[param].incoming)
		}
	}
}
