package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestJulia(t *testing.T) {
	glsl, err := compile(t.Context(), "julia.shade", read(t, "julia.shade"))
	require.NoError(t, err)
	assert.Equal(t, read(t, "testdata/julia.frag"), glsl)
}

func TestGlueIsUnder60Lines(t *testing.T) {
	assert.Less(t, strings.Count(read(t, "allocate.go"), "\n"), 60)
}

// shuffle writes random swaps, sums, branches and loops.
func shuffle(r *rand.Rand, depth int) (text string) {
	for range 1 + r.IntN(3) {
		order := r.Perm(4)
		x, y, z := "abcd"[order[0]], "abcd"[order[1]], "abcd"[order[2]]
		switch r.IntN(3 + min(depth, 1)*2) {
		case 0:
			text += fmt.Sprintf("%c, %c, %c = %[2]c, %[3]c, %[1]c\n", x, y, z)
		case 1:
			text += fmt.Sprintf("%c = %c\n", x, y)
		case 2:
			text += fmt.Sprintf("%c = %c*0.5 + %c\n", x, y, z)
		case 3:
			text += fmt.Sprintf("if %c < %c {\n%s} else {\n%s}\n", x, y, shuffle(r, depth-1), shuffle(r, depth-1))
		default:
			text += fmt.Sprintf("for i%d := 0; i%[1]d < 3; i%[1]d = i%[1]d + 1 {\n%s}\n", r.Uint32(), shuffle(r, depth-1))
		}
	}
	return text
}

func TestGLSLIsValid(t *testing.T) {
	args := []string{"testdata/julia.frag"}
	for seed := range uint64(100) {
		body := shuffle(rand.New(rand.NewPCG(seed, 0)), 3)
		glsl, err := compile(t.Context(), "random", "func shade(uv vec2, time float) vec4 {\na, b, c, d := uv.x, uv.y, time, 1.0\n"+body+"return vec4(a, b, c, d)\n}")
		require.NoError(t, err, body)
		args = append(args, filepath.Join(t.TempDir(), "random.frag"))
		require.NoError(t, os.WriteFile(args[len(args)-1], []byte(glsl), 0o600))
	}
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "glslangValidator"), args...).CombinedOutput()
	require.NoError(t, err, string(out))
}

func TestFaultsAreLocated(t *testing.T) {
	for body, want := range map[string]string{
		"return vec4(x)":        "bad:2:13: x is not known here",
		"time = uv\nreturn uv":  "bad:2:1: cannot assign a vec2 to time with =",
		"if time {}\nreturn uv": "bad:2:4: expected a bool, found a float",
	} {
		_, err := compile(t.Context(), "bad", "func shade(uv vec2, time float) vec4 {\n"+body+"\n}")
		assert.EqualError(t, err, want)
	}
}
