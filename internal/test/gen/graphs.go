package gen

import (
	"iter"

	"github.com/coalesce/coalesce/ir"
)

// Graph lists the successors of each block. None may be the entry.
type Graph [][]ir.Block

// Graphs yields every graph of n blocks, each behind an entry that jumps to the first of them.
func Graphs(n int) iter.Seq[Graph] {
	return func(yield func(Graph) bool) {
		for edges := range 1 << (n * n) {
			g := make(Graph, n+1)
			g[0] = []ir.Block{1}
			for edge := range n * n {
				if edges>>edge&1 != 0 {
					g[1+edge/n] = append(g[1+edge/n], ir.Block(1+edge%n))
				}
			}
			if !yield(g) {
				return
			}
		}
	}
}

// GraphOf reads any bytes as a graph: the first gives the number of blocks, and each later pair an edge.
func GraphOf(data []byte) Graph {
	if len(data) == 0 {
		return Graph{nil}
	}
	n := 1 + int(data[0])%40
	g := make(Graph, n+1)
	g[0] = []ir.Block{1}
	for data = data[1:min(len(data), 256)]; len(data) >= 2; data = data[2:] {
		from := 1 + int(data[0])%n
		g[from] = append(g[from], ir.Block(1+int(data[1])%n))
	}
	return g
}

// Fill returns a function with this control flow and random values of i32 and
// one array type. Unlike the other generators' it need not terminate.
func (g Graph) Fill(seed uint64, config Config) *ir.Func {
	m := ir.NewModule()
	palette := []ir.Type{ir.I32, ir.I32, must(m.Types.Array(ir.I32, 2))}
	(&random{writer: newWriter(m, "f", ir.I32, ir.I32), Config: config.withDefaults(), r: newRand(seed), palette: palette, succs: g}).fill()
	return m.Funcs[0]
}
