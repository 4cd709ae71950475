package radv

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

// Shader is one stage's code as ACO's allocator was given it, and what that made of it.
type Shader struct {
	*mir.Func
	Stage string
	// Assignment is ACO's result, for the checker. Each of its parallel copies goes through slots.
	// It is nil if ACO put a value at an odd byte of a register, which no location can say.
	Assignment *regalloc.Result
	ACO        Counts
}

// Counts are ACO's moves of whole registers within a file, by their cause, and its vector registers.
// Moves to and from vcc and those of p_wqm are left out.
type Counts struct {
	Phis, Splits, Tuples, Registers int
	Constants                       int // the registers that its copies fill with one
}

// Moves returns all of them.
func (c Counts) Moves() int { return c.Phis + c.Splits + c.Tuples }

// Convert makes a machine function of a listing. The error says why it cannot.
func Convert(name, text string) (_ *Shader, err error) {
	defer guard.Recover(&err, "converting a listing")
	l, err := parseListing(text)
	if err != nil {
		return nil, err
	}
	m, err := newMachine()
	if err != nil {
		return nil, err
	}
	c := &converter{
		listing: l, m: m, b: regalloc.NewBuilder(m.Machine, name), renamed: l.renamings(),
		values: map[int]regalloc.Value{}, literals: map[string]regalloc.Value{},
	}
	c.f = &mir.Func{Func: c.b.Func(), Spellings: []string{"_"}}
	c.f.ValueName = func(v regalloc.Value) string { return c.f.Spellings[v] }
	c.f.InstrName = func(instr int) string { return fmt.Sprint(c.f.Op(instr), " ", instr) }
	c.findEdges()
	c.findLinear()
	c.declareBlocks()
	for b := range l.blocks {
		c.block(b)
	}
	if c.err != nil {
		return nil, c.err
	}
	if _, err := c.b.Finish(); err != nil {
		return nil, err
	}
	return &Shader{Func: c.f, Stage: l.stage, Assignment: c.theirs.result(c.f.Func), ACO: c.theirs.counts}, c.f.Verify()
}

type converter struct {
	*listing
	m       *machine
	b       *regalloc.Builder
	f       *mir.Func
	theirs  assignment
	renamed map[int]int
	err     error

	values               map[int]regalloc.Value // by the id of a temporary
	literals             map[string]regalloc.Value
	laneSuccs, waveSuccs [][]int
	hasLanes             []bool      // by block: the lanes' edges reach it
	lastUse              map[int]int // by the id of a linear register that outlives its block: the block
	current              int
}

func (c *converter) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *converter) findEdges() {
	c.laneSuccs, c.waveSuccs, c.hasLanes = make([][]int, len(c.blocks)), make([][]int, len(c.blocks)), make([]bool, len(c.blocks))
	c.hasLanes[0] = true
	for b, block := range c.blocks {
		for _, pred := range block.lanePreds {
			c.laneSuccs[pred] = append(c.laneSuccs[pred], b)
			c.hasLanes[b] = c.hasLanes[b] || c.hasLanes[pred]
		}
		for _, pred := range block.wavePreds {
			c.waveSuccs[pred] = append(c.waveSuccs[pred], b)
		}
	}
}

func (c *converter) findLinear() {
	c.lastUse = map[int]int{}
	for b, block := range c.blocks {
		for _, in := range block.code {
			for _, arg := range in.args {
				if id := original(arg.id, c.renamed); arg.linear && id != 0 && c.temps[id].block != b {
					c.lastUse[id] = b
				}
			}
		}
	}
}

func (c *converter) class(file regalloc.FileID, bytes int) regalloc.ClassID {
	id, ok := c.m.classes[className(file, bytes)]
	if !ok {
		c.fail("a value has %d bytes, and a tuple at most %d registers", bytes, regalloc.MaxTuple)
	}
	return id
}

// name gives the newest value its spelling.
func (c *converter) name(v regalloc.Value, stem string) regalloc.Value {
	c.f.Spellings = append(c.f.Spellings, "%"+stem)
	return v
}

func (c *converter) fresh(file regalloc.FileID, bytes int) regalloc.Value {
	return c.name(c.b.Value(c.class(file, bytes)), "t"+strconv.Itoa(len(c.f.Spellings)))
}

// value returns the value of a temporary, and a new one for a bare register.
func (c *converter) value(o operand) regalloc.Value {
	id := original(o.id, c.renamed)
	if id == 0 {
		return c.fresh(o.reg.File(), o.bytes)
	}
	if c.values[id] == regalloc.None {
		c.values[id] = c.name(c.b.Value(c.class(o.reg.File(), o.bytes)), strconv.Itoa(id))
	}
	return c.values[id]
}

// source returns the value of an operand that is copied to a file.
func (c *converter) source(o operand, file regalloc.FileID) regalloc.Value {
	if o.id != 0 {
		return c.value(o)
	}
	class, stem := c.class(file, o.bytes), "undef."
	if !o.isUndef() {
		stem = strings.NewReplacer("-", "minus", "/", "_", "*", "_", "(", "", ")", "").Replace("k" + o.constant + ".")
	}
	stem += c.m.Classes[class].Name
	if c.literals[stem] == regalloc.None && o.isUndef() {
		c.literals[stem] = c.name(c.b.Undefined(class), stem)
	} else if c.literals[stem] == regalloc.None {
		c.literals[stem] = c.name(c.b.Remade(class, true), stem)
	}
	return c.literals[stem]
}

// isParam reports whether a phi stays one.
func (c *converter) isParam(phi *instr) bool {
	return c.renamed[phi.defs[0].id] == 0 && !phi.defs[0].isExec()
}

func (c *converter) declareBlocks() {
	for b, block := range c.blocks {
		c.f.Labels = append(c.f.Labels, "BB"+strconv.Itoa(b))
		var params []regalloc.Value
		for _, phi := range block.phis {
			if !c.isParam(&phi) {
				continue
			}
			if isVector := phi.defs[0].reg.File() == vector; isVector != (phi.op == "p_phi") {
				c.fail("%s of %%%d follows the other kind of edge than its file does", phi.op, phi.defs[0].id)
			}
			params = append(params, c.value(phi.defs[0]))
		}
		if b > 0 {
			c.b.NewBlock(params...)
		}
	}
}

func (c *converter) block(b int) {
	c.current = b
	c.b.SetBlock(regalloc.Block(b))
	code, passed := c.blocks[b].code, map[int][]regalloc.Value{}
	succs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.laneSuccs[b], c.waveSuccs[b]))))
	for _, to := range succs {
		passed[to] = make([]regalloc.Value, len(c.f.Params(regalloc.Block(to))))
	}
	onEdge := map[int][]regalloc.Edit{}
	leave := func(op string, succs []int) {
		for _, to := range succs {
			before := len(c.theirs.pending)
			c.phis(op, to, passed[to])
			if len(succs) > 1 {
				onEdge[to] = append(onEdge[to], c.theirs.withdraw(before)...)
			}
		}
	}
	lanesLeft := !c.hasLanes[b]
	for i := range code {
		in, isLast := &code[i], i == len(code)-1
		if (in.op == "p_logical_end" || isLast) && !lanesLeft {
			c.keepLinear()
			leave("p_phi", c.laneSuccs[b])
			lanesLeft = true
		}
		if isLast {
			leave("p_linear_phi", c.waveSuccs[b])
		}
		if isLast || !strings.HasPrefix(in.op, "p_logical_") {
			c.instr(in)
		}
	}
	for _, to := range succs {
		kind := regalloc.BothEdge
		switch lanes, wave := c.hasLanes[b] && slices.Contains(c.laneSuccs[b], to), slices.Contains(c.waveSuccs[b], to); {
		case !lanes && !wave:
			continue
		case !lanes:
			kind = regalloc.WaveEdge
		case !wave:
			kind = regalloc.LaneEdge
		}
		c.b.EdgeOf(kind, regalloc.Block(to), passed[to]...)
		c.theirs.edge(onEdge[to])
	}
}

// keepLinear holds the linear registers in their places at the end of a block, so that no waiting lane has a value there.
func (c *converter) keepLinear() {
	var kept []operand
	for _, id := range slices.Sorted(maps.Keys(c.lastUse)) {
		if def := c.temps[id]; def.block < c.current && c.current < c.lastUse[id] {
			kept = append(kept, def.operand)
		}
	}
	if kept != nil {
		c.plain(&instr{op: "keep_linear_vgpr", args: kept})
	}
}

// phis passes the current block's arguments to the phis of one kind in a successor.
func (c *converter) phis(op string, to int, passed []regalloc.Value) {
	target := &c.blocks[to]
	pred := slices.Index(target.wavePreds, c.current)
	if op == "p_phi" {
		pred = slices.Index(target.lanePreds, c.current)
	}
	special, param := instr{op: "s_mov"}, -1
	var specialParams []int
	for _, phi := range target.phis {
		if c.isParam(&phi) {
			param++
		}
		if phi.op != op {
			continue
		}
		def, arg := phi.defs[0], phi.args[pred]
		arg.bytes = def.bytes
		switch sameFile := def.reg.File() == arg.reg.File() && !def.isExec() && !arg.isExec(); {
		case arg.isUndef() && !c.isParam(&phi):
		case !sameFile && !arg.isUndef() && (def.isSpecial() || arg.isSpecial()):
			if c.isParam(&phi) {
				def.id, specialParams = 0, append(specialParams, param)
				special.defs = append(special.defs, def)
			}
			special.args = append(special.args, arg)
		case arg.id != 0 && !sameFile:
			passed[param] = c.fresh(def.reg.File(), def.bytes)
			c.carry(def, 0, arg, 0, def.bytes, nil)
			c.add("copy", c.b.Copy(c.nextID(), passed[param], c.value(arg)), nil)
		default:
			if c.isParam(&phi) {
				passed[param] = c.source(arg, def.reg.File())
			}
			c.carry(def, 0, arg, 0, def.bytes, &c.theirs.counts.Phis)
		}
	}
	if special.args != nil {
		for i, v := range c.emit(&special, false) {
			passed[specialParams[i]] = v
		}
	}
	c.theirs.endCopy()
}

func (c *converter) nextID() int32 { return int32(len(c.f.Instrs)) }

// add completes the newest instruction.
func (c *converter) add(op string, instr int, locs []regalloc.Loc) {
	c.f.Ops = append(c.f.Ops, op)
	if instr >= 0 {
		c.theirs.instr(append(locs, make([]regalloc.Loc, c.f.Instrs[instr].Operands.Len()-len(locs))...))
	}
}

// Add adds another shader's counts.
func (c *Counts) Add(more Counts) {
	*c = Counts{c.Phis + more.Phis, c.Splits + more.Splits, c.Tuples + more.Tuples, c.Registers + more.Registers, c.Constants + more.Constants}
}
