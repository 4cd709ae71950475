package proof

// table finds the number of an item by its key, which the caller keeps. The proof looks up a term
// or a claim for most instructions, and with maps that took a fifth of its time.
type table struct {
	slots []entry
	used  int
}

type entry struct {
	hash   uint32
	number int32 // plus one
}

func newTable() table { return table{slots: make([]entry, 64)} }

func hashOf(a, b term) uint32 {
	return uint32((uint64(uint32(a))<<32 | uint64(uint32(b))) * 0x9e3779b97f4a7c15 >> 32)
}

// intern returns the number of the item that matches. If there is none, it records and returns next.
func (t *table) intern(hash uint32, matches func(number int32) bool, next int32) int32 {
	at := t.home(hash)
	for ; t.slots[at].number != 0; at = (at + 1) & (len(t.slots) - 1) {
		if slot := t.slots[at]; slot.hash == hash && matches(slot.number-1) {
			return slot.number - 1
		}
	}
	t.slots[at] = entry{hash, next + 1}
	t.used++
	if 4*t.used > 3*len(t.slots) {
		t.grow()
	}
	return next
}

func (t *table) home(hash uint32) int { return int(uint64(hash) * uint64(len(t.slots)) >> 32) }

func (t *table) grow() {
	old := t.slots
	t.slots = make([]entry, 2*len(old))
	for _, slot := range old {
		if slot.number == 0 {
			continue
		}
		at := t.home(slot.hash)
		for t.slots[at].number != 0 {
			at = (at + 1) & (len(t.slots) - 1)
		}
		t.slots[at] = slot
	}
}
