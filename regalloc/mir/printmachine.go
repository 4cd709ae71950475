package mir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/regalloc"
)

// spelling holds the names of a machine's parts, made unique so that they read back.
type spelling struct {
	m                        *regalloc.Machine
	files, classes, clobbers []string
	registers                [][]string // by file
}

func spell(m *regalloc.Machine) *spelling {
	s := &spelling{
		m:        m,
		files:    uniqueNames(m.Files, func(f *regalloc.File) string { return f.Name }, "file"),
		classes:  uniqueNames(m.Classes, func(c *regalloc.Class) string { return c.Name }, "class"),
		clobbers: uniqueNames(m.Clobbers, func(c *regalloc.Clobber) string { return c.Name }, "clobber"),
	}
	var all []regalloc.Loc
	for id := range regalloc.FileID(len(m.Files)) {
		all = append(all, id.Regs(regalloc.Range(0, m.Files[id].Size-1)...)...)
	}
	names := uniqueNames(all, func(reg *regalloc.Loc) string { return m.LocName(*reg) }, "r")
	for _, file := range m.Files {
		s.registers, names = append(s.registers, names[:file.Size]), names[file.Size:]
	}
	for i, name := range s.classes {
		s.classes[i] = quoteUnless(name, func(name string) bool { return name == "memory" })
	}
	return s
}

func (s *spelling) register(reg regalloc.Loc) string {
	name := s.registers[reg.File()][reg.Number()]
	if reg.IsUpper() {
		name += ".hi"
	}
	return quoteUnless(name, func(name string) bool { return strings.Contains(name, "..") })
}

// list writes registers in brackets, with ranges for runs of three or more.
func (s *spelling) list(regs []regalloc.Loc) string {
	var items []string
	for len(regs) > 0 {
		item := s.register(regs[0])
		stem, first := splitNumber(item)
		run := 1
		for first >= 0 && !strings.HasSuffix(stem, ".") && run < min(len(regs), regalloc.MaxRegisters) && s.register(regs[run]) == stem+strconv.Itoa(first+run) {
			run++
		}
		if run >= 3 {
			item += ".." + s.register(regs[run-1])
		} else {
			run = 1
		}
		items, regs = append(items, item), regs[run:]
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// words collects the properties of a file or a class.
type words []byte

func (w *words) flag(name string, set bool) {
	if set {
		*w = append(append(*w, ' '), name...)
	}
}

func (w *words) number(name string, n, usual int) {
	if n != usual {
		*w = fmt.Appendf(*w, " %s %d", name, n)
	}
}

func (s *spelling) appendMachine(out []byte) []byte {
	m := s.m
	out = fmt.Appendf(out, "machine %s {\n", lex.Quote(m.Name))
	for id := range regalloc.FileID(len(m.Files)) {
		out = s.appendFile(out, id)
	}
	for id, class := range m.Classes {
		room := m.Files[class.File].Bytes
		if class.Halves {
			room /= 2
		}
		var w words
		w.flag("halves", class.Halves)
		w.number("size", class.Size, 1)
		w.number("align", class.Align, 1)
		w.number("bytes", class.Bytes, room)
		w.flag("only "+s.list(class.File.Regs(class.Only...)), len(class.Only) > 0)
		out = fmt.Appendf(out, "  class %s: %s%s\n", s.classes[id], lex.Quote(s.files[class.File]), w)
	}
	for id, clobber := range m.Clobbers {
		out = fmt.Appendf(out, "  clobber %s: %s", lex.Quote(s.clobbers[id]), s.list(clobber.Registers))
		if len(clobber.Trimmed) > 0 {
			out = fmt.Appendf(out, " trims %s to %d", s.list(clobber.Trimmed), clobber.KeptBytes)
		}
		out = append(out, '\n')
	}
	return append(out, "}\n"...)
}

func (s *spelling) appendFile(out []byte, id regalloc.FileID) []byte {
	file := &s.m.Files[id]
	var w words
	w.number("granule", file.Granule, 0)
	w.flag("uniform", file.Uniform)
	w.flag("exchanges", file.Exchanges)
	w.flag("slot_to_slot", file.SlotToSlot)
	out = fmt.Appendf(out, "  file %s[%d] bytes %d%s", lex.Quote(s.files[id]), file.Size, file.Bytes, w)

	var lists []byte
	add := func(name string, numbers []int, needed bool) {
		if needed && len(numbers) > 0 {
			lists = fmt.Appendf(lists, "    %s %s\n", name, s.list(id.Regs(numbers...)))
		}
	}
	all := regalloc.Range(0, file.Size-1)
	add("names", all, slices.ContainsFunc(all, func(n int) bool { return s.registers[id][n] != s.files[id]+strconv.Itoa(n) }))
	add("order", file.Order, !slices.IsSorted(file.Order) || len(file.Order)+len(file.Reserved)+len(file.Scratch) != file.Size)
	add("reserved", file.Reserved, true)
	add("saved", file.CalleeSaved, true)
	add("scratch", file.Scratch, true)
	if len(lists) > 0 {
		out = fmt.Appendf(out, " {\n%s  }", lists)
	}
	return append(out, '\n')
}
