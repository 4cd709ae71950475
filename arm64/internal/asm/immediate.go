package asm

// immediate says how an operation uses Imm, Mod and Amount.
type immediate uint8

const (
	none immediate = iota
	shifted
	extended
	arith
	logical
	constant
	halfword
	left
	right
	funnel
	fieldFrom
	fieldTo
	condition
	opposite
	flags
	smallAndFlags
	offset
	indexed
	step
	pairOffset
	pairStep
	intZero
	floatZero
	smallFloat
	pattern
	byLane
	lane
	laneSize
	twoLanes
	lanesLeft
	lanesRight
	widen
	twice
	byteIndex
	trap
	here
	nearby
	raw

	// For the rest, the encoder puts a distance in place of the index in Imm.

	literal
	address
	label26
	label19
	conditionLabel
	bitLabel
	function
)

// bits returns the fields that hold the immediate n of an instruction, and whether it fits them.
func (kind immediate) bits(in *Inst, n int64) (uint32, bool) {
	u, mod, amount := uint32(n), uint32(in.Mod), uint32(in.Amount)
	element := uint32(in.Size.Lane())
	width := uint32(8) << element
	inWidth := uint64(n) < uint64(width)
	laneFits := amount < 16>>element
	switch kind {
	case shifted:
		return mod<<22 | amount<<10, amount < width && (in.Mod < ROR || in.Mod == ROR && forms[in.Op].bits&(1<<24) == 0)
	case extended:
		return mod<<13 | amount<<10, in.Mod <= SXTX && amount <= 4
	case arith:
		if u > 0xfff {
			u = 1<<12 | u>>12
		}
		return u << 10, FitsArith(n)
	case logical:
		return logicalBits(in.Size, n)
	case constant:
		field, fits := constantBits(in.Size, n)
		return field, fits && in.R[0] != ZR // as an orr, it would write sp
	case halfword:
		return amount<<17 | u<<5, n>>16 == 0 && amount%16 == 0 && amount < width
	case left:
		return -u&(width-1)<<16 | (width-1-u)<<10, inWidth
	case right:
		return u<<16 | (width-1)<<10, inWidth
	case funnel:
		return u << 10, inWidth
	case fieldFrom:
		return amount<<16 | (amount+u-1)<<10, n > 0 && n <= int64(width)-int64(amount)
	case fieldTo:
		return -amount&(width-1)<<16 | (u-1)<<10, n > 0 && n <= int64(width)-int64(amount)
	case condition:
		return mod << 12, in.Mod <= LE
	case opposite:
		return (mod ^ 1) << 12, in.Mod <= LE
	case flags:
		return mod<<12 | amount, in.Mod <= LE && amount < 16
	case smallAndFlags:
		return u<<16 | mod<<12 | amount, in.Mod <= LE && amount < 16 && n>>5 == 0
	case offset:
		if isScaled(in.Size, n) {
			return 1<<24 | u>>element<<10, true
		}
		return u & 0x1ff << 12, signed(n, 9)
	case indexed:
		return mod<<13 | min(amount, 1)<<12, in.Mod <= SXTX && mod&2 != 0 && (amount == 0 || amount == element)
	case step:
		return u & 0x1ff << 12, signed(n, 9)
	case pairOffset, pairStep:
		return u >> element & 0x7f << 15, FitsPair(in.Size, n)
	case smallFloat:
		value, fits := floatByte(in.Size, uint64(n))
		return value << 13, fits
	case pattern:
		p, fits := findPattern(uint64(n))
		return p.op<<29 | p.value>>5<<16 | p.mode<<12 | p.value&31<<5, fits
	case byLane:
		at := amount << element
		return at>>3<<11 | at>>2&1<<21, laneFits
	case lane:
		return (2*amount + 1) << element << 16, laneFits
	case laneSize:
		return 1 << element << 16, true
	case twoLanes:
		return (2*amount+1)<<element<<16 | u<<element<<11, laneFits && uint64(n) < 16>>element
	case lanesLeft:
		return (width + u) << 16, inWidth
	case lanesRight:
		return (2*width - u) << 16, uint64(n-1) < uint64(width)
	case widen:
		return width << 16, true
	case twice:
		return number(in.R[1]) << 16, true
	case byteIndex:
		return u << 11, uint64(n) < uint64(in.Size.Bytes())
	case trap:
		return u << 5, n>>16 == 0
	case raw:
		return u, true
	case here, address:
		return u&3<<29 | u>>2&0x7ffff<<5, signed(n, 21)
	case nearby, literal, label19:
		return u >> 2 & 0x7ffff << 5, signed(n, 21)
	case conditionLabel:
		return u>>2&0x7ffff<<5 | mod, signed(n, 21) && in.Mod <= LE
	case bitLabel:
		return amount>>5<<31 | amount&31<<19 | u>>2&0x3fff<<5, signed(n, 16) && amount < width
	case label26, function:
		return u >> 2 & 0x3ffffff, signed(n, 28)
	}
	return 0, true
}

func number(r Reg) uint32 { return uint32(registers[r].number) }

// encode returns the bits of an instruction whose immediate is n, and whether the machine has it.
func encode(in *Inst, n int64) (uint32, bool) {
	f := &forms[in.Op]
	size := sizeBits[f.sizes][in.Size]
	if size == 0 {
		return 0, false
	}
	word := f.bits | size&^ok
	for i, r := range in.R[:f.count] {
		if uint32(r) >= uint32(FirstVirtual) || registers[r].kind&f.allowed[i] == 0 {
			return 0, false
		}
		word |= number(r) << (f.shifts[i] & 31)
	}
	if f.imm == none {
		return word, true
	}
	field, fits := f.imm.bits(in, n)
	return word | field, fits
}
