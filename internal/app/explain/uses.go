package explain

import (
	"fmt"
	"sort"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// use is a read of a value by an instruction, or by an edge for a parameter that is read.
type use struct {
	at    reach.Point
	edge  int32 // -1 for an instruction
	param ir.Value
}

// maxSearch is how many edges are followed to find the use that keeps a value alive.
const maxSearch = 200

type uses struct {
	usesOf  [][]use // by value, in order
	visited []int   // by block
	search  int
	queue   [maxSearch + 1]ir.Block
}

func (a *Analysis) findUses() {
	f := a.Func
	a.uses = uses{usesOf: make([][]use, len(f.Values)), visited: make([]int, len(f.Blocks))}
	for _, b := range a.Tree.Order {
		add := func(v ir.Value, u use) {
			if !f.Values[v].IsLiteral() {
				a.usesOf[v] = append(a.usesOf[v], u)
			}
		}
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
	u, found := a.nextUse(older, at)
	switch others := a.usesAfter(older, a.Live.End(a.Func.Values[older].Block)); {
	case found:
		reasons = append(reasons, a.name(older)+" is kept alive by its use "+a.describeUse(u))
	case len(others) == 1:
		reasons = append(reasons, a.name(older)+" is kept alive by its use "+a.describeUse(others[0]))
	case len(others) > 1:
		reasons = append(reasons, fmt.Sprintf("%s is kept alive by a distant use; it has %d in other blocks, the last %s",
			a.name(older), len(others), a.describeUse(others[len(others)-1])))
	}
	return reasons
}

func (a *Analysis) describeUse(u use) string {
	if u.edge < 0 {
		return "in " + a.instruction(u.at)
	}
	return fmt.Sprintf("as the argument for %s on the edge %s%s", a.name(u.param), a.edgeName(u.edge),
		parenthesize(a.Func.Terminator(a.Func.Edges[u.edge].From).Pos))
}

func (a *Analysis) usesAfter(v ir.Value, after reach.Point) []use {
	uses := a.usesOf[v]
	return uses[sort.Search(len(uses), func(i int) bool { return uses[i].at > after }):]
}

// nextUse finds the nearest use of v after a point, on a path that does not define v anew, unless that is far.
func (a *Analysis) nextUse(v ir.Value, after reach.Point) (use, bool) {
	first := a.Live.BlockAt(after)
	if uses := a.usesAfter(v, after); len(uses) > 0 && uses[0].at <= a.Live.End(first) {
		return uses[0], true
	}
	a.search++
	queue, budget := append(a.queue[:0], first), maxSearch
	for i := 0; i < len(queue); i++ {
		edges := a.Func.Out(queue[i])
		edges = edges[:min(len(edges), budget)]
		budget -= len(edges)
		for _, edge := range edges {
			to := edge.To
			if a.visited[to] == a.search || to == a.Func.Values[v].Block || !a.Live.LiveAt(v, a.Live.Start(to)) {
				continue
			}
			if uses := a.usesAfter(v, a.Live.Start(to)); len(uses) > 0 && uses[0].at <= a.Live.End(to) {
				return uses[0], true
			}
			a.visited[to] = a.search
			queue = append(queue, to)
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
