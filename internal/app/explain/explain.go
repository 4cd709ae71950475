// Package explain says in words why an allocation left each of its copies, and
// why two values do or do not share a register.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/reach"
)

// Analysis is a function's plan with all that is needed to account for it.
type Analysis struct {
	*phielim.Plan
	PhiFree      *ir.Func
	Tree         *dom.Tree
	Live         *reach.Liveness // of all values, not only those in scope
	Names        *ir.Spelling
	PhiFreeNames *ir.Spelling

	options    coalesce.Options
	affinities []coalesce.Affinity
	original   []ir.Value // by value: what it is an exact copy of, or else itself
	groups
	uses
}

// New allocates f and analyses the result.
func New(ctx context.Context, f *ir.Func, options coalesce.Options) (*Analysis, error) {
	options.Split = true
	c := new(phielim.Context)
	plan, err := c.Eliminate(ctx, f, options)
	if err != nil {
		return nil, err
	}
	f = plan.Func
	a := &Analysis{Plan: plan, PhiFree: plan.Rewrite(), Tree: dom.New(f), Names: f.Spelling(), options: options, affinities: c.Coalescer.Affinities}
	if a.Live, err = reach.New(f, a.Tree); err != nil {
		return nil, err
	}
	a.PhiFreeNames = a.PhiFree.Spelling()
	a.findOriginals()
	a.findGroups()
	a.findUses()
	return a, nil
}

// Copy is a copy that remains, with the reason.
type Copy struct {
	coalesce.Affinity
	Pos     ir.Pos
	Title   string
	Reasons []string
}

// Copies lists the remaining copies, the costliest first.
func (a *Analysis) Copies() []Copy {
	var copies []Copy
	for _, affinity := range a.Remaining() {
		c := Copy{Affinity: affinity, Pos: a.position(affinity), Title: "copy of " + a.describe(affinity)}
		c.Reasons = append(a.apart(c.Src, c.Dst), a.cost(affinity))
		copies = append(copies, c)
	}
	slices.SortStableFunc(copies, func(x, y Copy) int { return cmp.Compare(y.Cost, x.Cost) })
	return copies
}

// Remaining lists the affinities that are copies.
func (a *Analysis) Remaining() []coalesce.Affinity {
	return slices.DeleteFunc(slices.Clone(a.affinities), func(c coalesce.Affinity) bool { return a.RegOf[c.Src] == a.RegOf[c.Dst] })
}

// Summary gives the totals, and what is known of the optimum.
func (a *Analysis) Summary() string {
	if a.Stats.Copies == 0 {
		return "no copies remain in scope " + a.options.Scope.String()
	}
	optimum := "the proven optimum"
	if !a.Stats.Proven() {
		optimum = fmt.Sprintf("the optimum is at least %d", a.Stats.LowerBound)
	}
	if a.Totals.Early > 0 {
		return fmt.Sprintf("%s in scope %s after splitting live ranges; without that, %d at cost %d (%s)",
			count(len(a.Remaining()), "copy", "copies"), a.options.Scope, a.Stats.Copies, a.Stats.Cost, optimum)
	}
	return fmt.Sprintf("%s in scope %s, cost %d (%s)", count(a.Stats.Copies, "copy", "copies"), a.options.Scope, a.Stats.Cost, optimum)
}

// caveats say what the optimum is the least of, and how the moves that are made differ from the copies.
func (a *Analysis) caveats() []string {
	if a.Stats.Copies == 0 {
		return nil
	}
	optimum := "the optimum is the least cost of the copies with one register for each value"
	if slices.ContainsFunc(a.Registers, func(r coalesce.Register) bool { return r.Variable != 0 }) {
		optimum += " and the source's variables kept"
	}
	if a.options.Names == coalesce.NamesSeparate {
		optimum += " and names apart"
	}
	switch moves := fmt.Sprintf("the moves that are made cost %d", a.Totals.MoveCost); {
	case a.Totals.CycleMoves > 0:
		return []string{optimum, fmt.Sprintf("%s, with %s that the optimum does not cover", moves, count(a.Totals.CycleMoves, "to break a cycle", "to break cycles"))}
	case a.Totals.MoveCost != a.Stats.Cost:
		return []string{optimum, moves}
	}
	return []string{optimum}
}

// Text is the summary and every copy.
func (a *Analysis) Text() string {
	var out strings.Builder
	out.WriteString(paragraph(strings.TrimPrefix((&ir.Error{Func: a.Func.Name, Msg: a.Summary()}).Error(), "in "), a.caveats()))
	for _, c := range a.Copies() {
		out.WriteString("\n" + paragraph((&ir.Error{File: a.Func.File, Pos: c.Pos, Msg: c.Title}).Error(), c.Reasons))
	}
	return out.String()
}

// Pair says why two parameters or results do or do not share a register.
func (a *Analysis) Pair(x, y ir.Value) string {
	both := a.name(x) + " and " + a.name(y)
	switch {
	case x == y:
		return both + " are one value\n"
	case a.RegOf[x] == a.RegOf[y] && a.RegOf[x] != coalesce.NoReg:
		return paragraph(both+" share "+a.Register(a.RegOf[x]), a.together(x, y))
	}
	var reasons []string
	for _, v := range []ir.Value{x, y} {
		if a.RegOf[v] == coalesce.NoReg {
			reasons = append(reasons, a.name(v)+" has no register: "+a.Homeless(v))
		}
	}
	if reasons == nil || a.interfere(x, y) {
		reasons = append(reasons, a.apart(x, y)...)
	}
	for _, affinity := range a.affinities {
		if joins(affinity, x, y) {
			reasons = append(reasons, fmt.Sprintf("that leaves the copy of %s, at cost %d", a.describe(affinity), affinity.Cost))
		}
	}
	return paragraph(both+" do not share a register", reasons)
}

// Register returns the name of r in the phi-free form.
func (a *Analysis) Register(r coalesce.Reg) string { return a.PhiFreeNames.Value(a.RegisterValue(r)) }

// Homeless says why v has no register.
func (a *Analysis) Homeless(v ir.Value) string {
	switch def := &a.Func.Values[v]; {
	case !a.Tree.Reachable(def.Block):
		return "its block is never reached"
	case a.Func.IsUndef(v):
		return "it is undef"
	case def.Flags&ir.Pinned != 0:
		return "it is pinned"
	case (def.Kind == ir.Param || def.Variable != 0) && !a.Live.Read(v):
		return "nothing reads it"
	case a.Origin(v) != v:
		return "it is only another name for " + a.name(a.Origin(v))
	}
	return "it is outside scope " + a.options.Scope.String()
}

func (a *Analysis) describe(affinity coalesce.Affinity) string {
	where := "in " + a.Names.Block(a.Func.Values[affinity.Dst].Block)
	switch source := a.Func.Source; {
	case affinity.Edge >= 0:
		where = "on the edge " + a.edgeName(affinity.Edge)
	case a.Func.Def(affinity.Dst).Op == ir.OpUpdate:
		where = "before the update " + where
	case source != nil && int(affinity.Dst) >= len(source.Values):
		where += ", which is cheaper than on the edges that pass it"
	}
	return fmt.Sprintf("%s to %s %s", a.name(affinity.Src), a.name(affinity.Dst), where)
}

func (a *Analysis) position(affinity coalesce.Affinity) ir.Pos {
	if affinity.Edge < 0 {
		return a.Func.DefPos(affinity.Dst)
	}
	return a.Func.Terminator(a.Func.Edges[affinity.Edge].From).Pos
}

func (a *Analysis) cost(affinity coalesce.Affinity) string {
	words := a.Func.Info(affinity.Dst).Words
	text := fmt.Sprintf("cost %d: %s", affinity.Cost, count(words, "word", "words"))
	if weight := affinity.Cost / int64(words); weight > 1 {
		text += fmt.Sprintf(", taken to run %d times", weight)
	}
	return text
}

func (a *Analysis) name(v ir.Value) string { return a.Names.Value(v) }

func (a *Analysis) edgeName(e int32) string {
	return a.Names.Block(a.Func.Edges[e].From) + " -> " + a.Names.Block(a.Func.Edges[e].To)
}

func joins(affinity coalesce.Affinity, x, y ir.Value) bool {
	return affinity.Src == x && affinity.Dst == y || affinity.Src == y && affinity.Dst == x
}

func paragraph(title string, reasons []string) string {
	return strings.Join(append([]string{title}, reasons...), "\n  ") + "\n"
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
