package main

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/spirv"
)

// TestPicture generates the assembly afresh in a copy, and checks that copy and this folder against the interpreter.
func TestPicture(t *testing.T) {
	qemu := testenv.Tool(t, "qemu-aarch64")
	testenv.Tool(t, "glslangValidator")
	fresh, err := os.MkdirTemp(".", "_fresh") // inside the module, where ./... does not look
	require.NoError(t, err)
	defer os.RemoveAll(fresh)
	for _, name := range []string{"main.go", "render_arm64.go", "mandelbrot.comp"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(fresh, name), text, 0o600))
	}
	run := func(dir string, env []string, name string, args ...string) []byte {
		var problem bytes.Buffer
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &problem
		out, err := cmd.Output()
		require.NoError(t, err, "%s", &problem)
		return out
	}
	run(fresh, nil, "go", "generate")
	want := interpreted(t, filepath.Join(fresh, "mandelbrot.spv"), image.Pt(48, 36))
	assert.Equal(t, []byte{0, 0, 0, 255}, want.Pix[want.PixOffset(28, 18):][:4], "inside the set")
	assert.NotEqual(t, []byte{0, 0, 0, 255}, want.Pix[:4], "outside it")

	arm64, program := []string{"GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0"}, filepath.Join(t.TempDir(), "mandelbrot")
	for _, dir := range []string{fresh, "."} {
		run(dir, arm64, "go", "build", "-o", program)
		got, err := png.Decode(bytes.NewReader(run(dir, nil, qemu, program, "-width", "48")))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func interpreted(t *testing.T, path string, size image.Point) *image.RGBA {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	module, err := spirv.Read(path, data, spirv.Options{})
	require.NoError(t, err)
	constants, err := pushConstants(size)
	require.NoError(t, err)
	picture, machine := image.NewRGBA(image.Rectangle{Max: size}), interp.New(module.IR, interp.Options{})
	machine.Push(constants)
	machine.Bind(0, 0, picture.Pix)
	require.NoError(t, machine.Dispatch(t.Context(), module.IR.Entries[0], [3]uint32{uint32(size.X+7) / 8, uint32(size.Y+7) / 8, 1}))
	return picture
}
