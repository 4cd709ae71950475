package vec4

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
		if last.Register() >= file {
			return l.intervals(b.first, new([1]reach.Interval))[0].From
		}
	}
	return 0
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

// liveAfter describes what is live after instruction i, of block b. It allocates f again, since a Func keeps no liveness.
func liveAfter(ctx context.Context, f *ir.Func, options Options, b ir.Block, i int32) (string, error) {
	var c Context
	if _, err := c.Allocate(ctx, f, options); err != nil {
		return "", err
	}
	at := c.lowered.live.Start(b) + 1 + reach.Point(i-c.model.f.Blocks[b].Instrs.Start)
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
