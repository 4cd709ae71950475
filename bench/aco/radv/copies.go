package radv

import (
	"slices"
	"strconv"

	"github.com/coalesce/coalesce/regalloc"
)

func (c *converter) instr(in *instr) {
	all := slices.Concat(in.defs, in.args)
	for _, o := range all {
		c.theirs.note(o)
	}
	switch {
	case !c.hasLanes[c.current] && slices.ContainsFunc(all, func(o operand) bool { return o.reg.File() == vector }):
		c.withoutLanes(in)
	case in.op == "p_parallelcopy":
		c.parallelCopy(in)
	case slices.ContainsFunc(all, func(o operand) bool { return o.isSpecial() || o.linear }) || !c.tuple(in):
		c.plain(in)
	}
}

// withoutLanes keeps the scalar side of an instruction in a block that only the wave reaches, with no lane active.
func (c *converter) withoutLanes(in *instr) {
	scalars := func(operands []operand) []operand {
		return slices.DeleteFunc(slices.Clone(operands), func(o operand) bool { return o.reg.File() == vector })
	}
	c.plain(&instr{op: in.op + ".no_lanes", defs: scalars(in.defs), args: scalars(in.args)})
}

func (c *converter) parallelCopy(in *instr) {
	special := instr{op: "s_mov"}
	for i, def := range in.defs {
		arg := in.args[i]
		if arg.id == 0 {
			arg.bytes = def.bytes
		}
		if def.isSpecial() || arg.isSpecial() || arg.bytes < def.bytes || def.reg.File() == scalar && arg.reg.File() == vector {
			special.defs, special.args = append(special.defs, def), append(special.args, arg)
			continue
		}
		c.carry(def, 0, arg, 0, def.bytes, &c.theirs.counts.Splits)
		if c.renamed[def.id] == 0 {
			c.add("copy", c.b.Copy(c.nextID(), c.value(def), c.source(arg, def.reg.File())), nil)
		}
	}
	if special.defs != nil {
		c.plain(&special)
	}
	c.theirs.endCopy()
}

// tuple converts a copy, collect, split or extract. It declines what takes real code: bytes, and reading a lane.
func (c *converter) tuple(in *instr) bool {
	args, skip, count := in.args, 0, &c.theirs.counts.Tuples
	switch in.op {
	case "p_wqm", "p_as_uniform":
		count = nil
	case "p_extract_vector":
		index, err := strconv.ParseInt(args[1].constant, 0, 32)
		if err != nil {
			return false
		}
		args, skip = args[:1], int(index)*in.defs[0].bytes
	case "p_create_vector", "p_split_vector":
	default:
		return false
	}
	file, bytes := in.defs[0].reg.File(), 0
	for _, def := range in.defs {
		bytes += def.bytes
	}
	if !sizeConstants(args, 0, skip+bytes, file) || slices.ContainsFunc(slices.Concat(in.defs, args), func(o operand) bool {
		return o.bytes%2 != 0 && (in.op != "p_extract_vector" || skip%2 != 0) || o.byteAt%2 != 0 || file == scalar && o.reg.File() == vector
	}) || slices.ContainsFunc(in.defs, func(def operand) bool { return def.reg.File() != file }) {
		return false
	}
	if slices.ContainsFunc(slices.Concat(in.defs, args), func(o operand) bool { return o.bytes%4 != 0 }) {
		count = nil
	}
	c.deal(in.defs, args, skip, count)
	var results, sources []regalloc.Value
	for _, def := range in.defs {
		results = append(results, c.value(def))
	}
	for _, arg := range args {
		sources = append(sources, c.source(arg, file))
	}
	switch {
	case in.op == "p_extract_vector" && c.m.Classes[c.f.Values[results[0]].Class].Halves:
		c.add(in.op, c.b.Extract(c.nextID(), results[0], sources[0], skip/2), nil)
	case in.op == "p_extract_vector":
		c.add(in.op, c.b.Extract(c.nextID(), results[0], sources[0], skip/4), nil)
	case len(results) > 1:
		c.add(in.op, c.b.Split(c.nextID(), results, sources[0]), nil)
	default:
		c.add(in.op, c.b.Collect(c.nextID(), results[0], sources...), nil)
	}
	c.theirs.endCopy()
	return true
}

// sizeConstants gives the constants among operands laid end to end, whose sizes
// the listing leaves out, aligned sizes with which they reach from one byte to another.
func sizeConstants(args []operand, at, end int, file regalloc.FileID) bool {
	switch {
	case len(args) == 0:
		return at >= end
	case args[0].bytes != 0:
		return sizeConstants(args[1:], at+args[0].bytes, end, file)
	}
	for _, size := range []int{4, 8, 2} {
		known := 0
		for _, arg := range args[1:] {
			known += max(arg.bytes, 2)
		}
		args[0].bytes = size
		if at%min(size, 4) == 0 && at+size+known <= end && (size > 2 || file == vector) && sizeConstants(args[1:], at+size, end, file) {
			return true
		}
	}
	args[0].bytes = 0
	return false
}

// deal carries the bytes of args, laid end to end, to defs.
func (c *converter) deal(defs, args []operand, skip int, count *int) {
	for _, def := range defs {
		for done := 0; done < def.bytes; {
			for skip >= args[0].bytes {
				skip, args = skip-args[0].bytes, args[1:]
			}
			bytes := min(def.bytes-done, args[0].bytes-skip)
			c.carry(def, done, args[0], skip, bytes, count)
			done, skip = done+bytes, skip+bytes
		}
	}
}

// carry adds to ACO's current parallel copy so many bytes from an offset in src to one in dst.
func (c *converter) carry(dst operand, to int, src operand, from, bytes int, count *int) {
	c.theirs.note(dst)
	if src.isUndef() {
		return
	}
	for done := 0; done < bytes; {
		target, origin := dst.byteAt+to+done, src.byteAt+from+done
		edit := regalloc.Edit{Dst: byteLoc(dst.reg, target), Bytes: 4}
		if target%4 != 0 || origin%4 != 0 || (from+done)%4 != 0 || bytes-done <= 2 {
			edit.Half, edit.Bytes = true, 2
		}
		edit.Part = uint8((from + done) / int(edit.Bytes))
		done += int(edit.Bytes)
		if src.constant != "" {
			edit.Kind, edit.Value = regalloc.Remake, c.source(src, dst.reg.File())
			c.theirs.remake(edit)
			continue
		}
		edit.Src, edit.Value = byteLoc(src.reg, origin), c.value(src)
		if edit.Src == edit.Dst {
			continue
		}
		if count != nil && dst.bytes%4 == 0 && edit.Src.File() == edit.Dst.File() && !src.isVCC() && !dst.isVCC() {
			*count++
		}
		c.theirs.move(edit)
	}
}

func byteLoc(reg regalloc.Loc, offset int) regalloc.Loc {
	o := operand{reg: reg.File().Reg(reg.Number() + offset/4), byteAt: offset % 4}
	return o.loc()
}
