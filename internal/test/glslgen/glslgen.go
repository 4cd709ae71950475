// Package glslgen writes random compute shaders in GLSL. Each one ends, has no
// undefined behaviour and gives the same bits on every driver.
package glslgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shape of a shader's work. Invocation i reads word i of binding 0, and
// writes the OutputWords words of binding 1 that start at i*OutputWords.
const (
	LocalSize   = 8
	OutputWords = 64
)

const (
	maxNesting = 4
	maxLoops   = 3
	helpers    = 2
)

const prelude = `#version 450
layout(local_size_x = %d) in;
layout(binding = 0) buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Outputs { uint outputs[]; };
struct Item { int k; uint r[3]; vec3 p; bool b; };
mat3 wrap(mat3 m) { return mat3(mod(m[0], 64.0), mod(m[1], 64.0), mod(m[2], 64.0)); }
`

// Compute returns a shader whose main has the given number of statements, with
// nested loops, break, continue, switches that fall through, swaps, edits of
// arrays and structs, and calls with inout parameters.
func Compute(seed uint64, statements int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	fmt.Fprintf(&g.text, prelude, LocalSize)
	for range helpers {
		g.helper()
	}
	g.open("void main()")
	g.line("uint hash = inputs[gl_GlobalInvocationID.x], at = gl_GlobalInvocationID.x * %du;", OutputWords)
	g.scope, g.inHelper = nil, false
	g.body(statements, tUint, tUint, tUint, tInt, tBool, tUvec4, tUvec4, tVec3, tMat3, tGrid, tList, tList, tItems)
	words := 0
	for _, v := range append(g.scope, variable{"hash", tUint}) {
		v.eachScalar(func(scalar string) {
			g.line("outputs[at + %du] = uint(%s);", words, scalar)
			words++
		})
	}
	g.close("")
	return g.text.String()
}

type generator struct {
	*rand.Rand
	text     strings.Builder
	indent   int
	names    int
	scope    []variable    // what may be read and written
	counters []string      // of the loops around, which may only be read
	helpers  [][]*glslType // the types of each helper's inout parameters
	inHelper bool
	inSwitch bool
}

type variable struct {
	name string
	t    *glslType
}

// part returns part i of v, which index chooses unless v is a struct.
func (v variable) part(i int, index string) variable {
	if v.t.fields != "" {
		return variable{v.name + "." + v.t.fields[i:i+1], v.t.parts[i]}
	}
	return variable{v.name + "[" + index + "]", v.t.parts[i]}
}

func (v variable) eachScalar(visit func(string)) {
	if v.t.parts == nil {
		visit(v.name)
	}
	for i := range v.t.parts {
		v.part(i, fmt.Sprint(i)).eachScalar(visit)
	}
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.text, strings.Repeat("  ", g.indent)+format+"\n", args...)
}

func (g *generator) open(header string) {
	g.line("%s {", header)
	g.indent++
}

func (g *generator) close(trailer string) {
	g.indent--
	g.line("}%s", trailer)
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) declare(t *glslType, value string) string {
	v := variable{g.name("v"), t}
	g.line("%s %s = %s;", t.name, v.name, value)
	g.scope = append(g.scope, v)
	return v.name
}

// helper writes a function of a hash and two inout parameters.
func (g *generator) helper() {
	a, b := pick(g, everyType), pick(g, everyType)
	g.open(fmt.Sprintf("uint helper%d(uint hash, inout %s a, inout %s b)", len(g.helpers), a.name, b.name))
	g.scope, g.inHelper = []variable{{"a", a}, {"b", b}}, true
	g.body(5, tUint, tUvec4, tMat3, tItem)
	g.line("return hash + %s;", g.expr(tUint, 2))
	g.close("")
	g.helpers = append(g.helpers, []*glslType{a, b})
}

// body declares variables that between them hold every type in a recipe, and
// writes statements.
func (g *generator) body(statements int, variables ...*glslType) {
	for _, t := range variables {
		g.declare(t, g.scramble(t, "hash"))
	}
	g.block(statements)
}
