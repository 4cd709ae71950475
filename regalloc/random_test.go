package regalloc_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/internal/test/wave"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

var (
	randomCount = flag.Uint64("random", 600, "how many random functions each test allocates")
	firstSeed   = flag.Uint64("seed", 0, "the seed of the first")
)

// judge allocates f, and has both the checker and the simulator look at the result.
func judge(ctx context.Context, c *regalloc.Context, f *regalloc.Func, seed uint64) error {
	options := regalloc.Options{Names: coalesce.NamePolicy(seed / 8 % 3)}
	r, err := c.Allocate(ctx, f, options)
	if err != nil {
		return err
	}
	if err := check.Allocation(r); err != nil {
		return err
	}
	return wave.Run(r, seed)
}

func judgeAll(t *testing.T, generate func(seed uint64) *regalloc.Func) {
	var c regalloc.Context
	for seed := *firstSeed; seed < *firstSeed+*randomCount; seed++ {
		f := generate(seed)
		if err := judge(t.Context(), &c, f, seed); err != nil {
			require.NoError(t, err, "seed %d:\n%s", seed, mir.Text(mir.Named(f)))
		}
	}
}

func TestRandomMachines(t *testing.T) { judgeAll(t, machgen.Mixed) }

func TestRandomDivergentPrograms(t *testing.T) { judgeAll(t, divergent) }

// A budget may be too tight for some instruction. Where it is not, nothing but a fixed operand is read past it,
// or a tied one whose result is on its way to being that.
func TestRandomBudgets(t *testing.T) {
	met := uint64(0)
	for seed := *firstSeed; seed < *firstSeed+*randomCount/4; seed++ {
		f := machgen.Random(seed, machgen.Config{Tuples: seed%2 == 0, Halves: seed%4 == 0, Divergent: seed%3 == 0, Roomy: true})
		budget := 20 + int(seed%8)
		r, err := regalloc.Allocate(t.Context(), f, regalloc.Options{Budget: []int{budget}})
		if err != nil {
			require.IsType(t, &regalloc.Error{}, err, "seed %d: %v", seed, err)
			continue
		}
		met++
		require.NoError(t, check.Allocation(r), "seed %d", seed)
		require.NoError(t, wave.Run(r, seed), "seed %d", seed)
		for i, o := range f.Operands {
			l := r.Locs[i]
			if !l.IsReg() || l.File() != 0 || l.Number() < budget || o.Writes || o.Constraint == regalloc.Fixed {
				continue
			}
			isFixedThere := func(other regalloc.Operand) bool {
				return other.Constraint == regalloc.Fixed && other.Reg.Number() == l.Number()
			}
			if slices.Contains(f.Machine.Files[0].Order, l.Number()) || !slices.ContainsFunc(f.Operands, isFixedThere) {
				require.Failf(t, "an operand is past the budget", "seed %d: value %d in %s", seed, o.Value, f.Machine.LocName(l))
			}
		}
	}
	require.Greater(t, met, *randomCount/8)
}

// Each function gets one random change, which mostly makes it invalid. It must be refused by name, or else allocated rightly.
func TestRandomMistakes(t *testing.T) {
	var c regalloc.Context
	refused := uint64(0)
	for seed := *firstSeed; seed < *firstSeed+*randomCount; seed++ {
		f := machgen.Random(seed, machgen.Config{Tuples: seed%2 == 0, Halves: seed%8 == 0, Divergent: seed%3 == 0, Roomy: true, Blocks: 6})
		makeMistake(f, rand.New(rand.NewPCG(seed, 1)))
		r, err := c.Allocate(t.Context(), f, regalloc.Options{})
		if err != nil {
			require.IsType(t, &regalloc.Error{}, err, "seed %d: %v", seed, err)
			refused++
			continue
		}
		require.NoError(t, check.Allocation(r), "seed %d", seed)
	}
	require.Greater(t, refused, *randomCount/3)
}

func makeMistake(f *regalloc.Func, r *rand.Rand) {
	if len(f.Operands) == 0 {
		return
	}
	o, in := &f.Operands[r.IntN(len(f.Operands))], &f.Instrs[r.IntN(len(f.Instrs))]
	other := regalloc.Value(1 + r.IntN(len(f.Values)-1))
	switch r.IntN(8) {
	case 0:
		o.Value = regalloc.Value(r.IntN(len(f.Values)+3) - 1)
	case 1:
		o.Writes, o.IsLate = !o.Writes, !o.Writes
	case 2:
		o.Constraint = regalloc.Constraint(r.IntN(7))
	case 3:
		in.IsCopy = !in.IsCopy
	case 4:
		f.Values[o.Value].Kind = regalloc.ValueKind(r.IntN(5))
	case 5:
		if len(f.Lists) > 0 {
			f.Lists[r.IntN(len(f.Lists))] = other
		}
	default:
		o.Value = other
	}
}

func divergent(seed uint64) *regalloc.Func {
	return machgen.Random(seed, machgen.Config{Divergent: true, Tuples: true, Halves: seed%2 == 0, Roomy: seed%3 == 0, Blocks: 16})
}

func FuzzRandomMachines(f *testing.F) {
	f.Add(uint64(1), uint8(12), true, false, false)
	f.Fuzz(func(t *testing.T, seed uint64, blocks uint8, tuples, halves, roomy bool) {
		fn := machgen.Random(seed, machgen.Config{Tuples: tuples, Halves: halves, Roomy: roomy, Blocks: int(blocks)})
		require.NoError(t, judge(t.Context(), new(regalloc.Context), fn, seed))
	})
}

func FuzzDivergentPrograms(f *testing.F) {
	f.Add(uint64(1), uint8(12), true, false)
	f.Fuzz(func(t *testing.T, seed uint64, blocks uint8, halves, roomy bool) {
		fn := machgen.Random(seed, machgen.Config{Divergent: true, Tuples: true, Halves: halves, Roomy: roomy, Blocks: int(blocks)})
		require.NoError(t, judge(t.Context(), new(regalloc.Context), fn, seed))
	})
}
