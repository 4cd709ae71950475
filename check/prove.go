package check

import (
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// claim says that loc holds the latest instance of val. Once a Set is passed,
// loc is Nowhere, and the claim is that val is the literal.
type claim struct {
	loc     Loc
	val     Val
	literal Val
	bytes   int32
}

type blockClaim struct {
	claim
	block int32
}

// prover carries each use's claim backwards. A move changes which location the
// claim is about, an edge which value; the value's definition settles it. A claim
// met again at a block's start is assumed, which is induction on the length of a run.
type prover struct {
	*Trace
	writes    graph.Lists // by location: the events that write it
	assumed   map[blockClaim]struct{}
	latest    []claim // by block
	subject   Val
	shortcuts *shortcuts   // may be nil
	pending   []blockClaim // claims about the ends of blocks
}

// Verify proves that on every path each Use finds its value. The error, a *Error, is placed in f.
func (t *Trace) Verify(f *ir.Func) (err error) {
	defer guard.Recover(&err, "the checker")
	if t.misused {
		return errorAt(f, f.Pos, "the trace has a block, parameter or definition with a negative number")
	}
	p := prover{Trace: t}
	written := make([]int32, len(t.events))
	used := make([]int32, len(t.events))
	values := 0
	for i, e := range t.events {
		written[i], used[i] = int32(e.loc), -1
		if e.kind == useEvent {
			written[i], used[i], values = -1, int32(e.val), max(values, int(e.val)+1)
		}
	}
	p.writes.Group(t.locs, written)
	var uses graph.Lists
	uses.Group(values, used)
	if len(t.blocks) > 1 {
		p.shortcuts = newShortcuts(t)
		if p.proveAll(f, uses.Items) == nil {
			return nil
		}
	}
	// A shortcut out of a block that nothing reaches can raise a false alarm, so only the full walk may fail.
	p.shortcuts = nil
	return p.proveAll(f, uses.Items)
}

func (p *prover) proveAll(f *ir.Func, uses []int32) error {
	p.assumed, p.latest, p.pending = map[blockClaim]struct{}{}, scratch.Filled(p.latest, len(p.blocks), claim{val: Undef}), nil
	for _, at := range uses {
		use := p.events[at]
		if cause := p.prove(at); cause != "" {
			return errorAt(f, use.pos, "%s is read for %s, but %s", p.locName(use.loc), p.valName(use.val), cause)
		}
	}
	return nil
}

// prove returns why the use at the given event may be wrong, or "".
func (p *prover) prove(at int32) string {
	use := p.events[at]
	p.subject = use.val
	cause := p.carry(blockClaim{claim{loc: use.loc, val: use.val, bytes: use.bytes}, use.block}, at)
	for cause == "" && len(p.pending) > 0 {
		c := scratch.Pop(&p.pending)
		cause = p.carry(c, p.blocks[c.block].end)
	}
	return cause
}

// carry takes a claim from just before the event at to the start of its block, and on to the predecessors.
func (p *prover) carry(c blockClaim, at int32) string {
	start, made := p.blocks[c.block].start, *p.origin(c.val)
	for {
		write := p.lastWrite(c.loc, at)
		if defined := made.event - 1; defined >= start && defined < at && defined > write {
			return fmt.Sprintf("on one path %s is computed and does not get there", p.valName(c.val))
		}
		if write < start {
			break
		}
		e := p.events[write]
		if e.bytes < c.bytes {
			e.kind, e.val = clobberEvent, Undef
		}
		switch {
		case e.kind == moveEvent:
			c.loc, at = Loc(e.val), write
		case e.val == c.val:
			return ""
		case e.kind == setEvent || e.kind == clobberEvent && made.block != 0:
			c.loc, c.literal, at = Nowhere, e.val, write // a parameter may yet turn out to be this literal, or undef
		case e.kind == clobberEvent:
			return fmt.Sprintf("on one path %s is overwritten%s", p.locName(e.loc), p.position(e.pos))
		default:
			return fmt.Sprintf("on one path it gets %s%s", p.valName(e.val), p.position(e.pos))
		}
	}
	switch {
	case c.loc == Nowhere && (made.block == 0 || c.block == p.entry):
		return "on one path it gets " + p.valName(c.literal)
	case c.block == p.entry:
		return fmt.Sprintf("on one path %s is never written", p.locName(c.loc))
	}
	p.crossEdges(c, made)
	return ""
}

func (p *prover) crossEdges(c blockClaim, made origin) {
	if !p.assume(c, made) {
		return
	}
	if p.shortcuts != nil {
		if end := p.shortcuts.skip(c.block, c.loc, p.blockOf(made)); end != c.block {
			p.pending = append(p.pending, blockClaim{c.claim, end})
			return
		}
	}
	for e := p.blocks[c.block].lastIn; e != 0; e = p.edges[e-1].previousIn {
		before := blockClaim{c.claim, p.edges[e-1].from}
		if made.block-1 == c.block {
			before.val = p.args[p.edges[e-1].args+made.index]
		}
		if before.val != Undef && (c.loc != Nowhere || before.val != c.literal) {
			p.pending = append(p.pending, before)
		}
	}
}

// blockOf returns where a value is made; for a literal that is the entry.
func (p *prover) blockOf(made origin) int32 {
	switch {
	case made.block != 0:
		return made.block - 1
	case made.event != 0:
		return p.events[made.event-1].block
	}
	return p.entry
}

// assume records a claim about a block's start and reports whether it is new.
// Most claims are about the value whose uses are being proved and are never
// needed again; those take one slot per block and stay out of the map.
func (p *prover) assume(c blockClaim, made origin) bool {
	slot := &p.latest[c.block]
	if *slot == c.claim {
		return false
	}
	if c.val == p.subject && slot.val != p.subject && made.block-1 != c.block {
		*slot = c.claim
		return true
	}
	known := len(p.assumed)
	p.assumed[c] = struct{}{}
	return len(p.assumed) > known
}

// lastWrite returns the last event before at that writes loc, in whichever block, or -1.
func (p *prover) lastWrite(loc Loc, at int32) int32 {
	if loc == Nowhere {
		return -1
	}
	writes := p.writes.Of(int32(loc))
	if i, _ := slices.BinarySearch(writes, at); i > 0 {
		return writes[i-1]
	}
	return -1
}
