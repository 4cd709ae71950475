package mir

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/internal/lex"
	"github.com/coalesce/coalesce/regalloc"
)

// Text writes valid functions as Parse reads them, each machine before those that are for it.
func Text(funcs ...*Func) []byte {
	var p printer
	for _, f := range funcs {
		if p.spelling == nil || p.m != f.Machine {
			if p.spelling != nil {
				p.write("\n")
			}
			p.spelling = spell(f.Machine)
			p.out = p.appendMachine(p.out)
		}
		p.f = f
		p.function()
	}
	return p.out
}

type printer struct {
	*spelling
	f   *Func
	out []byte
}

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		p.out = append(p.out, text...)
	}
}

// separator writes first before the first item of a list, and a comma before the others.
func (p *printer) separator(count *int, first string) {
	if *count > 0 {
		first = ", "
	}
	*count++
	p.write(first)
}

func (p *printer) function() {
	f := p.f
	p.write("\nfunc @", lex.Quote(f.Name), " {\n")
	for v := regalloc.Value(1); int(v) < len(f.Values); v++ {
		if f.Values[v].Kind != regalloc.Computed && f.Spellings[v][0] == '%' {
			p.declaration(v)
		}
	}
	for b := range regalloc.Block(len(f.Blocks)) {
		def := &f.Blocks[b]
		p.header(b)
		for i := def.Instrs.Start; i < def.Instrs.End; i++ {
			items := p.instr(int(i))
			for e := def.Edges.Start; e < def.Edges.End && i == def.Instrs.End-1; e++ {
				p.separator(&items, " ")
				p.write(kindPrefix(f.Edges[e].Kind), p.label(f.Edges[e].To))
				p.valueList(f.Args(int(e)), p.value)
			}
			p.write("\n")
		}
	}
	p.write("}\n")
}

func kindPrefix(kind regalloc.EdgeKind) string {
	return [...]string{regalloc.LaneEdge: "lane ", regalloc.WaveEdge: "wave "}[kind]
}

func (p *printer) label(b regalloc.Block) string {
	return quoteUnless(p.f.Labels[b], func(string) bool { return false })
}

func (p *printer) valueList(values []regalloc.Value, each func(regalloc.Value)) {
	items := 0
	for _, v := range values {
		p.separator(&items, "(")
		each(v)
	}
	if items > 0 {
		p.write(")")
	}
}

func (p *printer) value(v regalloc.Value) {
	if v == regalloc.None {
		p.write("_")
	} else {
		p.write(p.f.Spellings[v])
	}
}

func (p *printer) definition(v regalloc.Value) {
	if def := &p.f.Values[v]; def.Class == regalloc.Memory {
		p.out = fmt.Appendf(p.out, "%s: memory %d", p.f.Spellings[v], def.Bytes)
	} else {
		p.write(p.f.Spellings[v], ": ", p.classes[def.Class])
	}
}

func (p *printer) declaration(v regalloc.Value) {
	p.write("  ")
	p.definition(v)
	switch def := &p.f.Values[v]; {
	case def.Kind == regalloc.Undefined:
		p.write(" = undef\n")
	case def.Kind == regalloc.SlotAddress:
		p.out = fmt.Appendf(p.out, " = address %s, %d\n", p.f.Spellings[def.Base], def.Offset)
	case def.Cheap:
		p.write(" = remade cheap\n")
	default:
		p.write(" = remade\n")
	}
}

func (p *printer) header(b regalloc.Block) {
	def := &p.f.Blocks[b]
	p.write(p.label(b))
	p.valueList(p.f.Params(b), p.definition)
	if def.Frequency != 0 {
		p.out = fmt.Appendf(p.out, " freq %d", def.Frequency)
	}
	if def.Divergent {
		p.write(" divergent")
	}
	p.write(":\n")
}

// instr writes an instruction but for its edges, and returns how many items follow its operation.
func (p *printer) instr(instr int) (items int) {
	in, operands := &p.f.Instrs[instr], p.f.OperandsOf(instr)
	p.write("  ")
	results := 0
	for results < len(operands) && operands[results].Writes {
		p.separator(&results, "")
		p.operand(operands, results-1)
	}
	if results > 0 {
		p.write(" = ")
	}
	op := p.f.Op(instr)
	p.write(op)
	for i := results; i < len(operands); i++ {
		p.separator(&items, " ")
		if operands[i].Writes {
			p.write("def ")
		}
		p.operand(operands, i)
	}
	if op == "extract" {
		offset := int(in.Skip)
		if !p.m.Classes[p.f.Values[operands[0].Value].Class].Halves {
			offset /= 2
		}
		p.write(", ", strconv.Itoa(offset))
	}
	if in.Clobber != regalloc.NoClobber {
		p.separator(&items, " ")
		p.write("clobber ", lex.Quote(p.clobbers[in.Clobber]))
	}
	return items
}

func (p *printer) operand(operands []regalloc.Operand, index int) {
	o := &operands[index]
	if o.Writes {
		p.definition(o.Value)
	} else {
		p.value(o.Value)
	}
	switch o.Constraint {
	case regalloc.InClass:
		p.write(" in ", p.classes[o.Class])
	case regalloc.Fixed:
		p.write(" at ", p.register(o.Reg))
	case regalloc.Tied:
		other := operands[o.Tie].Value
		if slices.IndexFunc(operands, func(o regalloc.Operand) bool { return !o.Writes && o.Value == other }) == int(o.Tie) {
			p.write(" tied ", p.f.Spellings[other])
		} else {
			p.write(" tied ", strconv.Itoa(int(o.Tie)))
		}
	case regalloc.RegOrSlot:
		p.write(" or slot")
	case regalloc.Optional:
		p.write(" if held")
	}
	switch {
	case o.Writes && !o.IsLate:
		p.write(" early")
	case !o.Writes && o.IsLate:
		p.write(" late")
	}
}
