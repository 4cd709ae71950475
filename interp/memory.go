package interp

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// A pointer is the number of an object above an offset into it, so that no
// access can leave its object. Object 0, that of the null pointer, is empty.
const (
	offsetBits   = 40
	localsObject = 1
	firstGlobal  = 2
)

func pointerTo(object, offset int) uint64 { return uint64(object)<<offsetBits | uint64(offset) }

// bytesAt returns the memory from a pointer to the end of its object.
func (m *Machine) bytesAt(t *thread, pointer uint64) []byte {
	var object []byte
	switch global := int(pointer>>offsetBits) - firstGlobal; {
	case global == localsObject-firstGlobal:
		object = t.locals
	case global < 0 || global >= len(m.globals):
	case t.own != nil && t.own[global] != nil:
		object = t.own[global]
	default:
		object = m.globals[global]
	}
	return from(object, int(pointer&(1<<offsetBits-1)))
}

func from(data []byte, offset int) []byte { return data[min(offset, len(data)):] }

func (m *Machine) length(t *thread, array uint64, stride int32) int {
	return min(len(m.bytesAt(t, array))/int(max(1, stride)), math.MaxInt32)
}

// element returns the address of an element of an array sized at run time. One out of range has no memory.
func (m *Machine) element(t *thread, array, index uint64, stride int32) uint64 {
	if index >= uint64(m.length(t, array, stride)) {
		return 0
	}
	return array + index*uint64(stride)
}

func (m *Machine) isStorage(pointer uint64) bool {
	global := int(pointer>>offsetBits) - firstGlobal
	return global >= 0 && global < len(m.globals) && m.module.Globals[global].Space == ir.Storage
}

// load fills words with the value of type t at the start of data. Scalars past its end read as zero.
func load(types *ir.Types, words []uint64, t ir.Type, data []byte) {
	if (t == ir.F32 || t == ir.I32) && len(data) >= 4 {
		words[0] = uint64(binary.LittleEndian.Uint32(data))
		return
	}
	eachWord(types, t, 0, func(t ir.Type, offset, size int) {
		var word [8]byte
		if offset+size <= len(data) {
			copy(word[:], data[offset:offset+size])
		}
		words[0] = binary.LittleEndian.Uint64(word[:])
		if t == ir.Bool {
			words[0] = min(words[0], 1)
		}
		words = words[1:]
	})
}

// store writes a value of type t at the start of data. Scalars past its end are dropped.
func store(types *ir.Types, data []byte, t ir.Type, words []uint64) {
	if (t == ir.F32 || t == ir.I32) && len(data) >= 4 {
		binary.LittleEndian.PutUint32(data, uint32(words[0]))
		return
	}
	eachWord(types, t, 0, func(_ ir.Type, offset, size int) {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], words[0])
		words = words[1:]
		if offset+size <= len(data) {
			copy(data[offset:offset+size], word[:])
		}
	})
}

// isUnsized reports whether t holds an opaque value of unknown size. The parts of a type come before it.
func (m *Machine) isUnsized(t ir.Type) bool {
	unsized := func(part ir.Type) bool { return m.unsized[part] }
	for next := ir.Type(len(m.unsized)); next <= t; next++ {
		info := m.types.Info(next)
		m.unsized = append(m.unsized, info.Kind == ir.OpaqueKind && info.Size == 0 ||
			info.Kind == ir.ArrayKind && unsized(info.Elem) || slices.ContainsFunc(info.Fields, unsized))
	}
	return unsized(t)
}

func (m *Machine) unsizedError(t ir.Type) error {
	return fmt.Errorf("memory cannot hold %s, because an opaque type's size is not given", m.types.String(t))
}

// allocate gives a global its initial memory, unless it has some.
func (m *Machine) allocate(global int) error {
	g := &m.module.Globals[global]
	size := m.types.Info(g.Type).Size
	switch {
	case m.globals[global] != nil:
		return nil
	case g.Space == ir.Foreign:
		return &ir.Error{Msg: fmt.Sprintf("cannot run code that uses the foreign global @%s%s", g.Name, g.Unplaceable())}
	case !m.reserve(size):
		return &ir.Error{Msg: fmt.Sprintf("global @%s is past the memory limit of %d bytes", g.Name, m.options.MaxMemory)}
	}
	m.globals[global] = make([]byte, size)
	copy(m.globals[global], g.Init)
	return nil
}

// Bind makes data the memory of the uniform, storage or handle globals with
// the given set and binding. The code reads and writes data itself, whose length
// sizes a run-time array. A global that is not bound has zeroed memory of its own.
func (m *Machine) Bind(set, binding uint32, data []byte) {
	for i, g := range m.module.Globals {
		if (g.Space == ir.Uniform || g.Space == ir.Storage || g.Space == ir.Handle) && g.Set == set && g.Binding == binding {
			m.SetMemory(i, data)
		}
	}
}

// Push makes data the memory of the push constants.
func (m *Machine) Push(data []byte) {
	for i, g := range m.module.Globals {
		if g.Space == ir.Push {
			m.SetMemory(i, data)
		}
	}
}

// SetMemory makes data the memory of the global with the given index in the module.
func (m *Machine) SetMemory(global int, data []byte) {
	m.globals[global] = data
	if data == nil {
		m.globals[global] = []byte{}
	}
}

// Memory returns the memory of the global with the given index in the module.
func (m *Machine) Memory(global int) ([]byte, error) {
	if global < 0 || global >= len(m.globals) {
		return nil, fmt.Errorf("there is no global %d", global)
	}
	err := m.allocate(global)
	return m.globals[global], err
}

// Read returns the contents of a global. A run-time array in it counts as empty.
func (m *Machine) Read(global int) (Value, error) {
	data, err := m.Memory(global)
	if err != nil {
		return Value{}, err
	}
	t := m.module.Globals[global].Type
	if m.isUnsized(t) {
		return Value{}, m.unsizedError(t)
	}
	v := Value{m.types.Info(t).Shape, make([]uint64, m.width(t))}
	load(m.types, v.Bits, t, data)
	return v, nil
}

// Write sets the contents of a global.
func (m *Machine) Write(global int, v Value) error {
	data, err := m.Memory(global)
	if err != nil {
		return err
	}
	g := &m.module.Globals[global]
	if m.isUnsized(g.Type) {
		return m.unsizedError(g.Type)
	}
	if m.types.Info(v.Type).Shape != m.types.Info(g.Type).Shape || !m.fits(v, v.Type) {
		return fmt.Errorf("global @%s needs a value of type %s", g.Name, m.types.String(g.Type))
	}
	store(m.types, data, g.Type, v.Bits)
	return nil
}

// Location returns the index of the first input or output global at a location, or -1.
func (m *Machine) Location(space ir.Space, location uint32) int {
	return slices.IndexFunc(m.module.Globals, func(g ir.Global) bool { return g.Space == space && g.BuiltIn == "" && g.Location == location })
}

// BuiltIn returns the index of the first global that is the named built-in, or -1.
func (m *Machine) BuiltIn(name string) int {
	return slices.IndexFunc(m.module.Globals, func(g ir.Global) bool { return g.BuiltIn == name })
}
