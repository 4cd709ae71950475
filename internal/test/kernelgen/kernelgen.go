// Package kernelgen writes random compute shaders in GLSL whose invocations work together: through barriers,
// shared memory, atomics and subgroups, in workgroups of any size. None has a race, so each gives the same bits in any order.
package kernelgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shape of a shader's work. It reads binding 0 and writes binding 1, in Groups workgroups along x.
const (
	Groups     = 3
	InputWords = 1024

	counters = 4 // words at the start of the output, for atomics
	columns  = 8 // words of the output for each invocation, besides its results
	results  = 6
)

// Config says what a shader may do.
type Config struct {
	Statements int
	Subgroups  bool
	// Stragglers lets invocations return while others go on to a barrier, which Vulkan leaves undefined.
	Stragglers bool
	// Size, if it is set, is that of the workgroup.
	Size [3]int
}

// Kernel is a shader and the size of its output.
type Kernel struct {
	GLSL        string
	OutputWords int
}

var sizes = [][3]int{
	{1, 1, 1}, {2, 1, 1}, {3, 1, 1}, {4, 1, 1}, {5, 1, 1}, {7, 1, 1}, {8, 1, 1}, {13, 1, 1}, {16, 1, 1}, {32, 1, 1}, {64, 1, 1},
	{4, 4, 1}, {8, 2, 1}, {12, 2, 1}, {3, 3, 1}, {5, 3, 2}, {2, 2, 2}, {1, 6, 1}, {6, 2, 3},
}

const prelude = `#version 450
#extension GL_EXT_shader_explicit_arithmetic_types: require
%slayout(local_size_x = %d, local_size_y = %d, local_size_z = %d) in;
layout(binding = 0) buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Outputs { uint counters[%d]; uint outputs[]; };
const uint size = %du, total = size * %du;
shared uint cells[size], tally;
shared uvec2 pairs[size];
uint secret = 7u;
uint exchange(uint mine, uint step) {
  cells[gl_LocalInvocationIndex] = mine;
  barrier();
  uint theirs = cells[(gl_LocalInvocationIndex + step) %% size];
  barrier();
  secret += theirs;
  return theirs;
}
uint search(uint x, inout uint steps) {
  for (uint i = 0u; i < 5u; i++, steps++) {
    if ((x >> i & 3u) == 0u) return i;
  }
  return x;
}
void main() {
  const uint l = gl_LocalInvocationIndex, id = gl_WorkGroupID.x * size + l;
  uint k0 = inputs[1], k1 = inputs[gl_WorkGroupID.x + 2u];
  uint u0 = inputs[id], u1 = id, u2 = k0, u3 = 0u;
  uint8_t b = uint8_t(u0); int16_t h = int16_t(u0 >> 3); uint64_t q = uint64_t(u0) * 0x100000001ul;
  uvec3 v = gl_GlobalInvocationID; float f = float(l);
`

const subgroupExtensions = `#extension GL_KHR_shader_subgroup_vote: require
#extension GL_KHR_shader_subgroup_ballot: require
#extension GL_KHR_shader_subgroup_shuffle: require
#extension GL_KHR_shader_subgroup_arithmetic: require
#extension GL_KHR_shader_subgroup_clustered: require
`

// New returns a shader.
func New(seed uint64, config Config) Kernel {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), Config: config, together: true}
	if g.Size == [3]int{} {
		g.Size = pick(g, sizes...)
	}
	size, extensions := g.Size[0]*g.Size[1]*g.Size[2], ""
	if g.Subgroups {
		extensions = subgroupExtensions
	}
	fmt.Fprintf(&g.text, prelude, extensions, g.Size[0], g.Size[1], g.Size[2], counters, size, Groups)
	g.arrays, g.narrow, g.barriers = g.IntN(3) == 0, g.IntN(2) == 0, g.IntN(3) > 0
	if g.arrays {
		g.line("uint a[5] = uint[](1u, 2u, u0, 4u, l), c[5] = a;")
	}
	g.block(g.Statements * 2 / 3)
	g.barriers = g.barriers && g.Stragglers
	g.block(g.Statements / 3)
	if g.arrays {
		g.line("u3 += a[0] + a[1] * 3u + a[2] * 5u + a[3] * 7u + a[4] * 11u + c[u0 %% 5u];")
	}
	for i, result := range [results]string{"u0", "u1 + k0", "u2 + k1", "u3 + secret", "v.x + v.y * 3u + v.z * 5u + uint(f)", "uint(b) + uint(h) + uint(q >> 20)"} {
		g.line("outputs[%du * total + id] = %s;", columns+i, result)
	}
	g.text.WriteString("}\n")
	return Kernel{g.text.String(), counters + (columns+results)*Groups*size}
}

type generator struct {
	*rand.Rand
	Config
	text                     strings.Builder
	depth, names             int
	arrays, narrow, barriers bool // it may have these

	together bool     // the whole workgroup gets here
	counters []string // of the loops around
	uniform  []string // those among them that are the same for the workgroup
	mayLeave bool     // break and continue are allowed
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.text, strings.Repeat("  ", g.depth+1)+format+"\n", args...)
}

func (g *generator) variable() string { return fmt.Sprint("u", g.IntN(4)) }

// fixed returns an expression that is the same for the whole workgroup.
func (g *generator) fixed() string {
	leaf := func() string {
		return pick(g, append([]string{"k0", "k1", "gl_WorkGroupID.x", fmt.Sprint(g.IntN(9), "u")}, g.uniform...)...)
	}
	return fmt.Sprintf("(%s %s %s)", leaf(), pick(g, "+", "^", "*", "|"), leaf())
}

// counted returns an expression of the invocation's place.
func (g *generator) counted() string {
	n := pick(g, 1, 2, 3, 4, 7, 8, 12, 15)
	return fmt.Sprintf(pick(g, "(%[1]s)", "(%[1]s)", "(%s + %du)", "(%s & %du)", "(%s / %du)", "(%s %% %du)", "(%s * %du)", "(%s >> (%du & 3u))", "(%s | %du)", "(%s ^ %du)", "(%s - %du)"),
		pick(g, "l", "l", "id", "id", "gl_LocalInvocationID.x", "gl_LocalInvocationID.y", "gl_GlobalInvocationID.x", "gl_GlobalInvocationID.z"), n)
}

func (g *generator) expr(depth int) string {
	if depth == 0 {
		return pick(g, append([]string{g.variable(), g.variable(), g.variable(), g.fixed(), g.counted(), "v.y"}, g.counters...)...)
	}
	x, y := g.expr(depth-1), g.expr(g.IntN(depth))
	switch roll := g.IntN(14); {
	case roll == 0:
		return fmt.Sprintf("inputs[%s %% %du]", x, InputWords)
	case roll == 1:
		return fmt.Sprintf("inputs[%s + (%s & 63u)]", pick(g, "id", "l", "l * 2u"), g.fixed())
	case roll == 2:
		return fmt.Sprintf("(%s ? %s : %s)", g.condition(), x, y)
	case roll == 3:
		return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max"), x, y)
	case roll == 4 && g.arrays:
		return fmt.Sprintf("%s[%s %% 5u]", pick(g, "a", "c"), pick(g, x, g.fixed()))
	case roll == 5 && g.narrow:
		return pick(g, "uint(b)", "uint(h)", "uint(q >> 7)", "uint(q % 13ul)")
	case roll == 6:
		return fmt.Sprintf("(%s %s (%s & 7u))", x, pick(g, "<<", ">>"), y)
	}
	return fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "+", "-", "*", "^", "&"), y)
}

func (g *generator) condition() string {
	relation := pick(g, "<", "<=", ">", ">=", "==", "!=")
	switch g.IntN(6) {
	case 0:
		return fmt.Sprintf("%s %s %s %% 24u", g.counted(), relation, g.fixed())
	case 1:
		return fmt.Sprintf("%d %s int(%s)", g.IntN(17), relation, g.counted())
	case 2:
		return fmt.Sprintf("(%s & 1u) == 0u && %s %% 3u != 0u", g.expr(0), g.expr(1))
	}
	return fmt.Sprintf("%s %% 5u %s 2u", g.expr(g.IntN(2)), relation)
}

func (g *generator) block(n int) {
	for n > 0 {
		nested := 0
		if n > 1 && g.depth < 4 && g.IntN(3) == 0 {
			nested = 1 + g.IntN(min(n-1, 8))
		}
		switch roll := g.IntN(7); {
		case nested == 0:
			g.simple()
		case roll < 3 && len(g.counters) < 3:
			g.loop(nested)
		case roll == 3:
			g.switchOn(nested)
		default:
			g.branch(nested)
		}
		n -= nested + 1
	}
}

// inside writes a nested block, which the whole workgroup enters or skips together if that says so.
func (g *generator) inside(together bool, write func()) {
	outer := g.together
	g.together = outer && together
	g.depth++
	write()
	g.depth--
	g.together = outer
}

func (g *generator) branch(n int) {
	together, first := g.IntN(3) == 0, 1+g.IntN(n)
	if together {
		g.line("if (%s %% 3u != 0u) {", g.fixed())
	} else {
		g.line("if (%s) {", g.condition())
	}
	g.inside(together, func() { g.block(first) })
	if first < n {
		g.line("} else {")
		g.inside(together, func() { g.block(n - first) })
	}
	g.line("}")
}

func (g *generator) switchOn(n int) {
	together, selector := g.IntN(3) == 0, g.expr(1)
	if together {
		selector = g.fixed()
	}
	g.line("switch (%s %% 4u) {", selector)
	for _, label := range []string{"case 0u", "case 2u", "default"} {
		g.line("%s:", label)
		g.inside(together, func() {
			g.block((n + 2) / 3)
			if g.Subgroups || g.IntN(3) > 0 { // who falls through together is not defined
				g.line("break;")
			}
		})
	}
	g.line("}")
}

func (g *generator) loop(n int) {
	g.names++
	i, together, limit := fmt.Sprint("i", g.names), g.IntN(2) == 0, g.expr(0)
	counters, uniform, mayLeave := g.counters, g.uniform, g.mayLeave
	g.mayLeave = !together || !g.together || g.IntN(3) == 0
	switch {
	case together:
		g.line("for (uint %s = 0u, n = %s %% 4u; %[1]s <= n; %[1]s++) {", i, g.fixed())
		if g.together && !g.mayLeave {
			g.uniform = append(g.uniform, i)
		}
	case g.IntN(3) == 0:
		g.line("for (uint %s = l; %[1]s < size * 2u + 3u; %[1]s += size + 1u) {", i)
	default:
		g.line("for (uint %s = 0u; %[1]s < %s %% 4u && %[1]s < 4u; %[1]s++) {", i, limit)
	}
	g.counters = append(g.counters, i)
	g.inside(together && !g.mayLeave, func() { g.block(n) })
	g.counters, g.uniform, g.mayLeave = counters, uniform, mayLeave
	g.line("}")
}

func (g *generator) simple() {
	u := g.variable()
	switch roll := g.IntN(24); {
	case roll < 4 && g.together && g.barriers:
		g.cooperate(u)
	case roll < 7 && g.Subgroups:
		g.line("%s += %s;", u, g.subgroupExpr())
	case roll > 21 && g.Subgroups && g.mayLeave:
		g.line("if (%s) { %s ^= %s; %s; }", g.condition(), u, g.subgroupExpr(), pick(g, "break", "break", "continue"))
	case roll == 7 && g.mayLeave:
		g.line("if (%s) { %s ^= %s; %s; }", pick(g, g.condition(), g.fixed()+" % 3u == 0u"), u, g.expr(1), pick(g, "break", "continue"))
	case roll == 8 && (!g.barriers || g.Stragglers):
		g.line("if (%s && %s %% 3u == 0u) return;", g.condition(), g.expr(0))
	case roll == 9:
		g.line("outputs[%du * total + id] %s %s;", g.IntN(columns/2), pick(g, "=", "+="), g.expr(1))
	case roll == 10:
		g.line("outputs[%du * total + id * %[1]du + %[2]s %% %[1]du] ^= %[3]s;", columns/2, g.expr(0), g.expr(1))
	case roll == 20:
		g.line("outputs[%du * total + id * %[1]du + %du] += %s;", columns/2, g.IntN(columns/2), g.expr(1))
	case roll == 11:
		which := g.IntN(counters)
		g.line("atomic%s(counters[%d], %s);", [counters]string{"Add", "Max", "Or", "Xor"}[which], which, g.expr(1))
	case roll == 12 && g.together:
		g.line("k%d = %s + 1u;", g.IntN(2), g.fixed())
	case roll < 15 && g.arrays:
		g.line(pick(g, "a[%s %% 5u] = %s;", "c[%s %% 5u] += %s;", "c = a; a[%s %% 5u] ^= %s;"), pick(g, g.fixed(), g.expr(0)), g.expr(1))
	case roll < 17 && g.narrow:
		g.line(pick(g, "b = b * uint8_t(3) + uint8_t(%s);", "h = (h >> 1) - int16_t(%s);", "q = q * 3ul + uint64_t(%s);"), g.expr(1))
	case roll == 17:
		g.line(pick(g, "v = v.yzx + uvec3(%s, u0, k0);", "v[u1 %% 3u] = %s;", "v.xz = v.zx * %s;"), g.expr(1))
	case roll == 18:
		g.line("f = min(f, 1000.0) * 2.0 + float(%s & 255u);", g.expr(1))
	case roll == 19:
		g.line("u0 = search(%s, u3);", g.expr(1))
	default:
		g.line("%s = %s;", u, g.expr(2))
	}
}

// cooperate leaves shared memory free for the next use.
func (g *generator) cooperate(u string) {
	switch roll := g.IntN(4); {
	case roll == 0 && !g.Stragglers:
		g.line("if (l == 0u) tally = 0u;")
		g.line("barrier(); atomicAdd(tally, %s); barrier();", g.expr(1))
		g.line("k%d = tally; barrier();", g.IntN(2))
	case roll == 1:
		g.line("pairs[l] = uvec2(%s, l); barrier();", g.expr(1))
		g.line("if (%s) %s += pairs[%s %% size].x;", g.condition(), u, g.expr(0))
		g.line("barrier();")
	case roll == 2:
		g.line("cells[l] = %s; if (%s) cells[l] += 5u; barrier();", u, g.condition())
		g.line("if (l + 1u < size) %s ^= cells[l + 1u];", u)
		g.line("barrier();")
	default:
		g.line("%s += exchange(%s, %s %% 16u);", u, g.expr(1), g.fixed())
	}
}

func (g *generator) subgroupExpr() string {
	return fmt.Sprintf(pick(g,
		"subgroupAdd(%s)", "subgroupInclusiveXor(%s)", "subgroupExclusiveAdd(%s)", "subgroupMin(%s)", "subgroupClusteredMax(%s, 2)",
		"subgroupBroadcastFirst(%s)", "subgroupBallot(%s %% 2u == 0u).x", "uint(subgroupAny(%s %% 4u == 0u))", "uint(subgroupAllEqual(%s & 1u))",
		"(subgroupElect() ? %s : gl_SubgroupInvocationID + gl_SubgroupID)", "subgroupShuffle(%s, subgroupBallotFindMSB(subgroupBallot(true)))",
	), g.expr(1))
}
