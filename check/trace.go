package check

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
)

// Loc is a place that holds one value at a time: a register, a slot or a lane.
// Locations are dense numbers from 0.
type Loc int32

// Val is something a location can hold: an SSA value, one lane of it, or a back
// end's own temporary. Values are dense numbers from 0.
type Val int32

// Undef is the value that any contents will do for.
const Undef Val = -1

// Trace describes allocated code as what it does to locations, for Verify. Every
// stage's result is checked by writing its trace. Blocks are described one after
// the other, starting with the entry; their numbers are the caller's, dense from 0.
//
// A value has one Define, or is one parameter of a Block, or is a literal: one
// with neither. Equal literals must have the same Val.
type Trace struct {
	// LocName and ValName, if set, name things in errors.
	LocName func(Loc) string
	ValName func(Val) string

	events  []event
	blocks  []traceBlock
	edges   []traceEdge
	args    []Val
	origins []origin // by value
	current int32
	entry   int32
	started bool
	misused bool // a block or a defined value had a negative number
	locs    int
	pos     ir.Pos
	bytes   int32 // for the events that follow; 0 throughout if no move is narrower than its location
	// where, if set, puts a position into words, for code whose positions are no lines and columns.
	where func(ir.Pos) string
}

type eventKind uint8

const (
	useEvent     eventKind = iota // loc must hold val
	defineEvent                   // val is computed anew, into loc
	setEvent                      // loc gets val, which was computed before or is a literal
	moveEvent                     // loc gets the contents of the location val
	clobberEvent                  // loc gets rubbish
)

type event struct {
	kind  eventKind
	loc   Loc
	val   Val
	block int32
	bytes int32 // how many a use needs, or a write fills
	pos   ir.Pos
}

type traceBlock struct {
	start, end int32 // in events
	lastIn     int32 // 1 + the last edge that enters it
}

type traceEdge struct {
	from, previousIn int32
	args             int32 // start in Trace.args
}

// origin says where a value is made: at an event, or as a parameter of a block.
type origin struct {
	event int32 // 1 + index
	block int32 // 1 + index, for a parameter
	index int32
}

// Nowhere is the Loc of a result that is not kept.
const Nowhere Loc = -1

// Block starts the description of block b, whose parameters are given.
func (t *Trace) Block(b int, params ...Val) {
	if !t.started {
		t.started, t.entry = true, int32(b)
	}
	t.current = int32(b)
	block := t.block(t.current)
	block.start, block.end = int32(len(t.events)), int32(len(t.events))
	for i, param := range params {
		*t.origin(param) = origin{block: t.current + 1, index: int32(i)}
	}
}

// Edge says that control can go from the end of the current block to block to,
// whose parameters then stand for args. No location changes.
func (t *Trace) Edge(to int, args ...Val) {
	target := t.block(int32(to))
	t.edges = append(t.edges, traceEdge{from: t.current, previousIn: target.lastIn, args: int32(len(t.args))})
	target.lastIn = int32(len(t.edges))
	t.args = append(t.args, args...)
}

// At sets the position reported for the events that follow.
func (t *Trace) At(pos ir.Pos) { t.pos = pos }

// Use says that an instruction reads loc and means v.
func (t *Trace) Use(loc Loc, v Val) { t.add(useEvent, loc, v) }

// Define says that an instruction computes v into loc, or Nowhere. Copies of v
// from an earlier time round a loop are stale from here on.
func (t *Trace) Define(loc Loc, v Val) {
	t.add(defineEvent, loc, v)
	*t.origin(v) = origin{event: int32(len(t.events))}
}

// Set says that loc gets the literal v, or a value remade from literals alone.
func (t *Trace) Set(loc Loc, v Val) { t.add(setEvent, loc, v) }

// Move says that dst gets what src holds.
func (t *Trace) Move(dst, src Loc) {
	t.locs = max(t.locs, int(src)+1)
	t.add(moveEvent, dst, Val(src))
}

// Clobber says that loc no longer holds anything.
func (t *Trace) Clobber(loc Loc) { t.add(clobberEvent, loc, Undef) }

func (t *Trace) add(kind eventKind, loc Loc, v Val) {
	t.locs = max(t.locs, int(loc)+1)
	t.events = append(t.events, event{kind, loc, v, t.current, t.bytes, t.pos})
	t.block(t.current).end = int32(len(t.events))
}

func (t *Trace) block(b int32) *traceBlock {
	if b < 0 {
		t.misused = true
		return new(traceBlock)
	}
	for int(b) >= len(t.blocks) {
		t.blocks = append(t.blocks, traceBlock{})
	}
	return &t.blocks[b]
}

func (t *Trace) origin(v Val) *origin {
	if v < 0 {
		t.misused = true
		return new(origin)
	}
	for int(v) >= len(t.origins) {
		t.origins = append(t.origins, origin{})
	}
	return &t.origins[v]
}

func (t *Trace) position(pos ir.Pos) string {
	switch {
	case t.where != nil:
		return " " + t.where(pos)
	case pos == ir.Pos{}:
		return ""
	}
	return " at " + pos.String()
}

func (t *Trace) locName(loc Loc) string {
	if t.LocName != nil {
		return t.LocName(loc)
	}
	return fmt.Sprint("location ", loc)
}

func (t *Trace) valName(v Val) string {
	if v == Undef {
		return "rubbish"
	}
	if t.ValName != nil {
		return t.ValName(v)
	}
	return fmt.Sprint("value ", v)
}
