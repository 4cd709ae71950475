package radv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/internal/parallel"
)

// Load compiles and converts each compute shader among some SPIR-V files, and each fragment shader
// NAME.frag.spv with NAME.vert.spv. A shader is named after its file. Omitted says which are left out, and why.
func Load(ctx context.Context, paths []string) (shaders []*Shader, omitted []error, err error) {
	if _, err := exec.LookPath("spirv-cross"); err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp("", "radv")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	c, err := Open(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	loaded, failures := make([][]*Shader, len(paths)), make([][]error, len(paths))
	err = parallel.Each(ctx, len(paths), func(_ *struct{}, i int) error {
		if !slices.Contains(paths, sibling(paths[i], ".vert.", ".frag.")) {
			loaded[i], failures[i] = c.load(ctx, paths[i])
		}
		return nil
	})
	shaders = slices.Concat(loaded...)
	nameShaders(shaders)
	return shaders, slices.Concat(failures...), err
}

// sibling returns the path with another stage in its name, or "" if the name lacks the first.
func sibling(path, stage, other string) string {
	dir, name := filepath.Split(path)
	if !strings.Contains(name, stage) {
		return ""
	}
	return dir + strings.Replace(name, stage, other, 1)
}

func (c *Compiler) load(ctx context.Context, path string) (shaders []*Shader, omitted []error) {
	listings, err := c.listings(ctx, path)
	if err != nil {
		return nil, []error{fmt.Errorf("%s: %w", path, err)}
	}
	for _, listing := range listings {
		file := path
		if strings.Contains(listing[:strings.IndexByte(listing, '\n')], "vertex") {
			file = sibling(path, ".frag.", ".vert.")
		}
		s, err := Convert(filepath.Base(file), listing)
		if err != nil {
			omitted = append(omitted, fmt.Errorf("%s: %w", file, err))
			continue
		}
		s.File = file
		shaders = append(shaders, s)
	}
	return shaders, omitted
}

func (c *Compiler) listings(ctx context.Context, path string) ([]string, error) {
	m, err := Reflect(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case m.Stage == "comp":
		return c.Compile(ctx, m)
	case m.Stage != "frag":
		return nil, fmt.Errorf("its stage is %s, and it is neither a compute shader nor given with a fragment shader", m.Stage)
	}
	vertexPath := sibling(path, ".frag.", ".vert.")
	if _, err := os.Stat(vertexPath); err != nil {
		return nil, errors.New("a fragment shader NAME.frag.spv needs a vertex shader NAME.vert.spv beside it")
	}
	vertex, err := Reflect(ctx, vertexPath)
	if err != nil {
		return nil, err
	}
	return c.Compile(ctx, vertex, m)
}

// nameShaders names each after its file, and where two files have one name, after its folder too.
func nameShaders(shaders []*Shader) {
	names, uses := make([]string, len(shaders)), map[string]int{}
	for i, s := range shaders {
		names[i] = strings.TrimSuffix(filepath.Base(s.File), filepath.Ext(s.File))
		uses[names[i]]++
	}
	for i, s := range shaders {
		if uses[names[i]] > 1 {
			names[i] = strings.TrimLeft(filepath.Base(filepath.Dir(s.File))+"-", ".-/") + names[i]
		}
	}
	lex.MakeUnique(names)
	for i, s := range shaders {
		s.Name = names[i]
	}
}
