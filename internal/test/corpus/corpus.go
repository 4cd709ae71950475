// Package corpus fetches real shaders for tests and benchmarks.
//
// Gio's shaders (by the Gio authors) and GL Transitions (by the authors named in
// each file) come from their package managers at pinned versions. They are built
// once into the checkout's ignored .cache folder, which many processes may share.
package corpus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/parallel"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
)

// Set names a collection of SPIR-V modules.
type Set string

// The sets.
const (
	Gio                  Set = "gio"             // all 25 modules, as shipped
	GioCompute           Set = "gio-compute"     // the 7 compute kernels among them
	GioOptimised         Set = "gio-opt"         // all 25 after spirv-opt -O
	GioLines             Set = "gio-g"           // the 7 kernels compiled from source with -g
	GioDebug             Set = "gio-gVS"         // and with -gVS
	Transitions          Set = "transitions"     // 125 fragment shaders, as glslang writes them
	TransitionsOptimised Set = "transitions-opt" // the same after spirv-opt -O
	TransitionsLines     Set = "transitions-g"   // compiled with -g: OpLine and the source
	TransitionsDebug     Set = "transitions-gVS" // compiled with -gVS: non-semantic debug information
)

// Sets lists the sets that together hold every module once.
func Sets() []Set {
	return []Set{Gio, GioOptimised, GioLines, GioDebug, Transitions, TransitionsOptimised, TransitionsLines, TransitionsDebug}
}

// Shader is one module of a set.
type Shader struct {
	Name     string // unique in its set, and the same in every variant
	Path     string // absolute path of the module
	SPIRV    []byte
	uniforms []byte
}

// Load returns a set's shaders, sorted by name, and fetches them if need be. The
// error wraps [exec.ErrNotFound] if that takes a program that is not installed.
func Load(ctx context.Context, set Set) ([]Shader, error) {
	dir, err := folder(ctx, set)
	if err != nil {
		return nil, fmt.Errorf("corpus %s: %w", set, err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var shaders []Shader
	for _, entry := range entries {
		name, isModule := strings.CutSuffix(entry.Name(), ".spv")
		if !isModule {
			continue
		}
		s := Shader{Name: name, Path: filepath.Join(dir, entry.Name())}
		if s.SPIRV, err = os.ReadFile(s.Path); err != nil {
			return nil, err
		}
		if s.uniforms, err = os.ReadFile(filepath.Join(dir, name+uniformsSuffix)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		shaders = append(shaders, s)
	}
	return shaders, nil
}

// Shaders is Load for tests, which are skipped for want of a program.
func Shaders(tb testing.TB, set Set) []Shader {
	tb.Helper()
	shaders, err := Load(tb.Context(), set)
	if missing, ok := errors.AsType[*exec.Error](err); ok {
		testenv.Missing(tb, missing.Name)
	}
	require.NoError(tb, err)
	require.NotEmpty(tb, shaders)
	return shaders
}

// folder returns where a set is cached, building it first if it is not there.
// A set appears by one rename, so a folder that exists is whole.
func folder(ctx context.Context, set Set) (string, error) {
	goMod, err := tool.Run(ctx, "", nil, "go", "env", "GOMOD")
	if err != nil {
		return "", err
	}
	if filepath.Base(strings.TrimSpace(string(goMod))) != "go.mod" {
		return "", errors.New("the working directory is not in the checkout")
	}
	cache := filepath.Join(filepath.Dir(string(goMod)), ".cache", "corpus-"+gioVersion+"-"+transitionsVersion)
	dir := filepath.Join(cache, string(set))
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := build(ctx, set, partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func build(ctx context.Context, set Set, dir string) error {
	switch set {
	case Gio:
		return copyGio(ctx, dir, "*")
	case GioCompute:
		return copyGio(ctx, dir, "piet")
	case GioOptimised:
		return optimise(ctx, dir, Gio)
	case GioLines:
		return compileGio(ctx, dir, "-g")
	case GioDebug:
		return compileGio(ctx, dir, "-gVS")
	case Transitions:
		return compileTransitions(ctx, dir)
	case TransitionsOptimised:
		return optimise(ctx, dir, Transitions)
	case TransitionsLines:
		return compileTransitions(ctx, dir, "-g")
	case TransitionsDebug:
		return compileTransitions(ctx, dir, "-gVS")
	}
	return errors.New("no such set")
}

func optimise(ctx context.Context, dir string, from Set) error {
	shaders, err := Load(ctx, from)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, len(shaders), func(_ *struct{}, i int) error {
		s := shaders[i]
		if _, err := tool.Run(ctx, dir, nil, "spirv-opt", "-O", s.Path, "-o", s.Name+".spv"); err != nil || s.uniforms == nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, s.Name+uniformsSuffix), s.uniforms, 0o666)
	})
}
