package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/tool"
)

// glslCounts describes the GLSL that spirv-cross prints.
type glslCounts struct{ locals, named, copies int }

var (
	glslFunction    = regexp.MustCompile(`(?ms)^\w[^\n;]*\(([^\n]*)\)\n\{\n(.*?)^\}`)
	glslParameter   = regexp.MustCompile(`(\w+)(?:\[\w+\])*(?:,|$)`)
	glslDeclaration = regexp.MustCompile(`(?m)^ +(for \()?(?:\w+ )*?(\w+) (\w+)(?:\[\w+\])*(?:;| = ([^;]*);)`)
	glslDeclarator  = regexp.MustCompile(`, (\w+) = `)
	glslCopy        = regexp.MustCompile(`[ (](\w+)(?:\[\w+\])* = (\w+)[;,)]`)
	madeUpName      = regexp.MustCompile(`^(_\d+|param|[mh]p_copy)(_\w+)?$`)
)

func (c *glslCounts) add(glsl string) {
	for _, function := range glslFunction.FindAllStringSubmatch(glsl, -1) {
		isVariable := map[string]bool{}
		for _, parameter := range glslParameter.FindAllStringSubmatch(function[1], -1) {
			isVariable[parameter[1]] = true
		}
		declare := func(name string) {
			isVariable[name] = true
			c.locals++
			if !madeUpName.MatchString(name) {
				c.named++
			}
		}
		for _, m := range glslDeclaration.FindAllStringSubmatch(function[2], -1) {
			if m[2] == "return" {
				continue
			}
			declare(m[3])
			for _, more := range glslDeclarator.FindAllStringSubmatch(m[4], -1) {
				declare(more[1])
			}
		}
		for _, m := range glslCopy.FindAllStringSubmatch(function[2], -1) {
			if isVariable[m[1]] && isVariable[m[2]] {
				c.copies++
			}
		}
	}
}

var crossSets = []corpus.Set{corpus.Gio, corpus.Transitions, corpus.TransitionsOptimised}

func crossTable(ctx context.Context, b *bench) error {
	b.section("In front of spirv-cross", strings.Join([]string{
		"Local variables and copies in the GLSL of `spirv-cross -V`, without and with `coalesce --emit spirv` before it.",
		"A copy assigns one whole local variable or parameter to another.",
		"Named locals are those with a name from the source, which `spirv-opt -O` mostly drops.",
	}, "\n"))
	b.header("Input", "Locals without", "with", "Copies without", "with", "Named locals without", "with")
	var total [2]glslCounts
	row := func(name any, c [2]glslCounts) {
		b.row(name, c[0].locals, c[1].locals, c[0].copies, c[1].copies, c[0].named, c[1].named)
	}
	for _, set := range crossSets {
		if !b.wants(string(set)) {
			continue
		}
		counts, err := countGLSL(ctx, set)
		if err != nil {
			return err
		}
		for i, c := range counts {
			total[i] = glslCounts{total[i].locals + c.locals, total[i].named + c.named, total[i].copies + c.copies}
		}
		row(set, counts)
	}
	row("Total", total)
	return nil
}

// countGLSL counts a set without and with the product.
func countGLSL(ctx context.Context, set corpus.Set) (counts [2]glslCounts, err error) {
	shaders, err := corpus.Load(ctx, set)
	if err != nil {
		return counts, err
	}
	for _, shader := range shaders {
		texts, err := crossBothWays(ctx, shader)
		if err != nil {
			return counts, fmt.Errorf("%s: %w", shader.Path, err)
		}
		for i, glsl := range texts {
			counts[i].add(glsl)
		}
	}
	return counts, nil
}

// crossBothWays returns a shader's GLSL without and with the product.
func crossBothWays(ctx context.Context, shader corpus.Shader) (glsl [2]string, err error) {
	in, err := driver.Decode(shader.Path, shader.SPIRV)
	if err != nil {
		return glsl, err
	}
	out, err := driver.Compile(ctx, in, driver.Options{Emit: driver.SPIRV})
	if err != nil {
		return glsl, err
	}
	if glsl[0], err = tool.Cross(ctx, shader.SPIRV); err == nil {
		glsl[1], err = tool.Cross(ctx, out.Code)
	}
	return glsl, err
}
