package main

import (
	"context"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/regalloc"
)

const (
	general, sse   regalloc.FileID    = 0, 1
	integer, float regalloc.ClassID   = 0, 1
	callerSaved    regalloc.ClobberID = 0
)

func describe() (*regalloc.Machine, error) {
	volatile, saved := []int{rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11}, []int{rbx, r12, r13, r14, r15}
	return regalloc.NewMachine(regalloc.Description{
		Name: "amd64",
		Files: []regalloc.File{
			general: {Name: "general", Size: 16, Bytes: 8, Names: generalNames(), Exchanges: true,
				Order: append(volatile, saved...), CalleeSaved: saved, Reserved: []int{rsp, rbp}},
			sse: {Name: "xmm", Size: 16, Bytes: 16},
		},
		Classes:  []regalloc.Class{integer: {Name: "integer", File: general}, float: {Name: "float", File: sse, Bytes: 8}},
		Clobbers: []regalloc.Clobber{callerSaved: {Name: "call", Registers: append(general.Regs(volatile...), sse.Regs(regalloc.Range(0, 15)...)...)}},
	})
}

// allocate gives the instructions of f their places, and adds the moves.
func allocate(ctx context.Context, m *regalloc.Machine, f *function) (frame, error) {
	b := regalloc.NewBuilder(m, f.name)
	for _, v := range f.values[1:] { // so both number their values alike
		class := integer
		if v.isFloat {
			class = float
		}
		if v.isConstant {
			b.Remade(class, !v.isFloat)
		} else {
			b.Value(class)
		}
	}
	for _, block := range f.blocks[1:] {
		b.NewBlock(block.params...)
	}
	for id, block := range f.blocks {
		b.SetBlock(regalloc.Block(id))
		for _, in := range block.code {
			add(b, f, in)
		}
		for _, e := range block.edges {
			b.Edge(regalloc.Block(e.to), e.args...)
		}
	}
	described, err := b.Finish()
	if err != nil {
		return frame{}, err
	}
	r, err := regalloc.Allocate(ctx, described, regalloc.Options{})
	if err != nil {
		return frame{}, err
	}
	for i, in := range f.instrs {
		in.before, in.places = moves(f, r, r.Before(i)), places(f, r, r.LocsOf(i)...)
	}
	for i, e := range f.edges {
		e.moves = moves(f, r, r.OnEdge(i))
	}
	return frame{r.Order, r.SlotBytes, places(f, r, r.Saved...)}, check.Allocation(r)
}

// add describes an instruction: its results, then its operands, each with its constraint.
func add(b *regalloc.Builder, f *function, in *instr) {
	var defs, uses []regalloc.Operand
	for _, v := range in.results {
		defs = append(defs, regalloc.Def(v))
	}
	for _, v := range in.operands {
		uses = append(uses, regalloc.Use(v))
	}
	if in.takesMemory {
		uses[len(uses)-1] = uses[len(uses)-1].OrSlot()
	}
	switch in.form {
	case twoAddress:
		defs[0] = defs[0].Tied(1)
	case shift:
		defs[0], uses[1] = defs[0].Tied(1), uses[1].At(general.Reg(rcx))
	case wide:
		defs[0], defs[1] = defs[0].At(general.Reg(rax)), defs[1].At(general.Reg(rdx)).Early()
		uses[0] = uses[0].At(general.Reg(rax))
	case search:
		defs[0] = defs[0].Early()
	case call:
		pass(f, uses, rdi, rsi, rdx, rcx, r8, r9)
		pass(f, defs, rax)
		b.Clobbering(in.id, callerSaved, append(defs, uses...)...)
		return
	case boundary:
		pass(f, defs, rdi, rsi, rdx, rcx, r8, r9)
		pass(f, uses, rax)
	case plainCopy:
		b.Copy(in.id, defs[0].Value, uses[0].Value)
		return
	}
	b.Instr(in.id, append(defs, uses...)...)
}

// pass fixes the integers among some operands in the given registers, and the floats from xmm0 on.
func pass(f *function, operands []regalloc.Operand, integers ...int) {
	floats := 0
	for i, o := range operands {
		if f.values[o.Value].isFloat {
			operands[i], floats = o.At(sse.Reg(floats)), floats+1
		} else {
			operands[i], integers = o.At(general.Reg(integers[0])), integers[1:]
		}
	}
}

func places(f *function, r *regalloc.Result, locs ...regalloc.Loc) []place {
	all := make([]place, len(locs))
	for i, l := range locs {
		switch {
		case l.IsSlot():
			all[i] = f.slot(r.Slots[l.Number()].Offset)
		case l.File() == sse:
			all[i] = sseRegister(l.Number())
		case l.File() == general:
			all[i] = generalRegister(l.Number())
		}
	}
	return all
}

func moves(f *function, r *regalloc.Result, edits []regalloc.Edit) (lines []string) {
	for _, e := range edits {
		switch ends := places(f, r, e.Dst, e.Src); e.Kind {
		case regalloc.Remake:
			lines = append(lines, loadConstant(ends[0], f.values[e.Value]))
		case regalloc.Exchange:
			lines = append(lines, exchange(ends[0], ends[1]))
		default:
			lines = append(lines, move(ends[0], ends[1]))
		}
	}
	return lines
}
