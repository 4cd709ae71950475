package regalloc

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// function is what the analyses find out about one side of a function. The walk only reads it.
type function struct {
	partTable
	flow
	side EdgeKind // BothEdge if the lanes and the wave take the same edges

	instrs   []instr // by instruction
	operands []operand
	passes   []pass
	passesOf []Span // by edge of the graph
	defs     []part // the parts that have definitions, in the order of the walk
	params   []part // the live parameters among them
	tuples   uint64 // a bit for each file in which an operand has several parts

	live     reach.Sets
	interval [1]reach.Interval
	uses     []use
	groups   []group // by the part that leads each
}

type instr struct {
	operands Span
	kind     instrKind
}

// instrKind says how much it takes to place an instruction.
type instrKind uint8

const (
	plain       instrKind = iota // its operands are single, in any registers, and none but the last is a result
	withSlots                    // some operands besides those live in slots, are their addresses, or are optional
	constrained                  // anything else
)

// operand is an Operand in parts. Those that are read come first, and a tied result is in one operand with what it is tied to.
type operand struct {
	read, write     part  // the first of the parts of each, or noPart; a single part that is read is no alias
	readAt, writeAt int32 // in Result.Locs
	fixed           place
	shape           ClassID // Memory if it lives in a slot
	size            uint8
	constraint      Constraint
	lateRead        bool
	earlyWrite      bool
}

// pass is a part that an edge passes to a parameter.
type pass struct{ arg, param part }

func (fn *function) operandsOf(instr int32) []operand {
	return slice(fn.operands, fn.instrs[instr].operands)
}

// concerns reports whether the values of a file live along this side's edges.
func (fn *function) concerns(file FileID) bool {
	return fn.side == BothEdge || fn.isUniform(file) == (fn.side == WaveEdge)
}

// reading returns part k of those that an operand reads.
func (fn *function) reading(o *operand, k uint8) part { return fn.parts[o.read+part(k)].alias }

// liveAt reports whether a part with a definition is live at a point, mostly without a search.
func (fn *function) liveAt(p part, at reach.Point) bool {
	info := &fn.parts[p]
	return at < info.death && at >= info.birth && (at < info.firstGap || fn.liveAfterGap(p, at))
}

//go:noinline
func (fn *function) liveAfterGap(p part, at reach.Point) bool {
	return reach.Contains(fn.live.Intervals(int32(p)), at)
}

// intervals returns the points where a part with a definition is live. The result is valid until the next call.
func (fn *function) intervals(p part) []reach.Interval {
	info := &fn.parts[p]
	if info.is(isTracked) {
		return fn.live.Intervals(int32(p))
	}
	fn.interval[0] = reach.Interval{From: info.birth, To: info.death}
	return fn.interval[:]
}

// liveInto reports whether p is live on entry to b, and not one of its parameters.
func (fn *function) liveInto(p part, b Block) bool {
	return fn.parts[p].block != b && fn.liveAt(p, fn.blocks[b].point)
}

// lowerer goes once through the code. It checks it, lowers its operands, and notes definitions and uses.
type lowerer struct {
	*function
	block     Block
	now       moment
	sinceCall moment
	early     reach.Point

	links         []coalesce.Link
	slotBases     []part // the addresses of slots that are read
	tracked, work []part
	constrained   []instrAt
	copier        copier
}

// instrAt is an instruction and its early point.
type instrAt struct {
	instr int32
	block Block
	early reach.Point
}

func (l *lowerer) lower(fn *function) error {
	l.function, l.links, l.slotBases = fn, l.links[:0], l.slotBases[:0]
	fn.instrs = scratch.Sized(fn.instrs, len(fn.f.Instrs))
	fn.operands = scratch.Empty(fn.operands, len(fn.f.Operands))
	fn.passesOf = scratch.Sized(fn.passesOf, len(fn.edges))
	fn.passes, fn.defs, fn.tuples = fn.passes[:0], scratch.Empty(fn.defs, len(fn.parts)), 0
	fn.params, l.constrained, l.tracked = fn.params[:0], l.constrained[:0], l.tracked[:0]
	fn.live.Begin(&fn.graph, &fn.tree, len(fn.parts))
	l.copier.reset(l)
	for _, b := range fn.order {
		if err := l.lowerBlock(b); err != nil {
			return err
		}
	}
	fn.passCallsOutwards()
	l.followPasses()
	return l.solve()
}

// solve finds the intervals of the parts that are tracked.
func (l *lowerer) solve() error {
	for _, p := range l.tracked {
		info := &l.parts[p]
		l.live.Use(int32(p), info.block, info.death)
	}
	if err := l.live.Solve(); err != nil {
		return err
	}
	for _, p := range l.tracked {
		info, intervals := &l.parts[p], l.live.Intervals(int32(p))
		info.firstGap, info.death = intervals[0].To, intervals[len(intervals)-1].To
	}
	return nil
}

// track hands p over to package reach. Most parts stay in their block and have no link, and never need that.
func (l *lowerer) track(p part) {
	if info := &l.parts[p]; !info.is(isTracked) {
		info.traits |= isTracked
		l.tracked = append(l.tracked, p)
		l.live.Define(int32(p), info.block, info.birth)
	}
}

// readUntil notes that p, which has a definition, is live in block b up to a point.
func (l *lowerer) readUntil(p part, b Block, end reach.Point) {
	if info := &l.parts[p]; info.block == b {
		info.death = max(info.death, end)
	} else {
		l.track(p)
		l.live.Use(int32(p), b, end)
	}
}

func (l *lowerer) lowerBlock(b Block) error {
	f, info := l.f, &l.blocks[b]
	info.point = l.live.Start(b)
	l.block, l.now, l.sinceCall, l.early = b, info.start, info.start, info.firstEarly()-pointsPerInstr
	for _, param := range f.Params(b) {
		if !l.concerns(l.shapeOf(param).file) {
			continue
		}
		if !l.declare(param) {
			return f.errorf("%s, a parameter of block %d, is defined twice or needs no definition", f.DescribeValue(param), b)
		}
		for p := l.first[param]; p < l.first[param+1]; p++ {
			l.parts[p].traits |= isParam
			l.define(p, info.point)
			l.params = append(l.params, p)
		}
	}
	for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End; i++ {
		l.now++
		l.early += pointsPerInstr
		if l.lowerPlain(i) {
			continue
		}
		if err := l.lowerInstr(int(i)); err != nil {
			return err
		}
	}
	for e := l.graph.Blocks[b].Edges.Start; e < l.graph.Blocks[b].Edges.End; e++ {
		if err := l.lowerEdge(e); err != nil {
			return err
		}
	}
	return nil
}

// declare notes that v is defined here, and reports whether it may be.
func (l *lowerer) declare(v Value) bool {
	info := &l.parts[l.first[v]]
	if info.defined != 0 {
		return false
	}
	info.defined, info.block = l.now, l.block
	return true
}

func (l *lowerer) define(p part, at reach.Point) {
	info := &l.parts[p]
	info.group, info.defined, info.block = p, l.now, l.block
	info.birth, info.firstGap, info.death = at, math.MaxInt32, at+1
	l.defs = append(l.defs, p)
}

// isAvailable reports whether a part's definition, if it needs one, dominates the place at hand.
func (l *lowerer) isAvailable(info *partInfo) bool {
	return info.defined < 0 || info.defined > 0 && (info.block == l.block || l.isBelow(info.block))
}

//go:noinline
func (l *lowerer) isBelow(b Block) bool {
	return l.tree.Dominates(b, l.block)
}

func (l *lowerer) lowerInstr(index int) error {
	in, start := &l.f.Instrs[index], len(l.operands)
	var err error
	if in.IsCopy {
		err = l.copier.lower(index)
	} else {
		err = l.lowerOperands(index)
	}
	if err != nil {
		return err
	}
	operands := l.operands[start:]
	kind := plain
	if in.Clobber != NoClobber {
		kind = constrained
	}
	for i := range operands {
		o := &operands[i]
		if o.read != noPart {
			l.noteRead(o, operands)
		}
		if o.size > 1 {
			l.tuples |= 1 << l.layout.shapes[o.shape].file
		}
		kind = max(kind, l.kindOf(o, i == len(operands)-1))
	}
	if in.Clobber != NoClobber {
		if in.Clobber < 0 || int(in.Clobber) >= len(l.layout.clobbers) || in.IsCopy {
			return l.f.errorAt(index, nil, "it cannot have clobber %d", in.Clobber)
		}
		l.noteClobber(&l.layout.clobbers[in.Clobber])
	}
	for i := range operands {
		if o := &operands[i]; o.write != noPart {
			l.noteWrite(o)
		}
	}
	l.instrs[index] = instr{Span{Start: int32(start), End: int32(len(l.operands))}, kind}
	if kind == constrained {
		l.constrained = append(l.constrained, instrAt{int32(index), l.block, l.early})
	}
	return nil
}

func (l *lowerer) kindOf(o *operand, last bool) instrKind {
	switch {
	case o.shape == Memory:
		return withSlots
	case !l.layout.shapes[o.shape].plain || o.lateRead || o.earlyWrite || o.write != noPart && (o.read != noPart || !last):
		return constrained
	case o.constraint == Fixed || o.constraint == RegOrSlot:
		return constrained
	case o.constraint == Optional || l.parts[o.read].kind == SlotAddress:
		return withSlots
	}
	return plain
}

// lowerPlain is a short cut for nine instructions in ten, which takes half the time of lowerInstr.
// It does nothing, and says so, unless the instruction is plain and valid.
func (l *lowerer) lowerPlain(index int32) bool {
	in := &l.f.Instrs[index]
	if in.IsCopy || in.Clobber != NoClobber {
		return false
	}
	start, result := len(l.operands), operand{}
	lowered := l.operands
	for at := in.Operands.Start; at < in.Operands.End; at++ {
		o := &l.f.Operands[at]
		if o.Constraint != AnyReg || o.Writes != o.IsLate || !l.f.hasValue(o.Value) {
			return false
		}
		switch info := &l.parts[l.first[o.Value]]; {
		case !l.concerns(info.file):
		case !info.is(isSingle):
			return false
		case !o.Writes && l.isAvailable(info):
			lowered = append(lowered, operand{read: info.alias, readAt: at, shape: info.unit, size: 1})
		case o.Writes && result.write == noPart && info.defined == 0 && l.now < l.blocks[l.block].end:
			result = operand{write: info.alias, writeAt: at, shape: info.unit, size: 1}
		default:
			return false
		}
	}
	for i := start; i < len(lowered); i++ {
		info := &l.parts[lowered[i].read]
		info.traits |= isRead | isRequired
		info.uses.End++
		if info.block == l.block {
			info.death = l.early + 1
		} else if info.defined > 0 {
			l.readUntil(lowered[i].read, l.block, l.early+1)
		}
	}
	if result.write != noPart {
		lowered = append(lowered, result)
		l.define(result.write, l.early+1)
	}
	l.operands = lowered
	l.instrs[index] = instr{operands: Span{Start: int32(start), End: int32(len(lowered))}}
	return true
}

func (l *lowerer) lowerOperands(index int) error {
	f, start := l.f, len(l.operands)
	first, operands := f.Instrs[index].Operands.Start, f.OperandsOf(index)
	for i := range operands {
		o := &operands[i]
		if !f.hasValue(o.Value) {
			return f.errorAt(index, []int{i}, "operand %d is not a value of the function", i)
		}
		if o.Writes || !l.concerns(l.parts[l.first[o.Value]].file) {
			continue
		}
		if err := l.checkRead(index, i); err != nil {
			return err
		}
		out := l.addOperand(o)
		out.read, out.readAt, out.lateRead = l.first[o.Value], first+int32(i), o.IsLate
		if out.size == 1 {
			out.read = l.parts[out.read].alias
		}
	}
	for i := range operands {
		o := &operands[i]
		if !o.Writes || !l.concerns(l.parts[l.first[o.Value]].file) {
			continue
		}
		if err := l.checkWrite(index, i); err != nil {
			return err
		}
		var out *operand
		if o.Constraint == Tied {
			out = findRead(l.operands[start:], first+int32(o.Tie))
		} else {
			out = l.addOperand(o)
		}
		out.write, out.writeAt, out.earlyWrite = l.first[o.Value], first+int32(i), !o.IsLate
	}
	return nil
}

func findRead(operands []operand, at int32) *operand {
	i := 0
	for operands[i].readAt != at {
		i++
	}
	return &operands[i]
}

func (l *lowerer) checkRead(index, i int) error {
	o := &l.f.Operands[int(l.f.Instrs[index].Operands.Start)+i]
	if info := &l.parts[l.first[o.Value]]; !l.isAvailable(info) || info.file == noFile && info.kind == Undefined {
		return l.f.errorAt(index, []int{i}, "%s is not defined on every path that leads here", l.f.DescribeValue(o.Value))
	}
	if o.Constraint != AnyReg {
		return l.checkConstraint(index, i)
	}
	return nil
}

func (l *lowerer) checkWrite(index, i int) error {
	o := &l.f.Operands[int(l.f.Instrs[index].Operands.Start)+i]
	if !l.declare(o.Value) {
		return l.f.errorAt(index, []int{i}, "%s is defined twice or needs no definition", l.f.DescribeValue(o.Value))
	}
	if o.Constraint != AnyReg {
		return l.checkConstraint(index, i)
	}
	return nil
}

func (l *lowerer) addOperand(o *Operand) *operand {
	out := scratch.Push(&l.operands)
	out.shape, out.constraint = l.f.Values[o.Value].Class, o.Constraint
	out.size = uint8(l.first[o.Value+1] - l.first[o.Value])
	switch o.Constraint {
	case InClass:
		out.shape = o.Class
	case Fixed:
		out.fixed = l.layout.placeOf(o.Reg)
	}
	return out
}

func (l *lowerer) noteRead(o *operand, all []operand) {
	for k := range o.size {
		p := l.reading(o, k)
		info := &l.parts[p]
		if info.kind == SlotAddress && !info.is(isRead) {
			l.slotBases = append(l.slotBases, p)
		}
		if o.constraint == Fixed {
			if info.defined < 0 {
				continue // it is made straight into its place
			}
			l.noteWish(info, o.fixed+place(k))
		}
		if o.constraint == Optional {
			info.traits |= isRead | isOptional
		} else {
			info.traits |= isRead | isRequired
		}
		info.uses.End++
		if info.defined > 0 {
			l.readUntil(p, l.block, l.endOfRead(o, all))
		}
	}
}

// endOfRead returns the first point at which an instruction no longer needs what it reads. A tied result counts as
// written early, since it starts as a copy. So what it is tied to must end before that, or the two could never be one group.
// So must the parts of a tuple, which may trade places on their way into it.
func (l *lowerer) endOfRead(o *operand, all []operand) reach.Point {
	if o.lateRead && o.write == noPart {
		return l.early + 2
	}
	if o.write != noPart || o.size > 1 {
		return l.early
	}
	for i := range min(len(all), maxTieSearch) {
		if tied := &all[i]; tied.write != noPart && tied.read == o.read && !tied.earlyWrite {
			return l.early
		}
	}
	return l.early + 1
}

// maxTieSearch keeps an instruction with very many operands from taking quadratic time.
const maxTieSearch = 32

func (l *lowerer) noteWish(info *partInfo, r place) {
	if !info.is(isRead) && info.defined >= l.sinceCall && !info.is(isParam) {
		info.wish = r
		info.traits |= isDirect
	} else if !info.is(isDirect) {
		info.wish = r
	}
}

func (l *lowerer) noteClobber(clobber *clobberLayout) {
	if clobber.size < 2 {
		return // such as flags, which is no call
	}
	if inner := l.loopOf(l.block); inner != nil && l.sinceCall == l.blocks[l.block].start {
		inner.noteCall(l.now, l.weight(l.block), clobber)
	}
	l.sinceCall = l.now
}

func (l *lowerer) noteWrite(o *operand) {
	for k := range o.size {
		p := o.write + part(k)
		if o.earlyWrite || o.read != noPart {
			l.define(p, l.early)
			l.parts[p].death = l.early + 2
		} else {
			l.define(p, l.early+1)
		}
		if l.now == l.blocks[l.block].end {
			l.parts[p].traits |= isTerminal
		}
		if o.size > 1 {
			l.parts[p].traits |= isInTuple
		}
		if o.read != noPart {
			l.link(l.reading(o, k), p, l.tree.BlockWeight(l.block))
		}
	}
}

// link asks coalescing to join two parts, if they can have one slot.
func (l *lowerer) link(src, dst part, weight int64) {
	if a, b := &l.parts[src], &l.parts[dst]; a.defined > 0 && a.bytes == b.bytes {
		l.track(src)
		l.track(dst)
		l.links = append(l.links, coalesce.Link{
			A: int32(src), NameA: l.f.Values[a.value].Variable,
			B: int32(dst), NameB: l.f.Values[b.value].Variable,
			Weight: weight * int64(max(1, min(b.bytes/4, 1<<12))),
		})
	}
}

// lowerEdge lists a pass for each part of each parameter that concerns this side, in order.
func (l *lowerer) lowerEdge(e int32) error {
	f, edge := l.f, &l.graph.Edges[e]
	start, args := int32(len(l.passes)), slice(f.Lists, edge.Args)
	for i, param := range f.Params(edge.To) {
		if !l.concerns(l.shapeOf(param).file) {
			continue
		}
		if err := l.checkArgument(l.block, args[i], param); err != nil {
			return err
		}
		if !l.isAvailable(&l.parts[l.first[args[i]]]) {
			return f.errorAt(f.terminator(l.block), nil, "it passes %s, which is not defined on every path that leads here", f.DescribeValue(args[i]))
		}
		for k := range l.first[param+1] - l.first[param] {
			next := pass{param: l.first[param] + k}
			if f.Values[args[i]].Kind != Undefined {
				next.arg = l.parts[l.first[args[i]]+k].alias
			}
			if l.parts[next.arg].kind == Undefined {
				next.arg = noPart
			}
			l.parts[next.param].position = int32(len(l.passes)) - start
			l.passes = append(l.passes, next)
			if l.parts[next.arg].defined > 0 {
				l.parts[next.arg].uses.End++
			}
		}
	}
	l.passesOf[e] = Span{Start: start, End: int32(len(l.passes))}
	return nil
}

// followPasses counts an argument as read only if its parameter is, so that parameters that feed nothing but each other are dead together.
func (l *lowerer) followPasses() {
	for _, p := range l.params {
		if l.parts[p].is(isRead) {
			l.work = append(l.work, p)
		}
	}
	for len(l.work) > 0 {
		param := scratch.Pop(&l.work)
		to := l.parts[param].block
		for _, e := range l.graph.In(to) {
			from := l.graph.Edges[e].From
			if !l.reaches(from) {
				continue
			}
			arg := l.argument(e, param)
			info := &l.parts[arg]
			if info.defined <= 0 {
				continue
			}
			l.readUntil(arg, from, l.live.End(from)+1)
			l.link(arg, param, l.tree.EdgeWeight(&l.graph.Edges[e]))
			if info.is(isParam) && !info.is(isRead) {
				l.work = append(l.work, arg)
			}
			info.traits |= isRead
		}
	}
	l.params = slices.DeleteFunc(l.params, func(p part) bool {
		if info := &l.parts[p]; !info.is(isRead) {
			info.group = noPart
		}
		return l.parts[p].group == noPart
	})
}

// argument returns the part that an edge passes to a parameter, or noPart if any contents will do.
func (fn *function) argument(e int32, param part) part {
	return fn.passes[fn.passesOf[e].Start+fn.parts[param].position].arg
}
