package machgen

import (
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

// moment says when an operand needs its registers.
type moment uint8

const (
	early moment = 1 << iota
	late
	spoiled // by the clobber, between the two
)

// witness is an instruction being made, with one assignment that meets its constraints.
type witness struct {
	*generator
	busy     [][]moment // by file and half of a register
	operands []regalloc.Operand
	spots    []spot // by operand
}

type spot struct {
	halves []moment // of busy; nil in a slot
	tied   bool
}

// instr adds an instruction with up to so many reads and results.
func (g *generator) instr(reads, results int) {
	w := witness{generator: g}
	for _, file := range g.m.Files {
		w.busy = append(w.busy, make([]moment, 2*file.Size))
	}
	clobber := regalloc.NoClobber
	if g.oneIn(8) {
		clobber = regalloc.ClobberID(g.IntN(len(g.m.Clobbers)))
		for _, reg := range slices.Concat(g.m.Clobbers[clobber].Registers, g.m.Clobbers[clobber].Trimmed) {
			w.busy[reg.File()][2*reg.Number()], w.busy[reg.File()][2*reg.Number()+1] = spoiled, spoiled
		}
	}
	for range reads {
		w.read()
	}
	for range results {
		w.result()
	}
	if g.oneIn(2) {
		w.reverse()
	}
	g.b.Clobbering(int32(len(g.b.Func().Instrs)), clobber, w.operands...)
	for _, o := range w.operands {
		if o.Writes {
			g.visible = append(g.visible, o.Value)
		}
	}
}

func (w *witness) reverse() {
	slices.Reverse(w.operands)
	for i := range w.operands {
		if o := &w.operands[i]; o.Constraint == regalloc.Tied {
			o.Tie = int16(len(w.operands)-1) - o.Tie
		}
	}
}

func (w *witness) add(o regalloc.Operand, halves []moment) {
	w.operands, w.spots = append(w.operands, o), append(w.spots, spot{halves: halves})
}

func (w *witness) read() {
	v := w.existing(func(regalloc.Value) bool { return true })
	if v == regalloc.None || w.oneIn(10) {
		v = w.literal(regalloc.ClassID(w.IntN(len(w.m.Classes))))
	}
	o := regalloc.Use(v)
	if w.oneIn(8) {
		o = o.Late()
	}
	if w.classOf(v) == regalloc.Memory {
		w.add(o.OrSlot(), nil)
		if w.oneIn(2) {
			w.add(regalloc.Use(w.b.SlotAddress(0, v, int32(8*w.IntN(2)))).IfHeld(), nil)
		}
		return
	}
	if w.b.Func().Values[v].Kind == regalloc.Remade && w.oneIn(3) {
		w.add(o.IfHeld(), nil)
		return
	}
	if placed, halves := w.place(o, w.classOf(v)); halves != nil {
		w.add(placed, halves)
	}
}

func (w *witness) result() {
	if w.oneIn(3) && w.tie() {
		return
	}
	class, o := w.anyClass(), regalloc.Def(regalloc.None)
	if w.oneIn(6) {
		o = o.Early()
	}
	var halves []moment
	if class == regalloc.Memory {
		o = o.OrSlot()
	} else if o, halves = w.place(o, class); halves == nil {
		return
	}
	o.Value = w.newValue(class)
	w.add(o, halves)
}

// tie adds a result in the place of an early read.
func (w *witness) tie() bool {
	if len(w.operands) == 0 {
		return false
	}
	i := w.IntN(len(w.operands))
	read, at := w.operands[i], &w.spots[i]
	if read.Writes || read.IsLate || read.Constraint == regalloc.Optional || at.tied || !occupy(at.halves, late, late) {
		return false
	}
	at.tied = true
	w.add(regalloc.Def(w.newValue(w.likeClass(w.classOf(read.Value)))).Tied(i), nil)
	return true
}

// place finds an operand registers, and gives it a constraint that they meet. It returns nil if there are none.
func (w *witness) place(o regalloc.Operand, id regalloc.ClassID) (regalloc.Operand, []moment) {
	needs := early
	switch {
	case o.Writes && o.IsLate:
		needs = late
	case o.Writes || o.IsLate:
		needs = early | late | spoiled
	}
	roll := w.IntN(10)
	switch roll {
	case 0:
		id = w.likeClass(id)
		o = o.In(id)
	case 1:
		o = o.OrSlot()
	}
	class, fixed := &w.m.Classes[id], roll == 2 || roll == 3
	within := w.m.Files[class.File].Order
	if fixed {
		within = usable(&w.m.Files[class.File])
	}
	start := pick(w.generator, starts(class, within))
	halves := w.busy[class.File][start : start+inHalves(class, class.Size)]
	if !occupy(halves, needs, needs&^spoiled) {
		return o, nil
	}
	if fixed {
		o = o.At(class.File.Reg(start / 2))
		if start%2 != 0 {
			o.Reg = o.Reg.Upper()
		}
	}
	return o, halves
}

// occupy marks halves as taken, unless one of them is at a moment that is needed.
func occupy(halves []moment, needs, takes moment) bool {
	if slices.ContainsFunc(halves, func(m moment) bool { return m&needs != 0 }) {
		return false
	}
	for i := range halves {
		halves[i] |= takes
	}
	return true
}
