package isel

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
)

// laneMoves takes vectors in registers apart, and puts them together.
type laneMoves struct {
	*values
	conditions *conditions
}

// lane is where a lane of a new vector comes from: a lane of a vector register,
// of which a float is the first; an integer register; or, if of is none, bits.
type lane struct {
	of    value
	index uint8
	bits  uint64
}

// extracted returns a float as the lane of a vector that it was taken from, or else as itself.
func (s *laneMoves) extracted(v ir.Value) lane {
	if args := s.local(v, ir.OpExtract); len(args) == 2 && s.classOf(s.src.Type(args[0])) == mach.Vector {
		if i, ok := s.clampConstant(args[1], s.src.Type(args[0]).Lanes()); ok {
			return s.laneOf(args[0], i)
		}
	}
	return lane{of: s.value(v)}
}

// laneOf returns lane i of a scalar, or of a vector that lives in a register.
func (s *laneMoves) laneOf(v ir.Value, i int) lane {
	switch t := s.src.Type(v); {
	case s.isLiteral(v):
		return lane{bits: s.laneBits(v, i)}
	case t.IsVector():
		return lane{of: s.value(v), index: uint8(i)}
	case t == ir.Bool && s.local(v, ir.OpExtract) == nil:
		return lane{of: s.conditions.mask(v)}
	}
	l := s.extracted(v)
	if s.src.Type(v) == ir.Bool && s.class(l.of) == mach.Int {
		l.of = s.conditions.mask(v)
	}
	return l
}

// spread returns the lane that fills the vector of floats v, if v is made by spreading one.
func (s *laneMoves) spread(v ir.Value) (l lane, ok bool) {
	in := s.src.Def(v)
	if in == nil || in.Op != ir.OpConstruct && in.Op != ir.OpShuffle || s.src.Values[v].Block != s.block {
		return l, false
	}
	var buffer [4]lane
	lanes := s.lanesOf(in.Op, s.src.Args(in), buffer[:0])
	return lanes[0], lanes[0].of != none && allEqual(lanes)
}

func allEqual(lanes []lane) bool {
	return !slices.ContainsFunc(lanes, func(l lane) bool { return l != lanes[0] })
}

// lanesOf appends the lanes of a construct or a shuffle.
func (s *laneMoves) lanesOf(op ir.Op, args []ir.Value, lanes []lane) []lane {
	if op == ir.OpConstruct {
		for k, arg := range args {
			for i := range s.src.Type(arg).Lanes() {
				if k > 0 && arg == args[k-1] && s.src.Type(arg).IsScalar() {
					lanes = append(lanes, lanes[len(lanes)-1])
				} else {
					lanes = append(lanes, s.laneOf(arg, i))
				}
			}
		}
		return lanes
	}
	for _, index := range args[2:] {
		n, _ := s.src.Int(index)
		if left := s.src.Type(args[0]).Lanes(); int(n) >= left {
			lanes = append(lanes, s.laneOf(args[1], int(n)-left))
		} else {
			lanes = append(lanes, s.laneOf(args[0], int(n)))
		}
	}
	return lanes
}

// element returns lane i of a vector as a scalar.
func (s *laneMoves) element(v ir.Value, i int) value {
	return s.scalar(s.src.Type(v).Scalar(), lane{of: s.value(v), index: uint8(i)})
}

// scalar takes a scalar of type t from a vector register.
func (s *laneMoves) scalar(t ir.Type, l lane) value {
	in := asm.Inst{Op: pick(t.IsFloat(), asm.DupLane, asm.Umov), Size: laneSize(t), Amount: l.index}
	switch {
	case t.IsFloat() && l.index == 0:
		return l.of
	case t == ir.Bool:
		return s.bounded(s.immediate(asm.AndImm, asm.W, s.inst(in, word, l.of), 1), 1)
	}
	return s.bounded(s.inst(in, s.shapeOf(t), l.of), ones(widthOf(laneSize(t))))
}

// assemble makes a vector of type t. It starts from whatever has the most lanes in place, and inserts the others.
func (s *laneMoves) assemble(t ir.Type, lanes []lane) value {
	size, result := sizeOf(t), s.shapeOf(t)
	inVector := func(l lane) bool { return l.of != none && s.class(l.of) == mach.Vector }
	inPlace := func(i int, base value) bool {
		return lanes[i].of == base && (base == none || inVector(lanes[i]) && int(lanes[i].index) == i)
	}
	base, most, oneSource := none, 0, true
	var bits [4]uint64
	for i, l := range lanes {
		count := 0
		for k := range lanes {
			if inPlace(k, l.of) {
				count++
			}
		}
		if count > most || count == most && count > 0 && base == none {
			base, most = l.of, count
		}
		bits[i] = l.bits
		oneSource = oneSource && inVector(l) && l.of == lanes[0].of
	}
	first, missing := lanes[0], len(lanes)-most
	v, done := base, 0
	switch {
	case missing > 0 && allEqual(lanes):
		return s.inst(asm.Inst{Op: pick(inVector(first), asm.VDupLane, asm.VDup), Size: size, Amount: first.index}, result, first.of)
	case missing > 1 && oneSource:
		return s.permute(t, lanes)
	case missing > 1 && isZip(lanes) && inVector(first) && inVector(lanes[1]):
		return s.op(pick(first.index == 0, asm.VZip1, asm.VZip2), size, result, first.of, lanes[1].of)
	case most <= 1 && inVector(first) && inVector(lanes[1]) && first.index == lanes[1].index && first.index < 2:
		v, done = s.op(pick(first.index == 0, asm.VTrn1, asm.VTrn2), size, result, first.of, lanes[1].of), 2
	case most == 0:
		v, done = s.inst(asm.Inst{Op: pick(inVector(first), asm.VDupLane, asm.VDup), Size: size, Amount: first.index}, result, first.of), 1
	case base == none:
		v = s.vectorLiteral(t, bits)
	}
	for i := done; i < len(lanes); i++ {
		l := lanes[i]
		if done == 0 && inPlace(i, base) || done == 1 && l == first {
			continue
		}
		if l.of == none {
			l.of = s.laneLiteral(t, l.bits)
		}
		in := asm.Inst{Op: asm.Ins, Size: laneSize(t), Amount: uint8(i)}
		if l.of != zr && inVector(l) {
			in.Op, in.Imm = asm.InsLane, int64(l.index)
		}
		v = s.inst(in, result, v, l.of)
	}
	return v
}

// isZip reports whether four lanes come in turn from the same half of two vectors.
func isZip(lanes []lane) bool {
	a, b, at := lanes[0].of, lanes[1].of, lanes[0].index&^1
	return slices.Equal(lanes, []lane{{of: a, index: at}, {of: b, index: at}, {of: a, index: at + 1}, {of: b, index: at + 1}})
}

// permute makes a vector from the lanes of one other.
func (s *laneMoves) permute(t ir.Type, lanes []lane) value {
	from, bytes := lanes[0].of, uint64(1)<<laneSize(t)
	rotated := true
	var table [16]byte // for each byte of the result, the one that it comes from
	for i, l := range lanes {
		rotated = rotated && uint64(l.index) == (uint64(lanes[0].index)+uint64(i))%(16/bytes)
		for k := range bytes {
			table[uint64(i)*bytes+k] = byte(uint64(l.index)*bytes + k)
		}
	}
	switch result := s.shapeOf(t); {
	case rotated:
		return s.inst(asm.Inst{Op: asm.VExt, Size: asm.B16, Imm: int64(uint64(lanes[0].index) * bytes)}, result, from, from)
	case len(lanes) == 2 && lanes[0].index == 1 && lanes[1].index == 0:
		return s.op(asm.VRev64, asm.S2, result, from)
	default:
		low, high := binary.LittleEndian.Uint64(table[:8]), binary.LittleEndian.Uint64(table[8:])
		return s.op(asm.VTbl, sizeOf(t), result, from, s.literal(mach.Literal{Base: mach.Nowhere, Type: result, Low: low, High: high}))
	}
}
