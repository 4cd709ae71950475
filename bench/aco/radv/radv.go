// Package radv gets real GPU machine code with no GPU. Mesa's Vulkan driver for AMD can be told
// which chip to assume, and prints each shader after its compiler, ACO, has allocated registers.
// That listing is still SSA. Without the registers that ACO chose and the copies that it added,
// it is the code that ACO's allocator was given.
package radv

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/internal/test/tool"
)

//go:embed driver/pipeline.c
var source []byte

// ErrNoDriver says that the driver is not installed.
var ErrNoDriver = errors.New("there is no Vulkan driver for AMD; install Debian's mesa-vulkan-drivers")

// Compiler runs ACO for RDNA 2. Goroutines may share it.
type Compiler struct{ program, manifest string }

// Open builds a small Vulkan program in dir.
func Open(ctx context.Context, dir string) (*Compiler, error) {
	manifests, _ := filepath.Glob("/usr/share/vulkan/icd.d/radeon_icd*.json") // the pattern is valid
	if len(manifests) == 0 {
		return nil, ErrNoDriver
	}
	c := &Compiler{filepath.Join(dir, "pipeline"), strings.Join(manifests, ":")}
	_, err := tool.Run(ctx, "", source, "gcc", "-Wall", "-Werror", "-o", c.program, "-xc", "-", "-lvulkan")
	return c, err
}

// Module is a SPIR-V file with what a pipeline needs to know of it.
type Module struct {
	Path, Entry string
	Stage       string // comp, vert, frag and so on
	descriptors map[[2]int]string
}

// Reflect looks into a module with spirv-cross.
func Reflect(ctx context.Context, path string) (*Module, error) {
	out, err := tool.Run(ctx, "", nil, "spirv-cross", path, "--reflect")
	if err != nil {
		return nil, err
	}
	var entries struct {
		EntryPoints []struct{ Name, Mode string }
	}
	var kinds map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(out, &entries), json.Unmarshal(out, &kinds)); err != nil {
		return nil, err
	}
	if len(entries.EntryPoints) == 0 {
		return nil, errors.New("it has no entry point")
	}
	m := &Module{Path: path, Entry: entries.EntryPoints[0].Name, Stage: entries.EntryPoints[0].Mode, descriptors: map[[2]int]string{}}
	// These are in the order of VkDescriptorType.
	for number, kind := range []string{0: "separate_samplers", "textures", "separate_images", "images", 6: "ubos", "ssbos", 10: "subpass_inputs"} {
		var resources []struct {
			Set, Binding int
			Array        []int
		}
		if kinds[kind] == nil {
			continue
		}
		if err := json.Unmarshal(kinds[kind], &resources); err != nil {
			return nil, err
		}
		for _, r := range resources {
			const unsized = 64
			count := cmp.Or(append(r.Array, 1)[0], unsized)
			m.descriptors[[2]int{r.Set, r.Binding}] = fmt.Sprintln(r.Set, r.Binding, number, count)
		}
	}
	return m, nil
}

var afterAllocation = regexp.MustCompile(`(?s)After RA:\n(.*?\n)\n`)

// Compile returns the listings of a compute shader, or of a vertex and a fragment shader.
func (c *Compiler) Compile(ctx context.Context, modules ...*Module) ([]string, error) {
	var args []string
	descriptors := map[[2]int]string{}
	for _, m := range modules {
		args = append(args, m.Path, m.Entry)
		maps.Copy(descriptors, m.descriptors)
	}
	var printed bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(slices.Sorted(maps.Values(descriptors)), "")), &printed
	cmd.Env = append(os.Environ(), "VK_ICD_FILENAMES="+c.manifest, "RADV_FORCE_FAMILY=navi21", "RADV_DEBUG=shaders,nocache")
	err := cmd.Run()
	var listings []string
	for _, match := range afterAllocation.FindAllSubmatch(printed.Bytes(), -1) {
		listings = append(listings, string(match[1]))
	}
	if len(listings) == 0 {
		lines := strings.Split(strings.TrimSpace(printed.String()), "\n")
		return nil, fmt.Errorf("the driver printed no code: %w: %s", cmp.Or(err, errors.New("exit status 0")), lines[len(lines)-1])
	}
	return listings, nil
}
