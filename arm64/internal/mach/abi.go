package mach

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

const (
	argumentRegisters = 8 // of each class
	maxMembers        = 4 // of a homogeneous float aggregate

	// ResultAddress says where a callee is to leave a large result.
	ResultAddress = asm.X0 + 8
)

// Signature says where a function's arguments and result travel.
type Signature struct {
	ParamPlaces []asm.Place
	ResultPlace asm.Place
	StackBytes  int
}

// ClassOf returns the class of a source type.
func ClassOf(types *ir.Types, t ir.Type) Class {
	switch {
	case t >= ir.Bool && t <= ir.I64:
		return Int
	case t.IsScalar() || decl.IsShortVector(t):
		return Vector
	}
	if info := types.Info(t); info.Kind == ir.PointerKind || info.Kind == ir.OpaqueKind && info.Size == info.Align {
		return Int
	}
	return Memory
}

// RegisterBytes returns how much of a register a source type of class Vector takes.
func RegisterBytes(t ir.Type) int {
	switch {
	case t.IsScalar():
		return t.Bits() / 8
	case t.Lanes() == 2 && t.Bits() < 64:
		return 8
	}
	return 16
}

// Classify appends the places of f's arguments under AAPCS64 to buffer. Apple's
// variant packs scalars and float aggregates on the stack, where the standard rounds each up to 8 bytes.
func Classify(f *ir.Func, apple bool, buffer []asm.Place) Signature {
	types, s := f.Module.Types, Signature{ParamPlaces: buffer}
	var taken [2]int
	for _, t := range f.ParamTypes {
		place, align := firstPlace(types, t)
		next := &taken[Int]
		if place.Reg.IsVector() {
			next = &taken[Vector]
		}
		*next += place.Count
		if *next <= argumentRegisters {
			place.Reg += asm.Reg(*next - place.Count)
		} else if place.Count > 0 {
			if !apple {
				align = max(align, 8)
			}
			place.Offset = round.Up(s.StackBytes, align)
			s.StackBytes, place.Count = place.Offset+round.Up(place.Count*place.Stride, align), 0
		}
		s.ParamPlaces = append(s.ParamPlaces, place)
	}
	if f.Result != ir.Void {
		s.ResultPlace, _ = firstPlace(types, f.Result)
		if s.ResultPlace.Indirect {
			s.ResultPlace.Reg = ResultAddress
		}
	}
	return s
}

// firstPlace returns the place of a first argument of type t, and its alignment were it on the stack.
func firstPlace(types *ir.Types, t ir.Type) (_ asm.Place, align int) {
	info := types.Info(t)
	switch ClassOf(types, t) {
	case Int:
		return asm.Place{Reg: asm.X0, Count: 1, Stride: info.Size}, info.Size
	case Vector:
		return asm.Place{Reg: asm.V0, Count: 1, Stride: RegisterBytes(t)}, RegisterBytes(t)
	}
	if member := ir.Invalid; info.Size > 0 && info.Size <= 8*maxMembers && homogeneous(types, t, &member) {
		if size := member.Bits() / 8; info.Size <= size*maxMembers {
			return asm.Place{Reg: asm.V0, Count: info.Size / size, Stride: size}, size
		}
	}
	if info.Size > 16 {
		return asm.Place{Reg: asm.X0, Count: 1, Stride: 8, Indirect: true}, 8
	}
	return asm.Place{Reg: asm.X0, Count: (info.Size + 7) / 8, Stride: 8}, 8
}

// homogeneous reports whether t holds nothing but floats of the type *member, which it sets if that is Invalid.
func homogeneous(types *ir.Types, t ir.Type, member *ir.Type) bool {
	switch info := types.Info(t); {
	case info.Size == 0:
		return true
	case info.Kind == ir.ArrayKind:
		return homogeneous(types, info.Elem, member)
	case info.Kind == ir.StructKind:
		for _, field := range info.Fields {
			if !homogeneous(types, field, member) {
				return false
			}
		}
		return true
	case *member == ir.Invalid:
		*member = t.Scalar()
	}
	return t.IsFloat() && t.Scalar() == *member
}
