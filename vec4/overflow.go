package vec4

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// firstBeyond returns the first point at which a lane outside the file is written.
func (l *lowered) firstBeyond(file int) reach.Point {
	for i := range l.bundles {
		b := &l.bundles[i]
		last := l.atoms[b.first].lane
		if b.kind == blockBundle {
			last += Lane(l.layout(b.value).size) - 1
		}
		if last.Register() >= file && !b.inScratch {
			return l.intervals(b.first, new([1]reach.Interval))[0].From
		}
	}
	return 0
}

// tooMany is the error for a function that is packed into more registers than there are.
func (l *lowered) tooMany(needs, file int) error {
	peak, at := l.peak()
	if peak <= 4*file {
		at = l.firstBeyond(file)
	}
	return l.overflow(at, strconv.Itoa(needs), file)
}

// checkOverlays refuses a pinned block, which cannot be spilled, in the way of a callee.
func (l *lowered) checkOverlays(pins []pin) error {
	for _, p := range pins {
		if !l.layout(p.value).block {
			continue
		}
		for _, b := range l.tree.Order {
			for _, in := range part(l.instrs, l.code[b]) {
				if in.Overlays && l.isGroupLive(p.value, l.pointOf(b, &in)) {
					return l.f.Errorf(l.f.Instrs[in.Source].Pos, "the call needs the registers to which input %s is pinned", p.name)
				}
			}
		}
	}
	return nil
}

func (l *lowered) isGroupLive(v ir.Value, at reach.Point) bool {
	return slices.ContainsFunc(l.groups.members(v), func(member ir.Value) bool {
		home := part(l.lanes, l.homes[member])
		return len(home) > 0 && reach.Contains(l.live.Intervals(int32(home[0])), at)
	})
}

// overflow is the error for a function that needs more registers than there are, at the given point.
func (l *lowered) overflow(at reach.Point, needs string, file int) error {
	f, names, b := l.f, l.f.Spelling(), l.live.BlockAt(at)
	code, side, i := f.Code(b), "after", int(at-l.live.Start(b))-1
	if i < 0 || i+1 < len(code) && l.runs(&code[i+1]) && l.copiesBase(&code[i+1]) {
		side, i = "before", i+1
	}
	in := &code[i]
	return f.Errorf(in.Pos, "the function needs %s registers and the file has %d; %s `%.100s` these are live: %s",
		needs, file, side, names.AppendInstr(nil, b, in), l.describeLive(at, names))
}

// liveAfter describes what is live after instruction i. It allocates f again, since a Func keeps no liveness.
func (c *Context) liveAfter(ctx context.Context, f *ir.Func, options Options, i int32) (string, error) {
	if _, err := c.Allocate(ctx, f, options); err != nil {
		return "", err
	}
	b := slices.IndexFunc(c.model.f.Blocks, func(b ir.BlockDef) bool { return b.Instrs.Start <= i && i < b.Instrs.End })
	at := c.lowered.pointOf(ir.Block(b), &Instr{Source: i})
	return cmp.Or(c.lowered.describeLive(at, c.model.f.Spelling()), "none"), nil
}

// describeLive lists the values that hold lanes at a point, the largest first.
func (l *lowered) describeLive(at reach.Point, names *ir.Spelling) string {
	type holder struct {
		value ir.Value
		lanes int64
	}
	var live []holder
	for a := range l.defined {
		if l.lanesHeld(a) == 0 || !reach.Contains(l.live.Intervals(a), at) {
			continue
		}
		if v := l.bundles[l.atoms[a].bundle].value; len(live) == 0 || live[len(live)-1].value != v {
			live = append(live, holder{value: v})
		}
		live[len(live)-1].lanes += l.lanesHeld(a)
	}
	slices.SortStableFunc(live, func(a, b holder) int { return cmp.Compare(b.lanes, a.lanes) })
	const shown = 32
	var list []string
	for _, h := range live[:min(len(live), shown)] {
		text := names.Value(h.value)
		if h.lanes > 1 {
			text += fmt.Sprintf(" (%d lanes)", h.lanes)
		}
		list = append(list, text)
	}
	if len(live) > shown {
		list = append(list, fmt.Sprintf("and %d more", len(live)-shown))
	}
	return strings.Join(list, ", ")
}
