package gen

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/internal/graph"
	"github.com/coalesce/coalesce/ir"
)

// Config shapes a Random module. The zero Config gives functions of mixed
// sizes with names, calls, composites and more live values than registers.
type Config struct {
	Blocks   int  // the most blocks in a function; 0 means 12
	Params   int  // the most parameters of a block; 0 means 6
	Instrs   int  // the most operations in a block; 0 means 6
	Observed int  // the most values that a return reads; 0 means 24
	IntsOnly bool // no types but i32 and bool
	Scalars  bool // no composites, and no f16
	NoCalls  bool
	NoNames  bool
	// Copies makes many operations copies.
	Copies bool
	// Qualified adds flags, classes and block frequencies.
	Qualified bool
	// Bulky makes most values aggregates too large for registers, some as large as one of their parts.
	Bulky bool
	// Exotic uses the types that shaders rarely do: narrow and wide lanes, matrices and padded structs.
	Exotic bool
	// Undef passes undef on edges. The result is then arbitrary, so only the checker can judge it.
	Undef bool
}

func (c Config) withDefaults() Config {
	c.Blocks, c.Params, c.Instrs, c.Observed = cmp.Or(c.Blocks, 12), cmp.Or(c.Params, 6), cmp.Or(c.Instrs, 6), cmp.Or(c.Observed, 24)
	return c
}

// Random returns a module with arbitrary control flow: irreducible loops,
// switches with shared targets, unreachable blocks, swaps, updates and calls.
func Random(seed uint64, config Config) *ir.Module {
	config = config.withDefaults()
	m, r := ir.NewModule(), newRand(seed)
	palette := []ir.Type{ir.I32}
	if !config.IntsOnly {
		pair := ir.Vec(ir.F32, 2)
		rare := []ir.Type{
			ir.F32, ir.F32, ir.Bool, ir.I64, ir.I8, ir.F64, pair, ir.Vec(ir.F32, 3), ir.Vec(ir.F32, 4), ir.Vec(ir.I32, 3),
			must(m.Types.Array(ir.I32, 4)), must(m.Types.Array(pair, 3)), must(m.Types.Struct("Odd", ir.I32, ir.F32, ir.I32)),
			must(m.Types.Struct("Nested", ir.I8, must(m.Types.Array(ir.F32, 2)))),
		}
		if config.Exotic {
			rare = []ir.Type{
				ir.I16, ir.F16, ir.Vec(ir.F16, 3), ir.Vec(ir.F64, 2), ir.Vec(ir.F64, 3), ir.Vec(ir.I64, 2), ir.Vec(ir.I64, 4), ir.Vec(ir.I8, 4), ir.Vec(ir.I16, 2),
				ir.Mat(ir.F32, 4, 4), ir.Mat(ir.F32, 2, 3), ir.Mat(ir.F64, 3, 2), must(m.Types.Array(ir.Bool, 5)), must(m.Types.Array(ir.I8, 7)),
				must(m.Types.Array(ir.Vec(ir.F32, 3), 6)), must(m.Types.Struct("Padded", ir.Bool, ir.F64, ir.Vec(ir.I16, 3))),
			}
		}
		if config.Scalars {
			rare = []ir.Type{ir.F32, ir.F64, ir.Bool, ir.I8, ir.I16, ir.I64}
		}
		for range r.IntN(5) {
			palette = append(palette, pick(r, rare))
		}
	}
	if config.Bulky {
		row := must(m.Types.Array(ir.I32, 17+r.IntN(20)))
		palette = []ir.Type{ir.I32, row, row, pick(r, []ir.Type{
			must(m.Types.Array(row, 1)), must(m.Types.Array(row, 2)), must(m.Types.Struct("Wrapped", row)), must(m.Types.Struct("Tagged", ir.I8, row)),
		})}
	}
	for i := r.IntN(3); i > 0 && !config.NoCalls; i-- {
		params := []ir.Type{ir.I32}
		for range r.IntN(1 + r.IntN(12)) {
			params = append(params, pick(r, palette))
		}
		small := config
		small.Blocks, small.Observed = 3, 12
		(&random{writer: newWriter(m, "g"+strconv.Itoa(i), params...), Config: small, r: r, palette: palette}).build()
	}
	(&random{writer: newWriter(m, "f", ir.I32, ir.I32, ir.I32), Config: config, r: r, palette: palette}).build()
	return m
}

type random struct {
	writer
	Config
	r       *rand.Rand
	palette []ir.Type

	succs   [][]ir.Block
	params  [][]ir.Value // by block; a join's first is the fuel
	join    []bool
	visible []ir.Value // defined in the current block or its dominators
	fuel    ir.Value   // how many more edges may lead backwards
}

func (g *random) build() {
	g.makeGraph()
	g.fill()
}

func (g *random) fill() {
	dominators, n := g.dominators(), len(g.succs)
	g.params = make([][]ir.Value, n)
	for b := ir.Block(1); int(b) < n; b++ {
		g.NewBlock("")
		if g.join[b] {
			g.params[b] = append(g.params[b], g.AddParam(b, ir.I32))
		}
		if g.join[b] || g.r.IntN(4) == 0 {
			for range g.r.IntN(g.Params + 1) {
				g.params[b] = append(g.params[b], g.decorate(g.AddParam(b, pick(g.r, g.palette))))
			}
		}
	}
	for i := range g.Func().ParamTypes {
		g.params[ir.Entry] = append(g.params[ir.Entry], g.decorate(g.Arg(i)))
	}
	frequencies := g.Qualified && g.r.IntN(2) == 0
	visible, fuel := make([][]ir.Value, n), make([]ir.Value, n)
	order := dominators.ByDFS
	for b, node := range dominators.Nodes {
		if node.Pre < 0 {
			order = append(order, int32(b))
		}
	}
	for _, b := range order {
		g.SetBlock(ir.Block(b))
		g.visible, g.fuel = nil, g.i32(6)
		if idom := dominators.Nodes[b].Idom; idom >= 0 {
			g.visible, g.fuel = slices.Clone(visible[idom]), fuel[idom]
		}
		g.visible = append(g.visible, g.params[b]...)
		if g.join[b] {
			g.fuel = g.params[b][0]
		}
		if frequencies {
			g.Func().Blocks[b].Frequency = 1 << g.r.IntN(10)
		}
		for range g.r.IntN(g.Instrs + 1) {
			g.visible = append(g.visible, g.decorate(g.instruction(pick(g.r, g.palette))))
		}
		g.terminate(g.succs[b])
		visible[b], fuel[b] = g.visible, g.fuel
	}
	g.finish()
}

func (g *random) instruction(t ir.Type) ir.Value {
	if g.Copies && g.r.IntN(2) == 0 {
		return g.Op(ir.OpCopy, t, g.operand(t))
	}
	return g.operation(t)
}

// makeGraph gives each block forward edges, or one edge back and one forward.
// The block after the last return is unreachable.
func (g *random) makeGraph() {
	n := 1 + g.r.IntN(g.Blocks)
	for b := range n - 1 {
		ahead := func() ir.Block { return ir.Block(b + 1 + g.r.IntN(min(n-1-b, 4))) }
		succs := []ir.Block{ir.Block(b + 1)}
		switch roll := g.r.IntN(10); {
		case roll < 3 && b > 0:
			succs = []ir.Block{ir.Block(b - g.r.IntN(min(b, 6))), ir.Block(b + 1)}
		case roll < 7:
			succs = append(succs, ahead())
		case roll < 8:
			succs = append(succs, ahead(), ahead(), ahead())
		}
		if int(succs[0]) > b {
			g.r.Shuffle(len(succs), func(i, j int) { succs[i], succs[j] = succs[j], succs[i] })
		}
		g.succs = append(g.succs, succs)
	}
	g.succs = append(g.succs, nil)
	g.divertFallThroughs()
	if n > 1 && g.r.IntN(8) == 0 {
		g.succs = append(g.succs, []ir.Block{ir.Block(1 + g.r.IntN(n-1))})
	}
}

func (g *random) dominators() *graph.Dominators {
	var d graph.Dominators
	preds := make([][]int32, len(g.succs))
	d.Succs.Reset()
	d.Preds.Reset()
	for b, succs := range g.succs {
		for _, to := range succs {
			d.Succs.Add(int32(to))
			preds[to] = append(preds[to], int32(b))
		}
		d.Succs.Close()
	}
	for _, from := range preds {
		d.Preds.Items = append(d.Preds.Items, from...)
		d.Preds.Close()
		g.join = append(g.join, len(from) > 1)
	}
	d.Compute()
	return &d
}

// divertFallThroughs makes diamonds and early returns of blocks whose successor is reached anyway.
func (g *random) divertFallThroughs() {
	reached := make([]bool, len(g.succs)+1)
	for b, succs := range g.succs {
		if len(succs) == 1 && reached[b+1] {
			g.succs[b] = nil
			if b+2 < len(g.succs) && g.r.IntN(4) > 0 {
				g.succs[b] = []ir.Block{ir.Block(b + 2)}
			}
		}
		for _, to := range g.succs[b] {
			reached[to] = true
		}
	}
}

func (g *random) decorate(v ir.Value) ir.Value {
	if !g.NoNames && g.r.IntN(4) > 0 {
		g.SetHint(v, string(rune('a'+g.r.IntN(5))))
	}
	if g.Qualified && g.r.IntN(5) == 0 {
		g.Def(v).Flags, g.Def(v).Class = pick(g.r, []ir.Flags{0, ir.Relaxed, ir.NonUniform, ir.Pinned, ir.Addressed}), uint16(g.r.IntN(4)/3)
	}
	return v
}

func (g *random) terminate(succs []ir.Block) {
	switch {
	case len(succs) == 0:
		observed := slices.Clone(g.visible)
		g.r.Shuffle(len(observed), func(i, j int) { observed[i], observed[j] = observed[j], observed[i] })
		g.retHash(observed[:min(len(observed), 1+g.r.IntN(g.Observed))])
	case len(succs) == 1:
		target := g.target(succs[0])
		g.Jump(target.Block, target.Args...)
	case len(succs) == 2 && succs[0] <= g.Block():
		g.fuel = g.binary(ir.OpSub, g.fuel, g.i32(1))
		again := g.less(g.i32(0), g.fuel)
		if g.r.IntN(2) == 0 {
			again = g.binary(ir.OpAnd, again, g.operation(ir.Bool))
		}
		g.Branch(again, g.target(succs[0]), g.target(succs[1]))
	case len(succs) == 2:
		g.Branch(g.operation(ir.Bool), g.target(succs[0]), g.target(succs[1]))
	default:
		selector := g.binary(ir.OpAnd, g.operand(ir.I32), g.i32(3))
		var targets []ir.Target
		for i, to := range succs {
			target := g.target(to)
			if i > 0 && to == succs[i-1] && g.r.IntN(2) == 0 {
				target = targets[i-1]
			}
			target.Case = uint64(i)
			targets = append(targets, target)
		}
		g.Switch(selector, targets[0], targets[1:]...)
	}
}

func (g *random) target(to ir.Block) ir.Target {
	target := ir.To(to)
	for i, param := range g.params[to] {
		switch {
		case i == 0 && g.join[to]:
			target.Args = append(target.Args, g.fuel)
		case g.Undef && g.r.IntN(8) == 0:
			target.Args = append(target.Args, g.Builder.Undef(g.typeOf(param)))
		default:
			target.Args = append(target.Args, g.operand(g.typeOf(param)))
		}
	}
	return target
}
