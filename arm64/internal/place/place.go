// Package place maps virtual registers to machine registers and frame slots.
//
// Coalescing gives the virtual registers: phi classes, and chains of updates.
// Each has one slot, its home, and its values visit registers as they are needed.
//
//  1. One forward walk, after V8's Maglev, keeps the contents of the registers.
//     It evicts the value whose next use is furthest, counting a use after the
//     loop as further than any in it (Braun and Hack 2009), and settles at each
//     join and loop header what the registers hold there.
//  2. The walk only notes where a value has to be in its home. Once all such
//     places are known, the store goes wherever it runs least often.
//  3. Each edge gets the parallel move from the state at its start to that at its end.
//  4. Moves that nothing reads go, so the walk can afford to be hopeful at joins.
//
// A state is at most one value per register, so nothing grows with values × blocks.
// With fixed homes, a home may be a register, and steps 1 and 2 give way to fixed.go.
package place

import (
	"context"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/internal/tuning"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// Options steer placement.
type Options struct {
	Registers  mach.Set // at least mach.MinRegisters of each class
	FixedHomes bool
	Effort     coalesce.Effort
	Heuristics tuning.Heuristics
}

// Placer holds memory that is reused from function to function. The zero Placer is ready for use.
type Placer struct {
	Options
	allocatable mach.Set
	f           *mach.Func
	core        coalesce.Context
	allocation  *coalesce.Allocation
	out         mach.Placed

	values   []value
	virtuals []virtual
	steps    []mach.Step // as the walk makes them: homes have no slots yet, and stores are undecided

	leavers []leaver // in the order of the walk

	schedule
	useLists
	registerFile
	joiner
	slotter
	resolver
	cleaner
}

// value is what placement knows of an SSA value or a literal.
type value struct {
	reg                    mach.Loc // where the walk has it now, or Nowhere
	virtual                int32    // -1 for a literal
	defined                moment   // -1 for a literal
	block                  ir.Block
	birth, firstGap, death reach.Point // where its live intervals start, where the first ends, and where the last does
	uses                   ir.Span     // of useLists.uses
	cursor                 int32       // its first use that the walk may not have passed
	wish                   mach.Loc    // a register in which it is passed or returned
	feeds                  ir.Value    // a parameter, in another virtual register, whose argument it is
	direct                 bool        // no call lies between its definition and the one that wishes for it
	optional               bool        // see mach.Constraints.Optional
	spill
}

// virtual is what placement knows of a virtual register.
type virtual struct {
	home        mach.Loc // FirstSlot plus its own number until slots are given out
	last        mach.Loc // the register that it would like to return to
	end         moment   // its last use
	cursor      int32    // its first member that the walk may not have defined
	needsSlot   bool
	crossesCall bool
}

// Place places f. The result is valid until the next call.
func (p *Placer) Place(ctx context.Context, f *mach.Func, options Options) (_ *mach.Placed, err error) {
	p.allocation, err = p.core.Allocate(ctx, &f.Func, coalesce.Options{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore, Effort: options.Effort, KeepGroups: true})
	if err != nil {
		return nil, err
	}
	p.Options, p.f, p.leavers = options, f, p.leavers[:0]
	p.steps = slices.Grow(p.steps[:0], 3*len(f.Instrs)/2)
	p.out.Func, p.out.VectorScratch = f, mach.VectorScratch(options.Registers)
	p.allocatable = options.Registers &^ p.out.VectorScratch
	p.orderBlocks()
	p.weighBlocks()
	p.describeValues()
	if p.FixedHomes {
		p.walkWithFixedHomes()
	} else {
		p.walk()
		p.chooseStores()
	}
	p.assignSlots()
	p.resolve()
	if !p.FixedHomes && p.on(tuning.DeadMoves) {
		p.dropDeadMoves()
	}
	return &p.out, ctx.Err()
}

func (p *Placer) describeValues() {
	f := p.f
	p.values, p.out.Virtual = scratch.Zeroed(p.values, len(f.Values)), scratch.Sized(p.out.Virtual, len(f.Values))
	for v, r := range p.allocation.RegOf {
		info := &p.values[v]
		info.reg, info.wish, info.virtual, info.defined, info.block = mach.Nowhere, mach.Nowhere, int32(r), -1, f.Values[v].Block
		info.above, info.storeIn, info.storedIn = ir.NoBlock, ir.NoBlock, ir.NoBlock
		if r != coalesce.NoReg {
			live := p.core.Live.Of(ir.Value(v))
			info.birth, info.firstGap, info.death = live[0].From, live[0].To, live[len(live)-1].To
		}
		p.out.Virtual[v] = int32(r)
	}
	p.virtuals = scratch.Sized(p.virtuals, len(p.allocation.Registers))
	for r := range p.virtuals {
		aggregate := f.Classes[p.allocation.Registers[r].Members[0]] == mach.Memory
		p.virtuals[r] = virtual{home: mach.FirstSlot + mach.Loc(r), last: mach.Nowhere, needsSlot: aggregate}
	}
	p.listUses()
	if f.Calls && (p.FixedHomes || p.allocatable&mach.CalleeSaved != 0) {
		p.findCallCrossings()
	}
}

func (p *Placer) on(h tuning.Heuristics) bool { return p.Heuristics.Has(h) }

func (p *Placer) isLiteral(v ir.Value) bool { return p.values[v].virtual < 0 }

func (p *Placer) hasRegisters(v ir.Value) bool { return p.f.Classes[v] <= mach.Vector }

// home returns where v is when it is in no register, or Nowhere for a literal.
func (p *Placer) home(v ir.Value) mach.Loc {
	switch {
	case p.isLiteral(v):
		return mach.Nowhere
	case p.f.Classes[v] == mach.Condition:
		return mach.Flags
	}
	return p.virtuals[p.values[v].virtual].home
}

// locate returns the best place from which to read v now.
func (p *Placer) locate(v ir.Value) mach.Loc {
	if reg := p.values[v].reg; reg != mach.Nowhere {
		return reg
	}
	return p.home(v)
}

// transfer returns the step that brings v from src to dst.
func transfer(dst, src mach.Loc, v ir.Value) mach.Step {
	if src == mach.Nowhere {
		return mach.Step{Kind: mach.Remake, Index: int32(v), Value: v, Dst: dst}
	}
	return mach.Step{Kind: mach.Move, Value: v, Dst: dst, Src: [mach.MaxOperands]mach.Loc{src}}
}

func (p *Placer) move(dst, src mach.Loc, v ir.Value) {
	if dst != src {
		p.steps = append(p.steps, transfer(dst, src, v))
	}
}
