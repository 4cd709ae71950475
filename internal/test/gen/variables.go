package gen

import (
	"math/rand/v2"
	"strconv"

	"github.com/coalesce/coalesce/ir"
)

// Source is a random structured program of variables, as a front end would give it to the builder.
type Source struct {
	Variables *ir.Module // @f, with the builder's variables; some are temporaries with no name
	Memory    *ir.Module // the same with each variable in memory, which shares no code with their promotion
	// Cost is what its assignments of one variable to another cost, where they stand.
	Cost int64
}

// Variables returns a program with swaps, snapshots, edits of arrays, and reads that outlive the next assignment.
func Variables(seed uint64) Source {
	promoted, memory := newProgram(seed, false), newProgram(seed, true)
	return Source{promoted.finish(), memory.finish(), promoted.cost}
}

const (
	scalarVariables = 6
	arrayVariables  = 3
	maxLoopDepth    = 3
)

type program struct {
	writer
	r        *rand.Rand
	inMemory bool
	places   []programPlace // the scalars, then the arrays, then the loops' counters
	loops    []ir.Block     // the exits of those that are open
	cost     int64
}

type programPlace struct {
	variable ir.Variable
	address  ir.Value
	typ      ir.Type
}

func newProgram(seed uint64, inMemory bool) *program {
	m := ir.NewModule()
	p := &program{writer: newWriter(m, "f", ir.I32, ir.I32, ir.I32), r: newRand(seed), inMemory: inMemory}
	for x := range scalarVariables + arrayVariables + maxLoopDepth {
		t := ir.I32
		if x >= scalarVariables && x < scalarVariables+arrayVariables {
			t = must(m.Types.Array(ir.I32, 3))
		}
		p.declare(t)
		if t == ir.I32 && p.r.IntN(2) == 0 {
			p.set(x, p.Arg(x%3))
		} else {
			p.set(x, p.Zero(t))
		}
	}
	p.statements(4+p.r.IntN(20), 0)
	var results []ir.Value
	for x := range scalarVariables + arrayVariables {
		if p.r.IntN(3) > 0 {
			results = append(results, p.get(x))
		}
	}
	p.retHash(results)
	return p
}

func (p *program) declare(t ir.Type) {
	place, name := programPlace{typ: t}, "v"+strconv.Itoa(len(p.places))
	if p.r.IntN(3) == 0 {
		name = ""
	}
	if p.inMemory {
		place.address = p.Op(ir.OpLocal, must(p.Func().Module.Types.Pointer(t)))
	} else {
		place.variable = p.Declare(t, name)
		p.VariableDef(place.variable).Variable = int32(len(p.places)) + 1
	}
	p.places = append(p.places, place)
}

func (p *program) get(x int) ir.Value {
	if p.inMemory {
		return p.Op(ir.OpLoad, p.places[x].typ, p.places[x].address)
	}
	return p.Get(p.places[x].variable)
}

func (p *program) set(x int, v ir.Value) {
	if p.inMemory {
		p.Op(ir.OpStore, ir.Void, p.places[x].address, v)
	} else {
		p.Set(p.places[x].variable, v)
	}
}

// assign is set for what was read from a variable.
func (p *program) assign(x int, v ir.Value) {
	p.cost += int64(p.Func().Info(v).Words) << (3 * len(p.loops))
	p.set(x, v)
}

func (p *program) scalar() int { return p.r.IntN(scalarVariables) }

func (p *program) array() int { return scalarVariables + p.r.IntN(arrayVariables) }

func (p *program) condition() ir.Value {
	return p.less(p.binary(ir.OpAnd, p.get(p.scalar()), p.i32(3)), p.i32(1+p.r.IntN(3)))
}

func (p *program) statements(n, depth int) {
	for range n {
		switch roll := p.r.IntN(16); {
		case roll < 2 && depth < 4:
			p.branch(depth + 1)
		case roll < 4 && depth < 4 && len(p.loops) < maxLoopDepth:
			p.loop(depth + 1)
		case roll == 4 && len(p.loops) > 0:
			next := p.NewBlock("")
			p.Branch(p.condition(), ir.To(p.loops[len(p.loops)-1]), ir.To(next))
			p.SetBlock(next)
		default:
			p.simple()
		}
	}
}

func (p *program) simple() {
	x, y, z := p.scalar(), p.scalar(), p.scalar()
	switch p.r.IntN(10) {
	case 0:
		p.set(x, p.i32(p.r.IntN(5)))
	case 1, 2:
		p.assign(x, p.get(y))
	case 3:
		p.assign(z, p.get(x))
		p.assign(x, p.get(y))
		p.assign(y, p.get(z))
	case 4:
		old := p.get(x)
		p.set(x, p.binary(ir.OpSub, old, p.i32(1)))
		p.set(y, p.binary(ir.OpMul, old, p.i32(3)))
	case 5:
		p.assign(p.array(), p.get(p.array()))
	case 6:
		a := p.array()
		p.set(a, p.Op(ir.OpUpdate, p.places[a].typ, p.get(a), p.get(x), p.get(y)))
	case 7:
		p.set(x, p.Op(ir.OpExtract, ir.I32, p.get(p.array()), p.get(y)))
	default:
		p.set(x, p.binary(ir.OpAdd, p.binary(ir.OpMul, p.get(y), p.i32(5)), p.get(z)))
	}
}

func (p *program) branch(depth int) {
	arms, join := []ir.Block{p.NewBlock(""), p.NewBlock("")}, p.NewBlock("")
	p.Branch(p.condition(), ir.To(arms[0]), ir.To(arms[1]))
	for _, arm := range arms {
		p.SetBlock(arm)
		p.statements(p.r.IntN(4), depth)
		p.Jump(join)
	}
	p.SetBlock(join)
}

func (p *program) loop(depth int) {
	counter := scalarVariables + arrayVariables + len(p.loops)
	header, body, exit := p.NewBlock(""), p.NewBlock(""), p.NewBlock("")
	p.set(counter, p.i32(0))
	p.Jump(header)
	p.SetBlock(header)
	p.Branch(p.less(p.get(counter), p.i32(3)), ir.To(body), ir.To(exit))
	p.SetBlock(body)
	p.loops = append(p.loops, exit)
	p.statements(1+p.r.IntN(5), depth)
	p.loops = p.loops[:len(p.loops)-1]
	p.set(counter, p.binary(ir.OpAdd, p.get(counter), p.i32(1)))
	p.Jump(header)
	p.SetBlock(exit)
}
