package check

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

const allBytes = math.MaxInt32

// tracer writes the trace of one view of an allocation.
type tracer struct {
	*allocation
	view    view
	hoisted bool // edits go before terminators wherever the result allows that
	trace   Trace

	scratchRank []int32 // by cell: 1 + the place of its register among its file's scratch
	dirty       []Loc   // the scratch cells that may hold something
	moment      []uint8 // by operand of the current instruction
	vals        []Val
}

func newTracer(a *allocation, v view, hoisted bool) *tracer {
	t := &tracer{allocation: a, view: v, hoisted: hoisted, scratchRank: make([]int32, len(a.written))}
	t.trace.events = make([]event, 0, (len(a.Locs)+2*len(a.Edits))*int(a.cells.perReg))
	t.trace.origins = make([]origin, len(a.parts.all))
	t.trace.LocName, t.trace.ValName = a.cells.name, a.parts.name
	t.trace.where = func(pos ir.Pos) string { return a.where(siteAt(pos)) }
	for file := range regalloc.FileID(len(a.m.Files)) {
		for rank, reg := range file.Regs(a.m.Files[file].Scratch...) {
			for i := range Loc(a.cells.perReg) {
				t.scratchRank[a.cells.at(reg)+i] = int32(1 + rank)
			}
		}
	}
	return t
}

func (t *tracer) follows(v regalloc.Value) bool { return t.view.sees(t.isUniform(v)) }

func (t *tracer) block(b regalloc.Block) {
	def, params := &t.f.Blocks[b], t.f.Params(b)
	t.trace.Block(int(b), t.passed(params, params)...)
	t.trace.At(site{atBlock, int32(b)}.pos())
	for _, arrival := range t.arrivals(b) {
		if t.follows(arrival.Value) {
			t.use(t.cells.at(arrival.Loc), t.parts.piece(arrival.Value, arrival.Part, arrival.Half))
		}
	}
	for i := def.Instrs.Start; i < def.Instrs.End; i++ {
		if t.f.Instrs[i].IsCopy {
			t.beginCopy(i)
		}
		t.edits(site{beforeInstr, i}, t.Before(int(i)))
		for e := def.Edges.Start; t.hoisted && i == def.Instrs.End-1 && e < def.Edges.End; e++ {
			if t.isHoisted(e) {
				t.edits(site{onEdge, e}, t.OnEdge(int(e)))
			}
		}
		if t.f.Instrs[i].IsCopy {
			t.spoilScratch(anyFile, 1)
		} else {
			t.instr(i)
		}
	}
	t.edges(def.Edges)
}

func (t *tracer) edges(edges regalloc.Span) {
	hasBlock := func(e int32) bool { return t.Edges[e].Edits.Len() > 0 && (!t.hoisted || !t.isHoisted(e)) }
	arrive := func(e int32) {
		to := t.f.Edges[e].To
		t.trace.Edge(int(to), t.passed(t.f.Params(to), t.f.Args(int(e)))...)
	}
	next := max(len(t.f.Blocks), len(t.trace.blocks))
	first := next
	for e := edges.Start; e < edges.End; e++ {
		switch {
		case !t.view.takes(&t.f.Edges[e]):
		case hasBlock(e):
			t.trace.Edge(next)
			next++
		default:
			arrive(e)
		}
	}
	for e := edges.Start; e < edges.End; e++ {
		if t.view.takes(&t.f.Edges[e]) && hasBlock(e) {
			t.trace.Block(first)
			first++
			t.edits(site{onEdge, e}, t.OnEdge(int(e)))
			t.spoilScratch(anyFile, 1)
			arrive(e)
		}
	}
}

// passed returns the Vals of args, one for each part of the parameters that this view follows.
func (t *tracer) passed(params, args []regalloc.Value) []Val {
	t.vals = t.vals[:0]
	for i, param := range params {
		if !t.follows(param) {
			continue
		}
		from := t.parts.of(args[i])
		for k, part := range t.parts.of(param) {
			switch {
			case part.val == Undef:
			case k < len(from):
				t.vals = append(t.vals, from[k].val)
			default:
				t.vals = append(t.vals, Undef)
			}
		}
	}
	return t.vals
}

// beginCopy defines the parts that a copy takes to another file. Its edits then put them somewhere.
func (t *tracer) beginCopy(instr int32) {
	for _, o := range t.f.OperandsOf(int(instr)) {
		if !o.Writes || !t.follows(o.Value) {
			continue
		}
		for _, part := range t.parts.of(o.Value) {
			if part.crosses != 0 {
				t.trace.Define(Nowhere, part.val)
			}
		}
	}
}

// The moments of an instruction. Results come before the reads of their own half of it, so
// that one which spoils such a read shows. The read that a result is tied to comes before it.
const (
	beforeAll uint8 = iota
	earlyWrite
	earlyRead
	clobbering
	beforeLateWrite
	lateWrite
	lateRead
	moments
)

func (t *tracer) instr(instr int32) {
	operands, locs := t.f.OperandsOf(int(instr)), t.LocsOf(int(instr))
	t.trace.At(site{atInstr, instr}.pos())
	used := t.schedule(operands) | 1<<clobbering
	for now := range moments {
		if used&(1<<now) == 0 {
			continue
		}
		if now == clobbering {
			t.clobber(t.f.Instrs[instr].Clobber)
		}
		for i := range operands {
			switch o := &operands[i]; {
			case t.moment[i] != now || locs[i] == regalloc.NoLoc || !t.follows(o.Value):
			case o.Writes:
				t.define(t.cells.at(locs[i]), t.parts.of(o.Value))
			default:
				t.use(t.cells.at(locs[i]), t.parts.of(o.Value))
			}
		}
	}
	t.spoilScratchBut(operands, locs)
}

// schedule finds the moment of each operand, and returns the set of them.
func (t *tracer) schedule(operands []regalloc.Operand) (used uint8) {
	t.moment = t.moment[:0]
	for i := range operands {
		moment := earlyRead
		if operands[i].IsLate {
			moment = lateRead
		}
		if operands[i].Writes {
			moment--
		}
		t.moment = append(t.moment, moment)
	}
	for i := range operands {
		if o := &operands[i]; o.Constraint == regalloc.Tied {
			t.moment[o.Tie] = min(t.moment[o.Tie], t.moment[i]-1)
		}
	}
	for _, moment := range t.moment {
		used |= 1 << moment
	}
	return used
}

func (t *tracer) use(first Loc, parts []part) {
	for i, part := range parts {
		if part.val != Undef {
			t.trace.bytes = part.bytes
			t.trace.Use(first+Loc(i), part.val)
		}
	}
}

func (t *tracer) define(first Loc, parts []part) {
	t.trace.bytes = allBytes
	for i, part := range parts {
		cell := t.writing(first + Loc(i))
		if part.val == Undef {
			t.trace.Clobber(cell)
		} else {
			t.trace.Define(cell, part.val)
		}
	}
}

// writing notes a write of a cell, and returns it.
func (t *tracer) writing(cell Loc) Loc {
	if t.scratchRank[cell] != 0 && !slices.Contains(t.dirty, cell) {
		t.dirty = append(t.dirty, cell)
	}
	return cell
}

const anyFile regalloc.FileID = -1

// spoilScratchBut spares the results of an instruction, which the edits that follow it may still fetch.
func (t *tracer) spoilScratchBut(operands []regalloc.Operand, locs []regalloc.Loc) {
	var results []Loc
	for i, o := range operands {
		if len(t.dirty) > 0 && o.Writes && locs[i].IsReg() && t.follows(o.Value) {
			for k := range t.parts.of(o.Value) {
				results = append(results, t.cells.at(locs[i])+Loc(k))
			}
		}
	}
	t.dirty = slices.DeleteFunc(t.dirty, func(cell Loc) bool { return slices.Contains(results, cell) })
	t.spoilScratch(anyFile, 1)
	for _, cell := range results {
		t.writing(cell)
	}
}

// spoilScratch clobbers the scratch registers of a file, from the given rank on.
func (t *tracer) spoilScratch(file regalloc.FileID, rank int32) {
	kept := t.dirty[:0]
	for _, cell := range t.dirty {
		if t.scratchRank[cell] >= rank && (file == anyFile || t.cells.fileOf(cell) == file) {
			t.trace.Clobber(cell)
		} else {
			kept = append(kept, cell)
		}
	}
	t.dirty = kept
}

// clobber leaves out the registers that never hold a value.
func (t *tracer) clobber(id regalloc.ClobberID) {
	if id == regalloc.NoClobber {
		return
	}
	clobber := &t.m.Clobbers[id]
	trim := func(regs []regalloc.Loc, kept int) {
		for _, reg := range regs {
			cell := t.cells.at(reg)
			if (t.written[cell] || t.written[cell+Loc(t.cells.perReg)-1]) && t.view.sees(t.m.Files[reg.File()].Uniform) {
				t.move(cell, cell, t.cells.register(reg.File(), false, int32(kept)))
			}
		}
	}
	trim(clobber.Registers, 0)
	trim(clobber.Trimmed, clobber.KeptBytes)
}

func (t *tracer) move(dst, src Loc, s shape) {
	for i := range Loc(s.cells) {
		t.trace.bytes = s.bytes[i]
		t.trace.Move(t.writing(dst+i), src+i)
	}
}

func (t *tracer) edits(at site, edits []regalloc.Edit) {
	t.trace.At(at.pos())
	for i := range edits {
		e := &edits[i]
		carried := t.parts.piece(e.Value, e.Part, e.Half)
		if crossesFiles(e) && t.view.sees(t.m.Files[e.Src.File()].Uniform) {
			t.use(t.cells.at(e.Src), carried)
		}
		if t.view.sees(t.writesUniform(e)) {
			t.edit(at, e, carried)
		}
	}
}

func (t *tracer) edit(at site, e *regalloc.Edit, carried []part) {
	dst, s := t.cells.at(e.Dst), t.shapeOf(e)
	switch {
	case e.Kind == regalloc.Remake || crossesFiles(e):
		for i := range int(s.cells) {
			val := Undef
			if i < len(carried) {
				val = t.made(at, carried[i])
			}
			t.trace.bytes = s.bytes[i]
			if val == Undef {
				t.trace.Clobber(dst + Loc(i))
			} else {
				t.trace.Set(t.writing(dst+Loc(i)), val)
			}
		}
	case e.Kind == regalloc.Exchange:
		src := t.cells.at(e.Src)
		for i := range Loc(s.cells) {
			one := shape{1, [2]int32{s.bytes[i]}}
			t.move(t.cells.spare, dst+i, one)
			t.move(dst+i, src+i, one)
			t.move(src+i, t.cells.spare, one)
		}
	default:
		t.move(dst, t.cells.at(e.Src), s)
		if len(carried) > 0 { // a debugger trusts what an edit says that it carries
			t.use(dst, []part{{val: carried[0].val, bytes: 1}})
		}
	}
	if e.Dst.IsSlot() && !e.Src.IsReg() {
		if file := t.fileOf(e); file == anyFile {
			t.spoilScratch(anyFile, 1)
		} else {
			t.spoilScratch(file, 2)
		}
	}
}

// made returns what a remake, or a move to another file, makes of a part.
func (t *tracer) made(at site, p part) Val {
	if p.literal || p.val == Undef {
		return p.val
	}
	if val, ok := t.parts.crossed[crossing{at.index, p.val}]; ok {
		return val
	}
	return Undef
}
