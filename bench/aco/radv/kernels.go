package radv

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const kernelPrelude = `#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { vec4 quads[]; };
layout(binding = 1) readonly buffer B { vec2 pairs[]; };
layout(binding = 2) readonly buffer C { uvec4 packed[]; };
layout(binding = 3) readonly buffer D { f16vec4 halves[]; };
layout(binding = 4) writeonly buffer E { vec4 results[]; };
layout(binding = 5) writeonly buffer F { f16vec4 halfResults[]; };
layout(push_constant) uniform P { uvec4 sizes; vec4 scale; };
shared vec4 tile[256];
void main() {
uint at = gl_GlobalInvocationID.x;
`

// Kernel returns a random compute shader in GLSL, in the manner of numerical code: vectors that are loaded,
// swizzled, accumulated in loops and stored, under uniform and divergent branches. One in four also has 16-bit floats.
func Kernel(seed uint64) string {
	k := &kernel{Rand: rand.New(rand.NewPCG(seed, 0x6b65726e)), halves: seed%4 == 3}
	k.text.WriteString(kernelPrelude)
	k.vectors = 2 + k.IntN(10)
	for i := range k.vectors {
		k.line("vec4 a%d = %s;", i, k.pick("vec4(0.0)", k.load()))
	}
	k.statements(4+k.IntN(8), 3)
	for i := range k.vectors {
		k.line("results[at * 16u + %du] = a%d;", i, i)
	}
	k.line("}")
	return k.text.String()
}

type kernel struct {
	*rand.Rand
	text    strings.Builder
	halves  bool
	vectors int
	loops   int // around the current statement
}

func (k *kernel) line(format string, args ...any) { fmt.Fprintf(&k.text, format+"\n", args...) }

func (k *kernel) pick(choices ...string) string { return choices[k.IntN(len(choices))] }

func (k *kernel) vector() string { return fmt.Sprint("a", k.IntN(k.vectors)) }

func (k *kernel) lanes(n int) string {
	var swizzle []byte
	for _, lane := range k.Perm(4)[:n] {
		swizzle = append(swizzle, "xyzw"[lane])
	}
	return string(swizzle)
}

func (k *kernel) index() string {
	index := fmt.Sprintf("%s + %du", k.pick("at", "at * sizes.x", "at * 4u", "sizes.y"), k.IntN(8))
	if k.loops > 0 {
		index += fmt.Sprintf(" + i%d * sizes.z", k.IntN(k.loops))
	}
	return index
}

func (k *kernel) load() string {
	switch roll := k.IntN(8); {
	case roll == 0:
		return fmt.Sprintf("vec4(pairs[%s], pairs[%s])", k.index(), k.index())
	case roll == 1:
		return fmt.Sprintf("vec4((packed[%s] >> %du) & 15u)", k.index(), 4*k.IntN(8))
	case roll == 2:
		return fmt.Sprintf("tile[(%s) & 255u]", k.index())
	case roll < 5 && k.halves:
		return fmt.Sprintf("vec4(halves[%s] * halves[%s].%s)", k.index(), k.index(), k.lanes(4))
	}
	return fmt.Sprintf("quads[%s]", k.index())
}

func (k *kernel) condition() string {
	return k.pick(fmt.Sprintf("%s.%s > scale.x", k.vector(), k.lanes(1)), k.index()+" < sizes.w", fmt.Sprintf("sizes.x > %du", k.IntN(9)))
}

func (k *kernel) statements(n, depth int) {
	for range n {
		if depth > 0 && k.IntN(3) == 0 {
			k.construct(depth - 1)
		} else {
			k.statement()
		}
	}
}

func (k *kernel) construct(depth int) {
	if k.IntN(2) == 0 {
		k.line("if (%s) {", k.condition())
		k.statements(1+k.IntN(3), depth)
		k.line("} else {")
		k.statements(k.IntN(3), depth)
		k.line("}")
		return
	}
	k.line("for (uint i%d = %s; i%[1]d < sizes.w; i%[1]d++) {", k.loops, k.pick("0u", "0u", "at"))
	k.loops++
	k.statements(2+k.IntN(5), depth)
	if k.IntN(4) == 0 {
		k.line("if (%s) break;", k.condition())
	}
	k.loops--
	k.line("}")
}

func (k *kernel) statement() {
	a, b := k.vector(), k.vector()
	switch roll := k.IntN(16); {
	case roll < 5:
		k.line("%s += %s * %s.%s;", a, k.load(), b, k.pick(k.lanes(1), "xyzw"))
	case roll < 7:
		k.line("%s.%s += dot(%s, %s);", a, k.lanes(1), k.load(), b)
	case roll < 8:
		k.line("%s.%s = %s.%s;", a, k.lanes(2), k.load(), k.lanes(2))
	case roll < 9:
		k.line("%s = max(%s.%s, %s);", a, b, k.lanes(4), k.load())
	case roll < 10:
		k.line("{ vec4 t = %s; %[1]s = %s * scale; %[2]s = t; }", a, b)
	case roll < 12:
		k.line("tile[(%s) & 255u] = vec4(%s.%s, %s.%s);", k.index(), a, k.pick("xy", k.lanes(2)), b, k.pick("zw", k.lanes(2)))
	case roll < 13:
		k.line("%s.x += subgroupAdd(%s.y);", a, b)
	case roll < 15 && k.halves:
		k.line("halfResults[%s] = f16vec4(%s) + halves[%s];", k.index(), a, k.index())
	default:
		k.line("results[%s] = %s.%s;", k.index(), a, k.pick("xyzw", k.lanes(4)))
	}
}
