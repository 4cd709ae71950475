package spirv_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
)

const manyFeatures = `#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(constant_id = 0) const int size = 3;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; float weight; };
layout(binding = 0) buffer Data { Node head; layout(row_major) mat2 m; uint counts[]; };
layout(binding = 1) uniform sampler2D images[];
layout(location = 0) out vec4 colour;
struct Pair { vec2 v; float f[size + 1]; };
void bump(inout float x) { int e; x += frexp(x, e) + e * counts.length(); }
void main() {
	Pair p; mediump float sum = 0; nonuniformEXT int i = 0;
	for (Node at = head; at.weight > 0; at = at.next) { p.f[i] = at.weight; p.v = m * p.v.yx; i ^= 1; }
	switch (atomicAdd(counts[i], 1)) { case 1: sum = 2; case 2: bump(sum); break; default: discard; }
	colour = texture(images[i], p.v, sum) * p.f[i];
}`

func fuzzSeeds(tb testing.TB) [][]byte {
	fibonacci, err := os.ReadFile("testdata/fibonacci.spv")
	require.NoError(tb, err)
	return [][]byte{
		fibonacci,
		assemble(tb, function("", "", relaxedLoop)),
		assemble(tb, generate(1, 1)),
		roundTrip(tb, assemble(tb, generate(2, 1)), coalesce.ScopeComposite),
		compile(tb, "frag", manyFeatures),
		compile(tb, "frag", manyFeatures, "-gVS"),
	}
}

func FuzzRoundTrip(f *testing.F) {
	for i, data := range fuzzSeeds(f) {
		f.Add(data, uint8(i))
	}
	f.Fuzz(tryRoundTrip)
}

// Byte-wise fuzzing seldom swaps one id or opcode for another, which is what gets past the framing.
func TestMutatedWords(t *testing.T) {
	random := rand.New(rand.NewPCG(*seeds, 0))
	for _, seed := range fuzzSeeds(t) {
		word := func(data []byte) []byte { return data[4*(5+random.IntN(len(seed)/4-5)):][:2] }
		for range 500 * *seeds {
			data := slices.Clone(seed)
			for range 1 + random.IntN(3) {
				copy(word(data), word(seed))
			}
			tryRoundTrip(t, data, uint8(random.Uint32()))
		}
	}
}

// tryRoundTrip checks that any bytes are either refused with an *ir.Error, or
// give IR that can be planned and proved, and output that can be read again.
func tryRoundTrip(t *testing.T, data []byte, choice uint8) {
	m, err := spirv.Read("fuzz.spv", data, spirv.Options{KeepVariables: choice&8 != 0})
	if err != nil {
		require.ErrorAs(t, err, new(*ir.Error))
		return
	}
	require.NoError(t, m.IR.Verify())
	plans, err := phielim.EliminateModule(t.Context(), m.IR, coalesce.Options{Scope: scopes[int(choice)%len(scopes)]})
	require.NoError(t, err)
	for _, plan := range plans {
		if plan != nil {
			require.NoError(t, check.Func(plan.Func, plan.Rewrite()))
		}
	}
	out, err := m.Write(plans)
	if err != nil {
		require.ErrorAs(t, err, new(*ir.Error))
		return
	}
	_, err = spirv.Read("again.spv", out, spirv.Options{KeepVariables: true})
	require.NoError(t, err)
}
