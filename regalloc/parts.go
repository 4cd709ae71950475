package regalloc

import (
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

	uses  Span  // of useLists.uses
	wish  place // a register in which an instruction wants it
	feeds part  // a parameter, in another group, whose argument it is

	position int32 // for a parameter: among the passes of each edge to it
	remakes  Value // for a remade part: its own value, or the one that it is a copy from

	value         Value
	bytes         int32
	file          FileID
	offset        uint8 // in its value, in halves of a register
	remakesOffset uint8
	kind          ValueKind
	traits        traits
}

type traits uint8

const (
	isCheap    traits = 1 << iota // remade as cheaply as it is moved
	isParam                       // of its block
	isTerminal                    // a result of a terminator
	isRead                        // by an instruction, perhaps through parameters
	isOptional                    // read by an operand that can do without it
	isRequired                    // read by one that cannot
	isDirect                      // first read in its wish, in its own block and before any call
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
	m := f.Machine
	t.f, t.layout = f, m.whole
	for v := 1; v < len(f.Values); v++ {
		if err := f.checkValue(Value(v)); err != nil {
			return err
		}
		if class := f.Values[v].Class; class != Memory && m.Classes[class].Halves {
			t.layout = m.halved
		}
	}
	t.first = scratch.Sized(t.first, len(f.Values)+1)
	t.first[None], t.first[1] = noPart, 1
	for v := 1; v < len(f.Values); v++ {
		t.first[v+1] = t.first[v] + part(t.shapeOf(Value(v)).size)
	}
	t.parts = scratch.Zeroed(t.parts, int(t.first[len(f.Values)]))
	for v := 1; v < len(f.Values); v++ {
		t.describe(Value(v))
	}
	return nil
}

func (t *partTable) describe(v Value) {
	def, shape := &t.f.Values[v], t.shapeOf(v)
	for p := t.first[v]; p < t.first[v+1]; p++ {
		info := &t.parts[p]
		info.alias, info.value, info.kind = p, v, def.Kind
		info.file, info.bytes = shape.file, shape.bytes
		if shape.file == noFile {
			info.bytes = def.Bytes
		} else if p > t.first[v] {
			info.offset = t.parts[p-1].offset + t.halves(p-1)
		}
		if def.Kind != Computed {
			info.defined, info.block = -1, -1
			info.remakes, info.remakesOffset = v, info.offset
		}
		if def.Cheap {
			info.traits = isCheap
		}
	}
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
