package machgen

import (
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

const uniformFile = 1 // with Config.Divergent

func (g *generator) makeMachine() {
	d := regalloc.Description{Name: "random"}
	files := 1 + g.IntN(3)
	if g.Divergent {
		files = 2
	}
	for id := range regalloc.FileID(files) {
		file := g.file(string(rune('a' + id)))
		file.Uniform = g.Divergent && id == uniformFile
		d.Files = append(d.Files, file)
		d.Classes = append(d.Classes, regalloc.Class{Name: file.Name, File: id})
		for range g.IntN(3) {
			g.addClass(&d, g.narrowClass(id, &file))
		}
		for n := 2 + g.IntN(4); g.Tuples && n > 0; n-- {
			g.addClass(&d, g.tupleClass(id))
		}
	}
	for i := range 1 + g.IntN(3) {
		d.Clobbers = append(d.Clobbers, g.clobber(fmt.Sprint("c", i), d.Files))
	}
	g.m = must(regalloc.NewMachine(d))
}

func (g *generator) file(name string) regalloc.File {
	allocated := 2 + g.IntN(pick(g, []int{2, 6, 14, 63}))
	if g.Roomy {
		allocated = 32 + g.IntN(33)
	}
	others := g.IntN(5)
	file := regalloc.File{Name: name, Size: allocated + others, Bytes: 4 << g.IntN(3), Exchanges: g.oneIn(2), SlotToSlot: g.oneIn(3)}
	numbers := regalloc.Range(0, file.Size-1)
	if g.oneIn(2) {
		g.Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	}
	file.Order = numbers[:allocated]
	for _, n := range numbers[allocated:] {
		switch g.IntN(3) {
		case 0:
			file.Reserved = append(file.Reserved, n)
		case 1:
			file.Scratch = append(file.Scratch, n)
		}
	}
	if g.oneIn(2) {
		file.CalleeSaved = subset(g, file.Order, 3)
	}
	if g.Divergent {
		file.Bytes = 4
	}
	if g.Tuples && g.oneIn(2) {
		file.Granule = 1 << g.IntN(4)
	}
	return file
}

func (g *generator) narrowClass(id regalloc.FileID, file *regalloc.File) regalloc.Class {
	if g.oneIn(2) {
		return regalloc.Class{File: id, Size: 1, Align: 1, Bytes: file.Bytes >> (1 + g.IntN(2))}
	}
	return regalloc.Class{File: id, Size: 1, Align: 1, Only: subset(g, file.Order, 2)}
}

func (g *generator) tupleClass(id regalloc.FileID) regalloc.Class {
	class := regalloc.Class{File: id, Size: pick(g, []int{2, 2, 2, 3, 4, 4, 8, 16}), Align: pick(g, []int{1, 1, 2, 4})}
	if g.Halves && g.oneIn(2) {
		class.Halves, class.Size = true, pick(g, []int{1, 1, 1, 2, 3, 4})
		class.Align = min(class.Align, 2)
	}
	return class
}

// addClass adds a class that has at least two places.
func (g *generator) addClass(d *regalloc.Description, class regalloc.Class) {
	if len(starts(&class, d.Files[class.File].Order)) >= 2 {
		class.Name = fmt.Sprint("k", len(d.Classes))
		d.Classes = append(d.Classes, class)
	}
}

// inHalves converts a size or an alignment of a class.
func inHalves(class *regalloc.Class, n int) int {
	if class.Halves {
		return n
	}
	return 2 * n
}

// starts lists the halves of registers at which a value of the class can start and lie within the given registers.
func starts(class *regalloc.Class, within []int) (found []int) {
	var allowed [regalloc.MaxRegisters + regalloc.MaxTuple]bool
	for _, n := range within {
		allowed[n] = true
	}
	for start := 0; start/2 <= slices.Max(within); start += inHalves(class, class.Align) {
		last := (start + inHalves(class, class.Size) - 1) / 2
		if !slices.Contains(allowed[start/2:last+1], false) && (len(class.Only) == 0 || slices.Contains(class.Only, start/2)) {
			found = append(found, start)
		}
	}
	return found
}

func (g *generator) clobber(name string, files []regalloc.File) regalloc.Clobber {
	clobber := regalloc.Clobber{Name: name, KeptBytes: 2 << g.IntN(3)}
	for id := range regalloc.FileID(len(files)) {
		share := 1 + g.IntN(4)
		for _, reg := range id.Regs(usable(&files[id])...) {
			switch {
			case g.oneIn(share):
				clobber.Registers = append(clobber.Registers, reg)
			case g.oneIn(4):
				clobber.Trimmed = append(clobber.Trimmed, reg)
			}
		}
	}
	return clobber
}

// usable lists the registers that can hold a fixed operand.
func usable(file *regalloc.File) []int {
	return slices.DeleteFunc(regalloc.Range(0, file.Size-1), func(n int) bool {
		return slices.Contains(file.Reserved, n) || slices.Contains(file.Scratch, n)
	})
}
