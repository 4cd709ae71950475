package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/internal/decl"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// shape is the type of a value in the selected function: one of these, or else that of an aggregate in a slot.
type shape = ir.Type

const (
	nothing = ir.Void
	word    = ir.I64
	status  = ir.Bool
	single  = ir.F32
	double  = ir.F64
)

var quad = ir.Vec(ir.F32, 4)

// classesOf returns the class of a shape, and the allocator's.
func classesOf(of shape) (mach.Class, regalloc.ClassID) {
	switch of {
	case single:
		return mach.Vector, mach.Single
	case word:
		return mach.Int, mach.Word
	case quad:
		return mach.Vector, mach.Quad
	case double:
		return mach.Vector, mach.Double
	case status:
		return mach.Condition, mach.Status
	}
	return mach.Memory, regalloc.Memory
}

// vectorShape returns the shape that holds so many bytes of a vector register.
func vectorShape(bytes int) shape {
	switch {
	case bytes <= 4:
		return single
	case bytes <= 8:
		return double
	}
	return quad
}

// inRegister gives the shape and the size of operations of each scalar or vector that lives in a register.
var inRegister = func() (all [32]struct {
	shape shape
	size  asm.Size
}) {
	for t := ir.Bool; t.Lanes() > 0; t++ {
		switch {
		case t <= ir.I64:
			all[t].shape, all[t].size = word, intSize(t)
		case t.IsScalar():
			all[t].shape, all[t].size = vectorShape(mach.RegisterBytes(t)), floatSize(t)
		case decl.IsShortVector(t):
			all[t].shape, all[t].size = vectorShape(mach.RegisterBytes(t)), asm.Vector(laneSize(t), t.Lanes())
		}
	}
	return all
}()

func (s *output) shapeOf(t ir.Type) shape {
	if int(t) < len(inRegister) && inRegister[t].shape != ir.Invalid {
		return inRegister[t].shape
	}
	if s.classOf(t) == mach.Int {
		return word
	}
	return s.slotShape(t)
}

func (s *output) slotShape(t ir.Type) shape {
	info := s.types.Info(t)
	if info.Kind == ir.OpaqueKind && info.Size == 0 {
		s.fail("arm64 cannot hold %s, whose size is unknown", s.types.String(t))
	}
	return info.Shape
}

// intSize returns the size of the operations on an integer or pointer type.
func intSize(t ir.Type) asm.Size {
	if t >= ir.Bool && t <= ir.I32 {
		return asm.W
	}
	return asm.X
}

func widthOf(size asm.Size) uint64 { return 8 << size }

func ones(width uint64) uint64 { return 1<<width - 1 }

func floatSize(t ir.Type) asm.Size { return asm.H + asm.Size(t.Scalar()-ir.F16) }

// laneSize returns the size of a lane of a vector that lives in a register.
func laneSize(t ir.Type) asm.Size { return pick(t.Bits() == 64, asm.D, asm.S) }

// sizeOf returns the size of a scalar float, or the arrangement of a vector.
func sizeOf(t ir.Type) asm.Size { return inRegister[t].size }

func isSlot(of shape) bool {
	class, _ := classesOf(of)
	return class == mach.Memory
}
