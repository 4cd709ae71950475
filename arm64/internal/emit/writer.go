package emit

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/coalesce/coalesce/arm64/internal/asm"
	"github.com/coalesce/coalesce/internal/scratch"
)

// writer holds a function's instructions, labels and constants.
type writer struct {
	code    []asm.Inst
	labels  int
	pool    []string
	numbers map[uint64]int64 // the indices in pool of integers
	used    []bool           // by label
	marks   []int32          // where code has its labels
}

// start reserves the first labels, and the first places in the pool.
func (w *writer) start(instrs, labels int, data []string) {
	w.code, w.labels = slices.Grow(w.code[:0], instrs), labels
	w.pool, w.numbers = append(w.pool[:0], data...), scratch.Emptied(w.numbers)
}

func (w *writer) add(in asm.Inst) { w.code = append(w.code, in) }

func (w *writer) op(op asm.Op, size asm.Size, registers ...asm.Reg) {
	w.immediate(op, size, 0, registers...)
}

func (w *writer) immediate(op asm.Op, size asm.Size, n int64, registers ...asm.Reg) {
	in := asm.Inst{Op: op, Size: size, Imm: n}
	copy(in.R[:], registers)
	w.add(in)
}

func (w *writer) newLabel() int64 {
	w.labels++
	return int64(w.labels - 1)
}

// label defines a new label here.
func (w *writer) label() int64 {
	label := w.newLabel()
	w.add(asm.Inst{Op: asm.Label, Imm: label})
	return label
}

func (w *writer) jump(to, next int32) {
	if to != next {
		w.add(asm.Inst{Op: asm.Jump, Imm: int64(to)})
	}
}

func (w *writer) branch(on asm.Mod, label int64) {
	w.add(asm.Inst{Op: asm.BCond, Mod: on, Imm: label})
}

// number makes n in one or two instructions, or else loads it.
func (w *writer) number(dst asm.Reg, n uint64) {
	size := asm.X
	if n>>32 == 0 {
		size = asm.W
	}
	if asm.FitsMov(size, int64(n)) {
		w.immediate(asm.MovImm, size, int64(n), dst)
		return
	}
	for shift := (bits.Len64(n) - 1) &^ 15; shift >= 0; shift -= 16 {
		for _, rest := range [...]uint64{n &^ (0xffff << shift), n | 0xffff<<shift} {
			if asm.FitsMov(size, int64(rest)) {
				w.immediate(asm.MovImm, size, int64(rest), dst)
				w.add(asm.Inst{Op: asm.Movk, Size: size, Amount: uint8(shift), Imm: int64(n >> shift & 0xffff), R: [4]asm.Reg{dst}})
				return
			}
		}
	}
	if _, known := w.numbers[n]; !known {
		w.numbers[n] = w.addToPool(n, 0, 8)
	}
	w.immediate(asm.LdrLit, asm.X, w.numbers[n], dst)
}

// addToPool adds the first bytes of two words to the function's pool, and returns their index.
func (w *writer) addToPool(low, high uint64, bytes int) int64 {
	var buffer [16]byte
	binary.LittleEndian.PutUint64(buffer[:], low)
	binary.LittleEndian.PutUint64(buffer[8:], high)
	w.pool = append(w.pool, string(buffer[:bytes]))
	return int64(len(w.pool) - 1)
}

// repeat emits a loop that runs its body at least once and leaves the flags alone.
func (w *writer) repeat(counter asm.Reg, times int64, body func()) {
	w.number(counter, uint64(times))
	again := w.label()
	body()
	w.immediate(asm.SubImm, asm.X, 1, counter, counter)
	w.immediate(asm.Cbnz, asm.X, again, counter)
}

// finish drops the labels that nothing leads to, and returns the number of instructions.
func (w *writer) finish() (count int) {
	w.used, w.marks = scratch.Zeroed(w.used, w.labels), w.marks[:0]
	code := w.code
	for i := range code {
		switch in := &code[i]; {
		case in.Op.IsCode():
			count++
			if in.Op.Is(asm.Branches) {
				w.used[in.Imm] = true
			}
		case in.Op == asm.Label:
			w.marks = append(w.marks, int32(i))
		}
	}
	for _, i := range w.marks {
		if !w.used[code[i].Imm] {
			code[i].Op = asm.Nothing
		}
	}
	return count
}
