package arm64_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

// TestAgainstHandWrittenC links with C that takes every liberty of AAPCS64, at a fixed address and at any.
func TestAgainstHandWrittenC(t *testing.T) {
	gcc, qemu, dir := testenv.Tool(t, "aarch64-linux-gnu-gcc"), testenv.Tool(t, "qemu-aarch64"), t.TempDir()
	text, err := os.ReadFile("testdata/foreign.ir")
	require.NoError(t, err)
	object, program := filepath.Join(dir, "foreign.o"), filepath.Join(dir, "foreign")
	_, err = tool.Run(t.Context(), "", nil, gcc, "-O2", "-fPIE", "-c", "testdata/foreign.c", "-o", object)
	require.NoError(t, err)
	for i, options := range variants {
		listing := assembly(t, string(text), options)
		_, err = tool.Run(t.Context(), "", []byte(listing), gcc, []string{"-static", "-static-pie"}[i%2], object, "-xassembler", "-", "-o", program)
		require.NoError(t, err)
		out, err := tool.Run(t.Context(), "", nil, qemu, program)
		require.NoError(t, err, options)
		assert.Equal(t, "done\n", string(out), options)
	}
}

func TestCallsToNamesLikeOperands(t *testing.T) {
	var declarations, calls string
	for _, name := range strings.Fields("x0 W30 sp wsp xzr fp lr ip0 b1 v1.4s z0.d p0 pn8 za za0.s za0h.b zt0 vg ffr nzcv fpcr fpsr lsl asr msl ror uxtw mul eq ret") {
		declarations += fmt.Sprintf("func @%s()\n", name)
		calls += fmt.Sprintf("  call @%s()\n", name)
	}
	listing := []byte(assembly(t, declarations+"func @f() {\nentry:\n"+calls+"  ret\n}", arm64.Options{}))
	_, err := tool.Run(t.Context(), t.TempDir(), listing, testenv.Tool(t, "aarch64-linux-gnu-as"))
	require.NoError(t, err)
	_, err = tool.Run(t.Context(), "", listing, testenv.Tool(t, "llvm-mc-22"), "-triple=aarch64", "-filetype=null")
	require.NoError(t, err)
}

func TestListingsCanBeJoined(t *testing.T) {
	const loop = "func @%s(%%x: f32) -> f32 {\nentry:\n  jump head(%%x)\nhead(%%y: f32):\n  %%z: f32 = fmul %%y, 1.234\n  jump head(%%z)\n}\n"
	var joined string
	long := strings.Repeat("f", 200)
	for _, text := range []string{fmt.Sprintf(loop, "f"), fmt.Sprintf(loop, "f_1"), fmt.Sprintf(loop, long+"a") + fmt.Sprintf(loop, long+"b")} {
		joined += assembly(t, text, arm64.Options{})
	}
	_, err := tool.Run(t.Context(), t.TempDir(), []byte(joined), testenv.Tool(t, "aarch64-linux-gnu-as"))
	require.NoError(t, err)
}
