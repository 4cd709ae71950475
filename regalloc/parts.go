package regalloc

import (
	"math"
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

	uses    int32  // how many
	lastUse moment // or its definition
	wish    place  // a register in which an instruction wants it

	position int32 // for a parameter: among the passes of each edge to it
	remakes  Value // for a remade part: its own value, or the one that it is a copy from

	value         Value
	bytes         int32
	file          FileID
	traits        traits
	offset        uint8 // in its value, in halves of a register
	remakesOffset uint8
	kind          ValueKind
	size          uint8 // how many parts its value has
}

type traits uint16

const (
	isCheap    traits = 1 << iota // remade as cheaply as it is moved
	isParam                       // of its block
	isTerminal                    // a result of a terminator
	isRequired                    // read by an operand that is not optional
	isDirect                      // first read in its wish, in its own block and before any call
	isSingle                      // all of its value, and any register will do for that
	isTracked                     // package reach knows of it; any other is live from its birth to its death, in its own block
	isChoosy                      // it may have a reason to prefer some free register to the lowest
	ofWave                        // in a uniform file
	ofLanes                       // in any other, or in a slot
	isInTuple                     // has a position in a tuple already
)

func (p *partInfo) is(t traits) bool { return p.traits&t != 0 }

// isLocal reports whether p is live just from its birth to its death.
func (p *partInfo) isLocal() bool { return !p.is(isTracked) && p.defined > 0 }

// isSurelyLive is a short cut that sees only a part's first interval.
func (p *partInfo) isSurelyLive(at reach.Point) bool { return at < p.firstGap && at < p.death }

func (p *partInfo) onlyOptional() bool { return p.uses > 0 && !p.is(isRequired) }

// partTable numbers the parts of a function. The two sides share it. A value of one part has its own number. The parts
// of any other come after all those. Its own entry then only says where it is defined, and its alias is the first of them.
type partTable struct {
	f      *Func
	layout *layout
	parts  []partInfo
}

func (t *partTable) build(f *Func) error {
	t.f, t.layout = f, f.Machine.layoutFor(f)
	values, shapes := f.Values, t.layout.shapes[:len(f.Machine.Classes)]
	t.parts = scratch.Sized(t.parts, len(values))
	total := len(values)
	t.parts[noPart] = partInfo{}
	for v := 1; v < len(values); v++ {
		def, info := &values[v], &t.parts[v]
		if uint(def.Class) < uint(len(shapes)) {
			*info = shapes[def.Class].blank
		} else {
			*info = partInfo{firstGap: math.MaxInt32, bytes: def.Bytes, file: noFile, traits: ofLanes, size: 1}
		}
		info.alias, info.value = part(v), Value(v)
		if def.Kind != Computed {
			info.makeRemade(def.Kind, Value(v), def.Cheap)
		}
		if info.is(isSingle) {
			continue
		}
		if err := f.checkValue(Value(v)); err != nil {
			return err
		}
		if info.size > 1 {
			total += int(info.size)
		}
	}
	t.parts = slices.Grow(t.parts, total-len(values))
	for v := part(1); len(t.parts) < total; v++ {
		if t.parts[v].size > 1 {
			t.split(v)
		}
	}
	return nil
}

// makeRemade makes p a part that needs no definition, and is live nowhere.
func (p *partInfo) makeRemade(kind ValueKind, remakes Value, cheap bool) {
	p.kind, p.remakes, p.defined, p.block = kind, remakes, -1, -1
	p.birth, p.firstGap = math.MaxInt32, 0
	if cheap {
		p.traits |= isCheap
	}
	if kind != Remade {
		p.traits &^= isSingle
	}
}

func (t *partTable) split(whole part) {
	info, halves := t.parts[whole], t.halves(whole)
	t.parts[whole].alias = part(len(t.parts))
	for k := range info.size {
		t.parts = append(t.parts, info)
		added := &t.parts[len(t.parts)-1]
		added.alias, added.offset, added.remakesOffset = part(len(t.parts)-1), k*halves, k*halves
	}
}

// partsOf returns the first part of a value, and the one after its last.
func (t *partTable) partsOf(v Value) (first, end part) {
	if info := &t.parts[v]; info.size > 1 {
		return info.alias, info.alias + part(info.size)
	}
	return part(v), part(v) + 1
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
