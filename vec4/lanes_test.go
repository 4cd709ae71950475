package vec4_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/gen"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/vec4"
)

// juggler writes a loop that takes composites apart and puts them together
// again, in the types that package gen leaves out: wide vectors, matrices and
// padded aggregates. Its result is a whole composite, and many lanes are dead.
type juggler struct {
	*ir.Builder
	r      *rand.Rand
	types  []ir.Type
	values []ir.Value
}

func juggle(tb testing.TB, seed uint64) *ir.Module {
	tb.Helper()
	m, j := ir.NewModule(), juggler{r: rand.New(rand.NewPCG(seed, 4))}
	for range 1 + j.r.IntN(2) {
		scalar := choose(j.r, ir.F32, ir.F32, ir.F64, ir.F16, ir.I32, ir.I64)
		j.types = append(j.types, scalar, ir.Vec(scalar, 2), ir.Vec(scalar, 3), ir.Vec(scalar, 4))
		if scalar.IsFloat() {
			j.types = append(j.types, ir.Mat(scalar, 2+j.r.IntN(3), 2+j.r.IntN(3)))
		}
	}
	array, err := m.Types.Array(choose(j.r, j.types...), choose(j.r, 1, 2, 3, 5, 20))
	require.NoError(tb, err)
	record, err := m.Types.Struct("", choose(j.r, j.types...), choose(j.r, array, ir.I32), choose(j.r, j.types...))
	require.NoError(tb, err)
	j.types = append(j.types, array, record)

	for _, t := range j.types {
		same := ir.NewBuilder(m.Declare(fmt.Sprint("same", len(m.Funcs)), t, t))
		same.Ret(same.Arg(0))
		require.NoError(tb, same.Finish())
	}
	f := m.Declare("f", choose(j.r, j.types...), ir.I32)
	j.Builder = ir.NewBuilder(f)
	loop, done := j.NewBlock("loop"), j.NewBlock("done")
	var carried []ir.Type
	for range 1 + j.r.IntN(8) {
		carried = append(carried, choose(j.r, j.types...))
	}
	pass := func(count ir.Value) (args []ir.Value) {
		for _, t := range carried {
			args = append(args, j.value(t, 2))
		}
		return append(args, count)
	}
	j.Jump(loop, pass(j.Arg(0))...)
	j.SetBlock(loop)
	for _, t := range carried {
		j.values = append(j.values, j.AddParam(loop, t))
	}
	count := j.Op(ir.OpSub, ir.I32, j.AddParam(loop, ir.I32), j.Int(ir.I32, 1))
	j.values = append(j.values, count)
	j.Branch(j.Op(ir.OpSLt, ir.Bool, j.Int(ir.I32, 0), count), ir.To(loop, pass(count)...), ir.To(done))
	j.SetBlock(done)
	for _, v := range j.values[len(j.values)*j.r.IntN(4)/4:] {
		if t := f.Type(v); j.r.IntN(3) == 0 {
			slot, err := m.Types.Pointer(t)
			require.NoError(tb, err)
			j.Op(ir.OpStore, ir.Void, j.Op(ir.OpLocal, slot), v)
		}
	}
	j.Ret(j.value(f.Result, 3))
	require.NoError(tb, j.Finish())
	return m
}

func choose[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

// value returns an old value of type t, or a new one made of up to depth levels of operations.
func (j *juggler) value(t ir.Type, depth int) ir.Value {
	old := slices.DeleteFunc(slices.Clone(j.values), func(v ir.Value) bool { return j.Func().Type(v) != t })
	switch {
	case len(old) > 0 && (depth <= 0 || j.r.IntN(3) == 0):
		return choose(j.r, old...)
	case j.r.IntN(8) == 0:
		return j.literal(t)
	}
	v := j.compute(t, depth-1)
	j.values = append(j.values, v)
	return v
}

func (j *juggler) parts(t ir.Type, of func(ir.Type) ir.Value) (parts []ir.Value) {
	info := j.Func().Module.Types.Info(t)
	for i := range info.Parts() {
		part, _ := info.Part(i)
		parts = append(parts, of(part))
	}
	return parts
}

func (j *juggler) literal(t ir.Type) ir.Value {
	switch {
	case j.r.IntN(8) == 0:
		return choose(j.r, j.Zero(t), j.Undef(t))
	case !t.IsScalar() && (!t.IsVector() || j.r.IntN(2) == 0):
		return j.Composite(t, j.parts(t, j.literal)...)
	case t.IsFloat():
		return j.Float(t, j.r.Float64())
	}
	return j.Int(t, j.r.Int64())
}

// index returns an index into t, now and then out of range or computed, and the type of the part.
func (j *juggler) index(t ir.Type) (ir.Value, ir.Type) {
	info := j.Func().Module.Types.Info(t)
	i := j.r.IntN(info.Parts())
	part, _ := info.Part(i)
	switch n := j.r.IntN(12); {
	case info.Kind != ir.StructKind && n == 0:
		return j.value(ir.I32, 0), part
	case info.Kind != ir.StructKind && n == 1:
		i = choose(j.r, -1, 99)
	}
	return j.Int(ir.I32, int64(i)), part
}

func (j *juggler) compute(t ir.Type, depth int) ir.Value {
	operand := func(t ir.Type) ir.Value { return j.value(t, depth) }
	for other := choose(j.r, j.types...); depth >= 0; other = choose(j.r, j.types...) {
		switch n := j.r.IntN(9); {
		case n < 2 && !other.IsScalar():
			if index, part := j.index(other); part == t {
				return j.Op(ir.OpExtract, t, operand(other), index)
			}
		case n == 2 && !t.IsScalar():
			index, part := j.index(t)
			return j.Op(ir.OpUpdate, t, operand(t), index, operand(part))
		case n == 3 && t.IsVector() && other.IsVector() && other.Scalar() == t.Scalar():
			lane := func(ir.Type) ir.Value { return j.Int(ir.I32, int64(j.r.IntN(t.Lanes()+other.Lanes()))) }
			return j.Op(ir.OpShuffle, t, append([]ir.Value{operand(other), operand(t)}, j.parts(t, lane)...)...)
		case n == 4 && t.Lanes() > 2:
			return j.Op(ir.OpConstruct, t, operand(t.Scalar()), operand(ir.Vec(t.Scalar(), t.Lanes()-1)))
		case n == 5 && t.Lanes() > 0:
			return j.Op(pickOp(t, ir.OpFSub, ir.OpSub), t, operand(t), operand(t))
		case n == 6 && t.IsInt() && other.IsInt() && t.Bits()*t.Lanes() == other.Bits()*other.Lanes():
			return j.Op(ir.OpBitcast, t, operand(other))
		case n == 7 && j.r.IntN(3) == 0:
			compared := ir.Vec(choose(j.r, ir.I32, ir.I64), max(1, t.Lanes()))
			mask := j.Op(ir.OpSLt, ir.Vec(ir.Bool, compared.Lanes()), j.value(compared, 0), j.literal(compared))
			return j.Op(ir.OpSelect, t, mask, operand(t), operand(t))
		case n == 8 && other == t && j.r.IntN(2) == 0:
			return j.Call(j.Func().Module.Funcs[slices.Index(j.types, t)], operand(t))
		case n == 8:
			depth = -1
		}
	}
	if !t.IsScalar() {
		return j.Op(ir.OpConstruct, t, j.parts(t, operand)...)
	}
	seed := j.Op(ir.OpMul, ir.I32, j.Arg(0), j.Int(ir.I32, int64(j.r.IntN(99))))
	if t == ir.I32 {
		return seed
	}
	return j.Op(pickOp(t, ir.OpSIToFP, ir.OpSExt), t, seed)
}

func pickOp(t ir.Type, ofFloats, ofInts ir.Op) ir.Op {
	if t.IsFloat() {
		return ofFloats
	}
	return ofInts
}

func tryJuggling(tb testing.TB, seed uint64) {
	tb.Helper()
	var options vec4.Options
	if seed%4 == 0 {
		options.Params = map[string][]vec4.Lane{"f": {vec4.Lane(seed / 4 % 12)}}
	}
	m := juggle(tb, seed)
	for _, options.Registers = range []int{vec4.MaxRegisters, 6 + int(seed%3)} {
		if _, err := vec4.AllocateModule(tb.Context(), m, options); err != nil && options.Registers < 8 {
			// One instruction's operands and the result before them may take eight.
			require.Regexp(tb, "needs [78] registers", err.Error())
			options.Registers = 8
		}
		p := allocate(tb, m, options)
		require.NotEmpty(tb, p.Text())
		agree(tb, p, "1")
		agree(tb, p, "4")
	}
}

func TestOperandsThatMayBeInScratchNeedNoRoom(t *testing.T) {
	for name, seed := range map[string]uint64{"a matrix of wide columns": 7696581393933, "an array of values just made": 10165} {
		t.Run(name, func(t *testing.T) {
			agree(t, allocate(t, juggle(t, seed), vec4.Options{Registers: 6}), "4")
		})
	}
}

func TestJuggledLanes(t *testing.T) {
	for seed := range *seeds {
		tryJuggling(t, seed)
	}
}

func FuzzAllocate(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(seed<<40, uint8(seed*37))
	}
	f.Fuzz(func(t *testing.T, seed uint64, shape uint8) {
		tryJuggling(t, seed)
		tryRandom(t, seed, gen.Config{
			Blocks: int(shape & 3 * 8), Params: int(shape >> 2 & 3 * 8),
			Qualified: shape&16 != 0, Undef: shape&32 != 0, NoNames: shape&64 != 0, IntsOnly: shape&128 != 0,
		})
	})
}
