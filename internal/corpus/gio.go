package corpus

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/coalesce/coalesce/internal/tool"
)

const (
	gioVersion = "v1.0.8"
	gioSum     = "h1:6ks0o/A+b0ne7RzEqRZK5f4Gboz2CfG+mVliciy6+qA="
)

// copyGio copies the modules of the packages that match a pattern, so that
// piet/zcoarse.comp.0.spirv becomes coarse.comp.0.spv.
func copyGio(ctx context.Context, dir, packages string) error {
	// Outside the checkout, the download leaves go.sum alone.
	out, err := tool.Run(ctx, os.TempDir(), nil, "go", "mod", "download", "-json", "gioui.org/shader@"+gioVersion)
	if err != nil {
		return err
	}
	var module struct{ Dir, Sum string }
	if err := json.Unmarshal(out, &module); err != nil {
		return err
	}
	if module.Sum != gioSum {
		return fmt.Errorf("gioui.org/shader has checksum %s, want %s", module.Sum, gioSum)
	}
	paths, err := filepath.Glob(filepath.Join(module.Dir, packages, "z*.spirv"))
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
