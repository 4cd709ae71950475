package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

func TestExecutedBesideLLVM(t *testing.T) {
	for _, program := range []string{"llc-22", "opt-22", "aarch64-linux-gnu-gcc", "qemu-aarch64"} {
		testenv.Tool(t, program)
	}
	corpus.Shaders(t, corpus.TransitionsOptimised)
	for _, h := range halves() {
		b := &bench{}
		kernels, err := b.kernels(t.Context(), h)
		require.NoError(t, err)
		ours, err := b.execute(t.Context(), "", kernels, product(arm64.Options{Registers: sevenRegisters}))
		require.NoError(t, err)
		theirs, err := b.execute(t.Context(), "", kernels, llc(onlySeven))
		require.NoError(t, err)
		c := compare(ours, theirs)
		assert.LessOrEqual(t, c.mean, 1.1, h.name)
		assert.LessOrEqual(t, c.worst, 1.5, h.name)
		assert.LessOrEqual(t, float64(transfers(c.ours)), 0.9*float64(transfers(c.theirs)), h.name)
	}
}
