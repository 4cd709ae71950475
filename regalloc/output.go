package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
)

// output gathers what each side has decided into the Result.
type output struct {
	Result
	*partTable
	edits         []placedEdit // in the order in which to make those of one instruction or edge
	starts        []Loc        // by part, for live parameters
	groups        int32
	used, changed set
	joiner        halfJoiner
	placer        edgePlacer
}

type placedEdit struct {
	Edit
	span *Span // that it goes in
}

func (o *output) reset(t *partTable) {
	f, old := t.f, &o.Result
	o.Result = Result{
		Func: f, Order: old.Order[:0], Locs: scratch.Sized(old.Locs, int(t.spareLoc(part(len(t.parts))))), Edits: old.Edits,
		Instrs: scratch.Zeroed(old.Instrs, len(f.Instrs)), Edges: scratch.Zeroed(old.Edges, len(f.Edges)), Blocks: scratch.Zeroed(old.Blocks, len(f.Blocks)),
		Slots: old.Slots[:0], Saved: old.Saved[:0], Values: scratch.Filled(old.Values, len(f.Values), ValueResult{Group: -1}),
		Arrivals: old.Arrivals[:0], Files: scratch.Zeroed(old.Files, len(t.layout.files)),
	}
	clear(o.Locs[:len(f.Operands)])
	o.partTable, o.edits, o.starts = t, o.edits[:0], scratch.Zeroed(o.starts, len(t.parts))
	o.groups = 0
	o.used, o.changed = scratch.Zeroed(o.used, t.layout.words), scratch.Zeroed(o.changed, t.layout.words)
}

func (o *output) addSide(s *side) {
	trace := &s.trace
	o.used.addAll(trace.used)
	o.changed.addAll(trace.changed)
	for _, operand := range trace.inSlot {
		o.Locs[operand.at] = s.slots.loc(s.homeOf(operand.group))
	}
	o.edits = slices.Grow(o.edits, len(trace.steps)+len(s.spiller.homed)-len(trace.runs)/o.layout.words)
	o.addStoresAfterDefinitions(s)
	o.addSteps(s, trace.steps[trace.walked:s.hoister.hoisted]) // the stores at the starts of blocks come first
	o.addSteps(s, trace.steps[:trace.walked])
	o.addSteps(s, trace.steps[s.hoister.hoisted:])
	for _, e := range s.edges {
		if e.weight > 0 { // else only the other side may reach it
			o.Edges[e.source].Weight = e.weight
		}
	}
	if len(o.Order) == 0 {
		o.Order = append(o.Order, s.order...)
		for _, b := range s.order {
			o.Blocks[b].Weight = s.weight(b)
		}
	}
	o.addValues(s)
	for _, c := range s.lowerer.copier.crossings {
		o.addCrossing(c)
	}
	for id, limit := range s.limits.files {
		if file := &o.layout.files[id]; file.Granule > 0 {
			o.Files[id].Peak += (limit.peak + int(file.scale) - 1) / int(file.scale)
		}
	}
}

func (o *output) addStoresAfterDefinitions(s *side) {
	for _, p := range s.spiller.homed {
		info, spill := &o.parts[p], &s.spiller.spills[p]
		if !info.is(isParam) && spill.storeIn == refTo(info.block) {
			spill.storeIn = 0 // it may be listed again
			next := o.f.Blocks[info.block].Instrs.Start + int32(info.defined-s.blocks[info.block].start)
			o.addStep(s, &step{dst: o.home(p), src: s.trace.births[p], from: p, to: p}, &o.Instrs[next])
		}
	}
}

func (o *output) addSteps(s *side, steps []step) {
	for i := range steps {
		switch step := &steps[i]; {
		case step.kind == runStep || step.kind == droppedStep:
		case step.instr < 0:
			o.addStep(s, step, &o.Edges[^step.instr].Edits)
		default:
			o.addStep(s, step, &o.Instrs[step.instr])
		}
	}
}

func (o *output) addStep(s *side, step *step, span *Span) {
	edit, file := o.add(span), o.parts[step.from].file
	edit.Dst, edit.Src = s.slots.loc(step.dst), s.slots.loc(step.src)
	edit.Kind = KindOf(edit.Dst, edit.Src)
	if edit.Src.IsReg() {
		file = edit.Src.File()
		o.used.add(step.src)
	}
	if edit.Dst.IsReg() {
		file = edit.Dst.File()
		o.changed.add(step.dst)
		o.used.add(step.dst)
	}
	edit.Half = file != noFile && o.layout.files[file].scale == 2
	if step.kind == exchangeStep {
		edit.Kind = Exchange
		o.changed.add(step.src)
	}
	if step.kind == exchangeStep || step.from == noPart {
		edit.Bytes = o.layout.shapes[o.layout.files[file].unit].bytes
	} else {
		o.name(edit, step.from, step.to)
	}
}

// KindOf returns the kind of the edit that fills dst from src, which is NoLoc for a remade value.
func KindOf(dst, src Loc) EditKind {
	switch {
	case src == NoLoc:
		return Remake
	case dst.IsSlot() && src.IsSlot():
		return SlotMove
	case dst.IsSlot():
		return Spill
	case src.IsSlot():
		return Reload
	}
	return Move
}

// name says what an edit carries.
func (o *output) name(edit *Edit, from, to part) {
	source, target := &o.parts[from], &o.parts[to]
	edit.Value, edit.Part, edit.Bytes = source.value, source.offset, min(source.bytes, target.bytes)
	if edit.Kind == Remake {
		edit.Value, edit.Part = source.remakes, source.remakesOffset
	}
	if !edit.Half {
		edit.Part /= 2
	}
	if target.value != edit.Value {
		edit.For = target.value
	}
}

func (o *output) addCrossing(c crossing) {
	at := o.spareLoc(c.dst)
	edit := o.add(&o.Instrs[c.instr])
	*edit = Edit{Kind: Move, Dst: o.Locs[at+1], Src: o.Locs[at], Half: c.size == 1 && o.halves(c.dst) == 1}
	o.name(edit, c.src.part, c.dst)
	if c.src.offset != o.parts[c.src.part].offset {
		edit.Src, edit.Part = edit.Src.Upper(), c.src.offset
	}
	edit.Bytes = int32(c.size) * o.parts[c.dst].bytes
}

// add returns a new edit, which it counts downwards in the end of its span, until sortEdits.
func (o *output) add(span *Span) *Edit {
	span.End--
	added := scratch.Push(&o.edits)
	added.span = span
	return &added.Edit
}

func (o *output) addValues(s *side) {
	o.groups = numberGroups(o.Values, s.defs, o.parts, o.groups)
	for _, p := range s.spiller.homed {
		if info := &o.parts[p]; info.file == noFile {
			o.Values[info.value].Slot = s.slots.loc(o.home(p))
		}
	}
	for _, p := range s.params {
		// A parameter has its register only if something reads that before writing it.
		if r := s.trace.births[p]; s.cleaner.readAt(o.parts[p].block).has(r) {
			o.starts[p] = o.layout.locs[r]
		} else if s.spiller.spills[p].atHome {
			o.starts[p] = s.slots.loc(o.home(p))
		}
	}
}

// numberGroups numbers from next on, and returns the number after the last.
func numberGroups(values []ValueResult, defs []part, parts []partInfo, next int32) int32 {
	for _, p := range defs {
		info := &parts[p]
		if info.group == noPart || info.offset != 0 {
			continue
		}
		if !info.is(isTracked) { // then it is on its own
			values[info.value].Group = next
			next++
			continue
		}
		leader := &values[parts[info.group].value]
		if leader.Group < 0 {
			leader.Group = next
			next++
		}
		values[info.value].Group = leader.Group
	}
	return next
}

func (o *output) finish(s *side) *Result {
	o.Locs = o.Locs[:len(o.f.Operands)]
	o.sortEdits()
	if o.layout == o.f.Machine.halved {
		o.joiner.join(&o.Result, o.layout)
	}
	o.placer.place(&o.Result, s)
	o.listArrivals()
	o.LayOutSlots()
	for r := range o.used.all {
		reg := o.layout.locs[r]
		o.Files[reg.File()].Registers = reg.Number() + 1
	}
	for id, file := range o.layout.files {
		if file.Granule > 0 {
			o.Files[id].Step = round.Up(o.Files[id].Registers, file.Granule)
		}
	}
	o.changed.intersection(o.changed, o.layout.calleeSaved)
	for r := range o.changed.all {
		o.Saved = append(o.Saved, o.layout.locs[r]&^upperBit)
	}
	o.Saved = slices.Compact(o.Saved)
	o.CountEdits()
	return &o.Result
}

// sortEdits gives each span a run of the edits.
func (o *output) sortEdits() {
	o.Edits = scratch.Sized(o.Edits, len(o.edits))
	next := int32(0)
	for i := range o.edits {
		span := o.edits[i].span
		if span.End < 0 {
			count := -span.End
			*span = Span{Start: next, End: next}
			next += count
		}
		o.Edits[span.End] = o.edits[i].Edit
		span.End++
	}
}

func (o *output) listArrivals() {
	for _, b := range o.Order {
		start := int32(len(o.Arrivals))
		for _, param := range o.f.Params(b) {
			first, end := o.partsOf(param)
			for p := first; p < end; p++ {
				if o.starts[p] != NoLoc {
					half := o.parts[p].file != noFile && o.halves(p) == 1
					o.Arrivals = append(o.Arrivals, Arrival{param, uint8(p - first), half, o.starts[p]})
				}
			}
		}
		o.Blocks[b].Arrivals = Span{Start: start, End: int32(len(o.Arrivals))}
	}
}

// CountEdits sets Stats from the Edits.
func (r *Result) CountEdits() {
	stats := Stats{}
	for i := range r.Edits {
		edit, moves := &r.Edits[i], &stats.Moves
		if edit.Half {
			moves = &stats.HalfMoves
		}
		switch edit.Kind {
		case Move:
			if edit.Dst.File() == edit.Src.File() {
				*moves++
			}
		case Exchange:
			*moves += 2
		case Spill:
			stats.Spills++
		case Reload:
			stats.Reloads++
		case Remake:
			stats.Remakes++
		case SlotMove:
			if r.Func.Values[edit.Value].Class == Memory {
				stats.Moves++
			} else {
				stats.Spills++
				stats.Reloads++
			}
		}
	}
	r.Stats = stats
}
