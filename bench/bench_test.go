package main

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

func load(tb testing.TB, in input) []*ir.Func {
	tb.Helper()
	modules, err := in.load(tb.Context())
	if missing, ok := errors.AsType[*exec.Error](err); ok {
		testenv.Missing(tb, missing.Name)
	}
	require.NoError(tb, err)
	return bodies(modules...)
}

// BenchmarkEliminate times dominators, reachability, coalescing and phi elimination with a reused context.
func BenchmarkEliminate(b *testing.B) {
	for _, in := range allInputs() {
		b.Run(in.name, func(b *testing.B) {
			funcs := sample(load(b, in))
			for _, scope := range scopes {
				b.Run(scope.String(), func(b *testing.B) {
					eliminate := eliminateAll(b.Context(), funcs, scope)
					require.NoError(b, eliminate())
					b.ReportAllocs()
					for b.Loop() {
						require.NoError(b, eliminate())
					}
					b.ReportMetric(float64(b.N*instructions(funcs))/b.Elapsed().Seconds(), "instrs/s")
				})
			}
		})
	}
}

func TestQualityOnRealInputs(t *testing.T) {
	somePackages := goPackages("Go packages", "compress/...", "image/...", "math/...", "regexp/...", "sort", "strconv", "time")
	for _, in := range slices.Concat(unpromotedInputs(), shaderInputs(), []input{somePackages}) {
		t.Run(in.name, func(t *testing.T) {
			funcs := load(t, in)
			for _, scope := range scopes {
				q, err := measureQuality(t.Context(), funcs, scope)
				require.NoError(t, err)
				assert.LessOrEqual(t, float64(q.fast.Cost), 1.02*float64(q.exact.LowerBound), "cost in scope %s", scope)
				assert.GreaterOrEqual(t, float64(q.exact.proven), 0.999*float64(len(funcs)), "proofs in scope %s", scope)
				assert.LessOrEqual(t, q.ignoringNames.Registers, q.slang.Registers, "registers in scope %s", scope)
				for _, f := range funcs {
					plan, err := phielim.Eliminate(t.Context(), f, coalesce.Options{Scope: scope})
					require.NoError(t, err)
					require.NoError(t, check.Func(f, plan.Rewrite()))
				}
			}
		})
	}
}

func TestCopiesInGioKernels(t *testing.T) {
	q, err := measureQuality(t.Context(), load(t, unpromotedInputs()[0]), coalesce.ScopePhi)
	require.NoError(t, err)
	assert.LessOrEqual(t, q.fast.Copies, 45)
}

func TestQualityOnSwapDenseShaders(t *testing.T) {
	funcs := load(t, generated(3_000, 4))
	for _, scope := range scopes {
		q, err := measureQuality(t.Context(), funcs, scope)
		require.NoError(t, err)
		assert.LessOrEqual(t, float64(q.fast.Cost), 1.10*float64(q.exact.LowerBound), "scope %s", scope)
	}
}

func TestTablesPrintWholeRows(t *testing.T) {
	testenv.Tool(t, "llc-22")
	var out strings.Builder
	b := &bench{out: &out, only: "Gio compute", loaded: map[string]*functions{}}
	for _, printTable := range []func(context.Context, *bench) error{copiesTable, placementTable, speedTable} {
		require.NoError(t, printTable(t.Context(), b))
	}
	assert.Contains(t, out.String(), "| Gio compute, variables kept | phi | 594 | 300 | ")
	for paragraph := range strings.SplitSeq(strings.TrimSpace(out.String()), "\n\n") {
		rows := strings.Split(paragraph, "\n")
		for _, row := range rows {
			assert.Equal(t, strings.Count(rows[0], "|"), strings.Count(row, "|"), row)
		}
	}
}
