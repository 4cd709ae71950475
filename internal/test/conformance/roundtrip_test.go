package conformance

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

// settings has every scope, and the name policies that share least and most.
var settings = []coalesce.Options{
	{Scope: coalesce.ScopePhi},
	{Scope: coalesce.ScopeComposite, Names: coalesce.NamesSeparate},
	{Scope: coalesce.ScopeAll, Names: coalesce.NamesIgnore},
}

// compile is the command's pipeline, with --check.
func compile(ctx context.Context, module []byte, format driver.Format, options coalesce.Options) ([]byte, error) {
	in, err := driver.Decode("shader.spv", module)
	if err != nil {
		return nil, err
	}
	out, err := driver.Compile(ctx, in, driver.Options{Options: options, Emit: format, Check: true})
	if err != nil {
		return nil, err
	}
	return out.Code, nil
}

// validate holds a little-endian module to the rules of the first Vulkan that takes its version.
func validate(ctx context.Context, module []byte) error {
	environments := []string{"vulkan1.0", "vulkan1.1", "vulkan1.1", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3"}
	return tool.Validate(ctx, module, "--target-env", environments[module[5]])
}

// roundTrips returns the different outputs that the settings give, once they have passed every static judge.
func roundTrips(t *testing.T, s source, module []byte) []variant {
	t.Helper()
	testenv.Tool(t, "spirv-val")
	before := list(t, module)
	var outputs []variant
	for _, options := range settings {
		name := fmt.Sprint("scope ", options.Scope)
		out, err := compile(t.Context(), module, driver.SPIRV, options)
		require.NoError(t, err, name)
		if slices.ContainsFunc(outputs, func(v variant) bool { return bytes.Equal(v.spirv, out) }) {
			continue
		}
		outputs = append(outputs, variant{name, out})
		t.Log(name)
		require.NoError(t, validate(t.Context(), out))
		assert.Equal(t, module[4:8], out[4:8], "version")
		after := list(t, out)
		assertPreserves(t, before, after)
		if options.Scope != coalesce.ScopeComposite {
			assert.Equal(t, s.directives["phis"] != nil, after.count("OpPhi") > 0, "whether phis remain")
			for _, decoration := range s.directives["apart"] {
				if !before.mixesInPhi(decoration) {
					after.assertApart(t, decoration)
				}
			}
		}
		if before.arrayTraffic() == 0 {
			assert.Zero(t, after.arrayTraffic(), "the input moves no whole array")
		}
		assertPatterns(t, s, module, out)
	}
	return outputs
}

// assertPatterns checks the directives keep and never.
func assertPatterns(t *testing.T, s source, before, after []byte) {
	t.Helper()
	matches := func(pattern string, module []byte) bool {
		text, err := tool.Disassemble(t.Context(), module)
		require.NoError(t, err)
		return regexp.MustCompile("(?m)" + pattern).MatchString(text)
	}
	for _, pattern := range s.directives["keep"] {
		require.True(t, matches(pattern, before), "the input lacks %s", pattern)
		assert.True(t, matches(pattern, after), "the output lacks %s", pattern)
	}
	for _, pattern := range s.directives["never"] {
		assert.False(t, matches(pattern, after) && !matches(pattern, before), "the output gains %s", pattern)
	}
}

// eachShader runs a parallel subtest for every shader of the sets.
func eachShader(t *testing.T, sets []corpus.Set, test func(*testing.T, corpus.Shader)) {
	t.Helper()
	for _, set := range sets {
		for _, shader := range corpus.Shaders(t, set) {
			t.Run(string(set)+"/"+shader.Name, func(t *testing.T) {
				t.Parallel()
				test(t, shader)
			})
		}
	}
}

func TestRealShadersStayValid(t *testing.T) {
	testenv.Tool(t, "spirv-cross")
	eachShader(t, corpus.Sets(), func(t *testing.T, shader corpus.Shader) {
		for _, out := range roundTrips(t, source{}, shader.SPIRV) {
			if _, err := tool.Cross(t.Context(), out.spirv); err != nil {
				_, errBefore := tool.Cross(t.Context(), shader.SPIRV)
				require.Error(t, errBefore, "spirv-cross translates the input, but in %s says: %v", out.name, err)
			}
		}
	})
}

func TestEveryStageStaysValid(t *testing.T) {
	for _, s := range writtenCases(t, "stages", "frame.glsl") {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for _, v := range s.variants(t) {
				t.Run(v.name, func(t *testing.T) { roundTrips(t, s, v.spirv) })
			}
		})
	}
}

func TestByteOrderChangesNothing(t *testing.T) {
	swapped := func(module []byte) []byte {
		module = slices.Clone(module)
		for word := range slices.Chunk(module, 4) {
			slices.Reverse(word)
		}
		return module
	}
	eachShader(t, []corpus.Set{corpus.Gio, corpus.TransitionsDebug}, func(t *testing.T, shader corpus.Shader) {
		little, err := compile(t.Context(), shader.SPIRV, driver.SPIRV, coalesce.Options{})
		require.NoError(t, err)
		big, err := compile(t.Context(), swapped(shader.SPIRV), driver.SPIRV, coalesce.Options{})
		require.NoError(t, err)
		assert.True(t, bytes.Equal(little, swapped(big)))
	})
}
