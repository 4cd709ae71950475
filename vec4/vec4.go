// Package vec4 packs a function's values into the four-lane registers of a GPU.
//
// An instruction writes any lanes of one register, and reads each vector from
// any lanes of one register. So in
//
//	%a: f32 = fmul %x, %x
//	%b: f32 = fadd %x, %y
//	%v: vec2<f32> = construct %b, %a
//	%d: f32 = dot %v, %v
//
// %a and %b can share a register with the inputs, and the construct is a swizzle:
//
//	r0.x = fmul r0.y, r0.y
//	r0.y = fadd r0.y, r0.z
//	out.x = dot r0.yx, r0.yx
//
// The unit of allocation is the atom: one lane of one computed value. Extract,
// construct, shuffle and update only give atoms new names. Atoms that no side
// effect depends on are dropped, and the rest are live as package reach finds.
// They are packed widest vector first, each followed by those that package
// coalesce grouped it with. What is left to copy on an edge is ordered lane by
// lane, then merged into masked moves. docs/vec4.md describes the machine.
//
// Separate functions may be allocated concurrently, also within one module.
package vec4

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
)

// The sizes of the register file.
const (
	DefaultRegisters = 64
	MaxRegisters     = 1 << 18
)

// MaxBlockLanes bounds the lanes that a function places and copies in aggregates
// too large for the default file, because each register of a copy is a move of its own.
const MaxBlockLanes = 1 << 23

// maxCounted is the most registers that are packed only to tell how many a function would need.
const maxCounted = 1 << 10

// Options steer an allocation. The zero Options are the defaults.
type Options struct {
	// Registers is the size of the file; 0 means DefaultRegisters.
	Registers int
	// Params pins the parameters of the named functions. Each has a list of the
	// lanes at which its parameters start, with NoLane for one that may go anywhere.
	Params map[string][]Lane
	// Inputs pins the named input globals, which an entry point then finds in
	// registers. The loads that its code starts with stand for their arrival.
	Inputs map[string]Lane
	// Inline makes AllocateModule replace calls by their callees first, and turn
	// the variables that were passed into values. Recursive calls stay.
	Inline bool
	// Names and Effort are those of coalescing, whose scope is always all.
	Names  coalesce.NamePolicy
	Effort coalesce.Effort
}

func (o Options) fileSize() (int, error) {
	if o.Registers < 0 || o.Registers > MaxRegisters {
		return 0, fmt.Errorf("a register file has 1 to %d registers, not %d", MaxRegisters, o.Registers)
	}
	return cmp.Or(o.Registers, DefaultRegisters), nil
}

// Context holds the memory that allocation needs, so that a compiler can reuse
// it from function to function. The zero Context is ready for use. Give each goroutine its own.
type Context struct {
	core   coalesce.Context
	groups *coalesce.Allocation

	pins     []pin
	arrivals int32 // the leading instructions that load pinned inputs

	model
	demands
	lowering
	packer
	mover
}

// Allocate gives lanes to the values of f, which must be valid SSA. If they do
// not fit the file, the error is an *ir.Error that says where and why.
func Allocate(ctx context.Context, f *ir.Func, options Options) (*Func, error) {
	return new(Context).Allocate(ctx, f, options)
}

// Allocate is the function Allocate, and allocates little but its result once c has grown.
func (c *Context) Allocate(ctx context.Context, f *ir.Func, options Options) (_ *Func, err error) {
	defer guard.Recover(&err, "vec4 allocation")
	file, err := options.fileSize()
	if err != nil {
		return nil, err
	}
	if err := f.Module.Runnable(f); err != nil {
		return nil, err
	}
	if len(f.Blocks) > 0 {
		given := len(f.Instrs)
		if f, c.pins, err = pinInputs(f, options); err != nil {
			return nil, err
		}
		c.arrivals = int32(len(f.Instrs) - given)
	}
	if err := c.findGroups(ctx, f, options); err != nil {
		return nil, err
	}
	c.describe(f, c.core.Tree.Order)
	if err := c.checkPins(file); err != nil {
		return nil, err
	}
	fn := c.newFunc()
	c.findDemands()
	if err := c.lower(fn); err != nil {
		return nil, err
	}
	c.placeExports()
	peak, peakAt := c.findPeak()
	bound := (peak + 3) / 4
	if bound > max(file, maxCounted) {
		return nil, c.overflow(peakAt, "at least "+strconv.Itoa(bound), file)
	}
	c.bound = int32(bound)
	if err := cmp.Or(ctx.Err(), c.checkBlockLanes()); err != nil {
		return nil, err
	}
	if c.pack(); int(c.top) > file {
		if bound <= file {
			peakAt = c.firstBeyond(file)
		}
		return nil, c.overflow(peakAt, strconv.Itoa(int(c.top)), file)
	}
	c.makeMoves(fn)
	c.publish(fn, peak)
	return fn, nil
}

// findGroups coalesces f. Without a phi or an update there is nothing to group
// in any scope, and scope phi finds that out at once.
func (c *Context) findGroups(ctx context.Context, f *ir.Func, options Options) (err error) {
	scope := coalesce.ScopePhi
	if slices.ContainsFunc(f.Edges, func(e ir.Edge) bool { return e.Args.Len() > 0 }) ||
		slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == ir.OpUpdate }) {
		scope = coalesce.ScopeAll
	}
	c.groups, err = c.core.Allocate(ctx, f, coalesce.Options{Scope: scope, Names: options.Names, Effort: options.Effort, KeepGroups: true})
	if err == nil && !c.core.Analysed {
		c.core.Tree.Compute(f)
	}
	return err
}

func (c *Context) newFunc() *Func {
	f, coalesced := c.f, c.groups.Stats
	coalesced.Registers = 0
	spans := make([]ir.Span, len(f.Blocks)+len(f.Edges)+len(f.Values))
	return &Func{
		Source: f, Order: slices.Clone(c.core.Tree.Order), Coalesced: coalesced,
		code: spans[:len(f.Blocks)], edges: spans[len(f.Blocks):][:len(f.Edges)], homes: spans[len(f.Blocks)+len(f.Edges):],
	}
}

func (c *Context) publish(fn *Func, peak int) {
	fn.instrs, fn.operands, fn.lanes, fn.moves = handOver(&c.instrs), handOver(&c.operands), handOver(&c.lanes), handOver(&c.moves)
	for _, b := range c.byRank.Of(0) {
		if t := c.f.Type(c.bundles[b].value); len(fn.blocks) == 0 || fn.blocks[len(fn.blocks)-1] != t {
			fn.blocks = append(fn.blocks, t)
		}
	}
	slices.Sort(fn.blocks)
	fn.blocks = slices.Compact(fn.blocks)
	fn.Stats = Stats{Registers: int(c.top), PeakLanes: peak, Moves: c.unrenamed + moveCost(fn.moves)}
}

// handOver returns a copy of a list, or gives away one so long that touching as much new memory would show.
func handOver[T any](list *[]T) (result []T) {
	if len(*list) < 1<<16 {
		return slices.Clone(*list)
	}
	result, *list = *list, nil
	return result
}
