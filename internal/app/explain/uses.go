package explain

import (
	"fmt"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// use is a read of a value by an instruction, or by an edge for a parameter that is read.
type use struct {
	at    reach.Point
	edge  int32 // -1 for an instruction
	param ir.Value
}

type place struct {
	value ir.Value
	block ir.Block
}

type uses struct {
	usesIn  map[place][]use // in order
	visited []int           // by block
	search  int
}

func (a *Analysis) findUses() {
	f := a.Func
	a.uses = uses{usesIn: map[place][]use{}, visited: make([]int, len(f.Blocks))}
	for _, b := range a.Tree.Order {
		add := func(v ir.Value, u use) { a.usesIn[place{v, b}] = append(a.usesIn[place{v, b}], u) }
		for i, in := range f.Code(b) {
			for _, arg := range f.Args(&in) {
				add(arg, use{at: a.Live.Start(b) + 1 + reach.Point(i), edge: -1})
			}
		}
		for i, edge := range f.Out(b) {
			for at, param := range f.Params(edge.To) {
				if a.Live.Read(param) {
					add(f.EdgeArgs(&edge)[at], use{a.Live.End(b), f.Blocks[b].Edges.Start + int32(i), param})
				}
			}
		}
	}
}

// interference says where two interfering values are both live, and what keeps the older one alive.
func (a *Analysis) interference(older, newer ir.Value) []string {
	if a.Live.Of(older)[0].From > a.Live.Of(newer)[0].From {
		older, newer = newer, older
	}
	at := a.Live.Of(newer)[0].From
	b := a.Live.BlockAt(at)
	where := "at the start of " + a.Names.Block(b) + parenthesize(a.Func.Blocks[b].Pos)
	if at != a.Live.Start(b) {
		where = "after " + a.instruction(at)
	}
	reasons := []string{fmt.Sprintf("%s and %s are both live %s", a.name(older), a.name(newer), where)}
	switch u, found := a.nextUse(older, at); {
	case !found:
	case u.edge < 0:
		reasons = append(reasons, fmt.Sprintf("%s is kept alive by its use in %s", a.name(older), a.instruction(u.at)))
	default:
		reasons = append(reasons, fmt.Sprintf("%s is kept alive by its use as the argument for %s on the edge %s%s", a.name(older),
			a.name(u.param), a.edgeName(u.edge), parenthesize(a.Func.Terminator(a.Func.Edges[u.edge].From).Pos)))
	}
	return reasons
}

// nextUse finds the nearest use of v after a point, on a path that does not define v anew.
func (a *Analysis) nextUse(v ir.Value, after reach.Point) (use, bool) {
	a.search++
	queue := []ir.Block{a.Live.BlockAt(after)}
	for i := 0; i < len(queue); i++ {
		for _, u := range a.usesIn[place{v, queue[i]}] {
			if i > 0 || u.at > after {
				return u, true
			}
		}
		for _, edge := range a.Func.Out(queue[i]) {
			if to := edge.To; a.visited[to] != a.search && to != a.Func.Values[v].Block && a.Live.LiveAt(v, a.Live.Start(to)) {
				a.visited[to], queue = a.search, append(queue, to)
			}
		}
	}
	return use{}, false
}

func (a *Analysis) instruction(at reach.Point) string {
	const longest = 100
	b := a.Live.BlockAt(at)
	in := &a.Func.Code(b)[at-a.Live.Start(b)-1]
	text := []rune(string(a.Names.AppendInstr(nil, b, in)))
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	return fmt.Sprintf("`%s` in %s%s", string(text), a.Names.Block(b), parenthesize(in.Pos))
}

func parenthesize(pos ir.Pos) string {
	if pos == (ir.Pos{}) {
		return ""
	}
	return " (" + pos.String() + ")"
}
