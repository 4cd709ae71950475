package radv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/coalesce/coalesce/regalloc"
)

// The listing shows late kills, but not the other constraints. These patterns follow the RDNA 2
// instruction set. ACO makes v_fmac of v_fma where it can, but here every one of them is tied.
var (
	allFixed       = regexp.MustCompile(`^(p_startpgm|p_jump_to_epilog|p_end_with_regs|s_setpc|s_swappc)`)
	accumulates    = regexp.MustCompile(`^v_(mac_|fmac_|pk_fmac_|dot\dc_|interp_p2_f32|writelane_)`)
	updatesScalar  = regexp.MustCompile(`^s_(addk|mulk|cmovk)_`)
	shortEncoding  = regexp.MustCompile(`_sel:|quad_perm|row_|dpp8|bound_ctrl`) // SDWA and DPP name no mask register
	takesAnyHalf   = regexp.MustCompile(`^v_(add|sub|subrev|mul|min|max|fma|rcp|rsq|sqrt|exp|log|sin|cos|floor|ceil|trunc|fract|rndne|cmp_\w+|cvt_f32|pack_b32)_f16$|^v_cvt_f16_f32$|^v_pk_|_d16(_hi)?$`)
	keepsOtherHalf = regexp.MustCompile(`^v_\w+_[fiu]16(_e64)?$|^v_cvt_f16_|^v_fma_mix|_d16`)
)

// tiedOperand returns the operand in whose registers the first result is, or -1.
func tiedOperand(in *instr) int {
	index := -1
	switch {
	case accumulates.MatchString(in.op), strings.HasPrefix(in.op, "image_"):
		index = 2
	case updatesScalar.MatchString(in.op):
		index = 0
	case strings.HasPrefix(in.op, "buffer_"):
		index = 3
	}
	if index < 0 || index >= len(in.args) || in.args[index].id == 0 || len(in.defs) == 0 || in.defs[0].reg != in.args[index].reg {
		return -1
	}
	return index
}

// needsVCC reports whether a lane mask that ACO had in vcc could be nowhere else.
func needsVCC(in *instr, o operand) bool {
	switch {
	case !o.isVCC():
		return false
	case strings.HasPrefix(in.op, "v_div_fmas"):
		return true
	case strings.HasPrefix(in.op, "p_"):
		return strings.Contains(in.op, "reduce") || strings.Contains(in.op, "scan") || strings.Contains(in.op, "permute")
	case strings.HasPrefix(in.op, "v_cmp") && strings.Contains(in.text, "_sel:"):
		return false
	}
	return o.bytes == 8 && shortEncoding.MatchString(in.text)
}

// reachesAnyHalf reports whether a 16-bit operand may be in either half of a register.
// A literal rules out the encoding that selects halves.
func reachesAnyHalf(in *instr, o operand) bool {
	hasLiteral := slices.ContainsFunc(in.args, func(arg operand) bool { return strings.HasPrefix(arg.constant, "0x") })
	return o.byteAt != 0 || strings.HasPrefix(in.op, "p_") || strings.Contains(in.text, "_sel:") || takesAnyHalf.MatchString(in.op) && !hasLiteral
}

func (c *converter) constrain(in *instr, o operand, operand regalloc.Operand) regalloc.Operand {
	_, isKept := c.lastUse[original(o.id, c.renamed)]
	switch {
	case allFixed.MatchString(in.op), needsVCC(in, o), isKept:
		return operand.At(o.loc())
	case o.bytes <= 2 && !reachesAnyHalf(in, o):
		return operand.In(c.m.classes[lowHalf])
	}
	return operand
}

func (c *converter) plain(in *instr) { c.emit(in, true) }

// emit adds an instruction that is real code, and returns its results. With bareIsFixed, a result that is no temporary is a register that it spoils.
func (c *converter) emit(in *instr, bareIsFixed bool) (results []regalloc.Value) {
	var operands []regalloc.Operand
	var locs []regalloc.Loc
	var narrowed [][2]regalloc.Value // a result, and the wider one whose start it is
	tied := tiedOperand(in)
	for i, def := range in.defs {
		if def.isExec() {
			continue
		}
		v := c.value(def)
		results = append(results, v)
		if written := writtenBytes(in, i, tied); className(vector, written) != className(vector, def.bytes) {
			def.bytes = written
			narrowed = append(narrowed, [2]regalloc.Value{v, c.fresh(def.reg.File(), written)})
			v = narrowed[len(narrowed)-1][1]
		}
		o := c.constrain(in, def, regalloc.Def(v))
		if def.id == 0 && bareIsFixed {
			o = o.At(def.loc())
		}
		operands, locs = append(operands, o), append(locs, def.loc())
	}
	for i, arg := range in.args {
		if arg.id == 0 {
			continue
		}
		o := c.constrain(in, arg, regalloc.Use(c.value(arg)))
		if arg.lateKill && i != tied {
			o = o.Late()
		}
		if i == tied {
			operands[0] = operands[0].Tied(len(operands))
		}
		operands, locs = append(operands, o), append(locs, arg.loc())
	}
	c.add(in.op, c.b.Instr(c.nextID(), operands...), locs)
	for _, pair := range narrowed {
		c.add("extract", c.b.Extract(c.nextID(), pair[0], pair[1], 0), nil)
	}
	return results
}

// writtenBytes returns how much of its registers an instruction writes for a result, which may be more than the result has.
func writtenBytes(in *instr, def, tied int) int {
	o := in.defs[def]
	switch {
	case def == 0 && tied >= 0:
		return in.args[tied].bytes
	case o.bytes%4 == 0 || reachesAnyHalf(in, o) || keepsOtherHalf.MatchString(in.op):
		return o.bytes
	}
	return (o.bytes + 3) / 4 * 4
}
