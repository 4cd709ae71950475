package wave

import (
	"slices"

	"github.com/coalesce/coalesce/regalloc"
)

// contents are the bytes of a value, register after register.
type contents []int16

// anything is a byte that no instruction depends on.
const anything = -1

// visit is one run of a block by one lane.
type visit struct {
	operands []contents // what each operand of its instructions reads or writes, in order
	edge     int        // the one taken, or -1
}

// maxVisits ends a lane that goes round and round.
const maxVisits = 120

// program gives a meaning to a function's instructions: each writes numbers that depend on its
// result and on the rounds of the loops around it, and for a value that is not uniform, on the lane.
type program struct {
	f       *regalloc.Func
	r       *regalloc.Result
	seed    uint64
	lanes   int
	latches []regalloc.Block // by header: the last block that leads back to it, or 0
}

func newProgram(r *regalloc.Result, seed uint64) *program {
	f := r.Func
	p := &program{f: f, r: r, seed: seed, lanes: 1, latches: make([]regalloc.Block, len(f.Blocks))}
	if slices.ContainsFunc(f.Blocks, func(b regalloc.BlockDef) bool { return b.Divergent }) {
		p.lanes = Lanes
	}
	for _, edge := range f.Edges {
		if edge.To <= edge.From {
			p.latches[edge.To] = max(p.latches[edge.To], edge.From)
		}
	}
	return p
}

// mix is a step of SplitMix64 for each number.
func mix(numbers ...uint64) (h uint64) {
	for _, n := range numbers {
		h += n + 0x9e3779b97f4a7c15
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		h ^= h >> 31
	}
	return h
}

func (p *program) isUniform(v regalloc.Value) bool {
	class := p.f.Values[v].Class
	return class != regalloc.Memory && p.f.Machine.Files[p.f.Machine.Classes[class].File].Uniform
}

// layout returns the bytes of a value, those of each of its registers or halves, and those of each that matter.
func (p *program) layout(v regalloc.Value) (total, stride, used int) {
	def := &p.f.Values[v]
	if def.Class == regalloc.Memory {
		return int(def.Bytes), int(def.Bytes), int(def.Bytes)
	}
	class := &p.f.Machine.Classes[def.Class]
	stride = p.f.Machine.Files[class.File].Bytes
	if class.Halves {
		stride /= 2
	}
	return class.Size * stride, stride, class.Bytes
}

// fit returns the first bytes of from as contents of v.
func (p *program) fit(v regalloc.Value, from func(i int) int16) contents {
	total, stride, used := p.layout(v)
	c := make(contents, total)
	for i := range c {
		c[i] = anything
		if i%stride < used {
			c[i] = from(i)
		}
	}
	return c
}

func (p *program) fresh(v regalloc.Value, token uint64) contents {
	return p.fit(v, func(i int) int16 { return int16(uint8(mix(token, uint64(i)))) })
}

// literal returns the contents of a value that has no definition.
func (p *program) literal(v regalloc.Value) contents {
	switch def := &p.f.Values[v]; def.Kind {
	case regalloc.Remade:
		return p.fresh(v, uint64(v))
	case regalloc.SlotAddress:
		if slot := p.r.Values[def.Base].Slot; slot.IsSlot() {
			return p.fresh(v, mix(uint64(p.r.Slots[slot.Number()].Offset)+uint64(def.Offset)))
		}
	}
	return p.fit(v, func(int) int16 { return anything })
}

// lane runs the SSA by itself, along the lanes' edges.
type lane struct {
	*program
	id     int
	values []contents
	rounds []uint64 // by header
}

func (p *program) runLane(id int) (visits []visit) {
	l := &lane{program: p, id: id, values: make([]contents, len(p.f.Values)), rounds: make([]uint64, len(p.f.Blocks))}
	for b := regalloc.Block(0); len(visits) < maxVisits; {
		moment := l.moment(b, len(visits))
		next := visit{edge: -1}
		for i := p.f.Blocks[b].Instrs.Start; i < p.f.Blocks[b].Instrs.End; i++ {
			next.operands = append(next.operands, l.execute(int(i), moment)...)
		}
		next.edge = l.choose(b, moment)
		visits = append(visits, next)
		if next.edge < 0 {
			break
		}
		b = l.take(next.edge)
	}
	return visits
}

// moment is the same for all lanes that run a block together, and differs each time that they do.
func (l *lane) moment(b regalloc.Block, step int) uint64 {
	if l.lanes == 1 {
		return mix(l.seed, uint64(step))
	}
	moment := mix(l.seed, uint64(b))
	for header := range b + 1 {
		if l.latches[header] >= b {
			moment = mix(moment, l.rounds[header])
		}
	}
	return moment
}

func (l *lane) value(v regalloc.Value) contents {
	if l.values[v] == nil {
		l.values[v] = l.literal(v)
	}
	return l.values[v]
}

func (l *lane) execute(instr int, moment uint64) []contents {
	in, operands := &l.f.Instrs[instr], l.f.OperandsOf(instr)
	all := make([]contents, len(operands))
	var sources contents
	for i, o := range operands {
		if !o.Writes {
			all[i] = l.value(o.Value)
			sources = append(sources, all[i]...)
		}
	}
	if in.Skip != 0 {
		class := l.f.Values[operands[0].Value].Class
		sources = sources[int(in.Skip)*l.f.Machine.Files[l.f.Machine.Classes[class].File].Bytes/2:]
	}
	for i, o := range operands {
		switch {
		case !o.Writes:
			continue
		case in.IsCopy:
			all[i] = l.fit(o.Value, func(i int) int16 { return sources[i] })
			sources = sources[len(all[i]):]
		case l.isUniform(o.Value):
			all[i] = l.fresh(o.Value, mix(moment, uint64(o.Value)))
		default:
			all[i] = l.fresh(o.Value, mix(moment, uint64(o.Value), uint64(l.id)))
		}
		l.values[o.Value] = all[i]
	}
	return all
}

func (l *lane) choose(b regalloc.Block, moment uint64) int {
	def := &l.f.Blocks[b]
	var edges []int
	for e := int(def.Edges.Start); e < int(def.Edges.End); e++ {
		if l.f.Edges[e].Kind != regalloc.WaveEdge {
			edges = append(edges, e)
		}
	}
	if len(edges) == 0 {
		return -1
	}
	if def.Divergent {
		moment = mix(moment, uint64(l.id))
	}
	return edges[moment%uint64(len(edges))]
}

func (l *lane) take(e int) regalloc.Block {
	edge := &l.f.Edges[e]
	params := l.f.Params(edge.To)
	passed := make([]contents, len(params))
	for i, arg := range l.f.Args(e) {
		passed[i] = l.fit(params[i], func(k int) int16 {
			if arg == regalloc.None {
				return anything
			}
			return l.value(arg)[k]
		})
	}
	for i, param := range params {
		l.values[param] = passed[i]
	}
	l.rounds[edge.To]++
	if edge.To > edge.From {
		l.rounds[edge.To] = 0
	}
	return edge.To
}
