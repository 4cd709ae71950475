package spirv

import (
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// raw returns the value of an id. For a pointer, its type has the true layout of what it points to.
func (r *funcReader) raw(id uint32) ir.Value {
	switch r.kind(id) {
	case valueID:
		if info := &r.ids[id]; r.body.defines(info) {
			return ir.Value(info.index)
		}
	case constantID:
		c := &r.constants[r.ids[id].index]
		if c.owner == r.owner {
			return c.value
		}
		return r.literal(c)
	case globalID:
		return r.global(id)
	}
	at := r.id(id).at
	if at == 0 {
		r.fail("%%%d is never defined", id)
	}
	r.fail("%%%d, defined by the %s at word %d, is not a value of this function, or not yet", id, spv.Op(r.words[at]), at)
	return ir.None
}

func (r *funcReader) global(id uint32) ir.Value {
	index := r.ids[id].index
	cached := &r.globals[index]
	if cached.owner != r.owner {
		*cached = cachedValue{r.b.Global(int(index)), r.owner}
		r.b.Def(cached.value).ID = id
	}
	return cached.value
}

// layoutCast names the opaque instruction that gives a pointer its declared type.
const layoutCast = "spirv.cast"

// value returns the value of an id, with the type that the module declares for it.
func (r *funcReader) value(id uint32) ir.Value {
	v := r.raw(id)
	if info := &r.ids[id]; info.marks&relaid != 0 {
		return r.pin(r.b.Opaque(layoutCast, r.typeAt(r.words[info.at+1]).value, v))
	}
	return v
}

// values returns the values of ids in a slice that is good until the next call.
func (r *funcReader) values(ids []uint32) []ir.Value {
	r.args = r.args[:0]
	for _, id := range ids {
		r.args = append(r.args, r.value(id))
	}
	return r.args
}

// number returns an i32 literal.
func (r *funcReader) number(n uint32) ir.Value {
	if n >= uint32(len(r.numbers)) {
		return r.b.Const(ir.I32, uint64(n))
	}
	if r.numbers[n] == ir.None {
		r.numbers[n] = r.b.Const(ir.I32, uint64(n))
	}
	return r.numbers[n]
}

// pin marks a value that the module has no instruction for, so it gets no register.
func (r *funcReader) pin(v ir.Value) ir.Value {
	r.b.Def(v).Flags |= ir.Pinned
	return v
}

// result reserves the value that an instruction defines, or returns None if there is none.
func (r *funcReader) result(in spv.Inst) ir.Value {
	if in.Op().Info().Result != 2 {
		return ir.None
	}
	return r.resultOfType(in, r.typeAt(in[1]))
}

func (r *funcReader) resultOfType(in spv.Inst, t *typeInfo) ir.Value {
	if t.value == ir.Void {
		return ir.None
	}
	return r.describe(r.b.Reserve(t.value), in, t)
}

// describe makes v the value of an instruction's result id, which has the type t.
func (r *funcReader) describe(v ir.Value, in spv.Inst, t *typeInfo) ir.Value {
	id, def := &r.ids[in[2]], &r.f.Values[v]
	r.qualify(def, t, id.flags)
	def.ID, id.kind, id.index = in[2], valueID, int32(v)
	if id.name != 0 {
		r.b.SetHint(v, r.nameOf(in[2]))
	}
	return v
}

func (r *reader) qualify(def *ir.ValueDef, t *typeInfo, flags ir.Flags) {
	def.Class, def.Flags = t.class, flags
	if t.traits&r.banned != 0 {
		def.Flags |= ir.Pinned
	}
}

// forward makes an instruction's result another name for v, unless its decorations need an instruction to sit on.
func (r *funcReader) forward(in spv.Inst, v ir.Value, t *typeInfo, significant ir.Flags) {
	id := &r.ids[in[2]]
	if id.flags&significant != 0 || r.f.Type(v) != t.value {
		r.emit(ir.OpCopy, in, v)
		return
	}
	id.kind, id.index = valueID, int32(v)
	r.aliases = append(r.aliases, in[2])
	if id.name != 0 && r.f.Values[v].Hint == 0 && r.f.Values[v].Variable == 0 && !r.f.Values[v].IsLiteral() {
		r.b.SetHint(v, r.nameOf(in[2]))
	}
}

func (r *funcReader) emit(op ir.Op, in spv.Inst, args ...ir.Value) {
	result := r.result(in)
	if op == ir.OpUpdate {
		r.b.Def(result).Flags |= ir.Exclusive
	}
	r.b.Emit(op, result, 0, args...)
}
