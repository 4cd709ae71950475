package bind

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/ir"
)

// maxStack leaves room within the gigabyte to which Go lets a stack double.
const maxStack = 256 << 20

// stackPointer stands for sp in compiled code.
const stackPointer = asm.X0 + 27

// goBody starts the one Go function that holds all compiled code. It calls the code that lies R17 bytes after it.
const goBody = `
// In the code below, x27 is the stack pointer.
TEXT code<>(SB), NOSPLIT, $0-0
	ADR start, R16
	ADD R17, R16
	CALL (R16)
	RET
	PCALIGN $16
start:
`

// Each public function has a wrapper. Its Go frame is as large as the deepest chain of
// calls below it, so Go's own prologue does the stack check. The compiled code keeps its
// stack in that frame, and leaves the real sp and x29 alone. So wherever a fault or the
// profiler stops it, Go's runtime sees an ordinary frame of goBody, which it can unwind.
func (p Program) goAssembly(funcs []*ir.Func, signatures []signature) ([]byte, error) {
	depths := make([]int, len(p.Code.Funcs))
	for _, f := range funcs {
		if err := p.measureStack(depths, f.Index); err != nil {
			return nil, err
		}
	}
	moved := onOwnStack(p.Code)
	code, err := moved.Encode()
	if err != nil {
		return nil, err
	}
	if code.Text, err = code.Link(nil); err != nil {
		return nil, err
	}
	w := wrapper{text: []byte(goPreamble + "#include \"funcdata.h\"\n#include \"textflag.h\"\n")}
	if len(funcs) == 0 {
		return w.text, nil
	}
	for i, f := range funcs {
		w.write(&p.Code.Funcs[f.Index], &signatures[i], depths[f.Index], code.Symbols[f.Index].Offset)
	}
	return moved.AppendWords(append(w.text, goBody...), code), nil
}

// onOwnStack returns p with stackPointer for sp, and with no frame pointer.
func onOwnStack(p *asm.Program) *asm.Program {
	funcs := slices.Clone(p.Funcs)
	for f := range funcs {
		code := slices.Clone(funcs[f].Code)
		for i := range code {
			in := &code[i]
			if in.Op == asm.AddImm && in.R[0] == asm.FP {
				*in = asm.Inst{Op: asm.Nop}
			}
			for n, r := range in.R {
				if r == asm.SP {
					in.R[n] = stackPointer
				}
			}
		}
		funcs[f].Code = code
	}
	return &asm.Program{Funcs: funcs}
}

// measureStack sets the depth of root and of all that it calls to a positive bound on the stack they use.
func (p Program) measureStack(depths []int, root int32) error {
	const open = -1
	type visit struct{ f, next, deepest int }
	for path := []visit{{f: int(root)}}; len(path) > 0; {
		v := &path[len(path)-1]
		f, source := &p.Code.Funcs[v.f], p.Module.Funcs[v.f]
		if v.next == len(f.Code) {
			depths[v.f] = round.Up(max(f.Frame, 1), 16) + v.deepest
			if depths[v.f] > maxStack {
				return source.Errorf(source.Pos, "the stack is past the limit of %d MiB for Go assembly", maxStack>>20)
			}
			path = path[:len(path)-1]
			continue
		}
		depths[v.f] = open
		if in := &f.Code[v.next]; in.Op.Is(asm.Calls) {
			switch callee := &p.Code.Funcs[in.Imm]; {
			case len(callee.Code) == 0:
				return source.Errorf(source.Pos, "Go assembly cannot call %q, which the host supplies", callee.Name)
			case depths[in.Imm] == open:
				return source.Errorf(source.Pos, "Go assembly cannot bound the stack of the recursive call to %q", callee.Name)
			case depths[in.Imm] == 0:
				path = append(path, visit{f: int(in.Imm)})
				continue
			}
			v.deepest = max(v.deepest, depths[in.Imm])
		}
		v.next++
	}
	return nil
}

type wrapper struct{ text []byte }

func (w *wrapper) line(format string, args ...any) {
	w.text = append(fmt.Appendf(append(w.text, '\t'), format, args...), '\n')
}

func (w *wrapper) write(f *asm.Func, s *signature, depth, entry int) {
	outgoing := 0
	for i, place := range f.Params {
		outgoing = max(outgoing, place.Offset+stackBytes(place, s.params[i]))
	}
	top := 16 + depth // above the return address that Go saves
	w.text = fmt.Appendf(w.text, "\nTEXT ·%s(SB), 0, $%d-%d\n", s.name, top+round.Up(outgoing, 16), s.size)
	w.line("NO_LOCAL_POINTERS")
	w.line("ADD $%d, RSP, R20", top)
	for i, place := range f.Params {
		if v := s.params[i]; v.required {
			w.line("MOVD %s, R16", v.operand())
			w.line("MOVBU (R16), R16")
		}
		w.pass(place, s.params[i])
	}
	if f.Result.Indirect {
		w.line("MOVD $%s, R8", s.result.operand())
	}
	w.line("MOVD $%d, R17", entry)
	w.line("MOVD R20, R%d", stackPointer) // last, as Go's assembler uses it for far offsets
	w.line("CALL code<>(SB)")
	if s.result.name != "" && !f.Result.Indirect {
		w.transfer(f.Result, s.result, true)
	}
	w.line("RET")
}

func (v variable) operand() string { return fmt.Sprintf("%s+%d(FP)", v.name, v.offset) }

// stackBytes returns how much of the stack an argument takes.
func stackBytes(place asm.Place, v variable) int {
	switch {
	case place.Count > 0:
		return 0
	case place.Indirect:
		return 8
	}
	return round.Up(v.size, 8)
}

// pass puts an argument in its place. One that goes by address needs no copy, since a callee owns Go's arguments too.
func (w *wrapper) pass(place asm.Place, v variable) {
	switch {
	case place.Indirect && place.Count > 0:
		w.line("MOVD $%s, R%d", v.operand(), place.Reg)
	case place.Indirect:
		w.line("MOVD $%s, R16", v.operand())
		w.line("MOVD R16, %d(R20)", place.Offset)
	case place.Count > 0:
		w.transfer(place, v, false)
	case v.size > 0:
		w.line("MOVD $%s, R16", v.operand())
		for at := 0; at < v.size; at += 8 {
			w.line("MOVD %d(R16), R17", at)
			w.line("MOVD R17, %d(R20)", place.Offset+at)
		}
	}
}

var (
	intMoves   = [...]string{"MOVBU", "MOVHU", "MOVWU", "MOVD"}
	floatMoves = [...]string{2: "FMOVS", 3: "FMOVD", 4: "FMOVQ"}
)

// transfer loads the registers of a place from v, or stores them. A whole
// register may reach past v, but not past the padding that follows a result.
func (w *wrapper) transfer(place asm.Place, v variable, store bool) {
	move := func(op, register, memory string) {
		if store {
			register, memory = memory, register
		}
		w.line("%s %s, %s", op, memory, register)
	}
	if !v.scalar {
		w.line("MOVD $%s, R16", v.operand())
	}
	for i := range place.Count {
		memory, size, r := fmt.Sprintf("%d(R16)", i*place.Stride), bits.TrailingZeros(uint(place.Stride)), place.Reg+asm.Reg(i)
		if v.scalar {
			memory = v.operand()
		}
		switch {
		case !r.IsVector():
			move(intMoves[size], fmt.Sprintf("R%d", r), memory)
		case asm.Size(size) == asm.H:
			w.line("ADD $%d, R16, R17", i*place.Stride)
			move(map[bool]string{false: "VLD1", true: "VST1"}[store], fmt.Sprintf("V%d.H[0]", r-asm.V0), "(R17)")
		default:
			move(floatMoves[size], fmt.Sprintf("F%d", r-asm.V0), memory)
		}
	}
}
