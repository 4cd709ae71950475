package regalloc

import "github.com/coalesce/coalesce/internal/scratch"

// copier lowers copies, splits, collects and extracts. Mostly a result's parts become aliases of the
// sources, and the instruction is gone. But a part has one register at a time, so one that two tuples
// keep needing would move back and forth. That gets a real copy, which is a tied operand with no code.
type copier struct {
	*lowerer
	readers   []readCount // by value, once there is a collect
	following []part      // by part, once a constant is collected: the remade part that last came after it in a tuple
	sources   []half
	crossings []crossing
}

// half is half a register of a value, and the part that it lies in.
type half struct {
	part   part
	offset uint8 // in the value
}

type readCount struct {
	count int32
	instr int32 // the last
}

// crossing is a copy from a uniform file, which one side reads and the other writes.
type crossing struct {
	instr int32
	src   half
	dst   part
	size  uint8 // in parts of dst
}

func (c *copier) reset(l *lowerer) {
	c.lowerer, c.readers, c.following, c.crossings = l, c.readers[:0], c.following[:0], c.crossings[:0]
}

// spareLoc returns the first of two indices, after those of the operands, at which the walk notes the locations of a copy to p.
func (t *partTable) spareLoc(p part) int32 { return int32(len(t.f.Operands)) + 2*int32(p) }

func (c *copier) lower(index int) error {
	f, operands := c.f, c.f.OperandsOf(index)
	count, err := c.gatherSources(index)
	if err != nil {
		return err
	}
	at := int(f.Instrs[index].Skip)
	for i, o := range operands {
		if !o.Writes {
			continue
		}
		class := &f.Machine.Classes[f.Values[o.Value].Class]
		if at+class.halves() > len(c.sources) {
			return f.errorAt(index, []int{i}, "there is too little to copy to %s", f.DescribeValue(o.Value))
		}
		if c.concerns(class.File) {
			if err := c.checkOperand(index, i); err != nil {
				return err
			}
		}
		if !c.copyValue(index, o.Value, c.sources[at:], count > 1) {
			return f.errorAt(index, []int{i}, "%s cannot be copied from there: a source must be as wide, and in the same file or a uniform one", f.DescribeValue(o.Value))
		}
		at += class.halves()
	}
	return nil
}

// gatherSources lists the halves of the sources, and returns the number of sources.
func (c *copier) gatherSources(index int) (count int, err error) {
	f := c.f
	c.sources = c.sources[:0]
	if index == f.terminator(c.block) {
		return 0, f.errorAt(index, nil, "a copy cannot end a block")
	}
	for i, o := range f.OperandsOf(index) {
		if !f.hasValue(o.Value) || o.Constraint != AnyReg || f.Values[o.Value].Class == Memory || f.Values[o.Value].Kind == SlotAddress {
			return 0, f.errorAt(index, []int{i}, "operand %d of a copy must be a value that lives in registers, with no constraint", i)
		}
		if o.Writes {
			continue
		}
		if c.concerns(c.shapeOf(o.Value).file) {
			if err := c.checkOperand(index, i); err != nil {
				return 0, err
			}
		}
		count++
		for p, end := c.partsOf(o.Value); p < end; p++ {
			for k := range c.halves(p) {
				c.sources = append(c.sources, half{p, c.parts[p].offset + k})
			}
		}
	}
	return count, nil
}

// copyValue defines v as the halves that come first in sources, and reports whether it can be.
func (c *copier) copyValue(index int, v Value, sources []half, collects bool) bool {
	for dst, end := c.partsOf(v); dst < end; {
		from, to, size := &c.parts[sources[0].part], &c.parts[dst], part(1)
		switch {
		case from.file != to.file:
			size = c.cross(index, dst, sources)
		case from.bytes < to.bytes || from.offset != sources[0].offset:
			return false
		case c.concerns(to.file):
			c.copyPart(from.alias, dst, collects)
		}
		if size == 0 {
			return false
		}
		sources = sources[int(size)*int(c.halves(dst)):]
		dst += size
	}
	return true
}

func (c *copier) copyPart(src, dst part, collects bool) {
	from, to := &c.parts[src], &c.parts[dst]
	switch {
	case from.defined < 0 && collects:
		c.collectRemade(src, dst)
	case collects && from.is(isInTuple) && (c.comesEarlier(src, dst) || !c.isReadOnceHere(to.value)):
		at := c.spareLoc(dst)
		c.operands = append(c.operands, operand{read: src, write: dst, readAt: at, writeAt: at + 1, shape: c.layout.files[to.file].unit, size: 1})
		to.traits |= isInTuple
	default:
		to.alias = src
		if collects {
			from.traits |= isInTuple
		}
	}
}

// collectRemade gives a remade part of a tuple the name that it had when it last came after the same part, since it may still lie there.
func (c *copier) collectRemade(src, dst part) {
	from, to, before := &c.parts[src], &c.parts[dst], src
	if to.offset > 0 {
		before = c.parts[dst-1].alias
	}
	if len(c.following) == 0 {
		c.following = scratch.Zeroed(c.following, len(c.parts))
	}
	last := c.following[before]
	if old := &c.parts[last]; old.remakes == from.remakes && old.remakesOffset == from.remakesOffset && old.bytes == to.bytes && !c.comesEarlier(last, dst) {
		to.alias = last
		return
	}
	c.remakeAs(dst, from, 0)
	c.following[before] = dst
}

// comesEarlier reports whether src is in dst's tuple already.
func (c *copier) comesEarlier(src, dst part) bool {
	for p, _ := c.partsOf(c.parts[dst].value); p < dst; p++ {
		if c.parts[p].alias == src {
			return true
		}
	}
	return false
}

// remakeAs makes dst a remade part of its own, so that it can keep the register that its tuple gives it.
func (c *copier) remakeAs(dst part, like *partInfo, skip uint8) {
	to := &c.parts[dst]
	to.makeRemade(like.kind, like.remakes, like.is(isCheap))
	to.remakesOffset = like.remakesOffset + skip
}

// isReadOnceHere reports whether at most one instruction reads v, and that in the block at hand.
func (c *copier) isReadOnceHere(v Value) bool {
	f := c.f
	if len(c.readers) == 0 {
		c.readers = scratch.Zeroed(c.readers, len(f.Values))
		for i := range f.Instrs {
			for _, o := range f.OperandsOf(i) {
				if !o.Writes && f.hasValue(o.Value) {
					c.readers[o.Value] = readCount{c.readers[o.Value].count + 1, int32(i)}
				}
			}
		}
	}
	reads, here := c.readers[v], f.Blocks[c.block].Instrs
	return reads.count == 0 || reads.count == 1 && reads.instr >= here.Start && reads.instr < here.End
}

// cross copies one register, or one half, from a uniform file. It returns how many parts of the result that makes, or 0 if it cannot be done.
func (c *copier) cross(index int, dst part, sources []half) part {
	src := sources[0]
	from, to := &c.parts[src.part], &c.parts[dst]
	in, out := &c.layout.files[from.file], &c.layout.files[to.file]
	read, write := operand{read: from.alias, shape: in.unit, size: 1}, operand{write: dst, shape: out.unit, size: 1}
	_, end := c.partsOf(to.value)
	fillsRegister := out.scale == 1 || to.offset%2 == 0 && dst+1 < end
	if fillsRegister && src.offset%2 == 0 && c.parts[sources[1].part].value == from.value && sources[1].offset == src.offset+1 {
		write.shape, write.size = out.whole, uint8(out.scale)
		if in.scale == 2 {
			read = operand{read: src.part, shape: in.whole, size: 2}
		}
	} else if out.scale == 1 {
		return 0
	}
	reach := int32(write.size+src.offset-from.offset) * to.bytes
	if !in.Uniform || out.Uniform || in.Bytes != out.Bytes || int32(read.size)*from.bytes < reach {
		return 0
	}
	if actual := &c.parts[from.alias]; actual.defined < 0 && read.size == 1 {
		for k := uint8(0); k < write.size && c.concerns(to.file); k++ {
			c.remakeAs(dst+part(k), actual, src.offset-from.offset+k)
		}
		return part(write.size)
	}
	read.readAt, write.writeAt = c.spareLoc(dst), c.spareLoc(dst)+1
	if c.concerns(from.file) {
		c.operands = append(c.operands, read)
	}
	if c.concerns(to.file) {
		c.operands = append(c.operands, write)
		c.crossings = append(c.crossings, crossing{int32(index), src, dst, write.size})
	}
	return part(write.size)
}
