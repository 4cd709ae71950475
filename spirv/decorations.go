package spirv

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// decoration is the key under which a decoration's first operand is kept.
type decoration struct{ id, member, kind uint32 }

// whole is the member of a decoration that is not on a member.
const whole = ^uint32(0)

// interfaceDecorations are those that say where data is. They are few, so a map holds them.
var interfaceDecorations = [...]uint32{
	spv.Block, spv.BufferBlock, spv.RowMajor, spv.ArrayStride, spv.MatrixStride, spv.Offset,
	spv.BuiltIn, spv.Location, spv.Component, spv.Binding, spv.DescriptorSet,
}

func (r *reader) readDecoration(in spv.Inst) {
	switch in.Op() {
	case spv.OpDecorate:
		r.decorate(in[1], whole, in[2:])
	case spv.OpMemberDecorate:
		r.decorate(in[1], in[2], in[3:])
	case spv.OpGroupDecorate:
		group := r.id(in[1])
		for _, target := range in[2:] {
			id := r.id(target)
			id.flags, id.marks = id.flags|group.flags, id.marks|group.marks
			r.inherit(in[1], target, whole)
		}
	case spv.OpGroupMemberDecorate:
		for i := 2; i+1 < len(in); i += 2 {
			r.inherit(in[1], in[i], in[i+1])
		}
	}
}

func (r *reader) decorate(target, member uint32, words []uint32) {
	switch id, kind := r.id(target), words[0]; {
	case slices.Contains(interfaceDecorations[:], kind):
		r.decorations[decoration{target, member, kind}] = words[min(1, len(words)-1)]
	case kind == spv.RelaxedPrecision:
		id.flags |= ir.Relaxed
	case kind == spv.NonUniform:
		id.flags |= ir.NonUniform
	case kind == spv.FPRoundingMode || kind == spv.SaturatedConversion:
		id.marks |= rounded
	}
}

func (r *reader) inherit(group, target, member uint32) {
	for _, kind := range interfaceDecorations {
		if operand, ok := r.decorations[decoration{group, whole, kind}]; ok {
			r.decorations[decoration{target, member, kind}] = operand
		}
	}
}

// decorated reports whether an id or its member has one of the interfaceDecorations.
func (r *reader) decorated(id, member, kind uint32) bool {
	_, ok := r.decorations[decoration{id, member, kind}]
	return ok
}

// operand returns the operand of one of the interfaceDecorations, or 0 if it is absent.
func (r *reader) operand(id, member, kind uint32) uint32 {
	return r.decorations[decoration{id, member, kind}]
}
