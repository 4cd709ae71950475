// Package coalesce gives SSA values virtual registers, so that as few copies as
// possible remain when the phis go. Most callers want package phielim, which
// calls this one and also orders the moves.
//
// An edge argument has an affinity for its parameter, and the operand of an
// update or a copy for its result. In
//
//	  jump loop(0)
//	loop(%i: i32):
//	  %i.1: i32 = add %i, 1
//	  br %c, loop(%i.1), done
//
// %i.1 is drawn to %i with weight 8, one word in one loop. The two are never
// live together, so they form a group. Groups are made first, breaking the
// lightest affinities where values interfere (after Boissinot et al. 2009). Then
// a walk of the dominator tree in pre-order puts each whole group into a
// register of its type that is free wherever the group is live.
package coalesce

import (
	"cmp"
	"context"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// Reg indexes Allocation.Registers.
type Reg int32

// NoReg is the register of a value that has none.
const NoReg Reg = -1

// Key is what values must agree on to share a register.
type Key struct {
	Type  ir.Type
	Class uint16
	Flags ir.Flags // Relaxed and NonUniform only
}

// KeyOf returns the key of a value.
func KeyOf(def *ir.ValueDef) Key {
	return Key{def.Type, def.Class, def.Flags & (ir.Relaxed | ir.NonUniform)}
}

// Register is a virtual register.
type Register struct {
	Key
	Name    ir.Name    // a hint of its members, in the function's Names; not unique, and may be empty
	Members []ir.Value // in the order of the walk; two are live together only if one is a copy of the other
	// Variable is the source variable that the register is, if that stays, and else 0.
	Variable int32
}

// Allocation is the result for one function.
type Allocation struct {
	// Func is the function that was given or, under Options.Split, one with the same ids and more copies.
	Func *ir.Func
	// RegOf gives each value's register. Literals, undef, dead parameters and assignments,
	// values out of scope and values in unreachable blocks have NoReg.
	RegOf     []Reg
	Registers []Register
	Stats     Stats

	origins []ir.Value
}

// Origin returns the value to read for v. That is v, unless it is an assignment that was left
// without a register: then it is the literal or the value out of scope that was assigned.
func (a *Allocation) Origin(v ir.Value) ir.Value {
	if a.origins != nil && a.origins[v] != ir.None {
		return a.origins[v]
	}
	return v
}

// Stats counts what an allocation left. A copy is an edge argument, the base of an update
// or the operand of a copy instruction, that has a register other than that of its destination.
// It costs its size in words times the weight of its place (see dom.Tree.EdgeWeight).
// Copies and Cost are those of the function as given, before Options.Split saves any.
type Stats struct {
	Values     int   `json:"values"` // parameters and results
	Registers  int   `json:"registers"`
	Copies     int   `json:"copies"`
	Cost       int64 `json:"cost"`
	LowerBound int64 `json:"lower_bound"` // no way to give each value one register costs less
}

// Proven reports whether Cost is known to be the least among the ways to give each value one
// register that the name policy allows. It says nothing of cycles, which cost more, or of splitting, which saves.
func (s Stats) Proven() bool { return s.Cost == s.LowerBound }

// Context holds the memory that allocation needs, so that a compiler can reuse
// it from function to function. The zero Context is ready for use. Give each
// goroutine its own. The exported fields and the methods describe the latest
// function, until the next call of Allocate.
type Context struct {
	// Reuse lets each result take the memory of the one before, which must no longer be in use.
	Reuse bool

	// Analysed is false, and Tree and Live are stale, if the scope was not
	// ScopeAll and the function had no phi, update, variable or addressed value.
	// The copies of Options.Split have no points of their own: see reach.Liveness.AddCopies.
	Analysed        bool
	Tree            dom.Tree
	Live            reach.Liveness // of the values that have registers, less those of variables that needed no analysis
	Affinities      []Affinity
	Copies, Updates []ir.Value // the results of those instructions

	problem  problem
	linker   linker
	webs     webs
	cycles   cycles
	groups   groups
	splitter splitter
	placer   placer
	bound    int64 // on the cost of the copies
	moveCost int64 // of the groups' copies, and of breaking their cycles

	latest Allocation // under Reuse
	regOf  scratch.Results[Reg]
}

// Allocate gives registers to the values of f, which must be valid SSA.
func Allocate(ctx context.Context, f *ir.Func, options Options) (*Allocation, error) {
	return new(Context).Allocate(ctx, f, options)
}

// Allocate is the function Allocate, and allocates no memory but for its result once c has grown.
func (c *Context) Allocate(ctx context.Context, f *ir.Func, options Options) (_ *Allocation, err error) {
	defer guard.Recover(&err, "coalescing")
	if err := cmp.Or(ctx.Err(), options.validate()); err != nil {
		return nil, err
	}
	switch {
	case f == nil || len(f.Blocks) > 0 && f.Blocks[ir.Entry].Instrs.Len() == 0:
		return nil, f.Verify() // it explains that the function is missing or unfinished
	case len(f.Blocks) == 0:
		return nil, f.Errorf(f.Pos, "the function has no body")
	}
	if err := c.group(ctx, f, options, false); err != nil {
		return nil, err
	}
	stats := Stats{Values: c.problem.values}
	if !c.Analysed {
		return c.newResult(stats), nil
	}
	stats.LowerBound, stats.Copies = c.bound, len(c.cycles.cuts)
	for _, cut := range c.cycles.cuts {
		stats.Cost += c.Affinities[cut].Cost
	}
	if options.Split {
		if err := c.split(ctx); err != nil {
			return nil, err
		}
	}
	p := &c.problem
	result := c.newResult(stats)
	result.origins = p.chains.origins(p.wanted, c.Reuse)
	c.placer.place(p, &c.groups, result, c.Reuse)
	return result, nil
}

func (c *Context) newResult(stats Stats) *Allocation {
	f, result := c.problem.f, &c.latest
	if !c.Reuse {
		result = new(Allocation)
	}
	regOf := c.regOf.Take(len(f.Values), c.Reuse)
	*result = Allocation{Func: f, RegOf: scratch.Filled(regOf, len(regOf), NoReg), Stats: stats}
	return result
}

// group analyses f and makes its groups. SameBlocks says that its control flow is that of the function before.
func (c *Context) group(ctx context.Context, f *ir.Func, options Options, sameBlocks bool) (err error) {
	p := &c.problem
	if err := p.choose(f, options); err != nil {
		return err
	}
	c.Analysed, c.Affinities, c.Copies, c.Updates = p.needed, c.Affinities[:0], p.copies, p.updates
	if !c.Analysed {
		return nil
	}
	p.tree, p.live = &c.Tree, &c.Live
	if !sameBlocks {
		c.Tree.Compute(f)
	}
	if err := p.findLiveness(); err != nil {
		return err
	}
	p.collect()
	c.Affinities = p.affinities
	forced := c.linker.link(p, &c.webs)
	if c.bound, err = c.webs.split(ctx, options.Effort); err != nil {
		return err
	}
	c.bound += forced
	c.formGroups()
	return nil
}

func (c *Context) formGroups() {
	p := &c.problem
	var parts []int32
	parts, c.moveCost = c.cycles.settle(p, c.webs.part, c.webs.given)
	c.groups.form(p, &c.webs, parts, c.cycles.cuts)
}

// InUse reports whether Live has a member of r live where the reachable block b starts, as a parameter or from before.
func (c *Context) InUse(r Reg, b ir.Block) bool {
	p := &c.placer
	return reach.Contains(p.flat.of(int32(r), p.links, p.registers[r].head), c.Live.Start(b))
}
