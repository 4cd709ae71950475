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
// If they do not fit, some atoms get lanes of scratch memory, and copies in the file for as long as there is room.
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
	"github.com/coalesce/coalesce/internal/edit"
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
	// NoSpill is for a machine without scratch memory: what does not fit the file is an error.
	NoSpill bool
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
	groups  groups
	model   model
	demands demands
	lowered lowered
	lowerer lowerer
	spiller spiller
	packer  packer
	scratch packer
	mover   mover
}

// Allocate gives lanes to the values of f, which must be valid SSA. What does not fit
// the file is spilled. If it cannot be, the error is an *ir.Error that says where and why.
func Allocate(ctx context.Context, f *ir.Func, options Options) (*Func, error) {
	return new(Context).Allocate(ctx, f, options)
}

// Allocate is the function Allocate, and allocates little but its result once c has grown.
func (c *Context) Allocate(ctx context.Context, f *ir.Func, options Options) (*Func, error) {
	return c.allocate(ctx, f, options, nil)
}

// allocate is the list of passes.
func (c *Context) allocate(ctx context.Context, f *ir.Func, options Options, overlays func(callee int32) bool) (_ *Func, err error) {
	defer guard.Recover(&err, "vec4 allocation")
	file, err := options.fileSize()
	if err != nil {
		return nil, err
	}
	if err := f.Module.Runnable(f); err != nil {
		return nil, err
	}
	f, pins, err := pinInputs(edit.ForwardCopies(f), options)
	if err != nil {
		return nil, err
	}
	tree, err := c.groups.find(ctx, f, options)
	if err != nil {
		return nil, err
	}
	c.model.describe(f, tree.Order)
	if err := c.model.checkPins(pins, file); err != nil {
		return nil, err
	}
	c.demands.find(&c.model, tree)
	l := &c.lowered
	l.demands, l.groups = &c.demands, &c.groups
	if err := c.lowerer.lower(l, pins, nil); err != nil {
		return nil, err
	}
	peak, at := l.peak()
	bound := (peak + 3) / 4
	if options.NoSpill && bound > max(file, maxCounted) || bound > file+MaxRegisters {
		return nil, l.overflow(at, "at least "+strconv.Itoa(bound), file)
	}
	if bound > DefaultRegisters {
		if err := cmp.Or(ctx.Err(), l.checkBlockLanes()); err != nil {
			return nil, err
		}
	}
	c.scratch.file.top = 0
	fits := overlays == nil && (bound <= file || options.NoSpill) && c.pack(pins, peak, file)
	if !fits && !options.NoSpill {
		peak, fits, err = c.spill(ctx, pins, file, overlays)
		if err != nil {
			return nil, err
		}
	}
	if !fits {
		return nil, l.tooMany(int(c.packer.file.top), file)
	}
	c.mover.run(l, transfers{file: &c.packer.file, size: int32(file), packed: c.scratch.file.top, scratch: c.scratch.file.top})
	return c.publish(pins, peak), nil
}

// pack reports whether what is not in scratch fits the file.
func (c *Context) pack(pins []pin, peak, file int) bool {
	c.packer.pack(&c.lowered, false, (peak+3)/4, pins)
	return int(c.packer.file.top) <= file
}

// spill lowers and packs the function again with part of it in scratch. Vectors
// leave gaps, so it asks for fewer and fewer live lanes until they fit.
func (c *Context) spill(ctx context.Context, pins []pin, file int, overlays func(int32) bool) (peak int, fits bool, err error) {
	l, s := &c.lowered, &c.spiller
	s.file, s.overlays, s.inScratch, s.copies = file, overlays, nil, 0
	if err := c.lowerer.lower(l, pins, &s.plan); err != nil {
		return 0, false, err
	}
	s.survey(l, pins)
	for slack := 0; !fits && slack < 8*file; slack = max(1, 2*slack) {
		s.choose(int32(max(0, 4*file-slack)))
		if err := cmp.Or(ctx.Err(), c.lowerer.lower(l, pins, &s.plan), l.checkOverlays(pins)); err != nil {
			return 0, false, err
		}
		c.scratch.pack(l, true, 0, nil)
		peak, _ = l.peak()
		fits = c.pack(pins, peak, file)
	}
	return peak, fits, nil
}

func (c *Context) publish(pins []pin, peak int) *Func {
	l := &c.lowered
	fn := &Func{
		Source: l.f, Order: slices.Clone(l.tree.Order), code: l.code, edges: c.mover.edges, homes: l.homes,
		instrs: handOver(&l.instrs), operands: handOver(&l.operands), lanes: handOver(&l.lanes), moves: handOver(&c.mover.moves),
	}
	for _, p := range pins {
		fn.homes[p.value] = p.lanes
	}
	for i := range l.bundles {
		if b := &l.bundles[i]; b.kind == blockBundle {
			fn.blocks = append(fn.blocks, l.f.Type(b.value))
		}
	}
	slices.Sort(fn.blocks)
	fn.blocks = slices.Compact(fn.blocks)
	fn.Stats = Stats{Values: c.groups.allocation.Stats.Values, Registers: int(c.packer.file.top), PeakLanes: peak, Scratch: int(c.mover.scratch)}
	fn.Stats.count(fn, l.tree)
	return fn
}

// handOver returns a copy of a list, or gives away one so long that touching as much new memory would show.
func handOver[T any](list *[]T) (result []T) {
	if len(*list) < 1<<16 {
		return slices.Clone(*list)
	}
	result, *list = *list, nil
	return result
}
