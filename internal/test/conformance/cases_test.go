package conformance

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the generated shaders")
	seeds     = flag.Uint64("seeds", 10, "how many shaders to generate")
)

// A source is a shader as text, with the directives that docs/testing.md lists.
type source struct {
	name       string
	frame      string            // the template that makes a whole shader of the sections
	sections   map[string]string // with "glsl" among them, or else assembly
	directives map[string][]string
}

// A variant is one way of building a source.
type variant struct {
	name  string
	spirv []byte
}

// writtenCases reads the cases in a folder of testdata.
func writtenCases(t *testing.T, folder, glslFrame string) []source {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var sources []source
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		s := source{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), sections: map[string]string{}, directives: map[string][]string{}}
		for _, m := range regexp.MustCompile(`(?m)^([a-z]+): (.*)$`).FindAllStringSubmatch(string(archive.Comment), -1) {
			s.directives[m[1]] = append(s.directives[m[1]], m[2])
		}
		for _, file := range archive.Files {
			s.sections[file.Name] = string(file.Data)
		}
		frame := "frame.spvasm"
		if s.isGLSL() {
			frame = glslFrame
		}
		text, err := os.ReadFile(filepath.Join("testdata", frame))
		require.NoError(t, err)
		s.frame = string(text)
		sources = append(sources, s)
	}
	return sources
}

func generatedCases() []source {
	var sources []source
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		glsl := glslgen.Compute(seed, 25+int(seed%4)*15)
		sources = append(sources, source{name: fmt.Sprint("seed-", seed), frame: "{{.glsl}}", sections: map[string]string{"glsl": glsl}})
	}
	return sources
}

func (s source) isGLSL() bool { return s.sections["glsl"] != "" }

// words returns the words of a directive, or those of the fallback.
func (s source) words(directive, fallback string) []string {
	return strings.Fields(cmp.Or(strings.Join(s.directives[directive], " "), fallback))
}

// variants builds s for each of its SPIR-V versions. For the last, GLSL is also
// built with both kinds of debug information, with phis, and optimised.
func (s source) variants(t *testing.T) []variant {
	t.Helper()
	testenv.Tool(t, "glslangValidator")
	testenv.Tool(t, "spirv-as")
	var variants []variant
	add := func(name string, module []byte, err error) {
		require.NoError(t, err, name)
		require.NoError(t, validate(t.Context(), module), "%s is invalid before the product sees it", name)
		variants = append(variants, variant{name, module})
	}
	if !s.isGLSL() {
		for _, version := range s.words("versions", "1.0 1.6") {
			module, err := tool.Assemble(t.Context(), "spv"+version, s.text(t, version))
			add(version, module, err)
		}
		return variants
	}
	var compile func(flags ...string) ([]byte, error)
	for _, version := range s.words("versions", "1.0") {
		compile = func(flags ...string) ([]byte, error) {
			return tool.Compile(t.Context(), s.words("stage", "comp")[0], s.text(t, version), append(flags, "--target-env", "spirv"+version)...)
		}
		module, err := compile()
		add(version, module, err)
	}
	raw := variants[len(variants)-1].spirv
	for _, debug := range []string{"-g", "-gVS"} {
		module, err := compile(debug)
		add(debug, module, err)
	}
	for _, pass := range []string{"--ssa-rewrite", "-O"} {
		module, err := tool.Optimise(t.Context(), raw, pass)
		add(pass, module, err)
	}
	module, err := tool.Optimise(t.Context(), variants[len(variants)-3].spirv, "-O")
	add("-gVS-O", module, err)
	return variants
}

func (s source) text(t *testing.T, version string) string {
	t.Helper()
	frame, err := template.New(s.name).Option("missingkey=zero").Parse(s.frame)
	require.NoError(t, err)
	var text strings.Builder
	s.sections["version"] = version
	require.NoError(t, frame.Execute(&text, s.sections))
	return text.String()
}
