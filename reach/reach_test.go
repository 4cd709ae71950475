package reach_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/reach"
)

// naiveLive solves the textbook backward dataflow, with a set of values per point.
func naiveLive(f *ir.Func, tree *dom.Tree, live *reach.Liveness) [][]bool {
	points, entering := make([][]bool, live.Points()), make([][]bool, len(f.Blocks))
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(tree.Order) {
			now, args := make([]bool, len(f.Values)), []ir.Value(nil)
			for _, edge := range f.Out(b) {
				for v, isLive := range entering[edge.To] {
					if def := f.Values[v]; isLive && def.Kind == ir.Param && def.Block == edge.To {
						args = append(args, f.EdgeArgs(&edge)[def.Index])
					} else if isLive {
						now[v] = true
					}
				}
			}
			for i, in := range slices.Backward(f.Code(b)) {
				now[in.Result] = true
				points[int(live.Start(b))+1+i] = slices.Clone(now)
				now[in.Result] = false
				for _, arg := range append(args, f.Args(&in)...) {
					now[arg] = !f.Values[arg].IsLiteral()
				}
				args = nil
			}
			changed = changed || !slices.Equal(entering[b], now)
			entering[b], points[live.Start(b)] = now, now
		}
	}
	return points
}

func agreesWithOracle(t *testing.T, f *ir.Func) {
	tree := dom.New(f)
	live, err := reach.New(f, tree)
	require.NoError(t, err)
	points := naiveLive(f, tree, live)
	masks := make([][]uint64, len(f.Values)) // by value: its points as a bit set
	for v := ir.None + 1; int(v) < len(f.Values); v++ {
		masks[v] = make([]uint64, len(points)/64+1)
		for p, want := range points {
			if live.LiveAt(v, reach.Point(p)) != want[v] {
				t.Fatalf("%s live at point %d, in block %s: want %t\n%s", f.Spelling().Value(v), p, f.Label(live.BlockAt(reach.Point(p))), want[v], f)
			}
			if want[v] {
				masks[v][p/64] |= 1 << (p % 64)
			}
		}
		for other := ir.None + 1; other < v; other++ {
			want := !slices.EqualFunc(masks[v], masks[other], func(a, b uint64) bool { return a&b == 0 })
			if live.Interfere(v, other) != want {
				t.Fatalf("%s interferes with %s: want %t\n%s", f.Spelling().Value(v), f.Spelling().Value(other), want, f)
			}
		}
	}
}

var sparse = gen.Config{Instrs: 1, Params: 2, Observed: 3, IntsOnly: true, NoCalls: true}

func TestEverySmallGraph(t *testing.T) {
	seed := uint64(0)
	for n := 1; n <= 4; n++ {
		for g := range gen.Graphs(n) {
			seed++
			agreesWithOracle(t, g.Fill(seed, sparse))
		}
	}
}

func TestLargerFunctions(t *testing.T) {
	r := rand.NewChaCha8([32]byte{})
	for seed := range uint64(600) {
		data := make([]byte, 1+4*(2+seed%30))
		_, _ = r.Read(data)
		data[0] = byte(seed % 30)
		agreesWithOracle(t, gen.GraphOf(data).Fill(seed, sparse))
		long := sparse
		long.Blocks = 60
		agreesWithOracle(t, gen.Random(seed, long).Funcs[0])
	}
	for seed := range uint64(5) {
		agreesWithOracle(t, gen.Shader(seed, 500).Funcs[0])
	}
	for _, shape := range gen.Shapes {
		agreesWithOracle(t, shape.Build(300).Funcs[0])
	}
}

func FuzzLiveness(f *testing.F) {
	f.Add([]byte{3, 0, 1, 0, 2, 1, 2, 2, 1, 2, 3}, uint64(1))
	f.Add([]byte{5, 0, 1, 1, 2, 1, 3, 2, 1, 3, 4, 3, 5, 4, 5, 4, 0}, uint64(2))
	f.Fuzz(func(t *testing.T, graph []byte, seed uint64) {
		agreesWithOracle(t, gen.GraphOf(graph).Fill(seed, sparse))
	})
}

// The number of intervals is what keeps later stages linear.
func TestShapesHaveFewIntervals(t *testing.T) {
	for _, shape := range gen.Shapes {
		f := shape.Build(20_000).Funcs[0]
		live, err := reach.New(f, dom.New(f))
		require.NoError(t, err)
		intervals := 0
		for v := range ir.Value(len(f.Values)) {
			intervals += len(live.Of(v))
		}
		require.Less(t, intervals, 2*len(f.Values), shape.Name)
	}
}

func TestRangesInTooManyPiecesAreRefused(t *testing.T) {
	const n = 4200
	b := ir.NewBuilder(ir.NewModule().Declare("f", ir.Void, ir.Bool))
	var values []ir.Value
	for range n {
		values = append(values, b.Opaque("make", ir.I32))
	}
	for range n {
		inner, exit, next := b.NewBlock(""), b.NewBlock(""), b.NewBlock("")
		b.Branch(b.Arg(0), ir.To(inner), ir.To(next))
		b.SetBlock(inner)
		b.Branch(b.Arg(0), ir.To(exit), ir.To(next))
		b.SetBlock(exit)
		b.Ret(ir.None)
		b.SetBlock(next)
	}
	b.Opaque("use", ir.Void, values...)
	b.Ret(ir.None)
	require.NoError(t, b.Finish())
	_, err := reach.New(b.Func(), dom.New(b.Func()))
	require.ErrorContains(t, err, "past the limit of 16777216 pieces")
}

func Example() {
	m, _ := ir.Parse("lost-copy.ir", []byte(`
func @f(%c: bool) -> i32 {
entry:
  jump loop(0)
loop(%x: i32):
  %x.1: i32 = add %x, 1
  br %c, loop(%x.1), done
done:
  ret %x
}`))
	f := m.Funcs[0]
	live, _ := reach.New(f, dom.New(f))
	const loop = 1
	fmt.Println(live.Interfere(f.Params(loop)[0], f.Code(loop)[0].Result))
	// Output: true
}
