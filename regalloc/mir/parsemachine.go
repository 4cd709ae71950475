package mir

import (
	"math"
	"strconv"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/regalloc"
)

func (p *parser) parseMachine(pos lex.Pos) {
	p.files, p.registers = newScope[regalloc.FileID]("file"), newScope[regalloc.Loc]("register")
	p.classes, p.clobbers = newScope[regalloc.ClassID]("class"), newScope[regalloc.ClobberID]("clobber")
	p.funcs = newScope[struct{}]("function")
	d := regalloc.Description{Name: p.ParseName("the name of the machine").KeptName()}
	p.SkipNewlines()
	p.Expect('{', `"{"`)
	for p.SkipNewlines(); !p.Accept('}'); p.EndLine() {
		switch {
		case len(d.Files) > regalloc.MaxFiles:
			p.FailAt(pos, "the machine is past the limit of %d files", regalloc.MaxFiles)
		case p.AcceptWord("file"):
			d.Files = append(d.Files, p.parseFile(regalloc.FileID(len(d.Files))))
		case p.AcceptWord("class"):
			d.Classes = append(d.Classes, p.parseClass(regalloc.ClassID(len(d.Classes))))
		case p.AcceptWord("clobber"):
			d.Clobbers = append(d.Clobbers, p.parseClobber(regalloc.ClobberID(len(d.Clobbers))))
		default:
			p.Expected(`file, class, clobber or "}"`)
		}
	}
	var err error
	if p.machine, err = regalloc.NewMachine(d); err != nil {
		p.FailAt(pos, "%v", err)
	}
}

// parseProperties reads them up to the end of the line, and then on any number of lines in braces.
func (p *parser) parseProperties(property func()) {
	for !p.AtLineEnd() && p.Tok.Kind != '{' {
		property()
	}
	if p.Accept('{') {
		for p.SkipNewlines(); !p.Accept('}'); p.SkipNewlines() {
			property()
		}
	}
}

func (p *parser) parseFile(id regalloc.FileID) regalloc.File {
	pos := p.Tok.Pos
	file := regalloc.File{Name: p.files.define(p, id)}
	p.Expect('[', "the number of registers in brackets, as in r[16]")
	file.Size = p.Count("the number of registers", regalloc.MaxRegisters)
	p.Expect(']', `"]"`)
	named := false
	nameByNumber := func() {
		for n := 0; n < file.Size && !named; n++ {
			p.registers.declare(p, pos, file.Name+strconv.Itoa(n), id.Reg(n))
		}
		named = true
	}
	lists := map[string]*[]int{"order": &file.Order, "reserved": &file.Reserved, "saved": &file.CalleeSaved, "scratch": &file.Scratch}
	p.parseProperties(func() {
		switch word := p.Tok; {
		case p.AcceptWord("bytes"):
			file.Bytes = p.Count("the bytes of a register", math.MaxInt32)
		case p.AcceptWord("granule"):
			file.Granule = p.Count("a granule", math.MaxInt32)
		case p.AcceptWord("uniform"):
			file.Uniform = true
		case p.AcceptWord("exchanges"):
			file.Exchanges = true
		case p.AcceptWord("slot_to_slot"):
			file.SlotToSlot = true
		case p.AcceptWord("names"):
			if named {
				p.FailAt(word.Pos, "the names of a file come once, before its other lists")
			}
			named = true
			p.parseNames(func(pos lex.Pos, name string) {
				if len(file.Names) == file.Size {
					p.FailAt(pos, "there are more names than the %d registers", file.Size)
				}
				p.registers.declare(p, pos, name, id.Reg(len(file.Names)))
				file.Names = append(file.Names, name)
			})
		case lists[word.Text] != nil:
			p.Advance()
			nameByNumber()
			*lists[word.Text] = p.parseNumbers(*lists[word.Text], id)
		default:
			p.Expected("bytes, names, order, reserved, saved, scratch, exchanges, slot_to_slot, uniform or granule")
		}
	})
	nameByNumber()
	if file.Bytes == 0 {
		p.FailAt(pos, "the file needs the size of its registers, as in: bytes 4")
	}
	return file
}

// parseNumbers adds registers of one file to a list.
func (p *parser) parseNumbers(numbers []int, file regalloc.FileID) []int {
	p.parseNames(func(pos lex.Pos, name string) {
		reg := p.registers.find(p, pos, name)
		if reg.File() != file {
			p.FailAt(pos, "%s is in another file", lex.Quote(name))
		}
		numbers = append(numbers, reg.Number())
		if len(numbers) > regalloc.MaxRegisters {
			p.FailAt(pos, "the list is longer than any file")
		}
	})
	return numbers
}

func (p *parser) parseClass(id regalloc.ClassID) regalloc.Class {
	if p.Tok.Text == "memory" {
		p.FailAt(p.Tok.Pos, "memory is a keyword and cannot name a class")
	}
	class := regalloc.Class{Name: p.classes.define(p, id)}
	p.Expect(':', `":" and the file of the class`)
	class.File = p.files.parse(p)
	p.parseProperties(func() {
		switch {
		case p.AcceptWord("size"):
			class.Size = p.positive("a size")
		case p.AcceptWord("align"):
			class.Align = p.positive("an alignment")
		case p.AcceptWord("bytes"):
			class.Bytes = p.positive("the bytes of a value")
		case p.AcceptWord("halves"):
			class.Halves = true
		case p.AcceptWord("only"):
			class.Only = p.parseNumbers(class.Only, class.File)
		default:
			p.Expected("size, align, halves, bytes or only")
		}
	})
	return class
}

func (p *parser) positive(what string) int {
	pos := p.Tok.Pos
	n := p.Count(what, math.MaxInt32)
	if n == 0 {
		p.FailAt(pos, "%s cannot be 0", what)
	}
	return n
}

func (p *parser) parseClobber(id regalloc.ClobberID) regalloc.Clobber {
	clobber := regalloc.Clobber{Name: p.clobbers.define(p, id)}
	parseList := func() (regs []regalloc.Loc) {
		p.parseNames(func(pos lex.Pos, name string) {
			regs = append(regs, p.registers.find(p, pos, name))
			if len(regs) > len(p.registers.named) {
				p.FailAt(pos, "the list is longer than the machine has registers")
			}
		})
		return regs
	}
	p.Expect(':', `":" and the registers that it spoils`)
	clobber.Registers = parseList()
	if p.AcceptWord("trims") {
		clobber.Trimmed = parseList()
		if !p.AcceptWord("to") {
			p.Expected("the bytes that they keep, as in: to 8")
		}
		clobber.KeptBytes = p.Count("the bytes that are kept", math.MaxInt32)
	}
	return clobber
}
