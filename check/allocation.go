package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

// Allocation proves a result of package regalloc from its function and its machine alone:
// every operand is where its constraint allows and holds what it did in SSA, every edit is one
// that the machine can make, and the frame, the saved registers and the debug information are true.
// Values in uniform files are followed along the wave's edges, and all others along the lanes'.
// A fault is returned as a *Error.
func Allocation(r *regalloc.Result) (err error) {
	defer guard.Recover(&err, "the checker")
	a := &allocation{Result: r, f: r.Func, m: r.Func.Machine}
	if a.checkShape(); a.err != nil {
		return a.err
	}
	a.findViews()
	a.cells = newCells(r)
	if a.checkRules(); a.err != nil {
		return a.err
	}
	a.parts = newParts(r, a.cells, a.reached)
	for _, view := range a.views {
		err = a.prove(view, false)
		if err == nil && a.hoists {
			err = a.prove(view, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// allocation is what the rules and the proofs of one result share.
type allocation struct {
	*regalloc.Result
	f     *regalloc.Func
	m     *regalloc.Machine
	cells *cells
	parts *parts

	views   []view
	reached []bool // by block: in any view
	written []bool // by cell: some operand or edit writes it
	hoists  bool   // some edge's edits may go before a terminator that could tell the difference
	err     error
}

// view is a function as its lanes or its wave see it, or both if they take the same edges.
type view struct {
	kind    regalloc.EdgeKind
	blocks  []regalloc.Block
	reached []bool
}

func (v *view) takes(e *regalloc.Edge) bool { return e.Kind == regalloc.BothEdge || e.Kind == v.kind }

func (v *view) sees(uniform bool) bool {
	return v.kind == regalloc.BothEdge || uniform == (v.kind == regalloc.WaveEdge)
}

func (a *allocation) findViews() {
	kinds := []regalloc.EdgeKind{regalloc.BothEdge}
	if slices.ContainsFunc(a.f.Edges, func(e regalloc.Edge) bool { return e.Kind != regalloc.BothEdge }) {
		kinds = []regalloc.EdgeKind{regalloc.LaneEdge, regalloc.WaveEdge}
	}
	a.reached = make([]bool, len(a.f.Blocks))
	for _, kind := range kinds {
		v := view{kind: kind, reached: make([]bool, len(a.f.Blocks))}
		for stack := []regalloc.Block{0}; len(stack) > 0; {
			b := scratch.Pop(&stack)
			if v.reached[b] {
				continue
			}
			v.reached[b], a.reached[b] = true, true
			v.blocks = append(v.blocks, b)
			for e := a.f.Blocks[b].Edges.Start; e < a.f.Blocks[b].Edges.End; e++ {
				if v.takes(&a.f.Edges[e]) {
					stack = append(stack, a.f.Edges[e].To)
				}
			}
		}
		a.views = append(a.views, v)
	}
}

// viewOf returns the view in which uniform values live, or the others.
func (a *allocation) viewOf(uniform bool) *view {
	if uniform {
		return &a.views[len(a.views)-1]
	}
	return &a.views[0]
}

func (a *allocation) isUniform(v regalloc.Value) bool {
	class := a.f.Values[v].Class
	return class != regalloc.Memory && a.m.Files[a.m.Classes[class].File].Uniform
}

func (a *allocation) checkShape() {
	f := a.f
	if len(a.Locs) != len(f.Operands) || len(a.Instrs) != len(f.Instrs) || len(a.Edges) != len(f.Edges) ||
		len(a.Blocks) != len(f.Blocks) || len(a.Values) != len(f.Values) || len(a.Files) != len(a.m.Files) {
		a.fail(site{}, "the result is not of this function")
	}
}

func (a *allocation) prove(v view, hoisted bool) error {
	t := newTracer(a, v, hoisted)
	for _, b := range v.blocks {
		t.block(b)
	}
	if a.err != nil {
		return a.err
	}
	err := t.trace.Verify(&ir.Func{Name: a.f.Name})
	if fault, ok := errors.AsType[*Error](err); ok {
		a.fail(siteAt(fault.Pos), "%s", fault.Msg)
		return a.err
	}
	return err
}

// isHoisted reports whether the edits of an edge may be made before the terminator.
func (a *allocation) isHoisted(edge int32) bool {
	return a.Edges[edge].Place == phielim.SourceEnd && a.Edges[edge].Edits.Len() > 0
}

// site is a place in a machine function. In a trace it travels as a position.
type site struct {
	kind  siteKind
	index int32
}

type siteKind uint32

const (
	anywhere siteKind = iota
	atInstr
	beforeInstr
	onEdge
	atBlock
)

func (s site) pos() ir.Pos { return ir.Pos{Line: uint32(s.index), Col: uint32(s.kind)} }

func siteAt(pos ir.Pos) site { return site{siteKind(pos.Col), int32(pos.Line)} }

func (a *allocation) where(s site) string {
	switch s.kind {
	case atInstr:
		return "at " + a.f.DescribeInstr(int(s.index))
	case beforeInstr:
		return "before " + a.f.DescribeInstr(int(s.index))
	case onEdge:
		from := &a.f.Blocks[a.f.Edges[s.index].From]
		return fmt.Sprintf("on edge %d of %s", s.index-from.Edges.Start+1, a.f.DescribeInstr(int(from.Instrs.End-1)))
	}
	return "on entering the block of " + a.f.DescribeInstr(int(a.f.Blocks[s.index].Instrs.Start))
}

func (a *allocation) fail(s site, format string, args ...any) {
	if a.err != nil {
		return
	}
	msg := fmt.Sprintf(format, args...)
	if s.kind != anywhere {
		msg = a.where(s) + ": " + msg
	}
	a.err = &Error{Func: a.f.Name, Msg: msg}
}
