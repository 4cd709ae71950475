package spirv

import (
	"encoding/binary"
	"slices"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// constant is a constant of the module, with specialisation constants at their defaults or as Options.Spec sets them.
type constant struct {
	kind  ir.ValueKind // Const, Composite, Zero, Undef, or Reserved if its value is not known
	fixed bool         // is an OpConstant, which no specialisation can change
	id    uint32       // 0 for a part that folding made
	typ   *typeInfo
	bits  uint64
	parts []int32 // in constants
	cachedValue
}

// cachedValue is what a constant or a global is in the function that last used it.
type cachedValue struct {
	value ir.Value
	owner int32
}

const (
	maxReplicated    = 1 << 10  // parts of a replicated constant that are spelled out
	maxRepeatedParts = 1 << 21  // of constants, which each function that uses them has to itself
	maxInitBytes     = 64 << 20 // in the initialisers of all globals
)

func (r *reader) constantAt(id uint32) *constant {
	return &r.constants[r.indexOf(id, constantID, "constant")]
}

// isFixed reports whether id is a scalar constant that no specialisation can change.
func (m *Module) isFixed(id uint32) bool {
	return m.kind(id) == constantID && m.constants[m.ids[id].index].fixed
}

func (r *reader) addConstant(c constant) int32 {
	r.constants = append(r.constants, c)
	r.hasUnknown = r.hasUnknown || c.kind == ir.Reserved
	return int32(len(r.constants) - 1)
}

func scalarConstant(t *typeInfo, bits uint64) constant {
	if !t.value.IsScalar() {
		return constant{typ: t}
	}
	return constant{kind: ir.Const, typ: t, bits: ir.Truncate(t.value, bits)}
}

func zeroConstant(t *typeInfo) constant {
	if t.value.IsScalar() {
		return scalarConstant(t, 0)
	}
	return constant{kind: ir.Zero, typ: t}
}

func (r *reader) readConstant(in spv.Inst) {
	t := r.typeAt(in[1])
	c := constant{typ: t}
	if op := in.Op(); op == spv.OpSpecConstant || op == spv.OpSpecConstantTrue || op == spv.OpSpecConstantFalse {
		r.specialise(in, t)
	}
	switch in.Op() {
	case spv.OpUndef:
		c.kind = ir.Undef
	case spv.OpConstantNull, spv.OpConstantFalse, spv.OpSpecConstantFalse:
		c = zeroConstant(t)
	case spv.OpConstantTrue, spv.OpSpecConstantTrue:
		c = scalarConstant(t, 1)
	case spv.OpConstant, spv.OpSpecConstant:
		c = scalarConstant(t, wideLiteral(in[3:]))
		c.fixed = in.Op() == spv.OpConstant && c.kind == ir.Const
	case spv.OpConstantComposite, spv.OpSpecConstantComposite:
		c = r.compositeConstant(t, r.constantIndices(in[3:]))
	case spv.OpConstantCompositeReplicateEXT, spv.OpSpecConstantCompositeReplicateEXT:
		c = r.compositeConstant(t, slices.Repeat(r.constantIndices(in[3:4]), min(r.IR.Types.Info(t.value).Parts(), maxReplicated)))
	case spv.OpSpecConstantOp:
		c = r.fold(t, spv.Op(in[3]), in[4:])
	}
	c.id = in[2]
	r.declare(c.id, constantID, int(r.addConstant(c)))
}

// wideLiteral returns the number in one or two words.
func wideLiteral(words []uint32) uint64 {
	if len(words) > 1 {
		return uint64(words[1])<<32 | uint64(words[0])
	}
	return uint64(words[0])
}

// constantIndices returns nil unless each id is a constant of known value.
func (r *reader) constantIndices(ids []uint32) []int32 {
	indices := make([]int32, len(ids))
	for i, id := range ids {
		if r.kind(id) != constantID || r.constantAt(id).kind == ir.Reserved {
			return nil
		}
		indices[i] = r.ids[id].index
	}
	return indices
}

func (r *reader) compositeConstant(t *typeInfo, parts []int32) constant {
	if t.parts == nil || len(parts) != r.IR.Types.Info(t.value).Parts() {
		return constant{typ: t}
	}
	for i, part := range parts {
		if c := &r.constants[part]; c.kind == ir.Reserved || c.typ.value != r.partType(t, uint64(i)).value {
			return constant{typ: t}
		}
	}
	return constant{kind: ir.Composite, typ: t, parts: parts}
}

// initialBytes returns the contents that a constant gives a global, or nil for zeros.
func (r *reader) initialBytes(c *constant) []byte {
	if c.kind == ir.Zero || c.kind == ir.Undef {
		return nil
	}
	size := r.IR.Types.Info(c.typ.value).Size
	r.initBytes += size
	if r.initBytes > maxInitBytes {
		r.fail("the initialisers of globals are past the limit of %d bytes", maxInitBytes)
	}
	data := make([]byte, size)
	r.putConstant(data, c)
	return data
}

func (r *reader) putConstant(data []byte, c *constant) {
	info := r.IR.Types.Info(c.typ.value)
	if c.kind == ir.Const {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], c.bits)
		copy(data, word[:info.Size])
	}
	for i := 0; i < len(c.parts) && info.Size > 0; i++ {
		_, offset := info.Part(i)
		r.putConstant(data[offset:], &r.constants[c.parts[i]])
	}
}

// literal returns a constant as a value of the function at hand. One whose
// value is not known becomes an opaque instruction in the entry block.
func (r *funcReader) literal(c *constant) ir.Value {
	if c.owner == r.owner {
		return c.value
	}
	switch b, t := r.b, c.typ.value; c.kind {
	case ir.Const:
		c.value = b.Const(t, c.bits)
	case ir.Zero:
		c.value = b.Zero(t)
	case ir.Undef:
		c.value = b.Undef(t)
	case ir.Composite:
		r.literalParts += len(c.parts)
		if r.literalParts > len(r.words)+maxRepeatedParts {
			r.fail("the functions repeat parts of constants past the limit of %d", maxRepeatedParts)
		}
		parts := make([]ir.Value, len(c.parts))
		for i, part := range c.parts {
			parts[i] = r.literal(&r.constants[part])
		}
		c.value = b.Composite(t, parts...)
	default:
		block := b.Block()
		b.SetBlock(ir.Entry)
		c.value = r.pin(b.Opaque(spv.Op(r.words[r.ids[c.id].at]).String(), t))
		b.SetBlock(block)
	}
	def := r.b.Def(c.value)
	def.ID, def.Class, c.owner = c.id, c.typ.class, r.owner
	return c.value
}
