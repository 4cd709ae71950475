package regalloc

import (
	"cmp"
	"slices"

	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/reach"
)

const slotAlignment = 16

// slotter shares slots among groups whose lifetimes do not overlap. A slot
// has one file and size, so the moves of a cycle are all of one kind.
type slotter struct {
	*function
	out *Result

	slotOf      []int32 // by group: 1 + the number of the half slot that it starts in; until assign is done, of its tenancy
	tenancies   []tenancy
	byEnd       []int32
	vacant      map[slotKind][]int32
	temporaries [temporaryRoles]int32 // as in slotOf
}

type slotKind struct {
	file  FileID
	bytes int
}

type tenancy struct {
	reach.Interval
	group part
	upper part // a group that has the upper half of the slot, or noPart
	kind  slotKind
}

type temporaryRole uint8

const (
	forCycle temporaryRole = iota
	forBorrowing
	temporaryRoles
)

func (s *slotter) reset(fn *function, out *Result) {
	s.function, s.out, s.temporaries = fn, out, [temporaryRoles]int32{}
}

func kindOf(file FileID, bytes int32) slotKind {
	if file == noFile {
		return slotKind{file, round.Up(max(int(bytes), 1), slotAlignment)} // so that whole vectors can copy it
	}
	return slotKind{file, int(bytes)}
}

// newSlot returns 1 + the number of its lower half.
func (s *slotter) newSlot(bytes int) int32 {
	s.out.Slots = append(s.out.Slots, Slot{Bytes: bytes})
	return 2*int32(len(s.out.Slots)) - 1
}

// temporary returns a slot that holds nothing from one parallel move to the next.
func (s *slotter) temporary(role temporaryRole, file FileID, bytes int32) place {
	if s.temporaries[role] == 0 {
		s.temporaries[role] = s.newSlot(0)
	}
	slot := &s.out.Slots[s.temporaries[role]/2]
	slot.Bytes = max(slot.Bytes, kindOf(file, bytes).bytes)
	return s.firstSlot() + place(s.temporaries[role]-1)
}

// assign is a linear scan over the groups of the given parts.
func (s *slotter) assign(homed []part, remade []remadeOperand) {
	if len(homed)+len(remade) == 0 {
		return
	}
	s.listTenancies(homed, remade)
	slices.SortFunc(s.tenancies, func(a, b tenancy) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.group, b.group)) })
	s.byEnd = s.byEnd[:0]
	for i := range s.tenancies {
		s.byEnd = append(s.byEnd, int32(i))
	}
	slices.SortFunc(s.byEnd, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.tenancies[a].To, s.tenancies[b].To), cmp.Compare(a, b))
	})
	s.vacant = scratch.Emptied(s.vacant)
	ended := s.byEnd
	for _, t := range s.tenancies {
		for ; s.tenancies[ended[0]].To < t.From; ended = ended[1:] {
			old := &s.tenancies[ended[0]]
			s.vacant[old.kind] = append(s.vacant[old.kind], s.slotOf[old.group])
		}
		if vacant := s.vacant[t.kind]; len(vacant) > 0 {
			s.slotOf[t.group] = scratch.Pop(&vacant)
			s.vacant[t.kind] = vacant
		} else {
			s.slotOf[t.group] = s.newSlot(t.kind.bytes)
		}
		if t.upper != noPart {
			s.slotOf[t.upper] = s.slotOf[t.group] + 1
		}
	}
}

func (s *slotter) listTenancies(homed []part, remade []remadeOperand) {
	s.slotOf, s.tenancies = scratch.Zeroed(s.slotOf, len(s.parts)), s.tenancies[:0]
	add := func(group part, hull reach.Interval) {
		s.tenancies = append(s.tenancies, tenancy{Interval: hull, group: group, kind: kindOf(s.parts[group].file, s.parts[group].bytes)})
		s.slotOf[group] = int32(len(s.tenancies))
	}
	for _, p := range homed {
		if group := s.parts[p].group; s.slotOf[group] == 0 {
			add(group, s.hull(group))
		}
	}
	for _, o := range remade {
		if s.slotOf[o.part] == 0 {
			add(o.part, reach.Interval{From: o.at, To: o.at + 2})
		}
		t := &s.tenancies[s.slotOf[o.part]-1]
		t.From, t.To = min(t.From, o.at), max(t.To, o.at+2)
	}
	s.pairHalves()
}

// pairHalves gives the halves of a register one slot, so that one edit can store or load both.
func (s *slotter) pairHalves() {
	for i := range s.tenancies {
		t := &s.tenancies[i]
		if t.group == noPart || t.kind.file == noFile || s.halves(t.group) != 1 || s.parts[t.group].offset%2 != 0 {
			continue
		}
		_, end := s.partsOf(s.parts[t.group].value)
		if t.group+1 == end || s.slotOf[t.group+1] == 0 {
			continue
		}
		upper := &s.tenancies[s.slotOf[t.group+1]-1]
		t.upper, t.kind.bytes = upper.group, 2*t.kind.bytes
		t.From, t.To = min(t.From, upper.From), max(t.To, upper.To)
		upper.group = noPart
	}
	s.tenancies = slices.DeleteFunc(s.tenancies, func(t tenancy) bool { return t.group == noPart })
}

// actual returns the slot that a home has been given, and any other place as it is.
func (s *slotter) actual(p place) place {
	if p < s.layout.firstHome() || p >= s.firstSlot() {
		return p
	}
	return s.firstSlot() + place(s.slotOf[p-s.layout.firstHome()]-1)
}

func (s *slotter) loc(p place) Loc {
	if locs := s.layout.locs; int(p) < len(locs) {
		return locs[p]
	}
	return s.slotLoc(p)
}

func (s *slotter) slotLoc(p place) Loc {
	half := s.actual(p) - s.firstSlot()
	return SlotLoc(int(half/2)) | Loc(half%2)
}

// LayOutSlots gives the Slots their offsets, the smallest first since short offsets reach those, and sets SlotBytes.
func (r *Result) LayOutSlots() {
	r.SlotBytes = 0
	if len(r.Slots) == 0 {
		return
	}
	bySize := make([]*Slot, len(r.Slots))
	for i := range r.Slots {
		bySize[i] = &r.Slots[i]
	}
	slices.SortStableFunc(bySize, func(a, b *Slot) int { return cmp.Compare(a.Bytes, b.Bytes) })
	for _, slot := range bySize {
		slot.Offset = round.Up(r.SlotBytes, min(slot.Bytes, slotAlignment))
		r.SlotBytes = slot.Offset + slot.Bytes
	}
	r.SlotBytes = round.Up(r.SlotBytes, slotAlignment)
}
