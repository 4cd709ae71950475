package regalloc

import (
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

// part is what one place holds of a value. The allocator works on parts alone: they live,
// move and spill one by one, and a tuple is only a demand that some lie together for an instruction.
type part int32

const noPart part = 0

const noFile FileID = -1

// partInfo is what the analyses find out about a part.
type partInfo struct {
	alias   part   // the part that it is a mere name for, or itself
	group   part   // the first member of its group; noPart if it is never stored, or is a dead parameter
	defined moment // 0 until its definition is met; -1 if it needs none
	block   Block

	birth, firstGap, death reach.Point // where its live intervals start, where the first ends, and where the last does

	uses  Span  // of function.uses; until those are sorted, its end is their number
	wish  place // a register in which an instruction wants it
	feeds part  // a parameter, in another group, whose argument it is

	position int32 // for a parameter: among the passes of each edge to it
	remakes  Value // for a remade part: its own value, or the one that it is a copy from

	value         Value
	bytes         int32
	unit          ClassID // the shape of any one place of its file
	file          FileID
	offset        uint8 // in its value, in halves of a register
	remakesOffset uint8
	kind          ValueKind
	traits        traits
}

type traits uint16

const (
	isCheap    traits = 1 << iota // remade as cheaply as it is moved
	isParam                       // of its block
	isTerminal                    // a result of a terminator
	isRead                        // by an instruction, perhaps through parameters
	isOptional                    // read by an operand that can do without it
	isRequired                    // read by one that cannot
	isDirect                      // first read in its wish, in its own block and before any call
	isSingle                      // all of its value, and any register will do for that
	isTracked                     // package reach knows of it; any other is live from its birth to its death, in its own block
	isInTuple                     // has a position in a tuple already
)

func (p *partInfo) is(t traits) bool { return p.traits&t != 0 }

func (p *partInfo) onlyOptional() bool { return p.traits&(isOptional|isRequired) == isOptional }

// partTable numbers the parts of a function, value by value. The two sides share it.
type partTable struct {
	f      *Func
	layout *layout
	parts  []partInfo
	first  []part // by value, and one more
}

func (t *partTable) build(f *Func) error {
	t.f, t.layout = f, f.Machine.layoutFor(f)
	t.first = scratch.Sized(t.first, len(f.Values)+1)
	first, shapes, next := t.first, t.layout.shapes[:len(f.Machine.Classes)], part(1)
	for v := 1; v < len(f.Values); v++ {
		def := &f.Values[v]
		if def.Kind > Remade || uint(def.Class) >= uint(len(shapes)) {
			if err := f.checkValue(Value(v)); err != nil {
				return err
			}
		}
		first[v] = next
		next++
		if def.Class != Memory {
			next += part(shapes[def.Class].size - 1)
		}
	}
	first[None], first[len(f.Values)] = noPart, next
	t.parts = scratch.Zeroed(t.parts, int(next))
	t.describe()
	return nil
}

func (t *partTable) describe() {
	values, first, parts := t.f.Values, t.first, t.parts
	for v := 1; v < len(values); v++ {
		def, p := &values[v], first[v]
		info, shape := &parts[p], &memoryShape
		info.alias, info.value, info.kind, info.bytes = p, Value(v), def.Kind, def.Bytes
		if def.Class != Memory {
			shape = &t.layout.shapes[def.Class]
			info.bytes = shape.bytes
		}
		info.file, info.unit = shape.file, shape.unit
		if shape.plain && def.Kind != SlotAddress {
			info.traits = isSingle
		}
		if def.Kind != Computed {
			info.defined, info.block, info.remakes = -1, -1, Value(v)
			if def.Cheap {
				info.traits |= isCheap
			}
		}
		for k := range part(shape.size - 1) {
			next := &parts[p+k+1]
			*next = parts[p+k]
			next.alias++
			next.offset += shape.halves
			next.remakesOffset += shape.halves
		}
	}
}

// layoutFor halves files only for a function that has halves.
func (m *Machine) layoutFor(f *Func) *layout {
	if m.halved != nil && slices.ContainsFunc(f.Values[1:], func(def ValueDef) bool { return m.hasClass(def.Class) && m.Classes[def.Class].Halves }) {
		return m.halved
	}
	return m.whole
}

var memoryShape = shape{file: noFile, size: 1}

func (t *partTable) shapeOf(v Value) *shape {
	if class := t.f.Values[v].Class; class != Memory {
		return &t.layout.shapes[class]
	}
	return &memoryShape
}

// halves returns the width of a part that lives in registers.
func (t *partTable) halves(p part) uint8 { return uint8(3 - t.layout.files[t.parts[p].file].scale) }

// home returns where p is when it is in no register, or nowhere if it is remade.
func (t *partTable) home(p part) place {
	if group := t.parts[p].group; group != noPart {
		return t.homeOf(group)
	}
	return nowhere
}

func (t *partTable) homeOf(group part) place { return t.layout.firstHome() + place(group) }

func (t *partTable) firstSlot() place { return t.homeOf(part(len(t.parts))) }

func (t *partTable) isUniform(file FileID) bool {
	return file != noFile && t.layout.files[file].Uniform
}
