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
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Liveness holds the live points of a function's SSA values. The zero Liveness
// is ready for Compute, which reuses the memory of the function before.
type Liveness struct {
	Sets
	// Values lists the values that have live points, in the order of their definitions.
	Values []ir.Value

	number []int32 // by value: its variable in Sets; 0, which is never defined, if it has none
	read   []bool  // by value
	stack  []ir.Value
}

// New returns the liveness of all values of f, which must be valid SSA.
func New(f *ir.Func, tree *dom.Tree) (_ *Liveness, err error) {
	defer guard.Recover(&err, "liveness")
	l := new(Liveness)
	if err := l.Compute(f, tree, scratch.Filled(nil, len(f.Values), true)); err != nil {
		return nil, err
	}
	return l, nil
}

// Compute finds the live points of the values v with wanted[v]. Dead parameters,
// literals, and values in unreachable blocks have none. The error is that of Solve.
func (l *Liveness) Compute(f *ir.Func, tree *dom.Tree, wanted []bool) error {
	count := 0
	for _, is := range wanted {
		if is {
			count++
		}
	}
	l.Begin(f, tree, count+1)
	l.number, l.read = scratch.Zeroed(l.number, len(f.Values)), scratch.Zeroed(l.read, len(f.Values))
	l.Values, l.stack = scratch.Empty(l.Values, count), l.stack[:0]
	for i, b := range tree.Order {
		l.scanBlock(int32(i), b, wanted)
	}
	l.scanEdges()
	live := l.Values[:0]
	for _, v := range l.Values {
		if l.read[v] || f.Values[v].Kind != ir.Param {
			live = append(live, v)
		} else {
			l.number[v] = 0
		}
	}
	l.Values = live
	return l.Solve()
}

func (l *Liveness) track(v ir.Value, block int32, at Point) {
	l.Values = append(l.Values, v)
	l.number[v] = int32(len(l.Values))
	l.define(l.number[v], block, at)
}

func (l *Liveness) scanBlock(index int32, b ir.Block, wanted []bool) {
	f, at, number, read := l.f, l.start[index], l.number, l.read
	for _, param := range f.Params(b) {
		if wanted[param] {
			l.track(param, index, at)
		}
		if index > 0 {
			l.stack = scratch.Append(l.stack, param)
		}
	}
	code, operands := f.Code(b), f.Operands
	read, wanted = read[:len(number)], wanted[:len(number)] // one bounds check then serves all three
	for i := range code {
		in := &code[i]
		at++
		for _, arg := range operands[in.Args.Start:in.Args.End] {
			if read[arg] = true; number[arg] != 0 {
				l.use(number[arg], index, at)
			}
		}
		if wanted[in.Result] && in.Result != ir.None {
			l.track(in.Result, index, at)
		}
	}
}

// scanEdges starts with every phi on the stack. It counts an argument as read only
// if its parameter is, so that parameters that feed nothing but each other are dead together.
func (l *Liveness) scanEdges() {
	f := l.f
	live := l.stack[:0]
	for _, param := range l.stack {
		if l.read[param] || f.Values[param].Flags&ir.Pinned != 0 {
			l.read[param], live = true, append(live, param)
		}
	}
	for l.stack = live; len(l.stack) > 0; {
		param := &f.Values[scratch.Pop(&l.stack)]
		for _, e := range f.In(param.Block) {
			edge := &f.Edges[e]
			from, arg := l.tree.Index(edge.From), f.Operands[edge.Args.Start+param.Index]
			if from < 0 {
				continue
			}
			if l.number[arg] != 0 {
				l.use(l.number[arg], from, l.start[from+1]-1)
			}
			if !l.read[arg] && f.Values[arg].Kind == ir.Param {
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
func (l *Liveness) Of(v ir.Value) []Interval { return l.Intervals(l.number[v]) }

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
