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

// keptDecorations are those that the reader looks up. They are few, so a map holds them.
var keptDecorations = [...]uint32{
	spv.Block, spv.BufferBlock, spv.RowMajor, spv.ArrayStride, spv.MatrixStride, spv.Offset,
	spv.BuiltIn, spv.Location, spv.Component, spv.Binding, spv.DescriptorSet,
	spv.SpecID, spv.VolatileDecoration, spv.FPRoundingMode, spv.SaturatedConversion, spv.LinkageAttributes,
}

func (r *reader) readDecoration(in spv.Inst) {
	switch in.Op() {
	case spv.OpDecorate, spv.OpDecorateId, spv.OpDecorateString:
		r.decorate(in[1], whole, in[2:])
	case spv.OpMemberDecorate, spv.OpMemberDecorateIdEXT, spv.OpMemberDecorateString:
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
	id, kind := r.id(target), words[0]
	if slices.Contains(keptDecorations[:], kind) {
		r.decorations[decoration{target, member, kind}] = words[min(1, len(words)-1)]
	}
	switch kind {
	case spv.RelaxedPrecision:
		id.flags |= ir.Relaxed
	case spv.NonUniform:
		id.flags |= ir.NonUniform
	case spv.FPRoundingMode, spv.SaturatedConversion:
		id.marks |= rounded
	case spv.VolatileDecoration:
		id.marks |= volatile
		r.hasVolatile = true
	default:
		r.vet(ir.WholeModule, decorationKinds, kind)
	}
}

func (r *reader) inherit(group, target, member uint32) {
	for _, kind := range keptDecorations {
		if operand, ok := r.decorations[decoration{group, whole, kind}]; ok {
			r.decorations[decoration{target, member, kind}] = operand
		}
	}
}

// decorated reports whether an id or its member has one of the keptDecorations.
func (r *reader) decorated(id, member, kind uint32) bool {
	_, ok := r.decorations[decoration{id, member, kind}]
	return ok
}

// operand returns the operand of one of the keptDecorations, or 0 if it is absent.
func (r *reader) operand(id, member, kind uint32) uint32 {
	return r.decorations[decoration{id, member, kind}]
}
