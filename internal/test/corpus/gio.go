package corpus

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/coalesce/coalesce/internal/test/tool"
)

const (
	gioVersion = "v1.0.8"
	gioSum     = "h1:6ks0o/A+b0ne7RzEqRZK5f4Gboz2CfG+mVliciy6+qA="
)

var lineDirective = regexp.MustCompile(`(?m)^#line .*$`)

// gioFiles downloads the module and returns the files in it that match a pattern.
func gioFiles(ctx context.Context, pattern string) ([]string, error) {
	// Outside the checkout, the download leaves go.sum alone.
	out, err := tool.Run(ctx, os.TempDir(), nil, "go", "mod", "download", "-json", "gioui.org/shader@"+gioVersion)
	if err != nil {
		return nil, err
	}
	var module struct{ Dir, Sum string }
	if err := json.Unmarshal(out, &module); err != nil {
		return nil, err
	}
	if module.Sum != gioSum {
		return nil, fmt.Errorf("gioui.org/shader has checksum %s, want %s", module.Sum, gioSum)
	}
	return filepath.Glob(filepath.Join(module.Dir, pattern))
}

// compileGio builds the compute kernels from their GLSL, since the shipped ones have no debug information.
func compileGio(ctx context.Context, dir, flag string) error {
	paths, err := gioFiles(ctx, "piet/*.comp")
	if err != nil {
		return err
	}
	for _, path := range paths {
		// Given includes, glslang's debug information names the wrong file and is not valid.
		source, err := tool.Run(ctx, dir, nil, "glslangValidator", "-E", path)
		if err != nil {
			return err
		}
		source = lineDirective.ReplaceAll(source, nil)
		if _, err := tool.Run(ctx, dir, source, "glslangValidator", "--stdin", "-S", "comp", "-V", flag, "-o", filepath.Base(path)+".0.spv"); err != nil {
			return err
		}
	}
	return nil
}

// copyGio copies the modules of the packages that match a pattern, so that
// piet/zcoarse.comp.0.spirv becomes coarse.comp.0.spv.
func copyGio(ctx context.Context, dir, packages string) error {
	paths, err := gioFiles(ctx, packages+"/z*.spirv")
	if err != nil {
		return err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		name := strings.TrimSuffix(filepath.Base(path)[1:], ".spirv")
		if err := os.WriteFile(filepath.Join(dir, name+".spv"), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
