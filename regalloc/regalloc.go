// Package regalloc gives the values of a machine function registers and slots. It knows machines only as data.
//
//	machine, err := regalloc.NewMachine(description)
//	b := regalloc.NewBuilder(machine, "double")
//	x, sum := b.Value(integer), b.Value(integer)
//	b.Instr(opEntry, regalloc.Def(x).At(rdi))
//	b.Instr(opAdd, regalloc.Def(sum).Tied(1), regalloc.Use(x), regalloc.Use(x).OrSlot())
//	b.Instr(opRet, regalloc.Use(sum).At(rax))
//	f, err := b.Finish()
//	result, err := regalloc.Allocate(ctx, f, regalloc.Options{})
//
// The [Result] has a location for each operand, and the moves, spills and reloads to make before each
// instruction and on each edge. Package check proves one right.
//
// Values are taken apart into one part for each register, and copies become other names for parts. Package
// coalesce joins parts into groups: phi classes, and chains of tied operands. Then:
//
//  1. One forward walk keeps the contents of the registers. It evicts the part whose next use is furthest,
//     and settles at each join and loop header what the registers hold there.
//  2. The walk only notes where a part has to be in its slot. Once all such
//     places are known, the store goes wherever it runs least often.
//  3. Each edge gets the parallel move from the state at its start to that at its end.
//  4. Moves that nothing reads go, and those that repeat each other become one.
//
// In a file with tuples or a granule, the walk follows a plan: groups are joined into bundles, at
// offsets from each other, and those are packed into the fewest registers.
//
// If the lanes and the wave take different edges, all of this is done twice: for the uniform files, and for the others.
package regalloc

import (
	"context"
	"slices"
	"sync"

	"github.com/coalesce/coalesce/internal/guard"
)

// Context holds the memory that allocation needs, so that a compiler can reuse it from
// function to function. The zero Context is ready for use. Give each goroutine its own.
type Context struct {
	side    side
	out     output
	reached []bool // by block: by the wave
}

// side allocates the files whose values live along one kind of edge.
type side struct {
	lowerer lowerer
	grouper grouper
	sets    setArena
	walker

	stores   storePlanner
	slots    slotter
	resolver resolver
	cleaner  cleaner
	hoister  hoister
}

// idleContexts only saves allocations: no result depends on what a context did before.
var idleContexts = sync.Pool{New: func() any { return new(Context) }}

// Allocate allocates f. If that is not valid, or has constraints that cannot be met, the error is an *Error.
func Allocate(ctx context.Context, f *Func, options Options) (*Result, error) {
	c := idleContexts.Get().(*Context)
	lent, err := c.Allocate(ctx, f, options)
	if err != nil {
		return nil, err
	}
	result := *lent
	*lent = Result{} // so that the context does not reuse its slices
	idleContexts.Put(c)
	return &result, nil
}

// Allocate is the function Allocate. The result is valid until the next call.
func (c *Context) Allocate(ctx context.Context, f *Func, options Options) (_ *Result, err error) {
	defer guard.Recover(&err, "register allocation")
	started := false
	err = c.eachSide(f, func(s *side) error {
		if !started {
			c.out.reset(&s.partTable)
			started = true
		}
		return s.allocate(ctx, options, &c.out)
	})
	if err != nil {
		return nil, err
	}
	return c.out.finish(&c.side), nil
}

// eachSide lowers each side of f and hands it to do. The wave's comes first, since the lanes copy from its values.
func (c *Context) eachSide(f *Func, do func(*side) error) error {
	if err := f.checkStructure(); err != nil {
		return err
	}
	s := &c.side
	if err := s.partTable.build(f); err != nil {
		return err
	}
	sides := []EdgeKind{WaveEdge, LaneEdge}
	if !slices.ContainsFunc(f.Edges, func(e Edge) bool { return e.Kind != BothEdge }) {
		sides = []EdgeKind{BothEdge}
	}
	for _, kind := range sides {
		s.side, s.foreign = kind, [...]traits{WaveEdge: ofLanes, LaneEdge: ofWave}[kind]
		s.flow.build(f, kind)
		if err := c.checkReach(&s.function); err != nil {
			return err
		}
		if err := s.lowerer.lower(&s.function); err != nil {
			return err
		}
		if err := do(s); err != nil {
			return err
		}
	}
	return nil
}

func (s *side) allocate(ctx context.Context, options Options, out *output) error {
	if err := options.check(s.f); err != nil {
		return err
	}
	if err := s.grouper.group(ctx, &s.lowerer, options); err != nil {
		return err
	}
	s.lowerer.hazards.find(&s.function)
	s.limits.start(&s.lowerer, options.Budget)
	if err := s.walkLowestStep(ctx, &out.Result); err != nil {
		return err
	}
	s.slots.assign(s.spiller.homed, s.shuffle.remade)
	s.resolver.resolve(s)
	s.cleaner.clean(s)
	s.hoister.hoist(s)
	out.addSide(s)
	return nil
}

// walkLowestStep walks again, a step higher, for as long as that may spare a file with a granule some stores or a failure.
func (s *side) walkLowestStep(ctx context.Context, out *Result) error {
	for slots := len(out.Slots); ctx.Err() == nil; out.Slots = out.Slots[:slots] {
		err := s.walk(out)
		if err == nil && !s.limits.raiseForStores(s.parts, s.spiller.homed) || err != nil && !s.limits.raise(s.solver.short) {
			return err
		}
	}
	return ctx.Err()
}

func (s *side) walk(out *Result) error {
	fn := &s.function
	s.sets.reset(fn.layout.words)
	s.planner.plan(s)
	s.rewind()
	s.regs.reset(fn, &s.sets)
	s.trace.reset(fn, out.Locs, &s.sets)
	s.slots.reset(fn, out)
	s.chooser.reset(s)
	s.spiller.reset(s)
	s.mover.reset(s)
	if err := s.walkBlocks(s); err != nil {
		return err
	}
	s.stores.plan(&s.spiller, &s.sets)
	return nil
}
