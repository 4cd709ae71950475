package ir

import (
	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/guard"
)

// Finish completes the function and verifies it.
func (b *Builder) Finish() error {
	if err := b.FinishUnverified(); err != nil {
		return err
	}
	return (&verifier{dominators: b.dominators, hasDominators: b.dominators.Nodes != nil}).verify(b.f)
}

// FinishUnverified is Finish for passes whose output is valid by construction.
func (b *Builder) FinishUnverified() (err error) {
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
	if b.err == nil {
		b.arrange()
	}
	return b.err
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
	b.actual = graph.Singletons(nil, len(b.f.Values))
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
	var byBlock graph.Lists
	run := func(block int, base int32) Span {
		return Span{base + byBlock.Start[block], base + byBlock.Start[block+1]}
	}

	byBlock.Group(len(f.Blocks), b.paramBlock)
	base := int32(len(f.Operands))
	f.Operands = append(f.Operands, permuted(b.params, byBlock.Items)...)
	for i := range f.Blocks {
		f.Blocks[i].Params = run(i, base)
	}

	byBlock.Group(len(f.Blocks), b.instrBlock)
	f.Instrs = permuted(f.Instrs, byBlock.Items)
	for i := range f.Blocks {
		f.Blocks[i].Instrs = run(i, 0)
	}

	sources := make([]int32, len(f.Edges))
	for i := range f.Edges {
		sources[i] = int32(f.Edges[i].From)
	}
	byBlock.Group(len(f.Blocks), sources)
	f.Edges = permuted(f.Edges, byBlock.Items)
	for i := range f.Blocks {
		f.Blocks[i].Edges = run(i, 0)
	}
	f.Reindex()
}

// permuted moves items[order[i]] to i, in place, cycle by cycle. It uses order up.
func permuted[T any](items []T, order []int32) []T {
	for start := range int32(len(order)) {
		if order[start] == start {
			continue
		}
		first, to := items[start], start
		for from := order[to]; from != start; from = order[to] {
			items[to], order[to], to = items[from], to, from
		}
		items[to], order[to] = first, to
	}
	return items
}

// Reindex derives Incoming, each edge's From, and the Block and Index of each
// parameter and result. It is for passes that fill a function's slices directly.
func (f *Func) Reindex() {
	targets := make([]int32, len(f.Edges))
	for i := range f.Edges {
		targets[i] = int32(f.Edges[i].To)
	}
	var byTarget graph.Lists
	byTarget.Group(len(f.Blocks), targets)
	f.Incoming = byTarget.Items
	for b := range Block(len(f.Blocks)) {
		block := &f.Blocks[b]
		block.Incoming = Span{byTarget.Start[b], byTarget.Start[b+1]}
		for e := block.Edges.Start; e < block.Edges.End; e++ {
			f.Edges[e].From = b
		}
		for i, v := range f.Params(b) {
			f.Values[v].Block, f.Values[v].Index = b, int32(i)
		}
		for i := block.Instrs.Start; i < block.Instrs.End; i++ {
			if def := &f.Values[f.Instrs[i].Result]; def.Kind == Result {
				def.Block, def.Index = b, i
			}
		}
	}
}
