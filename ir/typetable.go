package ir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/coalesce/coalesce/internal/round"
)

// Types interns the types of a module. It is safe for concurrent use.
type Types struct {
	infos    atomic.Pointer[[]TypeInfo]      // append-only, so readers need no lock
	pointers atomic.Pointer[[]atomic.Uint32] // by pointee, those that Pointer has returned; written under the lock
	mutex    sync.Mutex
	byKey    map[string]Type
}

// builtinTypes is the start of every table. It is never written, as it has no room to append to.
var builtinTypes = sync.OnceValue(func() *[]TypeInfo {
	infos := make([]TypeInfo, firstCustom)
	for t := range firstCustom {
		info := &infos[t]
		switch columns, rows := t.Dims(); {
		case t.IsScalar():
			size := (t.Bits() + 7) / 8
			*info = TypeInfo{TypeDef: TypeDef{Kind: ScalarKind}, Size: size, Align: size, payload: size, scalars: 1}
			if t == Bool {
				info.payload = 4
			}
		case t.IsVector():
			*info = layOutElements(infos, TypeDef{Kind: VectorKind, Elem: t.Scalar(), Len: t.Lanes()})
		case t.IsMatrix():
			*info = layOutElements(infos, TypeDef{Kind: MatrixKind, Elem: Vec(t.Scalar(), rows), Len: columns})
		}
		info.Shape, info.Words = t, max(1, (info.payload+3)/4)
	}
	return &infos
})

func newTypes() *Types {
	types := &Types{byKey: map[string]Type{}}
	types.infos.Store(builtinTypes())
	return types
}

// Info describes t, which must come from this table.
func (ts *Types) Info(t Type) *TypeInfo { return &(*ts.infos.Load())[t] }

// Len returns the number of types so far; every id is below it.
func (ts *Types) Len() int { return len(*ts.infos.Load()) }

// Array returns the type [n]elem.
func (ts *Types) Array(elem Type, n int) (Type, error) {
	if n < 1 {
		return Invalid, errors.New("an array needs at least one element")
	}
	return ts.Intern(TypeDef{Kind: ArrayKind, Elem: elem, Len: n})
}

// Struct returns the struct of the given fields. The name may be empty.
func (ts *Types) Struct(name string, fields ...Type) (Type, error) {
	return ts.Intern(TypeDef{Kind: StructKind, Name: name, Fields: fields})
}

// Pointer returns the type ptr<pointee>. Asking again takes no lock.
func (ts *Types) Pointer(pointee Type) (Type, error) {
	if known := ts.pointers.Load(); known != nil && int(pointee) < len(*known) {
		if t := Type((*known)[pointee].Load()); t != Invalid {
			return t, nil
		}
	}
	t, err := ts.Intern(TypeDef{Kind: PointerKind, Elem: pointee})
	if err == nil {
		ts.notePointer(pointee, t)
	}
	return t, err
}

func (ts *Types) notePointer(pointee, pointer Type) {
	ts.mutex.Lock()
	defer ts.mutex.Unlock()
	known := ts.pointers.Load()
	if known == nil || int(pointee) >= len(*known) {
		larger := make([]atomic.Uint32, 2*ts.Len())
		if known != nil {
			copy(larger, *known)
		}
		known = &larger
		ts.pointers.Store(known)
	}
	(*known)[pointee].Store(uint32(pointer))
}

// Opaque returns a type of which only the name and the size in bytes (0 if unknown) are known.
func (ts *Types) Opaque(name string, size int) (Type, error) {
	return ts.Intern(TypeDef{Kind: OpaqueKind, Name: name, Len: size})
}

// Intern returns the id of the type that def describes, or an error if it is
// malformed or past a limit.
func (ts *Types) Intern(def TypeDef) (Type, error) {
	if vector := Vec(def.Elem, def.Len); def.Kind == VectorKind && def.Stride == 0 && vector.IsVector() {
		return vector, nil
	}
	ts.mutex.Lock()
	defer ts.mutex.Unlock()
	// A type is also filed as it was asked for, so that asking again skips the layout.
	key := appendKey(make([]byte, 0, 64), &def)
	if t, ok := ts.byKey[string(key)]; ok {
		return t, nil
	}
	t, err := ts.intern(def)
	if err == nil {
		ts.byKey[string(key)] = t
	}
	return t, err
}

func (ts *Types) intern(def TypeDef) (Type, error) {
	info, err := layOut(*ts.infos.Load(), def)
	if err != nil {
		return Invalid, err
	}
	if !info.MemoryOnly {
		switch def.Kind {
		case VectorKind:
			return Vec(def.Elem, def.Len), nil
		case MatrixKind:
			return Mat(def.Elem.Scalar(), def.Len, def.Elem.Lanes()), nil
		}
	}
	key := string(appendKey(nil, &info.TypeDef))
	if t, ok := ts.byKey[key]; ok {
		return t, nil
	}
	if shape, same := ts.shapeOf(&info); !same {
		if info.Shape, err = ts.intern(shape); err != nil {
			return Invalid, err
		}
	}
	t := Type(ts.Len())
	if info.Shape == Invalid {
		info.Shape = t
	}
	infos := append(*ts.infos.Load(), info)
	ts.infos.Store(&infos)
	ts.byKey[key] = t
	return t, nil
}

// shapeOf strips names and layout, and reports whether that changed nothing.
func (ts *Types) shapeOf(info *TypeInfo) (shape TypeDef, same bool) {
	if !info.IsComposite() {
		return shape, true
	}
	shape = TypeDef{Kind: info.Kind, Len: info.Len, Elem: ts.Info(info.Elem).Shape}
	for _, field := range info.Fields {
		shape.Fields = append(shape.Fields, ts.Info(field).Shape)
	}
	return shape, info.Name == "" && shape.Elem == info.Elem && slices.Equal(shape.Fields, info.Fields) &&
		naturallyLaidOut(*ts.infos.Load(), &info.TypeDef)
}

func appendKey(key []byte, def *TypeDef) []byte {
	for _, n := range [...]int{int(def.Kind), int(def.Elem), def.Len, def.Stride, len(def.Fields), len(def.Offsets)} {
		key = binary.AppendUvarint(key, uint64(n))
	}
	for _, field := range def.Fields {
		key = binary.AppendUvarint(key, uint64(field))
	}
	for _, offset := range def.Offsets {
		key = binary.AppendUvarint(key, uint64(offset))
	}
	return append(key, def.Name...)
}

func layOut(infos []TypeInfo, def TypeDef) (info TypeInfo, err error) {
	if err := checkTypeDef(infos, &def); err != nil {
		return info, err
	}
	switch def.Kind {
	case PointerKind:
		info = TypeInfo{TypeDef: TypeDef{Kind: PointerKind, Elem: def.Elem}, Size: 8, Align: 8, payload: 8, scalars: 1, depth: infos[def.Elem].depth + 1}
	case OpaqueKind:
		def = TypeDef{Kind: OpaqueKind, Name: def.Name, Len: def.Len}
		info = TypeInfo{TypeDef: def, Size: def.Len, Align: min(8, max(1, def.Len&-def.Len)), payload: def.Len, scalars: 1}
	case StructKind:
		info = layOutFields(infos, def)
	default:
		info = layOutElements(infos, def)
	}
	info.Words = max(1, (info.payload+3)/4)
	info.MemoryOnly = info.MemoryOnly || info.IsComposite() && !naturallyLaidOut(infos, &info.TypeDef)
	switch {
	case info.depth > MaxTypeDepth:
		err = errTypeDepth()
	case max(info.Size, info.scalars) > MaxTypeSize:
		err = errTypeSize()
	}
	return info, err
}

func errTypeDepth() error { return fmt.Errorf("type nests past the limit of %d levels", MaxTypeDepth) }
func errTypeSize() error {
	return fmt.Errorf("type is past the size limit of %d bytes or scalars", MaxTypeSize)
}

func checkTypeDef(infos []TypeInfo, def *TypeDef) error {
	parts := def.Fields
	if def.Kind != StructKind && def.Kind != OpaqueKind {
		parts = []Type{def.Elem}
	}
	for _, part := range parts {
		if part <= Void || int(part) >= len(infos) {
			return errors.New("a part of the type is void or not a type")
		}
	}
	for _, n := range append([]int{def.Len, def.Stride}, def.Offsets...) {
		if n < 0 || n > MaxTypeSize {
			return errTypeSize()
		}
	}
	switch {
	case def.Kind < VectorKind || def.Kind > OpaqueKind:
		return errors.New("only composite, pointer and opaque types can be interned")
	case def.Kind == VectorKind && !Vec(def.Elem, def.Len).IsVector():
		return errors.New("a vector has 2 to 4 scalar lanes")
	case def.Kind == MatrixKind && Mat(infos[def.Elem].Shape.Scalar(), def.Len, infos[def.Elem].Shape.Lanes()) == Invalid:
		return errors.New("a matrix has 2 to 4 columns of 2 to 4 floats")
	case def.Offsets != nil && len(def.Offsets) != len(def.Fields):
		return errors.New("either every field has an offset or none has")
	}
	return nil
}

func layOutElements(infos []TypeInfo, def TypeDef) TypeInfo {
	elem := &infos[def.Elem]
	def.Fields, def.Offsets = nil, nil
	if def.Kind != ArrayKind {
		def.Name = ""
	}
	if def.Stride == 0 {
		def.Stride = elem.Size
	}
	info := TypeInfo{
		TypeDef: def, Align: elem.Align, MemoryOnly: elem.MemoryOnly || def.Len == 0,
		payload: def.Len * elem.payload, scalars: max(1, def.Len) * elem.scalars, depth: elem.depth + 1,
	}
	if def.Len > 0 {
		info.Size = (def.Len-1)*def.Stride + elem.Size
	}
	return info
}

func layOutFields(infos []TypeInfo, def TypeDef) TypeInfo {
	natural := naturalOffsets(infos, def.Fields)
	info := TypeInfo{TypeDef: TypeDef{Kind: StructKind, Name: def.Name, Fields: slices.Clone(def.Fields), Offsets: natural}, Align: 1}
	if def.Offsets != nil {
		info.Offsets = slices.Clone(def.Offsets)
	}
	for i, t := range def.Fields {
		field := &infos[t]
		info.Size, info.Align = max(info.Size, info.Offsets[i]+field.Size), max(info.Align, field.Align)
		info.payload += field.payload
		info.scalars += field.scalars
		info.depth = max(info.depth, field.depth+1)
		info.MemoryOnly = info.MemoryOnly || field.MemoryOnly
	}
	// An empty struct counts as a scalar, or a type could hold 2^60 of them.
	info.scalars = max(1, info.scalars)
	if slices.Equal(info.Offsets, natural) {
		info.Size = round.Up(info.Size, info.Align)
	}
	return info
}

func naturalOffsets(infos []TypeInfo, fields []Type) []int {
	offsets, end := make([]int, len(fields)), 0
	for i, t := range fields {
		offsets[i] = round.Up(end, infos[t].Align)
		end = offsets[i] + infos[t].Size
	}
	return offsets
}

// naturallyLaidOut looks at the outermost level of a composite only.
func naturallyLaidOut(infos []TypeInfo, def *TypeDef) bool {
	if def.Kind == StructKind {
		return slices.Equal(def.Offsets, naturalOffsets(infos, def.Fields))
	}
	return def.Stride == infos[def.Elem].Size
}
