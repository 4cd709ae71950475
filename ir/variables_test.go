package ir_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/ir"
)

func ExampleBuilder_Declare() {
	m := ir.NewModule()
	b := ir.NewBuilder(m.Declare("count", ir.I32, ir.I32))
	loop, done := b.NewBlock("loop"), b.NewBlock("done")
	i := b.Declare(ir.I32, "i")
	b.Set(i, b.Int(ir.I32, 0))
	b.Jump(loop)
	b.SetBlock(loop)
	b.Set(i, b.Op(ir.OpAdd, ir.I32, b.Get(i), b.Int(ir.I32, 1)))
	b.Branch(b.Op(ir.OpSLt, ir.Bool, b.Get(i), b.Arg(0)), ir.To(loop), ir.To(done))
	b.SetBlock(done)
	b.Ret(b.Get(i))
	fmt.Println(b.Finish(), len(b.Func().Params(loop)), len(b.Func().Params(done)))
	// Output: <nil> 1 0
}

// step sets variable to (what from holds, or else a new value), or reads it.
type step struct {
	variable, from int
	set            bool
	value          ir.Value
}

// Random walks through random graphs, irreducible ones too, compare each Get with the latest Set.
func TestGetSeesTheLatestSet(t *testing.T) {
	const variables = 4
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := ir.NewModule().Declare("f", ir.Void, ir.Bool)
		b, blocks := ir.NewBuilder(f), 2+random.IntN(14)
		for range blocks - 1 {
			b.NewBlock("")
		}
		for x := range variables {
			b.Declare(ir.I32, []string{"x", ""}[(seed>>x)%2])
		}
		steps := make([][]step, blocks)
		for range random.IntN(3 * blocks) {
			block, s := random.IntN(blocks), step{random.IntN(variables), random.IntN(3 * variables), random.IntN(2) == 0, ir.None}
			b.SetBlock(ir.Block(block))
			switch x := ir.Variable(s.variable); {
			case !s.set:
				s.value = b.Get(x)
				b.Opaque("use", ir.Void, s.value)
			case s.from < variables:
				b.Set(x, b.Get(ir.Variable(s.from)))
			default:
				s.value = b.Opaque("new", ir.I32)
				b.Set(x, s.value)
			}
			steps[block] = append(steps[block], s)
		}
		for block := range blocks {
			b.SetBlock(ir.Block(block))
			next := ir.To(ir.Block(min(block+1+random.IntN(2), blocks-1)))
			b.Branch(b.Arg(0), next, ir.To(ir.Block(1+random.IntN(blocks-1))))
		}
		require.NoError(t, b.Finish(), "seed %d", seed)

		var holds [variables]int
		contents, block := map[ir.Value]int{}, ir.Entry
		for tick := range 200 {
			code := f.Code(block)
			for i, s := range steps[block] {
				for ; (!s.set || s.from >= variables) && code[0].Op == ir.OpCopy; code = code[1:] {
					contents[code[0].Result] = contents[f.Args(&code[0])[0]]
				}
				switch {
				case !s.set:
					code = code[1:]
					if contents[b.Actual(s.value)] != holds[s.variable] {
						t.Fatalf("seed %d: a Get in block %d is wrong", seed, block)
					}
				case s.from < variables:
					holds[s.variable] = holds[s.from]
				default:
					holds[s.variable] = 1 + 100*tick + i
					contents[s.value], code = holds[s.variable], code[1:]
				}
			}
			for _, in := range code[:len(code)-1] {
				contents[in.Result] = contents[f.Args(&in)[0]]
			}
			edge := &f.Out(block)[random.IntN(2)]
			var args []int
			for _, arg := range f.EdgeArgs(edge) {
				args = append(args, contents[arg])
			}
			for i, param := range f.Params(edge.To) {
				contents[param] = args[i]
			}
			block = edge.To
		}
	}
}

func TestVariablesGetNoNeedlessParameters(t *testing.T) {
	f := ir.NewModule().Declare("f", ir.I32, ir.Bool, ir.I32)
	b := ir.NewBuilder(f)
	loop, done := b.NewBlock("loop"), b.NewBlock("done")
	dead, trivial := b.Declare(ir.I32, ""), b.Declare(ir.I32, "")
	b.Set(trivial, b.Arg(1))
	b.Jump(loop)
	b.SetBlock(loop)
	b.Get(dead)
	b.Set(dead, b.Arg(1))
	b.Set(trivial, b.Get(trivial))
	b.Branch(b.Arg(0), ir.To(loop), ir.To(done))
	b.SetBlock(done)
	b.Ret(b.Get(trivial))
	require.NoError(t, b.Finish())
	require.Empty(t, f.Params(loop))
	require.Equal(t, []ir.Value{b.Arg(1)}, f.Args(f.Terminator(done)))
}

func TestMisusedVariable(t *testing.T) {
	b := ir.NewBuilder(ir.NewModule().Declare("f", ir.Void))
	b.Set(b.Declare(ir.I32, "x"), b.Bool(true))
	require.ErrorContains(t, b.Finish(), `variable "x" holds i32, not bool`)
	b = ir.NewBuilder(ir.NewModule().Declare("f", ir.Void))
	b.Get(3)
	require.ErrorContains(t, b.Finish(), "there is no variable 3")
}

// BenchmarkVariables builds shapes on which a walk per variable takes quadratic time.
func BenchmarkVariables(b *testing.B) {
	for _, shape := range []struct {
		name  string
		build func(*ir.Builder, int)
	}{{"nest", nestedCounters}, {"exits", earlyExits}} {
		for _, n := range []int{1_000, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				for b.Loop() {
					builder := ir.NewBuilder(ir.NewModule().Declare("f", ir.Void, ir.Bool))
					shape.build(builder, n)
					require.NoError(b, builder.FinishUnverified())
				}
			})
		}
	}
}

func nestedCounters(b *ir.Builder, n int) {
	for range n {
		b.Set(b.Declare(ir.I32, "i"), b.Int(ir.I32, 0))
		head := b.NewBlock("")
		b.Jump(head)
		b.SetBlock(head)
	}
	for i := ir.Variable(n - 1); i >= 0; i-- {
		b.Set(i, b.Op(ir.OpNeg, ir.I32, b.Get(i)))
		next := b.NewBlock("")
		b.Branch(b.Arg(0), ir.To(ir.Block(i+1)), ir.To(next))
		b.SetBlock(next)
	}
	b.Ret(ir.None)
}

// earlyExits sets each variable in one arm of its own branch, and reads all at the end.
func earlyExits(b *ir.Builder, n int) {
	exit := b.NewBlock("")
	for range n {
		x, arm, join, next := b.Declare(ir.I32, "x"), b.NewBlock(""), b.NewBlock(""), b.NewBlock("")
		b.Set(x, b.Int(ir.I32, 0))
		b.Branch(b.Arg(0), ir.To(arm), ir.To(join))
		b.SetBlock(arm)
		b.Set(x, b.Int(ir.I32, 1))
		b.Jump(join)
		b.SetBlock(join)
		b.Branch(b.Arg(0), ir.To(next), ir.To(exit))
		b.SetBlock(next)
	}
	for x := range ir.Variable(n) {
		b.Opaque("use", ir.Void, b.Get(x))
	}
	b.Jump(exit)
	b.SetBlock(exit)
	b.Ret(ir.None)
}

func TestQuadraticNeedForArgumentsIsRefused(t *testing.T) {
	const n = 3000
	b := ir.NewBuilder(ir.NewModule().Declare("f", ir.Void, ir.Bool))
	exit := b.NewBlock("")
	for range n {
		b.Set(b.Declare(ir.Bool, "x"), b.Arg(0))
		next := b.NewBlock("")
		b.Branch(b.Arg(0), ir.To(next), ir.To(exit))
		b.SetBlock(next)
	}
	b.Jump(exit)
	b.SetBlock(exit)
	for x := range ir.Variable(n) {
		b.Opaque("use", ir.Void, b.Get(x))
	}
	b.Ret(ir.None)
	require.ErrorContains(t, b.Finish(), "limit of 8388608 arguments")
}

func TestNamedVariablesKeepTheirAssignments(t *testing.T) {
	f := ir.NewModule().Declare("f", ir.I32, ir.I32)
	b := ir.NewBuilder(f)
	n, prev, other := b.Declare(ir.I32, "n"), b.Declare(ir.I32, "prev"), b.Declare(ir.I32, "n")
	b.Set(n, b.Arg(0))
	b.Set(prev, b.Get(n))
	old := b.Get(n)
	b.Set(n, b.Op(ir.OpSub, ir.I32, old, b.Int(ir.I32, 1)))
	b.Set(other, b.Int(ir.I32, 7))
	b.Ret(b.Op(ir.OpAdd, ir.I32, old, b.Get(n)))
	require.NoError(t, b.Finish())
	require.Equal(t, `func @f(%0: i32) -> i32 {
entry:
  %n: i32 var = copy %0
  %prev: i32 var = copy %n
  %1: i32 = copy %n
  %n.1: i32 var = sub %1, 1
  %n.2: i32 var 2 = copy 7
  %2: i32 = add %1, %n.1
  ret %2
}
`, f.String())
}
