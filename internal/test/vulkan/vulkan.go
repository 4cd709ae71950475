// Package vulkan runs compute shaders on lavapipe, Mesa's Vulkan driver for the
// CPU, so that tests have a judge that shares nothing with the product.
//
// The system's own lavapipe is not used. Debian's 22.3 miscompiles valid shaders:
// a lane that has left a loop can see values from the later rounds of the others.
package vulkan

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

//go:embed driver/run.c
var runner []byte

// Buffers holds bindings 0 and 1 of set 0, which are storage buffers, and
// binding 2, a uniform buffer. None may be empty.
type Buffers [3][]byte

// Job is one dispatch.
type Job struct {
	SPIRV     []byte
	Entry     string   // "main" if empty
	Groups    uint32   // workgroups along x
	Constants []uint32 // specialisation constants, by id
	Buffers   Buffers
	// Push holds up to 120 bytes of push constants. The device address of binding 0 is at offset 120.
	Push []byte
}

// Device runs jobs. Goroutines may share it.
type Device struct{ program, manifest string }

// Open builds the runner, or skips the test if Vulkan or lavapipe is missing.
func Open(tb testing.TB) Device {
	tb.Helper()
	cc := testenv.Tool(tb, "gcc")
	manifests, err := filepath.Glob(testenv.Path(tb, ".cache", "lavapipe", "share", "vulkan", "icd.d", "lvp_icd.*.json"))
	require.NoError(tb, err)
	if manifests == nil {
		testenv.Missing(tb, "lavapipe in .cache/lavapipe, where .ci/install puts it")
	}
	d := Device{filepath.Join(tb.TempDir(), "run"), manifests[0]}
	if _, err := tool.Run(tb.Context(), "", []byte("#include <vulkan/vulkan.h>"), cc, "-E", "-"); err != nil {
		testenv.Missing(tb, "libvulkan-dev")
	}
	_, err = tool.Run(tb.Context(), "", runner, cc, "-Wall", "-Werror", "-o", d.program, "-xc", "-", "-lvulkan")
	require.NoError(tb, err)
	return d
}

// Run runs the jobs in one process and returns their buffers afterwards.
func (d Device) Run(ctx context.Context, jobs ...Job) ([]Buffers, error) {
	var stream []byte
	for _, job := range jobs {
		stream = job.appendTo(stream)
	}
	// A cached shader would save time only on a second run, and would litter the home folder.
	// With vectors of 128 bits, lavapipe has subgroups of four, as the product does.
	out, err := tool.Run(ctx, "", stream, "env", "VK_ICD_FILENAMES="+d.manifest, "MESA_SHADER_CACHE_DISABLE=true", "LP_NATIVE_VECTOR_WIDTH=128", d.program)
	results := make([]Buffers, len(jobs))
	for i, job := range jobs {
		for k, buffer := range job.Buffers {
			if len(out) < len(buffer) {
				return nil, fmt.Errorf("job %d: %w", i, cmp.Or(err, errors.New("no output")))
			}
			results[i][k], out = bytes.Clone(out[:len(buffer)]), out[len(buffer):]
		}
	}
	return results, err
}

// appendTo writes the number of groups, then each part of the job after its size.
func (j Job) appendTo(stream []byte) []byte {
	var constants []byte
	for _, c := range j.Constants {
		constants = binary.LittleEndian.AppendUint32(constants, c)
	}
	stream = binary.LittleEndian.AppendUint32(stream, j.Groups)
	for _, part := range [][]byte{j.SPIRV, []byte(cmp.Or(j.Entry, "main")), constants, j.Buffers[0], j.Buffers[1], j.Buffers[2], j.Push} {
		stream = append(binary.LittleEndian.AppendUint32(stream, uint32(len(part))), part...)
	}
	return stream
}
