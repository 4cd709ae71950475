package edit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/edit"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

func TestCopyingChangesNothing(t *testing.T) {
	var e edit.Editor
	for seed := range uint64(100) {
		f := gen.Random(seed, gen.Config{Qualified: true, Exotic: seed%2 == 0}).Func("f")
		e.Read(f)
		e.Begin(0)
		for in := range e.Instrs() {
			e.Copy(in)
		}
		out := e.Finish()
		require.NoError(t, out.Verify())
		require.Equal(t, f.String(), out.String())
	}
}

func TestSplittingBlocksAndAddingAParameter(t *testing.T) {
	f := testenv.Parse(t, `
func @f(%x: i32) -> i32 {
entry:
  %y: i32 = neg %x
  jump done(%y)
done(%z: i32):
  ret %z
}`).Func("f")
	before := f.String()
	e := edit.New(f)
	e.Begin(2)
	skip := e.Add(ir.ValueDef{Type: ir.Bool, Hint: e.Name("skip")})
	e.Open(ir.Entry, append(f.Params(ir.Entry), skip)...)
	rest := e.NewBlock()
	e.Branch(skip, ir.To(1, e.Int(ir.I32, -1)), ir.To(rest))
	e.Open(rest).Label = e.Name("rest")
	for in := range e.Instrs() {
		if in.Op == ir.OpNeg {
			e.Replace(in, ir.OpSub, e.Zero(ir.I32), f.Args(in)[0])
		} else {
			e.Copy(in)
		}
	}
	out := e.Finish()
	require.NoError(t, out.Verify())
	assert.Equal(t, `func @f(%x: i32, %skip: bool) -> i32 {
entry:
  br %skip, done(-1), rest
rest:
  %y: i32 = sub 0, %x
  jump done(%y)
done(%z: i32):
  ret %z
}
`, out.String())
	assert.Equal(t, before, f.String())
}
