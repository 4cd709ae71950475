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
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Liveness holds the live points of a function's SSA values. The zero Liveness
// is ready for Compute, which reuses the memory of the function before.
type Liveness struct {
	Sets
	// Values lists the wanted values that are reachable and not dead, in the order of their definitions.
	Values []ir.Value
	// Unmeasured, unless it is empty, says by ir.ValueDef.Variable whose values Compute only lists, and gives no live points.
	Unmeasured []bool

	noticed []bool     // by value: it is wanted, or it is watched: only whether it is read matters
	passers []ir.Value // the parameters and assignments
	stack   []ir.Value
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

// Compute finds the live points of the values v with wanted[v]. Dead parameters and
// assignments, literals, and values in unreachable blocks have none.
// The error is that of Solve, or of Verify if a wanted value is used where it is not defined.
func (l *Liveness) Compute(f *ir.Func, tree *dom.Tree, wanted []bool) error {
	l.Scan(f, tree, wanted)
	return l.Finish()
}

// Scan is the first half of Compute. After it, Read answers.
func (l *Liveness) Scan(f *ir.Func, tree *dom.Tree, wanted []bool) {
	l.noticed = append(l.noticed[:0], wanted...)
	l.noticed[ir.None] = false
	l.Begin(f, tree, len(wanted))
	l.Values, l.passers = scratch.Empty(l.Values, len(wanted)), l.passers[:0]
	for i, b := range tree.Order {
		l.scanBlock(int32(i), b)
	}
	l.scanPassedOn()
}

// Observe makes a value count as read, and so what it passes on. It comes between Scan and Finish.
func (l *Liveness) Observe(v ir.Value) {
	if !l.Read(v) && passesOn(l.f, v) {
		l.stack = append(l.stack, v)
	}
	l.vars[v].read = true
	l.followReads()
}

// Finish is the second half of Compute.
func (l *Liveness) Finish() error {
	f := l.f
	if l.invalid || len(f.In(ir.Entry)) > 0 {
		return cmp.Or(f.Verify(), f.Errorf(f.Pos, "the function is not valid SSA"))
	}
	l.dropDead()
	return l.Solve()
}

func (l *Liveness) dropDead() {
	found := false
	for _, v := range l.passers {
		if info := &l.vars[v]; !info.read {
			info.own[0] = Interval{}
			l.noticed[v], found = false, true
		}
	}
	if found {
		l.Values = slices.DeleteFunc(l.Values, func(v ir.Value) bool { return !l.noticed[v] })
	}
}

// track notes the definition of a wanted value.
func (l *Liveness) track(v ir.Value, block int32, at Point) {
	l.Values = append(l.Values, v)
	if info := &l.vars[v]; len(l.Unmeasured) > 0 && l.Unmeasured[l.f.Values[v].Variable] {
		info.watched = true
	} else {
		info.define(block, at)
	}
}

// trackPasser notes the definition of a parameter or an assignment.
func (l *Liveness) trackPasser(v ir.Value, block int32, at Point) {
	l.passers = scratch.Append(l.passers, v)
	if l.noticed[v] {
		l.track(v, block, at)
	} else {
		l.noticed[v], l.vars[v].watched = true, true
	}
}

func (l *Liveness) scanBlock(index int32, b ir.Block) {
	f, start := l.f, l.start[index]
	for _, param := range f.Params(b) {
		l.trackPasser(param, index, start)
	}
	code := f.Code(b)
	for i := range code {
		in, at := &code[i], start+1+Point(i)
		if in.Op == ir.OpCopy && f.IsAssignment(in) {
			l.trackPasser(in.Result, index, at)
			continue
		}
		for k := in.Args.Start; k < in.Args.End; k++ {
			arg := f.Operands[k]
			if !l.noticed[arg] {
				continue
			}
			if info := &l.vars[arg]; info.own[0].To > start {
				info.own[0].To, info.read = at, true
			} else {
				l.useValue(arg, index, at)
			}
		}
		if l.noticed[in.Result] {
			l.track(in.Result, index, at)
		}
	}
}

// useValue is given a value that is noticed.
func (l *Liveness) useValue(v ir.Value, block int32, at Point) {
	info := &l.vars[v]
	info.read = true
	switch {
	case info.own[0].To != 0:
		l.use(info, block, at)
	case !info.watched && !l.f.Values[v].IsLiteral():
		l.invalid = true
	}
}

// passesOn reports whether v is a parameter or an assignment, which only hands on another value.
func passesOn(f *ir.Func, v ir.Value) bool {
	def := &f.Values[v]
	return def.Kind == ir.Param || def.Variable != 0 && def.Kind == ir.Result && f.IsAssignment(&f.Instrs[def.Index])
}

// scanPassedOn counts an operand of a phi or an assignment as read only if the result
// is, so that those that feed nothing but each other are dead together.
func (l *Liveness) scanPassedOn() {
	f := l.f
	l.stack = l.stack[:0]
	for _, v := range l.passers[f.Blocks[ir.Entry].Params.Len():] {
		if info := &l.vars[v]; info.read || f.Values[v].Flags&ir.Pinned != 0 {
			info.read = true
			l.stack = scratch.Append(l.stack, v)
		}
	}
	l.followReads()
}

// followReads marks the operands of the phis and assignments on the stack as read, and so on.
func (l *Liveness) followReads() {
	f := l.f
	for len(l.stack) > 0 {
		def := &f.Values[scratch.Pop(&l.stack)]
		if def.Kind == ir.Result {
			block := l.tree.Index(def.Block)
			at := l.start[block] + 1 + Point(def.Index-f.Blocks[def.Block].Instrs.Start)
			l.markRead(f.Args(&f.Instrs[def.Index])[0], block, at)
			continue
		}
		for _, e := range f.In(def.Block) {
			edge := &f.Edges[e]
			if edge.Args.Len() != f.Blocks[def.Block].Params.Len() {
				l.invalid = true
			} else if from := l.tree.Index(edge.From); from >= 0 {
				l.markRead(f.Operands[edge.Args.Start+def.Index], from, l.start[from+1]-1)
			}
		}
	}
}

func (l *Liveness) markRead(v ir.Value, block int32, at Point) {
	if !l.noticed[v] {
		return
	}
	if !l.Read(v) && passesOn(l.f, v) {
		l.stack = append(l.stack, v)
	}
	l.useValue(v, block, at)
}

// Read reports whether a reachable instruction reads a parameter, an assignment or a wanted
// value, directly or through parameters and assignments. One of those that is not read is dead.
func (l *Liveness) Read(v ir.Value) bool { return l.vars[v].read }

// Of returns the points where v is live, ascending and apart. The first is its definition.
func (l *Liveness) Of(v ir.Value) []Interval { return l.Intervals(int32(v)) }

// LiveAt reports whether v is live at p.
func (l *Liveness) LiveAt(v ir.Value, p Point) bool { return Contains(l.Of(v), p) }

// Interfere reports whether two different values are live at one point, and so can
// share a register only if one is a copy of the other.
func (l *Liveness) Interfere(a, b ir.Value) bool { return a != b && Meet(l.Of(a), l.Of(b)) }
