package simplify

import (
	"slices"

	"github.com/coalesce/coalesce/internal/pass/fold"
	"github.com/coalesce/coalesce/ir"
)

// memory makes the instructions that work on it. A load is shared with an equal
// one that saw the same version, and every effect starts a new version.
type memory struct {
	*fold.Builder
	version, versions uint32
	effects           []value // the instructions that must run
	path              []value
	err               error
}

func (m *memory) reset(b *fold.Builder) {
	m.Builder, m.versions, m.effects, m.err = b, 0, m.effects[:0], nil
}

func (m *memory) newVersion() {
	m.versions++
	m.version = m.versions
}

// instr takes any instruction that is neither arithmetic nor a terminator.
func (m *memory) instr(op ir.Op, t ir.Type, args []value) value {
	switch op {
	case ir.OpAccess:
		return m.access(args[0], args[1:]...)
	case ir.OpArrayLen:
		if n := m.pointee(args[0]).Len; n > 0 {
			return m.Index(n)
		}
		return m.Pure(op, t, args...)
	case ir.OpLoad:
		return m.load(t, args[0])
	case ir.OpAtomicLoad:
		return m.loadEach(t, args[0])
	case ir.OpStore:
		m.store(args[0], args[1])
	case ir.OpAtomicStore:
		m.storeEach(args[0], args[1])
	default:
		return m.effect(op, t, args...)
	}
	return none
}

func (m *memory) effect(op ir.Op, t ir.Type, args ...value) value {
	m.newVersion()
	v := m.Fixed(op, t, args...)
	if op.HasEffects() {
		m.effects = append(m.effects, v)
	}
	return m.Explode(v)
}

func (m *memory) pointee(pointer value) *ir.TypeInfo {
	return m.Types.Info(m.Types.Info(m.Type(pointer)).Elem)
}

// pointerTo leaves a failure in m.err, which ends the pass.
func (m *memory) pointerTo(t ir.Type) ir.Type {
	pointer, err := m.Types.Pointer(t)
	if err != nil {
		m.err = err
	}
	return pointer
}

// access ends a chain at each index that is not a literal, so that the address
// up to there can be shared and hoisted, and joins chains of literals.
func (m *memory) access(pointer value, indices ...value) value {
	isVariable := func(v value) bool { return !m.IsLiteral(v) }
	readOnly := m.Nodes[pointer].ReadOnly
	for len(indices) > 0 {
		n := len(indices)
		if i := slices.IndexFunc(indices, isVariable); i >= 0 {
			n = i + 1
		}
		if args := m.Args(pointer); m.Op(pointer) == ir.OpAccess && !isVariable(args[len(args)-1]) {
			m.path = append(m.path[:0], args...)
		} else {
			m.path = append(m.path[:0], pointer)
		}
		var part ir.Type
		m.path, part = m.AppendPath(m.path, m.Types.Info(m.Type(pointer)).Elem, indices[:n])
		pointer = m.Number(ir.OpAccess, ir.Result, m.pointerTo(part), 0, m.path)
		m.Nodes[pointer].ReadOnly = readOnly
		indices = indices[n:]
	}
	return pointer
}

func (m *memory) load(t ir.Type, pointer value) value {
	switch pointee := m.pointee(pointer); {
	case pointee.MemoryOnly || m.IsSplit(t):
		return m.Build(t, func(i int) value { return m.load(m.PartType(t, i), m.access(pointer, m.Index(i))) })
	case pointee.IsComposite() && !t.IsVector():
		return m.Fixed(ir.OpLoad, t, pointer)
	case m.Nodes[pointer].ReadOnly:
		return m.Pure(ir.OpLoad, t, pointer)
	}
	return m.Number(ir.OpLoad, ir.Result, t, uint64(m.version), []value{pointer})
}

func (m *memory) store(pointer, v value) {
	pointee := m.pointee(pointer)
	if !pointee.MemoryOnly && !m.IsSplit(m.Type(v)) {
		m.effect(ir.OpStore, ir.Invalid, pointer, v)
		return
	}
	for i := range pointee.Parts() {
		m.store(m.access(pointer, m.Index(i)), m.Part(v, i))
	}
}

// loadEach is atomic.load of any type: each scalar is read once, in order.
func (m *memory) loadEach(t ir.Type, pointer value) value {
	switch {
	case t.IsScalar():
		return m.effect(ir.OpAtomicLoad, t, pointer)
	case !m.pointee(pointer).IsComposite():
		return m.effect(ir.OpLoad, t, pointer)
	}
	return m.Build(t, func(i int) value { return m.loadEach(m.PartType(t, i), m.access(pointer, m.Index(i))) })
}

func (m *memory) storeEach(pointer, v value) {
	pointee := m.pointee(pointer)
	switch {
	case m.Type(v).IsScalar():
		m.effect(ir.OpAtomicStore, ir.Invalid, pointer, v)
	case !pointee.IsComposite():
		m.store(pointer, v)
	}
	for i := range pointee.Parts() {
		m.storeEach(m.access(pointer, m.Index(i)), m.Part(v, i))
	}
}
