package ir2_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/bench/ir2"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/vec4"
)

func TestRule(t *testing.T) {
	f := testenv.Parse(t, `
func @f(%v: vec2<f32>, %k: f32, %unread: f32) -> f32 {
entry:
  %dead: vec2<f32> = fmul %v, %v
  %x: f32 = extract %v, 0
  %w: vec4<f32> = construct %v, %x, 1.0
  %c: bool = flt %x, %k
  br %c, join(%k), join(2.0)
join(%s: f32):
  %d: f32 = dot %w, %w
  %r: f32 = fmul %d, %s
  ret %r
}`).Funcs[0]
	fn, err := vec4.Allocate(t.Context(), f, vec4.Options{})
	require.NoError(t, err)
	got, err := ir2.Allocate(t.Context(), fn)
	require.NoError(t, err)
	// %k, %x and one of %v and %w are live together. The construct moves %v, %x and a constant.
	assert.Equal(t, &ir2.Result{Registers: 3, Copies: []int{1, 0}, Merges: []int{3, 0}, EdgeMoves: []int{0, 1}}, got)
}
