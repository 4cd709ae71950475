package gossa_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/gossa"
	"github.com/coalesce/coalesce/gossa/internal/probes"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/kernels"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

// trial is a call with the result that the Go compiler's build gives.
type trial struct {
	name string
	args []interp.Value
	want interp.Value
}

func kernelTrials(t *testing.T) (m *ir.Module, trials []trial) {
	m, err := kernels.Load(t.Context())
	require.NoError(t, err)
	for _, kernel := range kernels.All() {
		for _, seed := range []uint32{0, 12345, math.MaxUint32} {
			trials = append(trials, trial{kernel.Name, []interp.Value{interp.Int(ir.I32, int64(seed))}, interp.Int(ir.I32, int64(kernel.Go(seed)))})
		}
	}
	return m, trials
}

func probeTrials(t *testing.T) (m *ir.Module, trials []trial) {
	m, err := gossa.Load(t.Context(), gossa.Options{}, "./internal/probes")
	require.NoError(t, err)
	inputs := []uint64{0, 1, 8, 31, 32, 64, 128, 200, 256, 1 << 15, 1 << 31, 1 << 63, math.MaxUint64, 0x0123456789abcdef}
	for _, x := range []float64{0.5, -2.5, math.Inf(1), math.Inf(-1), math.NaN()} {
		inputs = append(inputs, math.Float64bits(x))
	}
	wide := func(x uint64) interp.Value { return interp.Int(ir.I64, int64(x)) }
	for name, probe := range probes.All {
		for _, a := range inputs {
			for _, b := range inputs {
				trials = append(trials, trial{name, []interp.Value{wide(a), wide(b)}, wide(probe(a, b))})
			}
		}
	}
	return m, trials
}

func TestAgreesWithGo(t *testing.T) {
	for name, prepare := range map[string]func(*testing.T) (*ir.Module, []trial){"kernels": kernelTrials, "probes": probeTrials} {
		m, trials := prepare(t)
		t.Run(name+"/ssa", func(t *testing.T) { interpret(t, m, trials) })
		t.Run(name+"/coalesced", func(t *testing.T) {
			plans, err := phielim.EliminateModule(t.Context(), m, coalesce.Options{Scope: coalesce.ScopeAll})
			require.NoError(t, err)
			interpret(t, phielim.RewriteModule(m, plans), trials)
		})
		t.Run(name+"/arm64", func(t *testing.T) { emulate(t, m, trials) })
	}
}

func interpret(t *testing.T, m *ir.Module, trials []trial) {
	machine := interp.New(m, interp.Options{})
	for _, trial := range trials {
		got, err := machine.Call(t.Context(), m.Func(trial.name), trial.args...)
		require.NoError(t, err)
		require.Equal(t, trial.want, got, "%s%v", trial.name, trial.args)
	}
}

func emulate(t *testing.T, m *ir.Module, trials []trial) {
	program, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
	require.NoError(t, err)
	listing, err := program.Assembly()
	require.NoError(t, err)
	var batch armrun.Batch
	unit, results := batch.Add(t.Name(), listing), make([]*armrun.Result, len(trials))
	for i, trial := range trials {
		results[i] = unit.Call(m.Func(trial.name), trial.args...)
	}
	batch.Test(t)
	for i, trial := range trials {
		require.Equal(t, trial.want, results[i].Value, "%s%v", trial.name, trial.args)
	}
}
