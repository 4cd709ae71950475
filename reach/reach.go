// Package reach finds where values are live, and so which of them interfere.
//
// A value is live at a point if a use can be reached from there without passing
// the value's definition. Stopping at the definition is what makes the answer
// exact inside loops:
//
//	loop(%x: i32):
//	  %x.1: i32 = add %x, 1
//	  br %c, loop(%x.1), done
//	done:
//	  ret %x
//
// After the add, the only use of %x that counts is the ret: the add is reached
// again only through loop, which defines %x anew. Because of the ret, %x and
// %x.1 interfere; with ret %x.1 they would not.
//
// The live points of a value are kept as a few intervals of the dominator
// tree's pre-order, so there is no table of blocks or values against each other.
package reach

import (
	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Liveness holds the live points of a function's SSA values. The zero Liveness
// is ready for Compute, which reuses the memory of the function before.
type Liveness struct {
	Sets
	read  []bool // by value
	stack []ir.Value
}

// New returns the liveness of all values of f, which must be valid SSA.
func New(f *ir.Func, tree *dom.Tree) *Liveness {
	l := new(Liveness)
	l.Compute(f, tree, scratch.Filled(nil, len(f.Values), true))
	return l
}

// Compute finds the live points of the values v with wanted[v]. Dead parameters,
// literals, and values in unreachable blocks have none.
func (l *Liveness) Compute(f *ir.Func, tree *dom.Tree, wanted []bool) {
	l.Begin(f, tree, len(f.Values))
	l.read = scratch.Zeroed(l.read, len(f.Values))
	l.stack = l.stack[:0]
	for i, b := range tree.Order {
		l.scanBlock(int32(i), b, wanted)
	}
	l.scanEdges()
	for _, b := range tree.Order {
		for _, param := range f.Params(b) {
			if !l.read[param] {
				l.vars[param] = variable{}
			}
		}
	}
	l.Solve()
}

func (l *Liveness) scanBlock(index int32, b ir.Block, wanted []bool) {
	f, at, vars, read := l.f, l.start[index], l.vars, l.read
	for _, param := range f.Params(b) {
		if wanted[param] {
			l.Define(int32(param), b, at)
		}
	}
	code := f.Code(b)
	for i := range code {
		at++
		for _, arg := range f.Args(&code[i]) {
			read[arg] = true
			if vars[arg].local.To != 0 {
				l.use(int32(arg), index, at)
			}
		}
		if result := code[i].Result; wanted[result] && result != ir.None {
			vars[result].local, vars[result].block = Interval{at, at + 1}, index
		}
	}
}

// scanEdges counts an argument as read only if its parameter is, so that
// parameters that feed nothing but each other are dead together.
func (l *Liveness) scanEdges() {
	f := l.f
	for _, b := range l.tree.Order[1:] {
		for _, param := range f.Params(b) {
			if l.read[param] || f.Values[param].Flags&ir.Pinned != 0 {
				l.read[param] = true
				l.stack = append(l.stack, param)
			}
		}
	}
	for len(l.stack) > 0 {
		param := &f.Values[scratch.Pop(&l.stack)]
		for _, e := range f.In(param.Block) {
			edge := &f.Edges[e]
			if !l.tree.Reachable(edge.From) {
				continue
			}
			arg := f.Operands[edge.Args.Start+param.Index]
			l.Use(int32(arg), edge.From, l.End(edge.From))
			if def := &f.Values[arg]; !l.read[arg] && def.Kind == ir.Param {
				l.stack = append(l.stack, arg)
			}
			l.read[arg] = true
		}
	}
}

// Read reports whether a reachable instruction reads v, directly or through
// parameters. A parameter that is not read is dead.
func (l *Liveness) Read(v ir.Value) bool { return l.read[v] }

// Of returns the points where v is live, ascending and apart. The first is its definition.
func (l *Liveness) Of(v ir.Value) []Interval { return l.Intervals(int32(v)) }

// LiveAt reports whether v is live at p.
func (l *Liveness) LiveAt(v ir.Value, p Point) bool { return Contains(l.Of(v), p) }

// Interfere reports whether two different values are live at one point, and so cannot share a register.
func (l *Liveness) Interfere(a, b ir.Value) bool {
	x, y := l.Of(a), l.Of(b)
	if a == b || len(x) == 0 || len(y) == 0 {
		return false
	}
	// In SSA, if two values are ever live together, one is live where the other is defined.
	if x[0].From > y[0].From {
		x, y = y, x
	}
	return Contains(x, y[0].From)
}
