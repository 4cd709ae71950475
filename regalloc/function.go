package regalloc

import "github.com/coalesce/coalesce/reach"

// function is what the analyses find out about one side of a function. The walk only reads it.
type function struct {
	partTable
	flow
	side    EdgeKind // BothEdge if the lanes and the wave take the same edges
	foreign traits   // marks the parts of the other side

	instrs   []instr   // by instruction
	operands []operand // of those that are not plain
	reads    []read    // in the order of the walk
	passes   []pass
	passesOf []Span // by edge of the graph
	defs     []part // the parts that have definitions, in the order of the walk
	params   []part // the live parameters among them
	spoilt   set    // by its calls
	tuples   uint64 // a bit for each file in which an operand has several parts

	live     reach.Sets
	interval [1]reach.Interval
	groups   []group // by the part that leads each
}

type instr struct {
	reads, operands Span  // of those of the function; a plain one has no operands
	result          part  // of a plain one, or noPart
	resultAt        int32 // in Result.Locs
	kind            instrKind
}

// instrKind says how much it takes to place an instruction.
type instrKind uint8

const (
	empty       instrKind = iota // it has no operands on this side
	plain                        // its operands are single, in any registers, and at most one is a result
	orderly                      // it has no clobber, reads all before it writes, and has at most one result in a file
	constrained                  // anything else
)

// read is a part that an operand or an edge reads.
type read struct {
	use
	part part
	loc  int32 // in Result.Locs; -1 if a register of its own choice would be of no use to it
}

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

// operandsOf returns the operands of an instruction that is not plain.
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

// argument returns the part that an edge passes to a parameter, or noPart if any contents will do.
func (fn *function) argument(e int32, param part) part {
	return fn.passes[fn.passesOf[e].Start+fn.parts[param].position].arg
}
