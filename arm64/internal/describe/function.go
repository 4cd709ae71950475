package describe

import (
	"fmt"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/arm64/internal/mach"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// Describer holds memory that is reused from function to function. The zero Describer is ready for use.
type Describer struct {
	f        *mach.Func
	source   *ir.Func
	builder  regalloc.Builder
	operands []regalloc.Operand
	values   []regalloc.Value
}

// Func describes f, which was selected from source, as mach.Placed says. The result is valid until the next call.
func (d *Describer) Func(m *regalloc.Machine, f *mach.Func, source *ir.Func) (*regalloc.Func, error) {
	d.f, d.source = f, source
	b := &d.builder
	b.Reset(m, f.Name)
	out := b.Func()
	out.ValueName, out.InstrName = d.valueName, d.instrName
	for v := ir.None + 1; int(v) < len(f.Values); v++ {
		added := d.value(v)
		out.Values[added].Variable = int32(f.Values[v].Hint)
	}
	for block := ir.Entry + 1; int(block) < len(f.Blocks); block++ {
		b.NewBlock(d.list(f.Params(block))...)
	}
	for block := range ir.Block(len(f.Blocks)) {
		b.SetBlock(block)
		out.Blocks[block].Frequency = f.Blocks[block].Frequency
		d.block(block)
	}
	return b.Finish()
}

func (d *Describer) value(v ir.Value) regalloc.Value {
	f, b := d.f, &d.builder
	class := word
	switch f.Classes[v] {
	case mach.Vector:
		class = single + regalloc.ClassID(mach.SizeOf(f.Bytes(v))-asm.S)
	case mach.Condition:
		class = status
	}
	switch {
	case f.Values[v].Kind == ir.Undef:
		return b.Undefined(class)
	case f.IsLiteral(v):
		return b.Remade(class, f.Literal(v).Cheap)
	case f.Classes[v] == mach.Memory:
		return b.Memory(f.Bytes(v))
	}
	return b.Value(class)
}

func (d *Describer) list(values []ir.Value) []regalloc.Value {
	d.values = d.values[:0]
	for _, v := range values {
		d.values = append(d.values, regalloc.Value(v))
	}
	return d.values
}

func (d *Describer) block(block ir.Block) {
	f, b, code := d.f, &d.builder, d.f.Blocks[block].Instrs
	if block == ir.Entry || code.Len() == 0 { // a block that is never reached has no code, but needs an end
		d.operands = d.operands[:0]
		for i, param := range f.Params(block) {
			d.operands = append(d.operands, regalloc.Def(regalloc.Value(param)).At(mach.ToAllocator(f.Arrivals[i])))
		}
		b.Instr(mach.Arrival, d.operands...)
	}
	for i := code.Start; i < code.End; i++ {
		d.instr(i)
	}
	out := f.Out(block)
	for i := range out {
		args := f.EdgeArgs(&out[i])
		if code.Len() == 0 {
			args = f.Params(out[i].To) // any will do
		}
		b.Edge(out[i].To, d.list(args)...)
	}
}

func (d *Describer) instr(index int32) {
	f := d.f
	in := &f.Instrs[index]
	selected, operands := f.Instr(in), d.operands[:0]
	for _, arg := range f.Args(in) {
		operands = append(operands, regalloc.Use(regalloc.Value(arg)))
	}
	if in.Result != ir.None {
		operands = append(operands, regalloc.Def(regalloc.Value(in.Result)))
	}
	if selected.Constraints != (mach.Constraints{}) {
		d.constrain(in, operands)
	}
	clobber := regalloc.NoClobber
	switch {
	case selected.Clobbers:
		clobber = byCall
	case selected.SpoilsFlags() && (in.Result == ir.None || f.Classes[in.Result] != mach.Condition):
		clobber = byCompare
	}
	d.builder.Clobbering(index, clobber, operands...)
	d.operands = operands
}

func (d *Describer) constrain(in *ir.Instr, operands []regalloc.Operand) {
	selected, reads := d.f.Instr(in), operands[:in.Args.Len()]
	if selected.Optional {
		d.offerBase(in, &reads[len(reads)-1])
	}
	fixedResult, fixed := d.f.FixedPlaces(in)
	for i, l := range fixed {
		if l != mach.Nowhere {
			reads[i] = reads[i].At(mach.ToAllocator(l))
		}
	}
	if in.Result == ir.None {
		return
	}
	switch result := &operands[len(reads)]; {
	case fixedResult != mach.Nowhere:
		*result = result.At(mach.ToAllocator(fixedResult))
	case selected.Tied:
		*result = result.Tied(0)
	case selected.Early:
		*result = result.Early()
	}
}

// offerBase makes the last operand of an access the address of its place in the slot that it reads or writes.
func (d *Describer) offerBase(in *ir.Instr, operand *regalloc.Operand) {
	aggregate := d.f.Args(in)[0]
	if d.f.Instr(in).Tied {
		aggregate = in.Result
	}
	def := &d.builder.Func().Values[operand.Value]
	def.Kind, def.Base, def.Offset = regalloc.SlotAddress, regalloc.Value(aggregate), int32(d.f.Literal(ir.Value(operand.Value)).Low)
	*operand = operand.IfHeld()
}

func (d *Describer) valueName(v regalloc.Value) string {
	if id := d.f.Values[v].ID; id != 0 {
		return d.source.Describe(ir.Value(id))
	}
	return fmt.Sprint("temporary ", v)
}

func (d *Describer) instrName(instr int) string {
	id := d.builder.Func().Instrs[instr].ID
	if id == mach.Arrival {
		return "the entry"
	}
	return fmt.Sprintf("instruction %d (%s)", id, d.f.Instrs[id].Pos)
}
