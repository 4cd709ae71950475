package regalloc_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

const (
	smallCPU = `machine cpu {
  file r[4] bytes 8 { saved [r3] }
  class w: r
  class pair: r size 2 align 2
  clobber call: [r0..r2]
}
`
	smallGPU = `machine gpu {
  file v[32] bytes 4 granule 4 exchanges
  file s[16] bytes 4 uniform exchanges
  class v1: v
  class v2: v size 2
  class v4: v size 4
  class h: v halves
  class s1: s
  class s2: s size 2 align 2
}
`
)

func allocateWith(t *testing.T, text string, options regalloc.Options) *regalloc.Result {
	funcs, err := mir.Parse("test.ir", []byte(text))
	require.NoError(t, err)
	r, err := regalloc.Allocate(t.Context(), funcs[0].Func, options)
	require.NoError(t, err)
	require.NoError(t, check.Allocation(r))
	t.Logf("%s", funcs[0].Listing(r))
	return r
}

func TestTheFewestEdits(t *testing.T) {
	for name, c := range map[string]struct {
		machine, body string
		want          regalloc.Stats
		registers     int
	}{
		"a value that lives through a call goes to a saved register": {smallCPU, `
  %x: w = make
  call clobber call
  ret %x`, regalloc.Stats{}, 4},
		"so it does in a file with pairs": {smallCPU, `
  %p: pair = make
  %x: w = use %p
  call clobber call
  ret %x`, regalloc.Stats{}, 4},
		"a constant is made again after a call, and never stored": {smallCPU, `
  %k: w = remade
  %x: w = use %k
  call clobber call
  ret %x, %k`, regalloc.Stats{Remakes: 2}, 4},
		"an operand that may be in a slot is not reloaded": {smallCPU, `
  %x: w = make
  %y: w = make
  call clobber call
  ret %x or slot, %y or slot`, regalloc.Stats{Spills: 1}, 4},
		"scalars are made where they are collected": {smallGPU, `
  %d: v1 = make
  %a: v1 = make
  %c: v1 = make
  %b: v1 = make
  %t: v4 = collect %a, %b, %c, %d
  store %t`, regalloc.Stats{}, 4},
		"a part that is replaced in a loop stays in its tuple": {smallGPU, `
  %t: v4 = load
  jump loop(%t)
loop(%u: v4):
  %a: v1, %b: v1, %rest: v2 = split %u
  %b.1: v1 = add %a, %b
  %u.1: v4 = collect %a, %b.1, %rest
  branch loop(%u.1), done
done:
  store %u.1`, regalloc.Stats{}, 4},
		"the parts of a tuple die one by one": {smallGPU, `
  %t: v4 = load
  %a: v1 = extract %t, 0
  %x: v2 = load
  %y: v1 = load
  store %a, %x, %y`, regalloc.Stats{}, 4},
		"a full file turns a tuple round by exchanges": {smallGPU, `
  %t: v4 = load
  %a: v1, %b: v1, %c: v1, %d: v1 = split %t
  %u: v4 = collect %b, %a, %c, %d
  store %u`, regalloc.Stats{Moves: 2}, 4},
		"an argument that many tuples need elsewhere moves once": {smallGPU, `
  %base: s1 at s0, %other: s1 at s1 = arguments
  %k: s1 = remade cheap
  %p: s2 = collect %base, %k
  load %p
  branch left, right
left:
  %q: s2 = collect %base, %k
  load %q
  jump done
right:
  %r: s2 = collect %base, %k
  load %r
  jump done
done:
  end %other`, regalloc.Stats{Moves: 1, Remakes: 1}, 0},
		"a constant keeps out of the way of what is planned": {smallGPU, `
  %k: v1 = remade cheap
  store %k
  %x: v2 = load
  store %x
  store %k`, regalloc.Stats{Remakes: 1}, 3},
		"two halves share a register": {smallGPU, `
  %lo: h = make
  %hi: h = make
  %both: v1 = collect %lo, %hi
  store %both`, regalloc.Stats{}, 1},
		"half of a uniform register is copied to the lanes": {smallGPU, `
  %u: s1 = make
  %hi: h = extract %u, 1
  store %hi`, regalloc.Stats{}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := allocateWith(t, c.machine+"func @f {\nentry:"+c.body+"\n}", regalloc.Options{})
			assert.Equal(t, c.want, r.Stats)
			assert.Equal(t, c.registers, r.Files[0].Registers)
		})
	}
}

func TestAValueThatIsOftenFixedStaysThere(t *testing.T) {
	const reads = 5000
	var body strings.Builder
	for i := range reads {
		fmt.Fprintf(&body, "%%t%d: v2 = load\nstore %%t%[1]d\nkeep %%x at v0\n", i)
	}
	funcs, err := mir.Parse("test.ir", []byte(smallGPU+"func @f {\n%x: v1 at v0 = make\n"+body.String()+"}"))
	require.NoError(t, err)
	r, err := regalloc.Allocate(t.Context(), funcs[0].Func, regalloc.Options{})
	require.NoError(t, err)
	assert.Zero(t, r.Stats)
}

func TestTheLowestStepAndTheBudget(t *testing.T) {
	const text = smallGPU + `func @f {
entry:
  %a: v4 = load
  %b: v2 = load
  %c: v4 = load
  store %c
  store %b
  store %a
}`
	free := allocateWith(t, text, regalloc.Options{})
	assert.Equal(t, regalloc.Usage{Registers: 10, Peak: 10, Step: 12}, free.Files[0])
	assert.Zero(t, free.Stats)

	tight := allocateWith(t, text, regalloc.Options{Budget: []int{8}})
	assert.Equal(t, regalloc.Usage{Registers: 8, Peak: 10, Step: 8}, tight.Files[0])
	assert.Positive(t, tight.Stats.Spills)
	assert.Equal(t, tight.Stats.Spills, tight.Stats.Reloads)
}

func TestNamesKeepGroupsApart(t *testing.T) {
	const text = smallCPU + `func @f {
entry:
  %x: w = make
  %y: w tied %x = negate %x
  ret %y
}`
	for policy, joined := range map[coalesce.NamePolicy]bool{coalesce.NamesPrefer: true, coalesce.NamesSeparate: false} {
		r := allocateWith(t, text, regalloc.Options{Names: policy})
		operands := r.Func.OperandsOf(1)
		assert.Equal(t, joined, r.Values[operands[0].Value].Group == r.Values[operands[1].Value].Group, policy)
	}
}

func TestAContextForgetsTheFunctionBefore(t *testing.T) {
	var reused regalloc.Context
	for seed := range uint64(60) {
		f := mir.Named(machgen.Mixed(seed))
		_, _ = reused.Allocate(t.Context(), machgen.Mixed(seed+1000), regalloc.Options{Budget: []int{1}}) // most fail partway
		again, err := reused.Allocate(t.Context(), f.Func, regalloc.Options{})
		require.NoError(t, err)
		fresh, err := new(regalloc.Context).Allocate(t.Context(), f.Func, regalloc.Options{})
		require.NoError(t, err)
		require.Equal(t, string(f.Listing(fresh)), string(f.Listing(again)), "seed %d", seed)
	}
}

func TestAResultOutlastsLaterCalls(t *testing.T) {
	var results []*regalloc.Result
	for seed := range uint64(30) {
		r, err := regalloc.Allocate(t.Context(), machgen.Mixed(seed), regalloc.Options{})
		require.NoError(t, err)
		results = append(results, r)
	}
	for seed, r := range results {
		fresh, err := new(regalloc.Context).Allocate(t.Context(), r.Func, regalloc.Options{})
		require.NoError(t, err)
		require.Equal(t, fresh, r, "seed %d", seed)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := regalloc.Allocate(ctx, machgen.Mixed(1), regalloc.Options{})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Nil(t, r)
}
