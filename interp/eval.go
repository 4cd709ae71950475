package interp

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
)

// Eval applies one operation to values, for simulators that keep values in
// their own way. It takes any operation but a call, an opaque one or a
// terminator; result is ir.Void if it has none. Memory operations work on the
// machine's memory, where a local lasts until the next Call, Invoke or Reset.
func (m *Machine) Eval(op ir.Op, result ir.Type, args ...Value) (_ Value, err error) {
	defer guard.Recover(&err, "the interpreter")
	if op >= ir.NumOps || op.Is(ir.Calls|ir.Terminates) {
		return Value{}, fmt.Errorf("%s cannot be evaluated alone", op)
	}
	types := make([]ir.Type, 0, 8)
	for _, arg := range args {
		types = append(types, arg.Type)
	}
	key, literals := signatureKey(op, result, types), m.literalOperands(op, args)
	for _, i := range literals {
		key = binary.AppendUvarint(key, args[i].Bits[0])
	}
	r := m.evals[string(key)]
	if r == nil {
		f := &ir.Func{Module: m.module, Index: int32(len(m.module.Funcs)), Name: op.String(), Result: result, ParamTypes: append([]ir.Type(nil), types...)}
		b, operands := ir.NewBuilder(f), make([]ir.Value, len(args))
		for i := range operands {
			operands[i] = b.Arg(i)
		}
		for _, i := range literals {
			operands[i] = b.Const(args[i].Type, args[i].Bits[0])
		}
		b.Ret(b.Op(op, result, operands...))
		if err := b.Finish(); err != nil {
			return Value{}, err
		}
		if r, err = m.prepare(f); err != nil {
			return Value{}, err
		}
		m.evals[string(key)] = r
	}
	if err := m.restart(&m.main, r); err != nil {
		return Value{}, err
	}
	return m.complete(context.Background(), r, args)
}

func signatureKey(op ir.Op, result ir.Type, operands []ir.Type) []byte {
	key := binary.AppendUvarint(append(make([]byte, 0, 32), byte(op)), uint64(result))
	for _, t := range operands {
		key = binary.AppendUvarint(key, uint64(t))
	}
	return append(key, byte(ir.Invalid))
}

// literalOperands lists the operands that have to be literals: lanes of a shuffle, and fields.
func (m *Machine) literalOperands(op ir.Op, args []Value) (literals []int) {
	switch op {
	case ir.OpShuffle:
		for i := 2; i < len(args); i++ {
			literals = append(literals, i)
		}
	case ir.OpUpdate, ir.OpExtract, ir.OpAccess:
		end := len(args)
		if op == ir.OpUpdate {
			end--
		}
		for i, t := 1, ir.Invalid; i < end; i++ {
			if i == 1 {
				t = args[0].Type
				if op == ir.OpAccess {
					t = m.types.Info(t).Elem
				}
			}
			info := m.types.Info(t)
			t = info.Elem
			if info.Kind == ir.StructKind {
				literals = append(literals, i)
				if args[i].Bits[0] < uint64(len(info.Fields)) {
					t = info.Fields[args[i].Bits[0]]
				}
			}
		}
	}
	return literals
}

// Literal returns the value of a literal of f. Undef gives zeros.
func (m *Machine) Literal(f *ir.Func, v ir.Value) (Value, error) {
	if !f.Values[v].IsLiteral() {
		return Value{}, f.Errorf(f.DefPos(v), "%s is not a literal", f.Describe(v))
	}
	value := Value{f.Type(v), make([]uint64, m.width(f.Type(v)))}
	return value, m.literal(f, v, 0, func(at int32, bits uint64) { value.Bits[at] = bits })
}
