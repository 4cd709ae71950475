package reach

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// AddCopies turns to g, which is the function with more copies, of values that have live points. Their results are its
// further values, and take the place of their operands on some edges. Only those results and operands are measured again.
//
// The points stay as they are: a copy defines at the point before it, and reads at the point after it.
func (l *Liveness) AddCopies(g *ir.Func) error {
	first := ir.Value(len(l.vars))
	scratch.Extend(&l.vars, len(g.Values)-int(first))
	l.noticed = scratch.Zeroed(l.noticed, len(g.Values))
	var operands []int32
	for v := first; int(v) < len(g.Values); v++ {
		operand := g.Args(g.Def(v))[0]
		if !l.noticed[operand] {
			operands = append(operands, int32(operand))
		}
		l.noticed[v], l.noticed[operand], l.vars[v].read = true, true, true
	}
	blocks := l.BlocksOf(operands)
	for _, v := range operands {
		l.Define(v, g.Values[v].Block, l.Intervals(v)[0].From)
	}
	for b := range blocks {
		l.rescanBlock(g, b, first)
	}
	l.insertValues(g, first)
	return l.Solve()
}

// rescanBlock finds the uses of the noticed values, and the definitions of those from first on.
func (l *Liveness) rescanBlock(g *ir.Func, b ir.Block, first ir.Value) {
	code, at, noticed := g.Code(b), l.Start(b), l.noticed
	for i := range code {
		in := &code[i]
		for _, arg := range g.Args(in) {
			if noticed[arg] && (!g.IsAssignment(in) || l.Read(in.Result)) {
				l.Use(int32(arg), b, at+1)
			}
		}
		if in.Result >= first {
			l.Define(int32(in.Result), b, at)
		} else {
			at++
		}
	}
	for _, edge := range g.Out(b) {
		for i, arg := range g.EdgeArgs(&edge) {
			if noticed[arg] && l.Read(g.Params(edge.To)[i]) {
				l.Use(int32(arg), b, at)
			}
		}
	}
}

// insertValues gives the results from first on their places in Values.
func (l *Liveness) insertValues(g *ir.Func, first ir.Value) {
	for v := first; int(v) < len(g.Values); v++ {
		l.Values = append(l.Values, v)
	}
	slices.SortStableFunc(l.Values, func(a, b ir.Value) int {
		x, y := &g.Values[a], &g.Values[b]
		if x.Block != y.Block {
			return cmp.Compare(l.tree.Index(x.Block), l.tree.Index(y.Block))
		}
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Index, y.Index))
	})
}
