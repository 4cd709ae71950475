package fission

import (
	"math/bits"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// finished stands for the region of an invocation that has returned.
const finished = -1

// maxTrips bounds those that frequencies allow for a loop over the workgroup.
const maxTrips = 8

// writer is the state of writing the result.
type writer struct {
	arrays    []ir.Value // by local: the array that holds it for each round
	states    ir.Value   // for the scheduler: the turn that each round waits for
	scheduler ir.Block
	end       ir.Block

	// For the region at hand.
	region  int32
	once    bool     // it needs no loop
	counter ir.Value // stands for the first parameter
	loop    ir.Block
	latches []latch
	latchOf map[int32]int // by the region that they lead to
	early   []early

	// For the block at hand.
	inLoop  bool       // of the region's own
	renamed []ir.Value // by value of another region
	touched []ir.Value
	lists   []ir.Value // the memory of those of operands
	stamps  []int32    // by value: 1 + the region whose start loads it
	loaded  []ir.Value
}

// latch ends a round that leaves for a region.
type latch struct {
	block ir.Block
	to    int32
}

// early is a value that is loaded at the start of a round.
type early struct{ source, loaded ir.Value }

func (s *splitter) writeRegions() {
	f := s.In
	n := len(f.Values)
	s.arrays, s.renamed, s.loaded = scratch.Zeroed(s.arrays, n), scratch.Zeroed(s.renamed, n), scratch.Sized(s.loaded, n)
	s.stamps, s.touched = scratch.Zeroed(s.stamps, n), s.touched[:0]
	for i := range s.slots {
		s.slots[i].array = s.newArray(s.slots[i].typ)
	}
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op == ir.OpLocal {
			s.arrays[in.Result] = s.newArray(f.Info(in.Result).Elem)
		}
	}
	for i := range s.regions {
		s.regions[i].start = s.NewBlock()
	}
	s.end, s.scheduler = s.NewBlock(), s.NewBlock()
	if s.isScheduled() {
		s.states = s.newArray(ir.I32)
	}
	s.Jump(s.regions[0].start)
	for s.region = range int32(len(s.regions)) {
		s.writeRegion(&s.regions[s.region])
	}
	if s.isScheduled() {
		s.writeScheduler()
	}
	s.open(s.end, ir.Entry, 1)
}

// open starts a new block that runs as often as one of In, so many times over.
func (s *splitter) open(b, like ir.Block, times int, params ...ir.Value) {
	s.Open(b, params...).Frequency = s.In.Blocks[like].Frequency * uint32(min(times, maxTrips))
}

func (s *splitter) newArray(t ir.Type) ir.Value {
	return s.Op(ir.OpLocal, s.PointerTo(s.Must(s.types.Array(t, s.rounds))))
}

func (s *splitter) number(n int) ir.Value { return s.Int(ir.I32, int64(n)) }

// element returns the address of an array's element for the round at hand.
func (s *splitter) element(array ir.Value) ir.Value {
	round := s.Op(ir.OpLShr, ir.I32, s.counter, s.number(bits.TrailingZeros(uint(s.Lanes))))
	return s.Op(ir.OpAccess, s.PointerTo(s.types.Info(s.Out.Info(array).Elem).Elem), array, round)
}

func (s *splitter) address(v ir.Value) ir.Value { return s.element(s.slots[s.slotOf[v]-1].array) }

// sharedParams returns new parameters for those of a region's head that the workgroup shares.
func (s *splitter) sharedParams(region int32) (params []ir.Value) {
	if region <= 0 {
		return nil
	}
	for _, param := range s.In.Params(s.regions[region].head) {
		if s.shared[param] {
			params = append(params, s.Reserve(s.In.Type(param)))
		}
	}
	return params
}

// needsLoop reports whether the region at hand does anything for each invocation.
func (s *splitter) needsLoop() bool {
	f := s.In
	for b := range s.blocks {
		for _, edge := range f.Out(b) {
			for i, param := range f.Params(edge.To) {
				if !s.shared[param] && (!s.leaves(&edge) || !s.isInPlace(param, f.EdgeArgs(&edge)[i])) {
					return true
				}
			}
		}
		if !s.isIdle(b) {
			return true
		}
	}
	return s.isScheduled()
}

func (s *splitter) writeRegion(r *region) {
	s.once, s.loop, s.latches, s.early = !s.needsLoop(), s.NewBlock(), s.latches[:0], s.early[:0]
	s.latchOf = scratch.Emptied(s.latchOf)
	shared, begin := s.sharedParams(s.region), s.NewBlock()
	s.open(r.start, r.head, 1, shared...)
	if r.resumes {
		s.Op(ir.OpFence, ir.Void)
	}
	s.counter = s.number(0)
	if s.once {
		s.Jump(begin)
	} else {
		s.Jump(s.loop, s.counter)
		s.counter = s.Add(ir.ValueDef{Type: ir.I32, Hint: s.Name("invocation")})
		s.open(s.loop, r.head, s.trips(), s.counter)
		s.skipOthers(begin)
	}
	for b := range s.blocks {
		s.writeBlock(r, b)
	}
	s.open(begin, r.head, s.trips())
	for _, e := range s.early {
		s.Emit(ir.Instr{Op: ir.OpLoad, Result: e.loaded, Pos: s.Pos}, s.address(e.source))
	}
	var args []ir.Value
	for _, param := range s.paramsOf(r.head) {
		if s.shared[param] {
			args, shared = append(args, shared[0]), shared[1:]
		} else {
			args = append(args, s.Op(ir.OpLoad, s.In.Type(param), s.address(param)))
		}
	}
	s.Jump(r.head, args...)
	for _, l := range s.latches {
		s.writeLatch(l)
	}
}

// trips returns those of the loop round the region at hand.
func (s *splitter) trips() int {
	if s.once {
		return 1
	}
	return s.rounds
}

func (s *splitter) paramsOf(b ir.Block) []ir.Value {
	if b == ir.Entry {
		return nil
	}
	return s.In.Params(b)
}

// skipOthers begins a round, unless the scheduler runs the region and this one does not wait for it.
func (s *splitter) skipOthers(begin ir.Block) {
	if !s.isScheduled() || s.region == 0 {
		s.Jump(begin)
		return
	}
	waits := s.Op(ir.OpEq, ir.Bool, s.Op(ir.OpLoad, ir.I32, s.element(s.states)), s.number(s.turn(s.region)))
	s.Branch(waits, ir.To(begin), ir.To(s.latch(finished)))
}

// turn orders the regions for the scheduler: those that follow a barrier come after all others.
func (s *splitter) turn(region int32) int {
	switch {
	case region == finished:
		return 2 * len(s.regions)
	case s.regions[region].resumes:
		return len(s.regions) + int(region)
	}
	return int(region)
}

func (s *splitter) latch(to int32) ir.Block {
	i, known := s.latchOf[to]
	if !known {
		i, s.latchOf[to] = len(s.latches), len(s.latches)
		s.latches = append(s.latches, latch{s.NewBlock(), to})
	}
	return s.latches[i].block
}

func (s *splitter) writeLatch(l latch) {
	next := ir.To(s.end, s.sharedParams(l.to)...)
	s.open(l.block, s.regions[s.region].head, s.trips(), next.Args...)
	if s.isScheduled() {
		next.Block = s.scheduler
	} else if l.to != finished {
		next.Block = s.regions[l.to].start
	}
	s.endRound(next)
}

// endRound repeats the loop over the workgroup, if there is one.
func (s *splitter) endRound(done ir.Target) {
	if s.once {
		s.Jump(done.Block, done.Args...)
	} else {
		s.repeat(s.loop, nil, done)
	}
}

// repeat goes on to the next round of a loop, or after the last to done.
func (s *splitter) repeat(loop ir.Block, args []ir.Value, done ir.Target) {
	next := s.Op(ir.OpAdd, ir.I32, s.counter, s.number(s.Lanes))
	more := s.Op(ir.OpSLe, ir.Bool, next, s.number((s.rounds-1)*s.Lanes))
	s.Branch(more, ir.To(loop, append(args, next)...), done)
}

// writeScheduler finds the first turn that any round waits for.
func (s *splitter) writeScheduler() {
	scan, choose, earlier := s.NewBlock(), s.NewBlock(), s.Reserve(ir.I32)
	s.open(s.scheduler, ir.Entry, 1)
	s.Jump(scan, s.number(s.turn(finished)), s.number(0))
	s.counter = s.Reserve(ir.I32)
	s.open(scan, ir.Entry, s.rounds, earlier, s.counter)
	first := s.Op(ir.OpUMin, ir.I32, earlier, s.Op(ir.OpLoad, ir.I32, s.element(s.states)))
	s.repeat(scan, []ir.Value{first}, ir.To(choose))
	s.open(choose, ir.Entry, 1)
	s.Op(ir.OpSwitch, ir.Void, first)
	s.Edge(s.end, 0)
	for region := int32(1); int(region) < len(s.regions); region++ {
		s.Edge(s.regions[region].start, uint64(s.turn(region)))
	}
}

func (s *splitter) writeBlock(r *region, b ir.Block) {
	f, tree := s.In, s.Tree()
	s.open(b, b, s.trips(), s.paramsOf(b)...)
	s.inLoop = tree.LoopDepth(b) > tree.LoopDepth(r.head) || r.cycles && tree.LoopOf(b) == tree.LoopOf(r.head)
	s.lists = s.lists[:0]
	for len(s.touched) > 0 {
		s.renamed[scratch.Pop(&s.touched)] = ir.None
	}
	for _, param := range s.paramsOf(b) {
		if b != r.head || r.cycles {
			s.keep(param)
		}
	}
	code := f.Code(b)
	for i := range code[:len(code)-1] {
		in := &code[i]
		s.Pos = in.Pos
		switch {
		case s.arrays[in.Result] != ir.None:
			s.Replace(in, ir.OpCopy, s.element(s.arrays[in.Result]))
		case !isBarrier(*in):
			s.Emit(*in, s.operands(f.Args(in))...)
			s.keep(in.Result)
		}
	}
	s.terminate(b)
}

func (s *splitter) keep(v ir.Value) {
	if s.slotOf[v] != 0 && s.seen[v] {
		s.Op(ir.OpStore, ir.Void, s.address(v), v)
	}
}

// operands returns a list that lasts until the next block.
func (s *splitter) operands(args []ir.Value) []ir.Value {
	start := len(s.lists)
	s.lists = append(s.lists, args...)
	for i, arg := range args {
		v := s.operand(arg) // which may add lists
		s.lists[start+i] = v
	}
	return s.lists[start : start+len(args)]
}

func (s *splitter) operand(v ir.Value) ir.Value {
	switch {
	case v == s.index:
		return s.counter
	case s.shared[v] || s.regionOf[s.In.Values[v].Block] == s.region:
		return v
	case s.renamed[v] == ir.None:
		s.renamed[v], s.touched = s.fetch(v), append(s.touched, v)
	}
	return s.renamed[v]
}

// fetch returns a value of another region.
func (s *splitter) fetch(v ir.Value) ir.Value {
	t := s.In.Type(v)
	switch {
	case s.arrays[v] != ir.None:
		return s.element(s.arrays[v])
	case s.isRepeated(v):
		again := *s.In.Def(v)
		args := s.operands(s.In.Args(&again))
		again.Result = s.Reserve(t)
		s.Emit(again, args...)
		return again.Result
	case s.stamps[v] == s.region+1:
	case !s.inLoop:
		return s.Op(ir.OpLoad, t, s.address(v))
	default:
		s.stamps[v], s.loaded[v] = s.region+1, s.Reserve(t)
		s.early = append(s.early, early{v, s.loaded[v]})
	}
	return s.loaded[v]
}

// exit is an edge that leaves its region, with what it stores on the way.
type exit struct {
	block  ir.Block
	to     int32
	shared []ir.Value
	stores [][2]ir.Value // a parameter and its argument
}

func (s *splitter) terminate(b ir.Block) {
	f, edges := s.In, s.In.Out(b)
	if len(edges) == 0 {
		s.leave(exit{to: finished})
		return
	}
	last, targets, exits := f.Terminator(b), make([]ir.Target, 0, 2), make([]exit, 0, 2)
	for i := range edges {
		if edge := &edges[i]; s.leaves(edge) {
			exits = append(exits, s.exitOf(edge))
			targets = append(targets, ir.To(exits[len(exits)-1].block))
		} else {
			targets = append(targets, ir.To(edge.To, s.operands(f.EdgeArgs(edge))...))
		}
	}
	s.Emit(*last, s.operands(f.Args(last))...)
	for i, target := range targets {
		s.Edge(target.Block, edges[i].Case, target.Args...)
	}
	for _, e := range exits {
		s.open(e.block, b, s.trips())
		s.leave(e)
	}
}

// exitOf reads all arguments before any is stored, as they may share slots with the parameters.
func (s *splitter) exitOf(edge *ir.Edge) exit {
	e, args := exit{block: s.NewBlock(), to: s.regionOf[edge.To]}, s.In.EdgeArgs(edge)
	for i, param := range s.In.Params(edge.To) {
		if s.shared[param] {
			e.shared = append(e.shared, s.operand(args[i]))
		} else if !s.isInPlace(param, args[i]) {
			e.stores = append(e.stores, [2]ir.Value{param, s.operand(args[i])})
		}
	}
	return e
}

func (s *splitter) leave(e exit) {
	for _, store := range e.stores {
		s.Op(ir.OpStore, ir.Void, s.address(store[0]), store[1])
	}
	if s.isScheduled() {
		s.Op(ir.OpStore, ir.Void, s.element(s.states), s.number(s.turn(e.to)))
		e.to = finished
	}
	s.Jump(s.latch(e.to), e.shared...)
}
