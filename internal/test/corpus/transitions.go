package corpus

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/test/tool"
)

const (
	transitionsVersion = "1.71.0"
	transitionsSum     = "25d4ca522e9af1fbad3054bd4c7683fae5264949111cce0f14ff1d2e81148ea3"
	uniformsSuffix     = ".uniforms"
)

// wrapper makes a fragment shader of a transition. Its input and output are at
// location 0. In set 0, binding 0 is the uniform block, 1 and 2 are the two
// pictures, and 3 is the further texture that two transitions have.
const wrapper = `#version 450
#define texture2D texture
uniform float progress;
uniform float ratio;
uniform sampler2D fromImage;
uniform sampler2D toImage;
layout(location = 0) in vec2 fragUV;
layout(location = 0) out vec4 fragColor;
vec4 getFromColor(vec2 uv) { return texture(fromImage, uv); }
vec4 getToColor(vec2 uv) { return texture(toImage, uv); }
%s
void main() { fragColor = transition(fragUV); }
`

// Uniforms returns the uniform block of a transition, with every parameter at
// the default that its package states. Other shaders have none.
func (s Shader) Uniforms(progress, ratio float32) []byte {
	block := slices.Clone(s.uniforms)
	if block != nil {
		binary.LittleEndian.PutUint32(block, math.Float32bits(progress))
		binary.LittleEndian.PutUint32(block[4:], math.Float32bits(ratio))
	}
	return block
}

// transition is an entry of the package's index.
type transition struct {
	Name, GLSL    string
	ParamsTypes   map[string]string
	DefaultParams map[string]json.RawMessage
}

func compileTransitions(ctx context.Context, dir string, flags ...string) error {
	transitions, err := fetchTransitions(ctx, dir)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, len(transitions), func(_ *struct{}, i int) error {
		t := transitions[i]
		if err := os.WriteFile(filepath.Join(dir, t.Name+".frag"), fmt.Appendf(nil, wrapper, t.GLSL), 0o666); err != nil {
			return err
		}
		args := []string{"-V", "-R", "--amb", "--aml", "-q", t.Name + ".frag", "-o", t.Name + ".spv"}
		reflection, err := tool.Run(ctx, dir, nil, "glslangValidator", append(args, flags...)...)
		if err != nil {
			return fmt.Errorf("%w%s", err, reflection)
		}
		block, err := t.uniforms(string(reflection))
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		return os.WriteFile(filepath.Join(dir, t.Name+uniformsSuffix), block, 0o666)
	})
}

func fetchTransitions(ctx context.Context, dir string) ([]transition, error) {
	name, err := tool.Run(ctx, dir, nil, "npm", "pack", "--silent", "gl-transitions@"+transitionsVersion)
	if err != nil {
		return nil, err
	}
	archive := filepath.Join(dir, strings.TrimSpace(string(name)))
	data, err := os.ReadFile(archive)
	if err != nil {
		return nil, err
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != transitionsSum {
		return nil, fmt.Errorf("gl-transitions has checksum %s, want %s", sum, transitionsSum)
	}
	index, err := tool.Run(ctx, dir, nil, "tar", "-xzOf", archive, "package/gl-transitions.json")
	if err != nil {
		return nil, err
	}
	var transitions []transition
	err = json.Unmarshal(index, &transitions)
	return transitions, err
}

// uniforms lays out the defaults at the offsets that glslang reports.
func (t transition) uniforms(reflection string) ([]byte, error) {
	block := make([]byte, 16)
	for _, member := range regexp.MustCompile(`(?m)^(\w+): offset (\d+),`).FindAllStringSubmatch(reflection, -1) {
		name := member[1]
		offset, err := strconv.Atoi(member[2])
		if err != nil {
			return nil, err
		}
		block = append(block, make([]byte, max(0, offset&^15+16-len(block)))...)
		// A default is a number, a truth value or a list of numbers.
		list := strings.NewReplacer("[", "", "]", "", "true", "1", "false", "0").Replace(string(t.DefaultParams[name]))
		var lanes []float64
		if err := json.Unmarshal([]byte("["+list+"]"), &lanes); err != nil {
			return nil, err
		}
		for i, lane := range lanes {
			bits := uint32(int32(lane))
			if kind := t.ParamsTypes[name]; kind == "float" || strings.HasPrefix(kind, "vec") {
				bits = math.Float32bits(float32(lane))
			}
			binary.LittleEndian.PutUint32(block[offset+4*i:], bits)
		}
	}
	return block, nil
}
