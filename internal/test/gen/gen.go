// Package gen makes seeded SSA for tests and benchmarks. The same arguments give
// the same module. In each, the function @f takes i32s, returns
// an i32 and terminates. A generator panics if what it built is not valid.
package gen

import (
	"math/rand/v2"

	"github.com/coalesce/coalesce/ir"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x636f616c)) }

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// writer adds shorthands to a builder.
type writer struct{ *ir.Builder }

func newWriter(m *ir.Module, name string, params ...ir.Type) writer {
	return writer{ir.NewBuilder(m.Declare(name, ir.I32, params...))}
}

func (w writer) finish() *ir.Module { return must(w.Func().Module, w.Finish()) }

func (w writer) typeOf(v ir.Value) ir.Type { return w.Func().Type(v) }

func (w writer) i32(n int) ir.Value { return w.Int(ir.I32, int64(n)) }

func (w writer) binary(op ir.Op, a, b ir.Value) ir.Value { return w.Op(op, w.typeOf(a), a, b) }

func (w writer) less(a, b ir.Value) ir.Value { return w.Op(ir.OpSLt, ir.Bool, a, b) }

// mix folds every scalar of v into the i32 hash, in a way that does not depend on the bits of a NaN.
func (w writer) mix(hash, v ir.Value) ir.Value {
	switch t, info := w.typeOf(v), w.Func().Info(v); {
	case info.IsComposite():
		for i := range info.Parts() {
			part, _ := info.Part(i)
			hash = w.mix(hash, w.Op(ir.OpExtract, part, v, w.i32(i)))
		}
		return hash
	case t.IsFloat():
		v = w.Op(ir.OpFPToSI, ir.I32, w.binary(ir.OpFMul, v, w.Float(t, 8)))
	case t == ir.I64:
		v = w.Op(ir.OpNarrow, ir.I32, w.binary(ir.OpXor, v, w.binary(ir.OpLShr, v, w.Int(t, 32))))
	case t != ir.I32:
		v = w.Op(ir.OpZExt, ir.I32, v)
	}
	return w.binary(ir.OpAdd, w.binary(ir.OpMul, hash, w.i32(31)), v)
}

// retHash returns a hash of the values.
func (w writer) retHash(values []ir.Value) {
	hash := w.i32(1)
	for _, v := range values {
		hash = w.mix(hash, v)
	}
	w.Ret(hash)
}
