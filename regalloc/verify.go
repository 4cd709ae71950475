package regalloc

import (
	"errors"
	"slices"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/internal/scratch"
)

// Verify reports whether f is valid SSA with operands that make sense, as Allocate does before it starts. The error is an *Error.
func (f *Func) Verify() (err error) {
	defer guard.Recover(&err, "verifying a machine function")
	c := idleContexts.Get().(*Context)
	if err := c.eachSide(f, func(*side) error { return nil }); err != nil {
		return err
	}
	idleContexts.Put(c)
	return nil
}

// checkStructure checks the blocks and edges. Values and operands are checked as they are lowered.
func (f *Func) checkStructure() error {
	if f == nil || f.Machine == nil || f.Machine.whole == nil || len(f.Blocks) == 0 {
		return errors.New("a machine function must come from a Builder, and its machine from NewMachine")
	}
	for b := range Block(len(f.Blocks)) {
		def := &f.Blocks[b]
		if def.Instrs.Len() == 0 {
			return f.errorf("block %d has no instructions: it needs at least a terminator", b)
		}
		if slices.ContainsFunc(f.Params(b), func(v Value) bool { return !f.hasValue(v) }) {
			return f.errorf("a parameter of block %d is not a value of the function", b)
		}
	}
	for e, edge := range f.Edges {
		last := f.terminator(edge.From)
		switch {
		case edge.To <= 0 || int(edge.To) >= len(f.Blocks):
			return f.errorAt(last, nil, "no edge can lead to block %d", edge.To)
		case edge.Kind > WaveEdge:
			return f.errorAt(last, nil, "there is no kind of edge %d", edge.Kind)
		case len(f.Args(e)) != len(f.Params(edge.To)):
			return f.errorAt(last, nil, "it passes %d arguments to the %d parameters of block %d", len(f.Args(e)), len(f.Params(edge.To)), edge.To)
		}
	}
	return nil
}

func (f *Func) terminator(b Block) int { return int(f.Blocks[b].Instrs.End - 1) }

func (f *Func) checkValue(v Value) error {
	def, m := &f.Values[v], f.Machine
	switch {
	case def.Kind > Undefined:
		return f.errorf("%s is of no known kind", f.DescribeValue(v))
	case def.Class == Memory:
		if def.Bytes < 0 || def.Bytes > maxValueBytes || def.Kind == Remade || def.Kind == SlotAddress {
			return f.errorf("%s lives in a slot, so it cannot be remade or have more than %d bytes", f.DescribeValue(v), maxValueBytes)
		}
	case !m.hasClass(def.Class):
		return f.errorf("%s has class %d, which the machine lacks", f.DescribeValue(v), def.Class)
	case def.Kind == SlotAddress:
		class := &m.Classes[def.Class]
		if !f.hasValue(def.Base) || f.Values[def.Base].Class != Memory || f.Values[def.Base].Kind != Computed || class.Size > 1 || m.Files[class.File].Uniform {
			return f.errorf("%s must be the address of a value that lives in a slot, in one register that is not uniform", f.DescribeValue(v))
		}
	}
	return nil
}

// checkConstraint checks what an instruction asks of operand i.
func (t *partTable) checkConstraint(instr, i int) error {
	f, operands := t.f, t.f.OperandsOf(instr)
	o := &operands[i]
	own, name := t.shapeOf(o.Value), func() string { return f.DescribeValue(o.Value) }
	switch {
	case o.Constraint == Tied:
		return t.checkTie(instr, i)
	case o.Constraint > Optional:
		return f.errorAt(instr, []int{i}, "%s has no known constraint", name())
	case own.file == noFile && o.Constraint != RegOrSlot:
		return f.errorAt(instr, []int{i}, "%s lives in a slot, and cannot be in a register", name())
	case o.Constraint == Optional && (o.Writes || f.Values[o.Value].Kind == Computed):
		return f.errorAt(instr, []int{i}, "%s is not remade, so it cannot be optional", name())
	case o.Constraint == InClass:
		if !f.Machine.hasClass(o.Class) || !t.sameSize(f.Values[o.Value].Class, o.Class) {
			return f.errorAt(instr, []int{i}, "%s needs a class with the file and size of its own", name())
		}
	case o.Constraint == Fixed:
		if !t.canHold(o.Reg, own) {
			return f.errorAt(instr, []int{i}, "%s cannot be in %s, which is reserved or does not fit it", name(), f.Machine.LocName(o.Reg))
		}
	}
	return nil
}

func (t *partTable) checkTie(instr, i int) error {
	f, operands := t.f, t.f.OperandsOf(instr)
	o, tie := &operands[i], int(operands[i].Tie)
	if !o.Writes || tie < 0 || tie >= len(operands) || operands[tie].Writes || operands[tie].Constraint == Optional || !f.hasValue(operands[tie].Value) {
		return f.errorAt(instr, []int{i}, "%s is tied, so it must be a result, and tied to an operand that is read", f.DescribeValue(o.Value))
	}
	result, source := &f.Values[o.Value], &f.Values[operands[tie].Value]
	if !t.sameSize(result.Class, source.Class) || result.Bytes != source.Bytes {
		return f.errorAt(instr, []int{i, tie}, "%s and %s are tied, but differ in file or size", f.DescribeValue(o.Value), f.DescribeValue(operands[tie].Value))
	}
	for k, other := range operands[:i] {
		if other.Constraint == Tied && other.Tie == o.Tie {
			return f.errorAt(instr, []int{k, i}, "%s and %s are tied to one operand", f.DescribeValue(other.Value), f.DescribeValue(o.Value))
		}
	}
	return nil
}

func (t *partTable) sameSize(a, b ClassID) bool {
	if a == b || a == Memory || b == Memory {
		return a == b
	}
	x, y := &t.f.Machine.Classes[a], &t.f.Machine.Classes[b]
	return x.File == y.File && x.halves() == y.halves() && (x.Halves == y.Halves || t.layout == t.f.Machine.halved)
}

func (c *Class) halves() int {
	if c.Halves {
		return c.Size
	}
	return 2 * c.Size
}

func (t *partTable) canHold(reg Loc, s *shape) bool {
	if !t.f.Machine.has(reg) || reg.File() != s.file {
		return false
	}
	file, start := &t.layout.files[s.file], t.layout.placeOf(reg)
	if reg.IsUpper() && (file.scale == 1 || s.align%2 == 0) || start+place(s.size) > file.end() {
		return false
	}
	for r := start; r < start+place(s.size); r++ {
		if t.layout.reserved.has(r) {
			return false
		}
	}
	return true
}

// checkArgument checks that an edge can pass arg to param.
func (t *partTable) checkArgument(from Block, arg, param Value) error {
	f := t.f
	if !f.hasValue(arg) {
		return f.errorAt(f.terminator(from), nil, "an edge passes no value to %s", f.DescribeValue(param))
	}
	source, target := &t.parts[arg], &t.parts[param]
	switch {
	case source.kind == Undefined:
	case !t.sameSize(f.Values[arg].Class, f.Values[param].Class) || source.bytes < target.bytes || source.kind == SlotAddress:
		return f.errorAt(f.terminator(from), nil, "%s cannot be passed to %s: they differ in file or size", f.DescribeValue(arg), f.DescribeValue(param))
	}
	return nil
}

// checkReach checks that the wave runs all that the lanes do, and that a block that only the wave runs has nothing of theirs.
func (c *Context) checkReach(fn *function) error {
	if fn.side == BothEdge {
		return nil
	}
	f := fn.f
	c.reached = scratch.Sized(c.reached, len(f.Blocks))
	for b := range Block(len(f.Blocks)) {
		switch def := &f.Blocks[b]; {
		case fn.side == WaveEdge:
			c.reached[b] = fn.reaches(b)
		case fn.reaches(b) && !c.reached[b]:
			return f.errorAt(int(def.Instrs.Start), nil, "lanes reach it, but the wave does not")
		case c.reached[b] && !fn.reaches(b):
			if err := fn.checkUniform(def.Instrs); err != nil {
				return err
			}
		}
	}
	return nil
}

func (fn *function) checkUniform(code Span) error {
	f := fn.f
	for instr := int(code.Start); instr < int(code.End); instr++ {
		for i, o := range f.OperandsOf(instr) {
			if !fn.isUniform(fn.shapeOf(o.Value).file) {
				return f.errorAt(instr, []int{i}, "%s is not uniform, but no lane comes here", f.DescribeValue(o.Value))
			}
		}
	}
	return nil
}
