package arm64_test

import (
	"context"
	"flag"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/arch/arm64/arm64asm"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

var (
	seeds     = flag.Uint64("seeds", 48, "how many random programs to run under each set of options")
	firstSeed = flag.Uint64("first", 0, "the first of those seeds")
)

var plainNaNs = regexp.MustCompile(`nan\.[0-9a-f]+`)

func registers(text string) (r arm64.Registers) {
	if err := r.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return r
}

// anyRegisters returns three registers of each kind and, for an odd seed, any number more.
func anyRegisters(seed uint64) (set arm64.Registers) {
	r := rand.New(rand.NewPCG(seed, 0))
	for _, first := range []int{0, 32} {
		for bits.OnesCount32(uint32(set>>first)) < 3 {
			set |= 1 << (first + r.IntN(32)) & arm64.AllRegisters
		}
	}
	return set | arm64.Registers(seed%2*r.Uint64())&arm64.AllRegisters
}

// variants are the options that every program is tried under.
var variants = []arm64.Options{
	{},
	{Registers: arm64.AllRegisters},
	{Registers: registers("x9-x11,v16-v18")},
	{Registers: registers("x0,x1,x19,v0,v1,v8")},
	{FixedHomes: true},
	{FixedHomes: true, Registers: arm64.AllRegisters},
}

// trial runs compiled functions under qemu and compares what they give with what they should.
type trial struct {
	t      *testing.T
	batch  armrun.Batch
	checks []func()
}

func newTrial(t *testing.T) *trial { return &trial{t: t} }

func (tr *trial) add(ctx context.Context, name string, m *ir.Module, options arm64.Options) *armrun.Unit {
	name = fmt.Sprintf("%s in %s, fixed homes %t", name, options.Registers, options.FixedHomes)
	options.Check = true
	program, err := arm64.Compile(ctx, m, options)
	require.NoError(tr.t, err, name)
	listing, err := program.Assembly()
	require.NoError(tr.t, err, name)
	return tr.batch.Add(name, listing)
}

// expect has the unit's f give what the interpreter's does. As text, all NaNs of the usual kind are alike.
func (tr *trial) expect(name string, unit *armrun.Unit, f *ir.Func, args ...interp.Value) {
	want, err := interp.Run(tr.t.Context(), f, args...)
	require.NoError(tr.t, err, name)
	got, types := unit.Call(f, args...), f.Module.Types
	tr.checks = append(tr.checks, func() {
		parts := func(v interp.Value) []string {
			return strings.Split(plainNaNs.ReplaceAllString(v.Format(types), "nan"), ", ")
		}
		assert.Equal(tr.t, parts(want), parts(got.Value), name)
	})
}

func (tr *trial) finish() {
	tr.batch.Test(tr.t)
	for _, check := range tr.checks {
		check()
	}
}

func TestCases(t *testing.T) {
	tr := newTrial(t)
	for _, c := range testenv.Cases(t) {
		for _, options := range variants {
			unit := tr.add(t.Context(), c.Name, c.Module, options)
			for _, run := range c.Runs {
				f := c.Module.Func(run.Func)
				args, err := interp.ParseArgs(f, run.Args)
				require.NoError(t, err)
				got := unit.Call(f, args...)
				tr.checks = append(tr.checks, func() { assert.Equal(t, run.Result, got.Value.Format(c.Module.Types), c.Name) })
			}
		}
	}
	tr.finish()
}

func randomProgram(seed uint64) *ir.Module {
	switch seed % 4 {
	case 0:
		return gen.Shader(seed, 200)
	case 1:
		return gen.Random(seed, gen.Config{IntsOnly: true, Params: 12, Instrs: 10})
	case 3:
		return gen.Random(seed, gen.Config{Bulky: seed%8 == 3, Exotic: true, Observed: 6})
	}
	return gen.Random(seed, gen.Config{Qualified: seed%8 == 2})
}

func (tr *trial) addRandom(ctx context.Context, seed uint64, options arm64.Options) {
	m, name := randomProgram(seed), fmt.Sprint("seed ", seed)
	unit, f := tr.add(ctx, name, m, options), m.Func("f")
	for _, inputs := range [][]int64{{0, 1, 2}, {7, -3, 100}, {int64(seed), 5, -1 << 31}} {
		var args []interp.Value
		for i := range f.ParamTypes {
			args = append(args, interp.Int(ir.I32, inputs[i]))
		}
		tr.expect(name, unit, f, args...)
	}
}

// This is the part of the other tests that needs no emulator.
func TestPlacementIsProvenAndTheCodeDecodes(t *testing.T) {
	var modules []*ir.Module
	for _, c := range testenv.Cases(t) {
		modules = append(modules, c.Module)
	}
	for seed := range uint64(8) {
		modules = append(modules, randomProgram(seed))
	}
	for i, m := range modules {
		for _, options := range variants {
			options.Check = true
			program, err := arm64.Compile(t.Context(), m, options)
			require.NoError(t, err, "module %d", i)
			code, err := program.MachineCode()
			require.NoError(t, err, "module %d", i)
			for _, f := range program.Functions {
				at := code.Symbols[slices.IndexFunc(code.Symbols, func(s arm64.Symbol) bool { return s.Name == f.Name })].Offset
				// Constants and the tables of switches may follow.
				for range f.Stats.Instructions {
					_, err := arm64asm.Decode(code.Text[at:])
					require.NoError(t, err, "module %d, @%s, offset %d", i, f.Name, at)
					at += 4
				}
			}
		}
	}
}

func TestRandomPrograms(t *testing.T) {
	tr := newTrial(t)
	for seed := range *seeds {
		for _, options := range variants {
			tr.addRandom(t.Context(), *firstSeed+seed, options)
		}
		tr.addRandom(t.Context(), *firstSeed+seed, arm64.Options{Registers: anyRegisters(*firstSeed + seed/2), FixedHomes: seed%3 == 0})
	}
	tr.finish()
}
