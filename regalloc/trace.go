package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// step is a transfer that allocation adds, or a run of the instructions between two.
type step struct {
	kind                 stepKind
	isDstRead, isSrcRead bool  // afterwards, as the cleaner finds; the second only for an exchange
	instr                int32 // that a transfer comes before, or the complement of its edge in Func.Edges; for a run, the index of its effect in trace.runs
	dst, src             place // src is nowhere for a part that is remade
	from, to             part  // what it carries, and what that then stands for; for an exchange, what goes each way
}

type stepKind uint8

const (
	moveStep stepKind = iota
	siteStep          // a store that is made only if its part is stored at its sites
	loadStep          // into a register that is read at once, so that it can be part of a run
	exchangeStep
	runStep
	droppedStep
)

// trace is what the walk does: the locations of operands, and the steps of each block and edge.
type trace struct {
	locOf  []Loc // by register
	locs   []Loc // Result.Locs
	inSlot []slotOperand
	births []place // by part: the register in which it is written, or a parameter starts

	steps   []step
	inBlock []Span // by block, of steps
	atStart []Span // by block: the stores before those
	walked  int32  // how many steps there are in blocks; the resolver's follow
	onEdge  []Span // by edge of the graph
	instr   int32  // that the transfers being added come before

	run           []effect // of the instructions since the last transfer, by word of a set
	runs          []effect // the same for each run
	used, changed set      // what any instruction names, and what any writes or spoils
}

// effect is the registers that some instructions read before writing them, and those that they write.
type effect struct{ read, written uint64 }

// slotOperand is an operand that is in the home of a group, which has no slot yet.
type slotOperand struct {
	at    int32
	group part
}

func (t *trace) reset(fn *function, locs []Loc, sets *setArena) {
	t.locOf, t.locs, t.inSlot = fn.layout.locs, locs, t.inSlot[:0]
	t.births = scratch.Zeroed(t.births, len(fn.parts))
	t.steps, t.runs = t.steps[:0], t.runs[:0]
	t.inBlock, t.atStart = scratch.Sized(t.inBlock, len(fn.blocks)), scratch.Zeroed(t.atStart, len(fn.blocks))
	t.onEdge = scratch.Zeroed(t.onEdge, len(fn.edges))
	t.run, t.used, t.changed = scratch.Zeroed(t.run, fn.layout.words), sets.empty(), sets.empty()
}

func (t *trace) here() int32 { return int32(len(t.steps)) }

// push fills a step in where it lies, since copying one that has just been written stalls the processor.
func (t *trace) push(kind stepKind, dst, src place, from, to part) *step {
	t.steps = scratch.Grown(t.steps, 1)
	s := scratch.Push(&t.steps)
	s.kind, s.instr = kind, t.instr
	s.dst, s.src, s.from, s.to = dst, src, from, to
	return s
}

func (t *trace) add(kind stepKind, dst, src place, from, to part) {
	t.endRun()
	t.push(kind, dst, src, from, to)
}

func (t *trace) move(dst, src place, from, to part) { t.add(moveStep, dst, src, from, to) }

func (t *trace) load(dst, src place, p part) {
	t.run[uint(dst)/64].written |= 1 << (uint(dst) % 64)
	t.push(loadStep, dst, src, p, p)
}

// forget takes back the moves of p from some step on.
func (t *trace) forget(p part, since int32) {
	for i := range t.steps[since:] {
		switch s := &t.steps[int(since)+i]; {
		case s.kind == moveStep && s.from == p:
			s.kind = droppedStep
		case s.kind == exchangeStep && s.from == p:
			s.keepBackward()
		case s.kind == exchangeStep && s.to == p:
			s.keepForward()
		}
	}
}

// keepForward and keepBackward make an exchange the move that it holds in one direction.
func (s *step) keepForward() {
	*s = step{instr: s.instr, dst: s.dst, src: s.src, from: s.from, to: s.from}
}
func (s *step) keepBackward() {
	*s = step{instr: s.instr, dst: s.src, src: s.dst, from: s.to, to: s.to}
}

func (t *trace) endRun() {
	for _, e := range t.run {
		if e != (effect{}) {
			t.addRun(nil)
			return
		}
	}
}

// addRun ends a run with a clobber, or nil. The registers of that do not count as used.
func (t *trace) addRun(spoilt set) {
	t.push(runStep, nowhere, nowhere, noPart, noPart).instr = int32(len(t.runs))
	for i, e := range t.run {
		t.used[i] |= e.read | e.written
		if spoilt != nil {
			e.written |= spoilt[i]
		}
		t.changed[i] |= e.written
		t.runs, t.run[i] = scratch.Append(t.runs, e), effect{}
	}
}

func (t *trace) runWrites(run *step, r place) bool {
	return t.runs[uint(run.instr)+uint(r)/64].written>>(uint(r)%64)&1 != 0
}

func (t *trace) reads(r place) {
	e := &t.run[uint(r)/64]
	e.read |= 1 << (uint(r) % 64) &^ e.written
}

func (t *trace) writes(p part, r place) {
	t.run[uint(r)/64].written |= 1 << (uint(r) % 64)
	t.births[p] = r
}

// locate gives an operand a register.
func (t *trace) locate(at int32, r place) { t.locs[at] = t.locOf[r] }

// locateAtHome gives an operand the slot that a group will have.
func (t *trace) locateAtHome(at int32, group part) {
	t.inSlot = append(t.inSlot, slotOperand{at, group})
}
