package ir

import (
	"sync"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/internal/scratch"
)

// workspace is the memory that a builder needs only until Finish.
type workspace struct {
	instrBlock []int32 // the block of each of f.Instrs, which are in call order until Finish
	displaced  bool    // some instruction may not be in its final place
	params     []Value
	paramBlock []int32
	closed     []bool // by block: has its terminator
	aliases    []alias
	variables  []variable
	accesses   []access

	names   lex.Table
	indexed int       // how many of f.Names are in names; 0 if it is stale
	recent  [128]Name // a guess at a name, by a few of its bytes

	byBlock  graph.Lists
	keys     []int32
	verifier verifier // its dominators are found by Finish if there are accesses
	placer   phiPlacer
	drafts   drafts
}

// drafts holds the slices in which functions grow. A finished one gets copies of just the right size.
type drafts struct {
	values   draft[ValueDef]
	blocks   draft[BlockDef]
	instrs   draft[Instr]
	edges    draft[Edge]
	incoming draft[int32]
	operands draft[Value]
	names    draft[string]
}

type draft[T any] struct {
	room  []T
	arena scratch.Arena[T]
}

// copyOut takes back what became of the room.
func (d *draft[T]) copyOut(s []T) []T {
	d.room = s[:0]
	return d.arena.Clone(s)
}

// idleWorkspaces only saves allocations: nothing in a workspace outlasts its function.
var idleWorkspaces = sync.Pool{New: func() any { return new(workspace) }}

// largeFunction is the number of values from which a function keeps its drafts, and the workspace is dropped.
const largeFunction = 1 << 14

func (w *workspace) empty() {
	w.instrBlock, w.params, w.paramBlock, w.closed = w.instrBlock[:0], w.params[:0], w.paramBlock[:0], w.closed[:0]
	w.aliases, w.variables, w.accesses = w.aliases[:0], w.variables[:0], w.accesses[:0]
	w.indexed, w.displaced, w.verifier.hasDominators = 0, false, false
}

func (d *drafts) lend(f *Func) {
	f.Values, f.Blocks, f.Instrs, f.Edges = d.values.room, d.blocks.room, d.instrs.room, d.edges.room
	f.Incoming, f.Operands, f.Names = d.incoming.room, d.operands.room, d.names.room
}

func (d *drafts) copyOut(f *Func) {
	f.Values, f.Blocks, f.Instrs, f.Edges = d.values.copyOut(f.Values), d.blocks.copyOut(f.Blocks), d.instrs.copyOut(f.Instrs), d.edges.copyOut(f.Edges)
	f.Incoming, f.Operands, f.Names = d.incoming.copyOut(f.Incoming), d.operands.copyOut(f.Operands), d.names.copyOut(f.Names)
}

// release gives the workspace to the next builder, unless Reset wants it for this one.
func (b *Builder) release() {
	if b.reused {
		return
	}
	if len(b.f.Values) < largeFunction {
		b.drafts.copyOut(b.f)
		b.verifier.Func, b.placer.Builder = nil, nil
		idleWorkspaces.Put(b.workspace)
	}
	b.workspace = nil
}
