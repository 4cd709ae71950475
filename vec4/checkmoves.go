package vec4

import (
	"slices"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/ir"
)

// arrival is a block that some moves may be there to bring.
type arrival struct {
	to    Operand
	value ir.Value
}

// moves traces a run of moves by its net effect, which is a parallel move of lanes and blocks.
func (t *tracer) moves(moves []Move, arrivals ...arrival) {
	if len(moves) == 0 {
		return
	}
	written := t.followMoves(moves)
	var filled []region
	var targets []check.Loc
	latch := func(target check.Loc) check.Loc {
		targets = append(targets, target)
		return t.locations.latch(len(targets) - 1)
	}
	for _, lane := range written {
		slot := t.fn.slot(lane)
		switch from := t.origins[slot]; {
		case !t.locations.named[slot]:
		case from == NoLane:
			t.trace.Clobber(latch(check.Loc(slot)))
		case from < NoLane:
			t.trace.Set(latch(check.Loc(slot)), t.constantVal(from))
		default:
			t.trace.Move(latch(check.Loc(slot)), t.loc(from))
		}
	}
	for _, a := range arrivals {
		to, loc := t.regionLoc(a.to)
		if t.err != nil || t.origin(to.first) == to.first {
			continue
		}
		from, known := t.locations.ofRegion(region{t.origin(to.first), to.typ})
		switch {
		case t.isConstant(a.value) && t.getsConstant(to, a.value):
			t.trace.Set(latch(loc), t.valsOf(a.value)[0])
		case known && t.getsBlock(to):
			t.trace.Move(latch(loc), from)
		default:
			t.fail("the moves do not bring all of %s to %s", t.f.Describe(a.value), t.locations.name(loc))
		}
		filled = append(filled, to)
	}
	t.locations.clobber(&t.trace, written, filled...)
	for i, target := range targets {
		t.trace.Move(target, t.locations.latch(i))
	}
	for _, lane := range written {
		t.origins[t.fn.slot(lane)] = lane
	}
}

// followMoves sets the origins of the lanes that the moves change, and returns those.
func (t *tracer) followMoves(moves []Move) (written []Lane) {
	var lanes []laneMove
	for _, m := range moves {
		lanes = lanes[:0]
		for i, src := range m.From {
			dst := At(int(m.Register), i)
			switch {
			case src == NoLane:
				continue
			case src.Register() == Out || max(src.Register(), Out) != m.source():
				t.fail("a move cannot read %s", src)
			case m.Kind == Undef:
				src = NoLane
			case src.InScratch() != (m.Kind == Load) || dst.InScratch() != (m.Kind == Store):
				t.fail("no move of this kind goes from %s to %s", src, dst)
			case m.Kind == Swap:
				lanes = append(lanes, laneMove{Dst: src, Src: t.origin(dst)})
			}
			lanes = append(lanes, laneMove{Dst: dst, Src: t.origin(src)})
		}
		for _, lane := range lanes {
			t.origins[t.loc(lane.Dst)] = lane.Src
			written = append(written, lane.Dst)
		}
	}
	if t.err != nil {
		return nil
	}
	slices.Sort(written)
	return slices.DeleteFunc(slices.Compact(written), func(lane Lane) bool { return t.origin(lane) == lane })
}

// origin returns the lane or constant whose contents from before the moves a lane has.
func (t *tracer) origin(lane Lane) Lane {
	if lane <= NoLane {
		return lane
	}
	return t.origins[t.loc(lane)]
}

func (t *tracer) getsConstant(to region, v ir.Value) bool {
	want := t.appendConstant(nil, v)
	for i := range t.locations.lanes(to) {
		val, got := t.constantVal(want[i]), t.origin(to.first+i)
		if val != check.Undef && (got >= NoLane || t.constantVal(got) != val) {
			return false
		}
	}
	return true
}

func (t *tracer) getsBlock(to region) bool {
	for i := range t.locations.lanes(to) {
		if t.origin(to.first+i) != t.origin(to.first)+i {
			return false
		}
	}
	return true
}
