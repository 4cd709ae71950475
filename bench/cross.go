package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/fidelity"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/internal/test/tool"
)

// readability is what a reader meets in some shaders.
type readability struct {
	locals, copies, named, loops, empty int
	words                               int64
}

func crossTable(ctx context.Context, b *bench) error {
	b.section("In front of spirv-cross", strings.Join([]string{
		"The GLSL of `spirv-cross -V`, without and then with `coalesce --emit spirv` before it.",
		"A copy assigns one whole local variable or parameter to another.",
		"Named locals are those with a name from the source that the input reads. A counted loop is a `for` that declares its counter.",
		"Words are those that the SPIR-V copies between locals, phis and inserts, weighted by loop depth.",
	}, "\n"))
	b.header("Input", "Locals", "Copies", "Named locals", "Counted loops", "Empty blocks", "Words")
	sets := []corpus.Set{
		corpus.Gio, corpus.GioOptimised, corpus.GioLines, corpus.Transitions, corpus.TransitionsOptimised, corpus.TransitionsLines, generatedGLSL,
	}
	for _, set := range sets {
		if !b.wants(string(set)) {
			continue
		}
		without, with, err := readBothWays(ctx, set)
		if err != nil {
			return err
		}
		pair := func(x, y int) string { return grouped(int64(x)) + " → " + grouped(int64(y)) }
		b.row(set, pair(without.locals, with.locals), pair(without.copies, with.copies), pair(without.named, with.named),
			pair(without.loops, with.loops), pair(without.empty, with.empty), pair(int(without.words), int(with.words)))
	}
	return nil
}

// generatedGLSL stands for shaders of glslgen among the sets.
const generatedGLSL corpus.Set = "generated"

func loadShaders(ctx context.Context, set corpus.Set) (shaders []corpus.Shader, _ error) {
	if set != generatedGLSL {
		return corpus.Load(ctx, set)
	}
	for seed := range uint64(50) {
		module, err := tool.Compile(ctx, "comp", glslgen.Compute(1000+seed, 40))
		if err != nil {
			return nil, err
		}
		shaders = append(shaders, corpus.Shader{Path: fmt.Sprint("seed ", seed), SPIRV: module})
	}
	return shaders, nil
}

// readBothWays counts a set without and with the product.
func readBothWays(ctx context.Context, set corpus.Set) (without, with readability, _ error) {
	shaders, err := loadShaders(ctx, set)
	if err != nil {
		return without, with, err
	}
	for _, shader := range shaders {
		if err := readShader(ctx, shader, &without, &with); err != nil {
			return without, with, fmt.Errorf("%s: %w", shader.Path, err)
		}
	}
	return without, with, nil
}

func readShader(ctx context.Context, shader corpus.Shader, without, with *readability) error {
	in, err := driver.Decode(shader.Path, shader.SPIRV)
	if err != nil {
		return err
	}
	out, err := driver.Compile(ctx, in, driver.Options{Emit: driver.SPIRV})
	if err != nil {
		return err
	}
	before, err := without.add(ctx, shader.SPIRV)
	if err != nil {
		return err
	}
	after, err := with.add(ctx, out.Code)
	without.named += before.Keeps(before)
	with.named += after.Keeps(before)
	return err
}

func (r *readability) add(ctx context.Context, module []byte) (fidelity.GLSL, error) {
	text, err := tool.Cross(ctx, module)
	if err != nil {
		return fidelity.GLSL{}, err
	}
	glsl := fidelity.ReadGLSL(text)
	r.locals += glsl.Locals
	r.copies += glsl.Copies
	r.loops += glsl.CountedLoops
	r.empty += glsl.EmptyBlocks
	words, err := fidelity.CopiedWords(ctx, module)
	for _, n := range words {
		r.words += n
	}
	return glsl, err
}
