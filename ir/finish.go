package ir

import (
	"slices"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Finish completes the function and verifies it.
func (b *Builder) Finish() error { return b.finish(true) }

// FinishUnverified is Finish for a caller whose function is valid by construction. It only counts the
// arguments of edges. Planning still refuses a function in which a value that gets a register is used where it is not defined.
func (b *Builder) FinishUnverified() error { return b.finish(false) }

func (b *Builder) finish(verify bool) (err error) {
	defer guard.Recover(&err, "the builder")
	if !b.isOpen() {
		return b.err
	}
	defer func() { b.open = false }()
	for block, closed := range b.closed {
		if !closed && b.err == nil {
			b.pos = b.f.Blocks[block].Pos
			b.fail("block %s has no terminator: end it with jump, br, switch or ret", b.f.Label(Block(block)))
		}
	}
	if b.err == nil {
		b.resolve()
	}
	if b.err != nil {
		return b.err
	}
	b.arrange()
	if verify || slices.ContainsFunc(b.f.Edges, b.f.passesWrongCount) {
		err = b.verifier.verify(b.f)
	}
	b.release()
	return err
}

func (f *Func) passesWrongCount(edge Edge) bool {
	return edge.Args.Len() != f.Blocks[edge.To].Params.Len()
}

// resolve answers the Gets and puts the actual value in place of each alias.
func (b *Builder) resolve() {
	var placer *phiPlacer
	if len(b.accesses) > 0 {
		placer = b.placePhis()
	}
	if len(b.aliases) == 0 || b.err != nil {
		return
	}
	b.actual = graph.Singletons(b.actual, len(b.f.Values))
	for _, a := range b.aliases {
		to := b.Actual(a.to)
		if b.f.Values[a.from].Kind != Reserved || b.Actual(a.from) != a.from || to == a.from {
			b.fail("%s cannot be replaced: it is defined already, or by itself", b.f.Describe(a.from))
			return
		}
		b.actual[a.from] = int32(to)
	}
	if placer != nil {
		placer.bind()
	} else {
		for i, v := range b.f.Operands {
			b.f.Operands[i] = b.Actual(v)
		}
	}
	for _, a := range b.aliases {
		if def := &b.f.Values[b.Actual(a.from)]; def.Hint == 0 && def.Variable == 0 && !def.IsLiteral() {
			def.Hint = b.f.Values[a.from].Hint
		}
	}
}

// arrange sorts what was appended in call order into one run per block.
func (b *Builder) arrange() {
	f := b.f
	b.keys = scratch.Sized(b.keys, len(f.Edges))
	for i := range f.Edges {
		b.keys[i] = int32(f.Edges[i].From)
	}
	base := int32(len(f.Operands))
	f.Operands = append(f.Operands, sortedByBlock(b, b.params, b.paramBlock)...)
	if b.displaced {
		sortedByBlock(b, f.Instrs, b.instrBlock)
	}
	sortedByBlock(b, f.Edges, b.keys)
	var params, instrs, edges int32
	for block := range int32(len(f.Blocks)) {
		def := &f.Blocks[block]
		def.Instrs = nextRun(b.instrBlock, &instrs, block)
		def.Edges = nextRun(b.keys, &edges, block)
		def.Params = nextRun(b.paramBlock, &params, block)
		def.Params.Start += base
		def.Params.End += base
	}
	f.reindexBlocks()
	if b.displaced {
		f.reindexResults()
	}
}

// sortedByBlock sorts items and their blocks in place. Most callers fill their blocks in order.
func sortedByBlock[T any](b *Builder, items []T, blocks []int32) []T {
	if slices.IsSorted(blocks) {
		return items
	}
	lists := &b.byBlock
	lists.Group(len(b.f.Blocks), blocks)
	for block := range int32(len(b.f.Blocks)) {
		for i := lists.Start[block]; i < lists.Start[block+1]; i++ {
			blocks[i] = block
		}
	}
	return permuted(items, lists.Items)
}

// nextRun passes the entries of a sorted list that are the given block.
func nextRun(blocks []int32, at *int32, block int32) Span {
	start, end := *at, uint(*at)
	for end < uint(len(blocks)) && blocks[end] == block {
		end++
	}
	*at = int32(end)
	return Span{start, *at}
}

// permuted moves items[order[i]] to i, in place, cycle by cycle. It uses order up.
func permuted[T any](items []T, order []int32) []T {
	for start := range int32(len(order)) {
		if order[start] == start {
			continue
		}
		first, to := items[start], start
		for from := order[to]; from != start; from = order[to] {
			items[to], order[to] = items[from], to
			to = from
		}
		items[to], order[to] = first, to
	}
	return items
}

// Reindex derives Incoming, each edge's From, and the Block and Index of each
// parameter and result. It is for passes that fill a function's slices directly.
func (f *Func) Reindex() {
	f.Incoming = nil // another function may share it
	f.reindexBlocks()
	f.reindexResults()
}

func (f *Func) reindexBlocks() {
	f.findIncoming()
	for b := range Block(len(f.Blocks)) {
		block := &f.Blocks[b]
		for e := block.Edges.Start; e < block.Edges.End; e++ {
			f.Edges[e].From = b
		}
		for i, v := range f.Params(b) {
			f.Values[v].Block, f.Values[v].Index = b, int32(i)
		}
	}
}

func (f *Func) reindexResults() {
	values := f.Values
	for b := range f.Blocks {
		span := f.Blocks[b].Instrs
		for i := span.Start; i < span.End; i++ {
			if def := &values[f.Instrs[i].Result]; def.Kind == Result {
				def.Block, def.Index = Block(b), i
			}
		}
	}
}

// findIncoming is a counting sort of the edges by target, which counts in the blocks' own spans.
func (f *Func) findIncoming() {
	f.Incoming = scratch.Sized(f.Incoming, len(f.Edges))
	for b := range f.Blocks {
		f.Blocks[b].Incoming = Span{}
	}
	for e := range f.Edges {
		f.Blocks[f.Edges[e].To].Incoming.End++
	}
	start := int32(0)
	for b := range f.Blocks {
		span := &f.Blocks[b].Incoming
		count := span.End
		*span = Span{start, start}
		start += count
	}
	for e := range f.Edges {
		span := &f.Blocks[f.Edges[e].To].Incoming
		f.Incoming[span.End] = int32(e)
		span.End++
	}
}
