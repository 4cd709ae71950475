package dom_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/dom"
	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

// reachable marks the blocks that a path of at least one edge from start reaches, entering only allowed blocks.
func reachable(g gen.Graph, start ir.Block, allowed func(ir.Block) bool) []bool {
	seen := make([]bool, len(g))
	for stack := []ir.Block{start}; len(stack) > 0; stack = stack[1:] {
		for _, to := range g[stack[0]] {
			if !seen[to] && allowed(to) {
				seen[to], stack = true, append(stack, to)
			}
		}
	}
	return seen
}

// naiveDominance removes each block in turn and sees what the entry no longer reaches.
func naiveDominance(g gen.Graph) (dominates [][]bool) {
	live := reachable(g, ir.Entry, func(ir.Block) bool { return true })
	live[ir.Entry] = true
	for a := range ir.Block(len(g)) {
		without := reachable(g, ir.Entry, func(b ir.Block) bool { return b != a })
		row := make([]bool, len(g))
		for b := range ir.Block(len(g)) {
			row[b] = live[b] && (a == ir.Entry || b != ir.Entry && !without[b])
		}
		dominates = append(dominates, row)
	}
	return dominates
}

// naiveLoops returns the blocks of each natural loop, and of each set of cycles
// that stays strictly below one block and passes several of its children.
func naiveLoops(g gen.Graph, tree *dom.Tree) (loops [][]bool) {
	cycleThrough := func(b ir.Block, allowed func(ir.Block) bool) []bool {
		members := reachable(g, b, allowed)
		for other := range members {
			members[other] = members[other] && reachable(g, ir.Block(other), allowed)[b]
		}
		return members
	}
	for _, b := range tree.Order[1:] {
		if natural := cycleThrough(b, func(x ir.Block) bool { return tree.Dominates(b, x) }); natural[b] {
			loops = append(loops, natural)
		}
		idom := tree.Idom(b)
		region := cycleThrough(b, func(x ir.Block) bool { return x != idom && tree.Dominates(idom, x) })
		entries := slices.DeleteFunc(slices.Clone(tree.Order), func(x ir.Block) bool { return !region[x] || tree.Idom(x) != idom })
		if len(entries) > 1 && entries[0] == b {
			loops = append(loops, region)
		}
	}
	return loops
}

func agreesWithOracles(t *testing.T, tree *dom.Tree, g gen.Graph) {
	tree.Compute(g.Fill(0, gen.Config{Instrs: 1, Params: 1, Observed: 1}))
	dominates, loops := naiveDominance(g), naiveLoops(g, tree)
	expect := func(ok bool, what string, a, b ir.Block) {
		if !ok {
			t.Fatalf("%s of %d and %d is wrong in %v", what, a, b, g)
		}
	}
	for a := range ir.Block(len(g)) {
		for b := range ir.Block(len(g)) {
			expect(tree.Dominates(a, b) == dominates[a][b], "dominance", a, b)
			if !tree.Reachable(a) || !tree.Reachable(b) {
				continue
			}
			expect(slices.Contains(tree.Dominated(a), b) == dominates[a][b], "the interval", a, b)
			common, depth := ir.Entry, 0
			for _, above := range tree.Order {
				if dominates[above][a] && dominates[above][b] {
					common = above
				}
			}
			for _, loop := range loops {
				if loop[a] && loop[b] {
					depth++
				}
			}
			expect(tree.Common(a, b) == common, "the common dominator", a, b)
			expect(tree.WeightedDepth(a, b) == min(depth, dom.MaxWeightedDepth), "the shared depth", a, b)
			expect(a != b || tree.LoopDepth(a) == depth, "the depth", a, b)
		}
	}
}

func TestEverySmallGraph(t *testing.T) {
	var tree dom.Tree
	for n := 1; n <= 4; n++ {
		for g := range gen.Graphs(n) {
			agreesWithOracles(t, &tree, g)
		}
	}
}

func TestRandomGraphs(t *testing.T) {
	var tree dom.Tree
	r := rand.NewChaCha8([32]byte{})
	for i := range 1500 {
		data := make([]byte, 1+4*(2+i%30))
		_, _ = r.Read(data)
		data[0] = byte(i % 30)
		agreesWithOracles(t, &tree, gen.GraphOf(data))
	}
}

func FuzzTree(f *testing.F) {
	f.Add([]byte{3, 0, 1, 0, 2, 1, 2, 2, 1, 2, 3})
	f.Add([]byte{5, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 4, 5, 3, 5, 2, 5, 1, 5, 0})
	f.Fuzz(func(t *testing.T, data []byte) { agreesWithOracles(t, new(dom.Tree), gen.GraphOf(data)) })
}

func TestDepthNeedsNoRecursion(t *testing.T) {
	f := gen.Shapes[1].Build(400_000).Funcs[0]
	tree := dom.New(f)
	require.Len(t, tree.Loops, 50_000)
	require.Equal(t, 50_000, tree.LoopDepth(tree.Loops[0].Header))
}

func TestLoopWithTwoEntriesIsOneLoop(t *testing.T) {
	tree := dom.New(testenv.Parse(t, "func @f(%c: bool) {\nentry:\n br %c, a, b\na:\n jump b\nb:\n jump a\n}").Funcs[0])
	require.Len(t, tree.Loops, 1)
	require.True(t, tree.Loops[0].Irreducible)
}

func TestDeclaredFunctionHasAnEmptyTree(t *testing.T) {
	require.Empty(t, dom.New(ir.NewModule().Declare("f", ir.Void)).Order)
}

func Example() {
	m, _ := ir.Parse("count.ir", []byte(`
func @f(%c: bool) {
entry:
  jump head
head:
  br %c, body, done
body:
  jump head
done:
  ret
}`))
	f := m.Funcs[0]
	tree := dom.New(f)
	for _, b := range tree.Order[1:] {
		fmt.Println(f.Label(b), "is under", f.Label(tree.Idom(b)), "at loop depth", tree.LoopDepth(b))
	}
	// Output:
	// head is under entry at loop depth 1
	// body is under head at loop depth 1
	// done is under head at loop depth 0
}
