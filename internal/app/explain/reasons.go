package explain

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// groups are the values that removed copies tie together. A register may hold
// several groups, but only a value's own group is a reason for a copy.
type groups struct {
	groupOf []int32 // by value; 0 for none
	all     []group
	links   [][]int32         // by value: its removed copies, as indices of affinities
	linked  map[[2]int32]bool // the groups that a copy lies between, the lower first
	clashes map[[2]int32][2]ir.Value
}

type group struct {
	spans []span
	named ir.Value // a member with a name hint, or None
}

// span is an interval in which a value is live.
type span struct {
	reach.Interval
	value ir.Value
}

func (a *Analysis) findGroups() {
	n := len(a.Func.Values)
	a.groups = groups{make([]int32, n), []group{{}}, make([][]int32, n), map[[2]int32]bool{}, map[[2]int32][2]ir.Value{}}
	for i, affinity := range a.affinities {
		if src, dst := affinity.Src, affinity.Dst; a.RegOf[src] == a.RegOf[dst] {
			a.links[src] = append(a.links[src], int32(i))
			a.links[dst] = append(a.links[dst], int32(i))
		}
	}
	for v := range ir.Value(n) {
		if a.groupOf[v] != 0 || a.RegOf[v] == coalesce.NoReg {
			continue
		}
		members, _ := a.spread(v)
		g := group{spans: a.spansOf(members...)}
		for _, member := range members {
			a.groupOf[member] = int32(len(a.all))
			if g.named == ir.None && a.Func.Hint(member) != "" {
				g.named = member
			}
		}
		a.all = append(a.all, g)
	}
	for _, affinity := range a.affinities {
		a.linked[a.groupPair(affinity.Src, affinity.Dst)] = true
	}
}

func (a *Analysis) groupPair(x, y ir.Value) [2]int32 {
	return [2]int32{min(a.groupOf[x], a.groupOf[y]), max(a.groupOf[x], a.groupOf[y])}
}

// spread lists v's group from the nearest to the furthest, with the affinity that leads to each.
func (a *Analysis) spread(v ir.Value) (order []ir.Value, via map[ir.Value]int32) {
	order, via = []ir.Value{v}, map[ir.Value]int32{v: -1}
	for i := 0; i < len(order); i++ {
		for _, link := range a.links[order[i]] {
			next := otherEnd(a.affinities[link], order[i])
			if _, seen := via[next]; !seen {
				order, via[next] = append(order, next), link
			}
		}
	}
	return order, via
}

func otherEnd(affinity coalesce.Affinity, v ir.Value) ir.Value {
	return affinity.Src + affinity.Dst - v
}

// together says why x and y have one register.
func (a *Analysis) together(x, y ir.Value) []string {
	reasons := []string{"they are never live together"}
	if a.Live.Interfere(x, y) {
		reasons[0] = "they are live together, but hold the same value"
	}
	if a.keptVariable(x) != "" && a.Func.Values[x].Variable == a.Func.Values[y].Variable {
		return append(reasons, "both are values of "+a.keptVariable(x))
	}
	if a.groupOf[x] != a.groupOf[y] {
		why := "the register was free"
		if hint := a.Func.Hint(x); hint != "" && hint == a.Func.Hint(y) {
			why = "they have one name, and " + why
		}
		return append(reasons, "no copy links them, but "+why)
	}
	_, via := a.spread(y)
	for v := x; v != y; v = otherEnd(a.affinities[via[v]], v) {
		affinity := a.affinities[via[v]]
		reasons = append(reasons, fmt.Sprintf("sharing removes the copy of %s, which would cost %d", a.describe(affinity), affinity.Cost))
	}
	return reasons
}

// apart says why x and y, which interfere or both have registers, are not in the same one.
func (a *Analysis) apart(x, y ir.Value) []string {
	if a.interfere(x, y) {
		return a.interference(x, y)
	}
	f := a.Func
	if coalesce.KeyOf(&f.Values[x]) != coalesce.KeyOf(&f.Values[y]) {
		return []string{fmt.Sprintf("a register has one type and one set of qualifiers, and these differ: %s and %s",
			a.Names.AppendDefinition(nil, x), a.Names.AppendDefinition(nil, y))}
	}
	if reason := a.variablesApart(x, y); reason != "" {
		return []string{reason}
	}
	if p, q := a.groupClash(x, y); p != ir.None {
		return a.throughOthers(x, p, y, q, "to save other copies")
	}
	p, q := a.named(x), a.named(y)
	twoNames := p != ir.None && q != ir.None && f.Hint(p) != f.Hint(q)
	switch {
	case twoNames && a.options.Names == coalesce.NamesSeparate:
		return slices.Concat(a.sharing(x, p, "to save other copies"), a.sharing(y, q, "to save other copies"),
			[]string{fmt.Sprintf("%s and %s have different names, which --names separate keeps apart", a.name(p), a.name(q))})
	case a.linked[a.groupPair(x, y)]:
		return []string{"they could share, but that would close a cycle of moves, or the search ran out of steps"}
	case f.Hint(p) != f.Hint(q) && a.options.Names != coalesce.NamesIgnore:
		return []string{"they are never live together, but their names differ and sharing would remove no copy"}
	}
	if p, q := a.clash(a.spansOf(a.Registers[a.RegOf[x]].Members...), a.spansOf(a.Registers[a.RegOf[y]].Members...)); p != ir.None {
		return a.throughOthers(x, p, y, q, "to save registers")
	}
	return []string{"they are never live together, but sharing would remove no copy"}
}

// named returns v if it has a name hint, or else a member of its group that has, or None.
func (a *Analysis) named(v ir.Value) ir.Value {
	if a.Func.Hint(v) != "" {
		return v
	}
	return a.all[a.groupOf[v]].named
}

// throughOthers says that x shares with p, y shares with q, and p and q interfere.
func (a *Analysis) throughOthers(x, p, y, q ir.Value, purpose string) []string {
	return slices.Concat(a.sharing(x, p, purpose), a.sharing(y, q, purpose), a.interference(p, q))
}

func (a *Analysis) sharing(v, with ir.Value, purpose string) []string {
	if v == with {
		return nil
	}
	return []string{fmt.Sprintf("%s shares %s with %s %s", a.name(v), a.Register(a.RegOf[v]), a.name(with), purpose)}
}

// groupClash finds members of x's and y's groups that interfere, with x or y among them if it can.
func (a *Analysis) groupClash(x, y ir.Value) (p, q ir.Value) {
	key := [2]int32{a.groupOf[x], a.groupOf[y]}
	xs, ys := a.all[key[0]].spans, a.all[key[1]].spans
	if p, q := a.clash(a.spansOf(x), ys); p != ir.None {
		return p, q
	}
	if p, q := a.clash(xs, a.spansOf(y)); p != ir.None {
		return p, q
	}
	pair, known := a.clashes[key]
	if !known {
		pair[0], pair[1] = a.clash(xs, ys)
		a.clashes[key] = pair
	}
	return pair[0], pair[1]
}

// spansOf returns, in order, where values that do not interfere are live.
func (a *Analysis) spansOf(values ...ir.Value) []span {
	var spans []span
	for _, v := range values {
		for _, interval := range a.Live.Of(v) {
			spans = append(spans, span{interval, v})
		}
	}
	slices.SortFunc(spans, func(s, t span) int { return cmp.Compare(s.From, t.From) })
	end := reach.Point(0)
	return slices.DeleteFunc(spans, func(s span) bool {
		covered := s.To <= end // by an equal value
		end = max(end, s.To)
		return covered
	})
}

// clash finds a value of each list such that the two interfere. Its time goes by the shorter list.
func (a *Analysis) clash(xs, ys []span) (p, q ir.Value) {
	if len(xs) > len(ys) {
		q, p = a.clash(ys, xs)
		return p, q
	}
	for _, x := range xs {
		i := sort.Search(len(ys), func(i int) bool { return ys[i].To > x.From })
		for ; i < len(ys) && ys[i].From < x.To; i++ {
			if a.original[x.value] != a.original[ys[i].value] {
				return x.value, ys[i].value
			}
		}
	}
	return ir.None, ir.None
}
