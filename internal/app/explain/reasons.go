package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
)

// groups are the values that removed copies tie together. A register may hold
// several groups, but only a value's own group is a reason for a copy.
type groups struct {
	groupOf []int32 // by value; 0 for none
	members [][]ir.Value
	links   [][]int32 // by value: its removed copies, as indices of affinities
	clashes map[[2]int32][2]ir.Value
}

func (a *Analysis) findGroups() {
	n := len(a.Func.Values)
	a.groups = groups{make([]int32, n), [][]ir.Value{nil}, make([][]int32, n), map[[2]int32][2]ir.Value{}}
	for i, affinity := range a.affinities {
		if src, dst := affinity.Src, affinity.Dst; a.RegOf[src] == a.RegOf[dst] {
			a.links[src], a.links[dst] = append(a.links[src], int32(i)), append(a.links[dst], int32(i))
		}
	}
	for v := range ir.Value(n) {
		if a.groupOf[v] == 0 && a.RegOf[v] != coalesce.NoReg {
			members, _ := a.spread(v)
			for _, member := range members {
				a.groupOf[member] = int32(len(a.members))
			}
			a.members = append(a.members, members)
		}
	}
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
	if a.Live.Interfere(x, y) {
		return a.interference(x, y)
	}
	f := a.Func
	if coalesce.KeyOf(&f.Values[x]) != coalesce.KeyOf(&f.Values[y]) {
		return []string{fmt.Sprintf("a register has one type and one set of qualifiers, and these differ: %s and %s",
			a.Names.AppendDefinition(nil, x), a.Names.AppendDefinition(nil, y))}
	}
	xs, ys := a.members[a.groupOf[x]], a.members[a.groupOf[y]]
	if p, q := a.groupClash(x, y); p != ir.None {
		return a.throughOthers(x, p, y, q, "to save other copies")
	}
	p, q := a.named(x, xs), a.named(y, ys)
	twoNames := p != ir.None && q != ir.None && f.Hint(p) != f.Hint(q)
	linked := slices.ContainsFunc(a.affinities, func(affinity coalesce.Affinity) bool {
		src, dst := a.groupOf[affinity.Src], a.groupOf[affinity.Dst]
		return src == a.groupOf[x] && dst == a.groupOf[y] || src == a.groupOf[y] && dst == a.groupOf[x]
	})
	switch {
	case twoNames && a.options.Names == coalesce.NamesSeparate:
		return slices.Concat(a.sharing(x, p, "to save other copies"), a.sharing(y, q, "to save other copies"),
			[]string{fmt.Sprintf("%s and %s have different names, which --names separate keeps apart", a.name(p), a.name(q))})
	case linked:
		return []string{"they could share, but the search ran out of steps before it found that"}
	case f.Hint(p) != f.Hint(q) && a.options.Names != coalesce.NamesIgnore:
		return []string{"they are never live together, but their names differ and sharing would remove no copy"}
	}
	if p, q := a.clash(a.Registers[a.RegOf[x]].Members, a.Registers[a.RegOf[y]].Members); p != ir.None {
		return a.throughOthers(x, p, y, q, "to save registers")
	}
	return []string{"they are never live together, but sharing would remove no copy"}
}

// named returns v if it has a name hint, or else a member that has, or None.
func (a *Analysis) named(v ir.Value, members []ir.Value) ir.Value {
	for _, member := range slices.Concat([]ir.Value{v}, members) {
		if a.Func.Hint(member) != "" {
			return member
		}
	}
	return ir.None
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
	xs, ys := a.members[key[0]], a.members[key[1]]
	if i := slices.IndexFunc(ys, func(v ir.Value) bool { return a.Live.Interfere(x, v) }); i >= 0 {
		return x, ys[i]
	}
	if i := slices.IndexFunc(xs, func(v ir.Value) bool { return a.Live.Interfere(v, y) }); i >= 0 {
		return xs[i], y
	}
	pair, known := a.clashes[key]
	if !known {
		pair[0], pair[1] = a.clash(xs, ys)
		a.clashes[key] = pair
	}
	return pair[0], pair[1]
}

// clash finds a value of each list such that the two interfere. Within a list none do.
func (a *Analysis) clash(xs, ys []ir.Value) (p, q ir.Value) {
	type span struct {
		from, to, side int
		value          ir.Value
	}
	var spans []span
	for side, values := range [][]ir.Value{xs, ys} {
		for _, v := range values {
			for _, interval := range a.Live.Of(v) {
				spans = append(spans, span{int(interval.From), int(interval.To), side, v})
			}
		}
	}
	slices.SortStableFunc(spans, func(s, t span) int { return cmp.Compare(s.from, t.from) })
	var last [2]span
	for _, s := range spans {
		if last[s.side] = s; last[1-s.side].to > s.from {
			return last[0].value, last[1].value
		}
	}
	return ir.None, ir.None
}
