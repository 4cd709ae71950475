// Package machgen makes random machines and functions for them. The same arguments give the same function.
//
// Every function can be allocated: each instruction's constraints are relaxed from
// one assignment that meets them, and all else can go to slots.
package machgen

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

// Config chooses the features. The zero Config gives a processor with single registers and any control flow.
type Config struct {
	Tuples    bool // with alignments, and the copies that split and collect them
	Halves    bool // with Tuples
	Divergent bool // a uniform file, and structured control flow with divergent branches
	Roomy     bool // no file is so small that most values spill
	Blocks    int  // about the most; 0 means 12
	Visible   int  // the most values that a block can read from those before it; 0 means 300, which overflows every file
}

// Mixed returns a function whose features depend on the seed.
func Mixed(seed uint64) *regalloc.Func {
	return Random(seed, Config{Tuples: seed%4 >= 2, Halves: seed%8 >= 6, Divergent: seed%5 == 0, Roomy: seed%7 == 0})
}

// Random returns a function for a machine of its own. It panics if what it built is refused.
func Random(seed uint64, config Config) *regalloc.Func {
	g := &generator{Config: config, Rand: rand.New(rand.NewPCG(seed, 0x6d616368))}
	g.Blocks, g.Visible = cmp.Or(g.Blocks, 12), cmp.Or(g.Visible, 300)
	g.makeMachine()
	if g.Divergent {
		g.structuredGraph()
	} else {
		g.anyGraph()
	}
	return must(g.fill())
}

type generator struct {
	Config
	*rand.Rand
	m      *regalloc.Machine
	blocks []block

	b       *regalloc.Builder
	visible []regalloc.Value // defined in the current block or before it on every way there
	free    []regalloc.Value // remade and undefined values
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

// subset returns each item with a chance of one in n.
func subset[T any](g *generator, from []T, n int) []T {
	return slices.DeleteFunc(slices.Clone(from), func(T) bool { return !g.oneIn(n) })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
