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
	params     []Value
	paramBlock []int32
	closed     []bool // by block: has its terminator
	aliases    []alias
	variables  []variable
	accesses   []access

	names   lex.Table
	indexed int // how many of f.Names are in names; 0 if it is stale

	byBlock  graph.Lists
	keys     []int32
	verifier verifier // its dominators are found by Finish if there are accesses
	chunks   chunks
}

// chunks holds the room into which the next functions grow.
type chunks struct {
	values   scratch.Arena[ValueDef]
	blocks   scratch.Arena[BlockDef]
	instrs   scratch.Arena[Instr]
	edges    scratch.Arena[Edge]
	incoming scratch.Arena[int32]
	operands scratch.Arena[Value]
	names    scratch.Arena[string]
}

// idleWorkspaces only saves allocations: nothing in a workspace outlasts its function.
var idleWorkspaces = sync.Pool{New: func() any { return new(workspace) }}

// largeFunction is the number of values past which a workspace is not worth keeping.
const largeFunction = 1 << 16

func (w *workspace) empty() {
	w.instrBlock, w.params, w.paramBlock, w.closed = w.instrBlock[:0], w.params[:0], w.paramBlock[:0], w.closed[:0]
	w.aliases, w.variables, w.accesses = w.aliases[:0], w.variables[:0], w.accesses[:0]
	w.indexed, w.verifier.hasDominators = 0, false
}

func (c *chunks) lend(f *Func) {
	f.Values, f.Blocks, f.Instrs, f.Edges = c.values.Lend(), c.blocks.Lend(), c.instrs.Lend(), c.edges.Lend()
	f.Incoming, f.Operands, f.Names = c.incoming.Lend(), c.operands.Lend(), c.names.Lend()
}

func (c *chunks) keep(f *Func) {
	f.Values, f.Blocks, f.Instrs, f.Edges = c.values.Keep(f.Values), c.blocks.Keep(f.Blocks), c.instrs.Keep(f.Instrs), c.edges.Keep(f.Edges)
	f.Incoming, f.Operands, f.Names = c.incoming.Keep(f.Incoming), c.operands.Keep(f.Operands), c.names.Keep(f.Names)
}

// release gives the workspace to the next builder, unless Reset wants it for this one.
func (b *Builder) release() {
	if b.reused {
		return
	}
	b.chunks.keep(b.f)
	b.verifier.Func = nil
	if len(b.f.Values) < largeFunction {
		idleWorkspaces.Put(b.workspace)
	}
	b.workspace = nil
}
