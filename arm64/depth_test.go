package arm64_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/ir"
)

// Lowering makes pointers to types, and arrays of them. In these programs NEST stands for levels of arrays, and PATH for their indices.
var nested = map[string]string{
	"a laid-out load and store": `
func @f(%from: ptr<NEST[40 stride 16]f32>, %to: ptr<NEST[40 stride 32]f32>) {
entry:
  %0: NEST[40]f32 = load %from
  store %to, %0
  ret
}`,
	"a load in parts": `
func @f(%p: ptr<NEST[2]f32>) -> f32 {
entry:
  %0: NEST[2]f32 = load %p
  %1: f32 = extract %0, PATH1
  ret %1
}`,
	"a private variable": `
global @x: NEST[2]i32 private
global @io: i32 storage binding 0, 0
entry main Fragment @f
func @f() {
entry:
  %0: i32 = load @io
  %p: ptr<i32> = access @x, PATH%0
  %1: bool = eq %0, 1
  br %1, set, get
set:
  store %p, 7
  jump get
get:
  %2: i32 = load %p
  store @io, %2
  ret
}`,
	"a local across a barrier": `
global @id: i32 input builtin LocalInvocationIndex
global @out: [8]i32 storage binding 0, 0
entry main GLCompute @f size 8, 1, 1
func @f() {
entry:
  %x: ptr<NEST[100]i32> = local
  %id: i32 = load @id
  %p: ptr<i32> = access %x, PATH%id
  store %p, %id
  barrier
  %q: ptr<i32> = access %x, PATH3
  %0: i32 = load %q
  %1: ptr<i32> = access @out, %id
  store %1, %0
  ret
}`,
	"a value across a barrier": `
global @id: i32 input builtin LocalInvocationIndex
global @out: [8]i32 storage binding 0, 0
entry main GLCompute @f size 8, 1, 1
func @f() {
entry:
  %id: i32 = load @id
  %empty: NEST[100]i32 = zero
  %x: NEST[100]i32 = update %empty, PATH%id, %id
  barrier
  %0: i32 = extract %x, PATH3
  %1: ptr<i32> = access @out, %id
  store %1, %0
  ret
}`,
}

func TestTypesNestedToTheLimit(t *testing.T) {
	for name, text := range nested {
		t.Run(name, func(t *testing.T) {
			compiled := 0
			for levels := ir.MaxTypeDepth - 6; levels <= ir.MaxTypeDepth; levels++ {
				source := strings.NewReplacer("NEST", strings.Repeat("[1]", levels), "PATH", strings.Repeat("0, ", levels)).Replace(text)
				m, err := ir.Parse("deep.ir", []byte(source))
				for _, way := range []arm64.Dispatching{arm64.NarrowDispatch, arm64.WideDispatch} {
					if m != nil {
						_, err = arm64.Compile(t.Context(), m, arm64.Options{Check: true, Dispatch: way})
					}
					if err == nil {
						compiled++
						continue
					}
					var refusal *ir.Error
					require.ErrorAs(t, err, &refusal, "%d levels, %s", levels, way)
					assert.Equal(t, "deep.ir", refusal.File)
					assert.ErrorContains(t, err, fmt.Sprintf("limit of %d levels", ir.MaxTypeDepth))
				}
			}
			assert.GreaterOrEqual(t, compiled, 6)
		})
	}
}
