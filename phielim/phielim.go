// Package phielim takes a function out of SSA. It is the library's front door:
//
//	plan, err := phielim.Eliminate(ctx, f, coalesce.Options{})
//
// gives f's values registers and works out the moves that replace its phis. A
// compiler with its own IR reads the [Plan]; [Plan.Rewrite] applies it to f. In
//
//	loop(%a: i32, %b: i32):
//	  br %c, loop(%b, %a), done
//
// the back edge needs $a = $b and $b = $a at once. The plan orders them, with
// one more move to break the cycle, and gives the edge a block of its own,
// because done must not see them:
//
//	loop:
//	  br %c, loop.loop, done
//	loop.loop:
//	  $tmp = $b
//	  $b = $a
//	  $a = $tmp
//	  jump loop
//
// Separate functions may be processed concurrently, also within one module.
package phielim

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/moves"
	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
)

// Plan says how to take one function out of SSA. Besides making the moves:
//   - a value with a register is written there, and read from there;
//   - an update with a register writes in place, after a copy of its base if
//     that is elsewhere and not undef;
//   - a copy is a move, and is left out if it is Dead or stays in one register;
//   - a parameter with no register is dropped if it is Dead, and else stays a phi,
//     whose arguments are read before the moves of their edge.
//
// Making an edge's moves on the edge itself is always right, whatever its Place.
// Only Declare relies on the places.
type Plan struct {
	// Allocation's Registers end with the temporaries that break cycles, which have no members.
	*coalesce.Allocation
	Edges   []EdgePlan  // by index in the function's Edges
	Blocks  []BlockPlan // by block
	Declare []ir.Block  // by register: the innermost block at whose start it can be declared
	Totals  Stats

	moves []Move
	dead  []ir.Value // ascending
}

// Move copies to the register Dst: from the register Src, or if that is
// coalesce.NoReg, from Value, which is then a literal or a value out of scope.
type Move struct {
	Dst, Src coalesce.Reg
	Value    ir.Value // the edge's argument; for a shared move, that of the first edge
}

//go:generate go tool stringer -type Place -output enums.go

// Place says where the moves of an edge go.
type Place uint8

// The places for moves.
const (
	NoMoves     Place = iota
	SourceEnd         // just before the terminator; at most one edge of a block
	TargetStart       // before the first instruction of the target, which has no other reachable edge
	OwnBlock          // in a new block on the edge
)

// EdgePlan is the plan for one edge.
type EdgePlan struct {
	Place Place
	// Leader is the edge's own index, or for OwnBlock that of an earlier edge with
	// the same ends and arguments, whose new block serves this one too.
	Leader int32
	moves  ir.Span
}

// BlockPlan is the plan for one block.
type BlockPlan struct {
	Reachable bool // if not, its edges have no moves and its values no registers
	shared    ir.Span
}

// Stats counts the moves of a plan. They are apart from coalesce.Stats: these
// include moves of constants, and reflect what placement saved.
type Stats struct {
	// MoveCost is the cost of every move from register to register that is made, those that break cycles too.
	MoveCost int64 `json:"move_cost"`

	Moves      int `json:"moves"`         // all moves into registers: on edges, before updates and for copies
	CycleMoves int `json:"cycle_moves"`   // those of them that break a cycle
	Splits     int `json:"split_edges"`   // new blocks
	Shared     int `json:"shared_moves"`  // saved by making a move once in the target, or once for several cases
	Dropped    int `json:"dropped_moves"` // saved because the destination held the value already
	Cold       int `json:"cold_moves"`    // kept on the colder side of a branch although they could precede it
	Early      int `json:"early_moves"`   // copies that Options.Split made before their edges, to save others
}

// Moves returns the moves of edge e in the order to make them.
func (p *Plan) Moves(e int) []Move { return p.slice(p.Edges[e].moves) }

// SharedMoves returns the moves that every edge into b needs. They are made
// once, at b's start, after those of whichever edge was taken.
func (p *Plan) SharedMoves(b ir.Block) []Move { return p.slice(p.Blocks[b].shared) }

// Dead reports whether v is a phi, or an assignment to a variable, that nothing reads, even through others of those.
func (p *Plan) Dead(v ir.Value) bool {
	_, found := slices.BinarySearch(p.dead, v)
	return found
}

func (p *Plan) slice(s ir.Span) []Move { return p.moves[s.Start:s.End:s.End] }

// Context holds the memory that elimination needs, so that a compiler can reuse
// it from function to function. The zero Context is ready for use. Give each goroutine its own.
type Context struct {
	// Reuse lets each plan take the memory of the one before, which must no longer be in use.
	Reuse bool
	// Coalescer describes the latest function until the next call of Eliminate.
	Coalescer coalesce.Context

	results results

	f         *ir.Func
	plan      *Plan
	phiBlocks []ir.Block // the reachable blocks that have phis, in pre-order
	edgeMoves
	marks     []int32 // by register
	stamp     int32
	sequencer moves.Sequencer[coalesce.Reg]
	breaker   cycleBreaker
	ordered   []move
	temps     []temp
	tempOf    map[coalesce.Key]int // index in temps
	dead      []ir.Value
	facts     []fact
	pinned    []bool // by block: no more moves may precede its branch, as a dropped or hoisted move relies on it
}

// results gives out the memory of plans.
type results struct {
	latest  Plan // under Reuse
	edges   scratch.Results[EdgePlan]
	blocks  scratch.Results[BlockPlan]
	declare scratch.Results[ir.Block]
	moves   scratch.Results[Move]
	dead    scratch.Results[ir.Value]
}

// idleContexts only saves allocations: no plan depends on what a context did before.
var idleContexts = sync.Pool{New: func() any { return new(Context) }}

// Eliminate plans how to take f, which must be valid SSA, out of SSA. It does not change f.
func Eliminate(ctx context.Context, f *ir.Func, options coalesce.Options) (*Plan, error) {
	c := idleContexts.Get().(*Context)
	plan, err := c.Eliminate(ctx, f, options)
	if err == nil {
		idleContexts.Put(c)
	}
	return plan, err
}

// EliminateModule plans every function of m, in parallel. The plans are in the
// order of m.Funcs, with nil for a function that is only declared.
func EliminateModule(ctx context.Context, m *ir.Module, options coalesce.Options) ([]*Plan, error) {
	if m == nil {
		return nil, errors.New("there is no module")
	}
	plans := make([]*Plan, len(m.Funcs))
	err := parallel.Each(ctx, len(plans), func(c *Context, i int) (err error) {
		if f := m.Funcs[i]; f == nil || len(f.Blocks) > 0 {
			plans[i], err = c.Eliminate(ctx, f, options)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return plans, nil
}

// Eliminate is the function Eliminate, and allocates no memory but for its result once c has grown.
func (c *Context) Eliminate(ctx context.Context, f *ir.Func, options coalesce.Options) (_ *Plan, err error) {
	defer guard.Recover(&err, "phi elimination")
	c.Coalescer.Reuse = c.Reuse
	allocation, err := c.Coalescer.Allocate(ctx, f, options)
	if err != nil {
		return nil, err
	}
	c.begin(allocation)
	c.plan.Totals.Early = len(c.f.Values) - len(f.Values)
	f = c.f
	if !c.Coalescer.Analysed {
		c.markReachable()
		return c.plan, nil
	}
	c.phiBlocks = c.phiBlocks[:0]
	for _, b := range c.Coalescer.Tree.Order {
		c.plan.Blocks[b].Reachable = true
		if b != ir.Entry && f.Blocks[b].Params.Len() > 0 {
			c.phiBlocks = append(c.phiBlocks, b)
		}
	}
	c.findDead()
	if len(allocation.Registers) > 0 {
		c.temps = c.temps[:0]
		if len(c.phiBlocks) > 0 {
			c.gather()
			c.placeMoves()
		}
		c.countInstrMoves()
		c.declare()
	}
	return c.plan, nil
}

func (c *Context) begin(allocation *coalesce.Allocation) {
	f, r := allocation.Func, &c.results
	c.f, c.plan = f, &r.latest
	if !c.Reuse {
		c.plan = new(Plan)
	}
	*c.plan = Plan{Allocation: allocation, Edges: r.edges.Take(len(f.Edges), c.Reuse), Blocks: r.blocks.Take(len(f.Blocks), c.Reuse)}
	for e := range c.plan.Edges {
		c.plan.Edges[e].Leader = int32(e)
	}
}

// markReachable spares a function with nothing to allocate its dominator tree.
func (c *Context) markReachable() {
	blocks := c.plan.Blocks
	blocks[ir.Entry].Reachable = true
	for c.stack = append(c.stack[:0], int32(ir.Entry)); len(c.stack) > 0; {
		for _, edge := range c.f.Out(ir.Block(scratch.Pop(&c.stack))) {
			if !blocks[edge.To].Reachable {
				blocks[edge.To].Reachable, c.stack = true, append(c.stack, int32(edge.To))
			}
		}
	}
}

func (c *Context) findDead() {
	f := c.f
	c.dead = c.dead[:0]
	for _, b := range c.phiBlocks {
		for _, param := range f.Params(b) {
			if c.plan.RegOf[param] == coalesce.NoReg && !c.Coalescer.Live.Read(param) {
				c.dead = append(c.dead, param)
			}
		}
	}
	for _, v := range c.Coalescer.Copies {
		if f.IsAssignment(f.Def(v)) && !c.Coalescer.Live.Read(v) {
			c.dead = append(c.dead, v)
		}
	}
	if len(c.dead) > 0 {
		slices.Sort(c.dead)
		c.plan.dead = c.results.dead.Take(len(c.dead), c.Reuse)
		copy(c.plan.dead, c.dead)
	}
}
