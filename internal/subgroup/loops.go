package subgroup

import (
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/ir"
)

// CloseLoops returns f with each block that has a Depth on a cycle of its loop. So only the lanes of one round meet there:
//
//	for (;;) if (x == subgroupBroadcastFirst(x)) { sum = subgroupAdd(y); break; }
//
// The block gets an edge to the loop's header that is never taken. With hidden, its
// condition is a vote instead of a constant, so that no pass removes it before widening.
func CloseLoops(f *ir.Func, hidden bool) (*ir.Func, error) {
	if !slices.ContainsFunc(f.Blocks, func(b ir.BlockDef) bool { return b.Depth > 0 }) {
		return f, nil
	}
	e := edit.New(f)
	headers, err := missingHeaders(f, e.Tree())
	if err != nil {
		return nil, err
	}
	e.Begin(len(f.Blocks))
	for in := range e.Instrs() {
		if header := headers[e.Source()]; in.Op.IsTerminator() && header != ir.Entry {
			never, rest := e.Zero(ir.Bool), e.NewBlock()
			if hidden {
				vote := e.Reserve(ir.Bool)
				e.Emit(ir.Instr{Op: ir.OpOpaque, Result: vote, Sym: int32(e.Name(prefix + "Any")), Pos: in.Pos}, e.Int(ir.I32, scope), never)
				never = vote
			}
			e.Branch(never, ir.To(header, f.Params(header)...), ir.To(rest))
			e.Open(rest)
		}
		e.Copy(in)
	}
	closed := e.Finish()
	for b := range closed.Blocks {
		closed.Blocks[b].Depth = 0
	}
	return closed, nil
}

// missingHeaders returns, by block, the header of the innermost loop that it is in only by its Depth, or else Entry.
func missingHeaders(f *ir.Func, tree *dom.Tree) ([]ir.Block, error) {
	depthOf := func(b ir.Block) int { return max(int(f.Blocks[b].Depth), tree.LoopDepth(b)) }
	missing := make([]ir.Block, len(f.Blocks))
	nearest := make([]ir.Block, len(f.Blocks)) // the header that dominates a block most closely
	outer := make([]ir.Block, len(f.Blocks))   // by header: that of the loop round it
	for _, b := range tree.Order[1:] {
		loop, header, depth := tree.LoopOf(b), nearest[tree.Idom(b)], depthOf(b)
		nearest[b] = header
		if loop != dom.NoLoop && tree.Loops[loop].Header == b {
			nearest[b], loop = b, tree.Loops[loop].Parent
			depth--
		} else if f.Blocks[b].Depth == 0 {
			continue
		}
		for depthOf(header) > depth && header != ir.Entry {
			header = outer[header]
		}
		outer[b] = header
		switch {
		case f.Blocks[b].Depth == 0:
		case depthOf(header) != depth:
			return nil, f.Errorf(f.Blocks[b].Pos, "block %s has the depth %d, but does not follow the headers of so many nested loops", f.Label(b), f.Blocks[b].Depth)
		case loop == dom.NoLoop || tree.Loops[loop].Header != header:
			missing[b] = header
		}
	}
	return missing, nil
}
