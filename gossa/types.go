package gossa

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/coalesce/coalesce/ir"
)

// typeMap gives each Go type its type in the IR.
type typeMap struct {
	table *ir.Types
	sizes types.Sizes
	known typeutil.Map
}

// typeOf maps a list of results to void, its only member, or a struct.
func (m *typeMap) typeOf(t types.Type) ir.Type {
	if tuple, ok := t.(*types.Tuple); ok && tuple.Len() == 0 {
		return ir.Void
	}
	if known, ok := m.known.At(t).(ir.Type); ok {
		return known
	}
	mapped, err := m.structure(t)
	if err != nil || mapped == ir.Invalid || !m.fitsInValue(mapped) {
		mapped, _ = m.table.Opaque(types.TypeString(t, (*types.Package).Name), m.opaqueSize(t))
	}
	m.known.Set(t, mapped)
	return mapped
}

func (m *typeMap) fitsInValue(t ir.Type) bool {
	returnsIt := ir.Func{Module: &ir.Module{Types: m.table}, Result: t}
	return returnsIt.Verify() == nil
}

// structure returns Invalid for a type that the IR cannot see into.
func (m *typeMap) structure(t types.Type) (ir.Type, error) {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return m.scalar(types.Default(t).(*types.Basic)), nil
	case *types.Array:
		return m.table.Array(m.typeOf(t.Elem()), int(min(t.Len(), ir.MaxTypeSize+1)))
	case *types.Struct:
		return m.record(slices.Collect(t.Fields()))
	case *types.Tuple:
		if t.Len() == 1 {
			return m.typeOf(t.At(0).Type()), nil
		}
		return m.record(slices.Collect(t.Variables()))
	case *types.Pointer:
		if m.isPlain(t.Elem()) {
			return m.table.Pointer(m.typeOf(t.Elem()))
		}
	}
	return ir.Invalid, nil
}

func (m *typeMap) record(members []*types.Var) (ir.Type, error) {
	fields := make([]ir.Type, len(members))
	for i, member := range members {
		fields[i] = m.typeOf(member.Type())
	}
	return m.table.Struct("", fields...)
}

func (m *typeMap) scalar(t *types.Basic) ir.Type {
	switch {
	case t.Kind() == types.Bool:
		return ir.Bool
	case t.Kind() == types.Float32:
		return ir.F32
	case t.Kind() == types.Float64:
		return ir.F64
	case t.Info()&types.IsInteger != 0:
		return [...]ir.Type{1: ir.I8, 2: ir.I16, 4: ir.I32, 8: ir.I64}[m.sizes.Sizeof(t)]
	}
	return ir.Invalid
}

// opaqueSize returns 0, for unknown, where the size is nothing or past the limit.
func (m *typeMap) opaqueSize(t types.Type) int {
	switch t := types.Default(t).Underlying().(type) {
	case *types.Basic:
		if t.Info()&types.IsUntyped == 0 {
			return int(m.sizes.Sizeof(t))
		}
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Signature, *types.Interface:
		return int(m.sizes.Sizeof(t))
	}
	return 0
}

// isPlain reports whether the IR sees all of t, and lays it out as Go does.
func (m *typeMap) isPlain(t types.Type) bool {
	return holdsOnlyNumbers(t) && int64(m.table.Info(m.typeOf(t)).Size) == m.sizes.Sizeof(t)
}

// holdsOnlyNumbers counts bools as numbers. Such a type cannot refer to itself.
func holdsOnlyNumbers(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsBoolean|types.IsInteger|types.IsFloat) != 0
	case *types.Array:
		return t.Len() > 0 && holdsOnlyNumbers(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !holdsOnlyNumbers(field.Type()) {
				return false
			}
		}
		return t.NumFields() > 0
	}
	return false
}

func isUnsigned(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsUnsigned != 0
}
