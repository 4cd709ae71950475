package isel

import (
	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// shape is the type of a value in the selected function.
type shape struct {
	ir.Type
	class     mach.Class
	registers regalloc.ClassID
}

var (
	nothing = shape{ir.Void, mach.Condition, mach.Status}
	word    = shape{ir.I64, mach.Int, mach.Word}
	status  = shape{ir.Bool, mach.Condition, mach.Status}
	single  = shape{ir.F32, mach.Vector, mach.Single}
	double  = shape{ir.F64, mach.Vector, mach.Double}
	quad    = shape{ir.Vec(ir.F32, 4), mach.Vector, mach.Quad}
)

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

func (s *output) shapeOf(t ir.Type) shape {
	switch s.classOf(t) {
	case mach.Int:
		return word
	case mach.Vector:
		return vectorShape(mach.RegisterBytes(t))
	}
	return s.slotShape(t)
}

func (s *output) slotShape(t ir.Type) shape {
	info := s.types.Info(t)
	if info.Kind == ir.OpaqueKind && info.Size == 0 {
		s.fail("arm64 cannot hold %s, whose size is unknown", s.types.String(t))
	}
	return shape{info.Shape, mach.Memory, regalloc.Memory}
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
func sizeOf(t ir.Type) asm.Size {
	if t.IsScalar() {
		return floatSize(t)
	}
	return asm.Vector(laneSize(t), t.Lanes())
}
