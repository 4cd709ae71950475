// Package coalesce gives SSA values virtual registers, so that as few copies as
// possible remain when the phis go. Most callers want package phielim, which
// calls this one and also orders the moves.
//
// An edge argument has an affinity for its parameter, and the base of an update
// for its result. In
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
	"context"
	"errors"
	"slices"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/guard"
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
	Members []ir.Value // in the order of the walk
}

// Allocation is the result for one function.
type Allocation struct {
	Func *ir.Func
	// RegOf gives each value's register. Literals, undef, dead parameters, values
	// out of scope and values in unreachable blocks have NoReg.
	RegOf     []Reg
	Registers []Register
	Stats     Stats
}

// Stats counts what an allocation left. A copy is an edge argument, or the base
// of an update, that has a register other than that of its destination. It
// costs its size in words times the weight of its place (see dom.Tree.EdgeWeight).
type Stats struct {
	Values     int   `json:"values"` // parameters and results
	Registers  int   `json:"registers"`
	Copies     int   `json:"copies"`
	Cost       int64 `json:"cost"`
	LowerBound int64 `json:"lower_bound"` // no way to give each value one register costs less
}

// Proven reports whether the cost is known to be the optimum.
func (s Stats) Proven() bool { return s.Cost == s.LowerBound }

// Context holds the memory that allocation needs, so that a compiler can reuse
// it from function to function. The zero Context is ready for use. Give each
// goroutine its own. The exported fields and the methods describe the latest
// function, until the next call of Allocate.
type Context struct {
	// Analysed is false, and Tree and Live are stale, if the scope was not
	// ScopeAll and the function had no phi, update or addressed value.
	Analysed   bool
	Tree       dom.Tree
	Live       reach.Liveness // of the values that have registers
	Affinities []Affinity

	f       *ir.Func
	options Options
	wanted  []bool // by value
	updates []ir.Value
	order   []ir.Value // the values that get registers, in pre-order; a node is an index here
	nodeOf  []int32    // by value, for those
	grouper
	placer
}

// Allocate gives registers to the values of f, which must be valid SSA.
func Allocate(ctx context.Context, f *ir.Func, options Options) (*Allocation, error) {
	return new(Context).Allocate(ctx, f, options)
}

// Allocate is the function Allocate, and allocates no memory but for its result once c has grown.
func (c *Context) Allocate(ctx context.Context, f *ir.Func, options Options) (_ *Allocation, err error) {
	defer guard.Recover(&err, "coalescing")
	if err := errors.Join(ctx.Err(), options.validate()); err != nil {
		return nil, err
	}
	switch {
	case f == nil || len(f.Blocks) > 0 && f.Blocks[ir.Entry].Instrs.Len() == 0:
		return nil, f.Verify() // it explains that the function is missing or unfinished
	case len(f.Blocks) == 0:
		return nil, f.Errorf(f.Pos, "the function has no body")
	}
	c.f, c.options = f, options
	result := &Allocation{Func: f}
	needed, err := c.chooseValues(&result.Stats)
	if err != nil {
		return nil, err
	}
	c.Affinities, result.RegOf = c.Affinities[:0], slices.Repeat([]Reg{NoReg}, len(f.Values))
	if c.Analysed = needed || options.Scope == ScopeAll; !c.Analysed {
		return result, nil
	}
	c.Tree.Compute(f)
	if err := c.Live.Compute(f, &c.Tree, c.wanted); err != nil {
		return nil, err
	}
	c.collect()
	if result.Stats.LowerBound, err = c.group(ctx); err != nil {
		return nil, err
	}
	c.place(result)
	for _, a := range c.Affinities {
		if result.RegOf[a.Src] != result.RegOf[a.Dst] {
			result.Stats.Copies++
			result.Stats.Cost += a.Cost
		}
	}
	return result, nil
}
