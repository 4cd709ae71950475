package gen

import (
	"math"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// Shape is a family of functions that drives some allocators past linear time.
type Shape struct {
	Name  string
	build func(w writer, instrs int)
}

// Build returns the shape at about the given number of instructions, a block
// parameter counting as one. @f takes one i32.
func (s Shape) Build(instrs int) *ir.Module {
	w := newWriter(ir.NewModule(), "f", ir.I32)
	s.build(w, instrs)
	return w.finish()
}

// Shapes lists the pathological shapes.
var Shapes = []Shape{
	{"diamonds", diamonds},
	{"loop nest", loopNest},
	{"switch", wideSwitch},
	{"parameters", manyParams},
	{"update chain", updateChain},
	{"live throughout", liveThroughout},
	{"use in every block", useEverywhere},
	{"irreducible mesh", mesh},
	LoopsWithBreaks,
	NestOfCopies,
}

// The shapes that some measurements take alone.
var (
	LoopsWithBreaks = Shape{"loops with breaks", loopsWithBreaks}
	NestOfCopies    = Shape{"nest of copies", nestOfCopies}
)

// diamond takes seven instructions to make one value of two.
func (w writer) diamond(x, y ir.Value) ir.Value {
	left, right, join := w.NewBlock(""), w.NewBlock(""), w.NewBlock("")
	w.Branch(w.less(x, y), ir.To(left), ir.To(right))
	w.SetBlock(left)
	w.Jump(join, w.binary(ir.OpAdd, x, y))
	w.SetBlock(right)
	w.Jump(join, w.binary(ir.OpSub, x, y))
	w.SetBlock(join)
	return w.AddParam(join, ir.I32)
}

// countedLoop opens a loop of one round that carries x; the function it returns closes it.
func (w writer) countedLoop(x ir.Value) (carried ir.Value, end func(next ir.Value)) {
	head, body, exit := w.NewBlock(""), w.NewBlock(""), w.NewBlock("")
	w.Jump(head, w.i32(0), x)
	w.SetBlock(head)
	counter, carried := w.AddParam(head, ir.I32), w.AddParam(head, ir.I32)
	w.Branch(w.less(counter, w.i32(1)), ir.To(body), ir.To(exit))
	w.SetBlock(body)
	return carried, func(next ir.Value) {
		w.Jump(head, w.binary(ir.OpAdd, counter, w.i32(1)), w.binary(ir.OpAdd, next, w.i32(1)))
		w.SetBlock(exit)
	}
}

func (w writer) retSum(values []ir.Value) {
	sum := values[0]
	for _, v := range values[1:] {
		sum = w.binary(ir.OpAdd, sum, v)
	}
	w.Ret(sum)
}

func diamonds(w writer, n int) {
	x := w.Arg(0)
	for i := range n / 7 {
		x = w.diamond(x, w.i32(i))
	}
	w.Ret(x)
}

func loopNest(w writer, n int) {
	x, depth := w.Arg(0), n/8
	carried, ends := make([]ir.Value, depth), make([]func(ir.Value), depth)
	for i := range depth {
		x, ends[i] = w.countedLoop(x)
		carried[i] = x
	}
	for i, end := range slices.Backward(ends) {
		end(x)
		x = carried[i]
	}
	w.Ret(x)
}

func wideSwitch(w writer, n int) {
	cases := make([]ir.Target, n/3)
	for i := range cases {
		cases[i] = ir.Target{Block: w.NewBlock(""), Case: uint64(i)}
	}
	join := w.NewBlock("")
	w.Switch(w.Arg(0), ir.To(join, w.Arg(0), w.i32(0)), cases...)
	for i, c := range cases {
		w.SetBlock(c.Block)
		w.Jump(join, w.binary(ir.OpAdd, w.Arg(0), w.i32(i)), w.binary(ir.OpXor, w.Arg(0), w.i32(i)))
	}
	w.SetBlock(join)
	w.retSum([]ir.Value{w.AddParam(join, ir.I32), w.AddParam(join, ir.I32)})
}

// manyParams rotates the parameters of a loop through a second block, which
// makes one web of them all that is full of conflicts.
func manyParams(w writer, n int) {
	values := make([]ir.Value, n/4)
	for i := range values {
		values[i] = w.binary(ir.OpAdd, w.Arg(0), w.i32(i))
	}
	head, latch, exit := w.NewBlock(""), w.NewBlock(""), w.NewBlock("")
	enter := func(block ir.Block) {
		w.SetBlock(block)
		for i := range values {
			values[i] = w.AddParam(block, ir.I32)
		}
	}
	w.Jump(head, append(values, w.i32(0))...)
	enter(head)
	counter := w.AddParam(head, ir.I32)
	w.Branch(w.less(counter, w.i32(3)), ir.To(latch, values...), ir.To(exit))
	w.SetBlock(exit)
	w.retSum(values)
	enter(latch)
	w.Jump(head, slices.Concat(values[1:], values[:1], []ir.Value{w.binary(ir.OpAdd, counter, w.i32(1))})...)
}

func updateChain(w writer, n int) {
	t := must(w.Func().Module.Types.Array(ir.I32, 16))
	array := w.Op(ir.OpZero, t)
	for i := range n {
		array = w.Op(ir.OpUpdate, t, array, w.i32(i%16), w.Arg(0))
	}
	w.Ret(w.Op(ir.OpExtract, ir.I32, array, w.Arg(0)))
}

// liveThroughout keeps a tenth of its values, all of them phis, live across a
// chain of diamonds, loops and early returns.
func liveThroughout(w writer, n int) {
	values, start := make([]ir.Value, n/10), w.NewBlock("")
	for i := range values {
		values[i] = w.binary(ir.OpAdd, w.Arg(0), w.i32(i))
	}
	w.Jump(start, values...)
	w.SetBlock(start)
	for i := range values {
		values[i] = w.AddParam(start, ir.I32)
	}
	x := w.Arg(0)
	for i := range n * 7 / 10 / 18 {
		carried, end := w.countedLoop(w.diamond(x, w.i32(i)))
		end(carried)
		x = carried
		leave, stay := w.NewBlock(""), w.NewBlock("")
		w.Branch(w.less(x, w.i32(math.MinInt32+1)), ir.To(leave), ir.To(stay))
		w.SetBlock(leave)
		w.Ret(x)
		w.SetBlock(stay)
	}
	w.retSum(append(values, x))
}

// loopsWithBreaks keeps a tenth of its values live across a row of loops that have two ways out.
func loopsWithBreaks(w writer, n int) {
	values := make([]ir.Value, n/10)
	for i := range values {
		values[i] = w.binary(ir.OpAdd, w.Arg(0), w.i32(i))
	}
	for range n / 10 {
		head, body, leave, latch, exit := w.NewBlock(""), w.NewBlock(""), w.NewBlock(""), w.NewBlock(""), w.NewBlock("")
		w.Jump(head, w.i32(0))
		w.SetBlock(head)
		counter := w.AddParam(head, ir.I32)
		w.Branch(w.less(counter, w.i32(1)), ir.To(body), ir.To(exit))
		w.SetBlock(body)
		w.Branch(w.less(w.Arg(0), counter), ir.To(leave), ir.To(latch))
		w.SetBlock(leave)
		w.Jump(exit)
		w.SetBlock(latch)
		w.Jump(head, w.binary(ir.OpAdd, counter, w.i32(1)))
		w.SetBlock(exit)
	}
	w.retSum(append(values, w.Arg(0)))
}

// nestOfCopies hands a value down loops that test at the bottom. Each reads its own
// again after the inner ones, so every level has a copy whose cause is far away.
func nestOfCopies(w writer, n int) {
	x, heads := w.Arg(0), make([]ir.Block, n/6)
	carried := make([]ir.Value, len(heads))
	for i := range heads {
		heads[i] = w.NewBlock("")
		w.Jump(heads[i], x)
		w.SetBlock(heads[i])
		x = w.AddParam(heads[i], ir.I32)
		carried[i] = x
	}
	for i, head := range slices.Backward(heads) {
		exit := w.NewBlock("")
		x = w.binary(ir.OpUMax, x, carried[i])
		w.Branch(w.Op(ir.OpEq, ir.Bool, x, w.i32(0)), ir.To(head, w.binary(ir.OpAdd, x, w.i32(1))), ir.To(exit))
		w.SetBlock(exit)
	}
	w.Ret(x)
}

func useEverywhere(w writer, n int) {
	x := w.diamond(w.Arg(0), w.i32(7))
	everywhere := x
	for range n / 7 {
		x = w.diamond(x, everywhere)
	}
	w.Ret(x)
}

// mesh is a torus of blocks, entered at two of them, in which each leads right and down.
func mesh(w writer, n int) {
	side := max(2, int(math.Sqrt(float64(n)/9)))
	blocks := make([]ir.Block, side*side)
	for i := range blocks {
		blocks[i] = w.NewBlock("")
	}
	exit, fuel := w.NewBlock(""), w.i32(50)
	w.Branch(w.less(w.Arg(0), fuel), ir.To(blocks[0], w.Arg(0), fuel), ir.To(blocks[len(blocks)/2], w.Arg(0), fuel))
	for i, b := range blocks {
		w.SetBlock(b)
		x, fuel := w.AddParam(b, ir.I32), w.AddParam(b, ir.I32)
		x, fuel = w.binary(ir.OpAdd, w.binary(ir.OpMul, x, w.i32(5)), w.Arg(0)), w.binary(ir.OpSub, fuel, w.i32(1))
		way := w.Op(ir.OpSelect, ir.I32, w.less(fuel, w.i32(0)), w.i32(2), w.binary(ir.OpAnd, x, w.i32(1)))
		right, down := ir.To(blocks[i-i%side+(i+1)%side], x, fuel), ir.To(blocks[(i+side)%len(blocks)], x, fuel)
		down.Case = 1
		w.Switch(way, ir.To(exit, x), right, down)
	}
	w.SetBlock(exit)
	w.Ret(w.AddParam(exit, ir.I32))
}
