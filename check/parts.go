package check

import (
	"fmt"
	"slices"

	"github.com/coalesce/coalesce/internal/scratch"
	"github.com/coalesce/coalesce/regalloc"
)

// parts gives a Val to each cell's worth of each value. A copy, split, collect or
// extract is no code, so the parts of its results are those of its sources under
// other names. Only a copy to another file makes new ones, since it must move them.
type parts struct {
	f     *regalloc.Func
	cells *cells
	first []int32 // by value, and one more
	all   []part
	// crossed gives the Val that a copy to another file makes of a source's.
	crossed map[crossing]Val
}

type part struct {
	val     Val
	bytes   int32 // that matter
	literal bool
	source  int32 // 1 + the part that it copies, until that is resolved
	crosses int32 // 1 + the instruction that copies it from another file
}

type crossing struct {
	instr  int32
	source Val
}

func newParts(r *regalloc.Result, c *cells, reached []bool) *parts {
	f := r.Func
	p := &parts{f: f, cells: c, first: make([]int32, 2, len(f.Values)+1), all: make([]part, 0, len(f.Values)), crossed: map[crossing]Val{}}
	type address struct {
		slot   regalloc.Loc
		offset int32
		cell   int32
	}
	addresses := map[address]Val{}
	for v := 1; v < len(f.Values); v++ {
		def := &f.Values[v]
		s := c.shapeOf(def)
		for i := range s.cells {
			next := part{val: Val(len(p.all)), bytes: s.bytes[i%2], literal: def.Kind != regalloc.Computed}
			if def.Kind == regalloc.Undefined || next.bytes == 0 {
				next.val = Undef
			} else if def.Kind == regalloc.SlotAddress {
				key := address{r.Values[def.Base].Slot, def.Offset, i}
				if _, known := addresses[key]; !known {
					addresses[key] = next.val
				}
				next.val = addresses[key]
			}
			p.all = append(p.all, next)
		}
		p.first = append(p.first, int32(len(p.all)))
	}
	for b := range f.Blocks {
		for i := f.Blocks[b].Instrs.Start; i < f.Blocks[b].Instrs.End && reached[b]; i++ {
			if f.Instrs[i].IsCopy {
				p.link(i)
			}
		}
	}
	p.resolve()
	return p
}

func (p *parts) of(v regalloc.Value) []part { return p.all[p.first[v]:p.first[v+1]] }

// piece returns the parts in one register of a value, or in one half.
func (p *parts) piece(v regalloc.Value, index uint8, half bool) []part {
	all, size := p.of(v), p.cells.perReg
	if half {
		size = 1
	}
	start := min(int(index)*int(size), len(all))
	return all[start:min(start+int(size), len(all))]
}

func (p *parts) fileOf(v regalloc.Value) regalloc.FileID {
	if class := p.f.Values[v].Class; class != regalloc.Memory {
		return p.f.Machine.Classes[class].File
	}
	return -1
}

// link deals the parts of a copy's sources out to its results.
func (p *parts) link(instr int32) {
	operands := p.f.OperandsOf(int(instr))
	source, skip := 0, int32(p.f.Instrs[instr].Skip)*p.cells.perReg/2
	for _, result := range operands {
		for i := p.first[result.Value]; result.Writes && i < p.first[result.Value+1]; i++ {
			for operands[source].Writes || skip >= int32(len(p.of(operands[source].Value))) {
				if !operands[source].Writes {
					skip -= int32(len(p.of(operands[source].Value)))
				}
				source++
			}
			from := operands[source].Value
			p.all[i].source = 1 + p.first[from] + skip
			if p.fileOf(from) != p.fileOf(result.Value) {
				p.all[i].crosses = 1 + instr
			}
			skip++
		}
	}
}

func (p *parts) resolve() {
	type link struct{ copy, source int32 }
	var chain []link
	for i := range int32(len(p.all)) {
		for at := i; p.all[at].source != 0; at = chain[len(chain)-1].source {
			chain = append(chain, link{at, p.all[at].source - 1})
			p.all[at].source = 0
		}
		for len(chain) > 0 {
			l := scratch.Pop(&chain)
			p.inherit(&p.all[l.copy], &p.all[l.source])
		}
	}
}

func (p *parts) inherit(to, from *part) {
	to.bytes, to.literal = min(to.bytes, from.bytes), from.literal
	if to.bytes == 0 || from.val == Undef {
		to.val, to.crosses = Undef, 0
		return
	}
	if to.crosses == 0 || from.literal {
		to.val, to.crosses = from.val, 0
		return
	}
	key := crossing{to.crosses - 1, from.val}
	if twin, known := p.crossed[key]; known {
		to.val, to.crosses = twin, 0
	} else {
		p.crossed[key] = to.val
	}
}

func (p *parts) name(val Val) string {
	next, _ := slices.BinarySearch(p.first, int32(val)+1)
	v := regalloc.Value(next - 1)
	name, index, perReg := p.f.DescribeValue(v), int32(val)-p.first[v], p.cells.perReg
	if int32(len(p.of(v))) > perReg {
		name = fmt.Sprintf("register %d of %s", index/perReg, name)
	}
	if index%perReg != 0 {
		name = "the upper half of " + name
	}
	return name
}
