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
func (c *Context) firstBeyond(file int) reach.Point {
	for i := range c.bundles {
		b := &c.bundles[i]
		last := c.atoms[b.first].lane
		if b.kind == blockBundle {
			last += Lane(c.layout(b.value).size) - 1
		}
		if last.Register() >= file {
			return c.intervals(b.first, 0)[0].From
		}
	}
	return 0
}

// overflow is the error for a function that needs more registers than there are, at the given point.
func (c *Context) overflow(at reach.Point, needs string, file int) error {
	f, names, b := c.f, c.f.Spelling(), c.live.BlockAt(at)
	code, side, i := f.Code(b), "after", int(at-c.live.Start(b))-1
	if i < 0 || i+1 < len(code) && c.runs(&code[i+1]) && c.copiesBase(&code[i+1]) {
		side, i = "before", i+1
	}
	in := &code[i]
	return f.Errorf(in.Pos, "the function needs %s registers and the file has %d; %s `%.100s` these are live: %s",
		needs, file, side, names.AppendInstr(nil, b, in), c.describeLive(at, names))
}

// liveAfter describes what is live after instruction i, of block b. It allocates f again, since a Func keeps no liveness.
func liveAfter(ctx context.Context, f *ir.Func, options Options, b ir.Block, i int32) (string, error) {
	var c Context
	if _, err := c.Allocate(ctx, f, options); err != nil {
		return "", err
	}
	at := c.live.Start(b) + 1 + reach.Point(i-c.f.Blocks[b].Instrs.Start)
	return cmp.Or(c.describeLive(at, c.f.Spelling()), "none"), nil
}

// describeLive lists the values that hold lanes at a point, the largest first.
func (c *Context) describeLive(at reach.Point, names *ir.Spelling) string {
	type holder struct {
		value ir.Value
		lanes int64
	}
	var live []holder
	for a := range c.defined {
		if c.lanesHeld(a) == 0 || !reach.Contains(c.live.Intervals(a), at) {
			continue
		}
		if v := c.bundles[c.atoms[a].bundle].value; len(live) == 0 || live[len(live)-1].value != v {
			live = append(live, holder{value: v})
		}
		live[len(live)-1].lanes += c.lanesHeld(a)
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
