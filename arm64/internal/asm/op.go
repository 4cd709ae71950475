package asm

// Op is an operation in one of its forms. The table shows its operands.
type Op uint16

// The operations.
const (
	// Marks, which take no space.

	Nothing Op = iota // a deleted instruction
	Label             // defines label Imm
	Unwind            // tells an unwinder the fact Mod
	Remark            // Notes[Imm] at the end of the line before

	// Integer arithmetic and logic in W or X. The last register is shifted by Mod and Amount.

	Add
	Sub
	And
	Orr
	Eor
	Bic
	Orn
	Eon
	Neg
	Mvn
	Cmp
	Tst

	// The last register is extended by Mod and shifted left by Amount, up to 4. The others may be SP.

	AddExt
	SubExt
	CmpExt

	// With an Imm that FitsArith. A source may be SP, and so may the result unless flags are set.

	AddImm
	SubImm
	CmpImm
	CmnImm

	// With an Imm that FitsLogical.

	AndImm
	OrrImm
	EorImm
	TstImm

	// Integer moves.

	Mov    // not to or from SP: use AddImm
	MovImm // an Imm that FitsMov
	Movk   // replaces 16 bits by Imm, from bit Amount on

	// Multiplication, division, shifts by a register, and bit counts.

	Mul
	Madd
	Msub
	Smull
	Umull
	Umaddl
	Smulh
	Umulh
	Udiv
	Sdiv
	Lsl
	Lsr
	Asr
	Rbit
	Clz

	// Shifts by Imm.

	LslImm
	LsrImm
	AsrImm
	Extr

	// Bit fields that start at bit Amount and are Imm bits wide, and extensions.

	Ubfx
	Ubfiz
	Sxtb
	Sxth
	Sxtw

	// On the condition Mod. A conditional comparison sets the flags to Amount if it does not hold.

	Csel
	Csinc
	Csinv
	Csneg
	Cset
	Csetm
	Fcsel
	Ccmp
	CcmpImm // Imm is 0 to 31
	CcmnImm
	Fccmp

	// Memory accesses of Size at a base plus an Imm that FitsOffset. Those with F take a vector register.

	Ldr   // zero-extends
	LdrsW // sign-extends B or H to W
	LdrsX // sign-extends B, H or W to X
	Str
	FLdr
	FStr

	// At a base plus an index that is extended by Mod and shifted by Amount, which is 0 or Size.

	LdrReg
	LdrsWReg
	LdrsXReg
	StrReg
	FLdrReg
	FStrReg

	// With Imm, from -256 to 255, added to the base before or after the access.

	StrPre
	FStrPre
	LdrPost
	FLdrPost

	// Pairs, with an Imm that FitsPair. The two registers of a load must differ.

	Ldp
	Stp
	FLdp
	FStp
	StpPre
	FStpPre
	LdpPost
	FLdpPost
	FStpPost

	// Literals[Imm], at any distance.

	LdrLit
	FLdrLit
	Adr // its address

	// Atomic accesses and barriers.

	Ldar
	Stlr
	Ldaxr
	Stlxr // status, value, address
	Dmb

	// Scalar floats in S or D.

	Fmul
	Fdiv
	Fadd
	Fsub
	Fmaxnm
	Fminnm
	Fnmul
	Fabd
	Fmadd
	Fmsub
	Fmov
	Fabs
	Fneg
	Fsqrt
	Frintn
	Frintp
	Frintm
	Frintz
	Frinta
	Fcmp
	FcmpZero
	FmovImm  // Imm holds bits that FitsFmov
	FmulLane // by lane Amount
	Faddp    // the sum of lanes 0 and 1

	// Scalar conversions. Size is that of the float, or of the source if both are floats.

	FcvtToH
	FcvtToS
	FcvtToD
	ScvtfW
	ScvtfX
	UcvtfW
	UcvtfX
	FcvtzsW
	FcvtzsX
	FcvtzuW
	FcvtzuX
	FmovToFloat
	FmovToInt

	// Vectors of integers in the arrangement Size.

	VAdd
	VSub
	VSshl
	VUshl
	VCmeq
	VCmgt
	VCmge
	VCmhi
	VCmhs
	VMul
	VSmax
	VSmin
	VUmax
	VUmin
	VUmaxp
	VUminp
	VMla
	VMls
	VNeg
	VAbs
	VClz
	VRev64
	VRev32
	VCmeqZero
	VCmgtZero
	VCmgeZero
	VCmltZero
	VCmleZero
	VAddv // not S2 or D2
	VUmaxv
	VUminv
	VShlImm
	VUshrImm // by 1 or more
	VSshrImm

	// Vectors as bytes. Size says only whether there are 8 or 16.

	VAnd
	VBic
	VOrr
	VEor
	VBsl
	VBit
	VBif
	VNot
	VCnt
	VRbit
	VMov
	VExt // from byte Imm on
	VTbl
	VMovi // both halves become an Imm that FitsMovi

	// Vectors of floats in S2, S4 or D2.

	VFadd
	VFsub
	VFmul
	VFdiv
	VFabd
	VFmaxnm
	VFminnm
	VFcmeq
	VFcmge
	VFcmgt
	VFmla
	VFmls
	VFabs
	VFneg
	VFsqrt
	VFrintn
	VFrintp
	VFrintm
	VFrintz
	VFrinta
	VScvtf
	VUcvtf
	VFcvtzs
	VFcvtzu
	VFcmeqZero
	VFcmgtZero
	VFcmgeZero
	VFcmltZero
	VFcmleZero
	VFmulLane // by lane Amount
	VFmlaLane

	// Permutations, and moves of lane Amount. Size is an arrangement where the result is a whole vector.

	VTrn1
	VZip1
	VUzp2
	VTrn2
	VZip2
	VDup
	VDupLane
	DupLane
	Ins
	InsLane // from lane Imm
	Umov

	// Widening and narrowing. Size is the narrow arrangement; one of 16 bytes means the upper half.

	VSxtl
	VUxtl
	VUmull
	VUaddlp // sums pairs of all lanes
	VFcvtl
	VXtn
	VFcvtn

	// Control. A branch goes to label Imm at any distance, and a call to Program.Funcs[Imm].

	Jump
	BCond
	Cbz
	Cbnz
	Tbz // on bit Amount
	Tbnz
	AdrNear // the address Imm bytes from this instruction
	Br
	Call
	Ret
	Brk
	Nop

	// Branch protection, spelt as the hints that it is to ARMv8.0, which ignores them.

	BtiC    // an indirect call may land here
	BtiJ    // an indirect jump may
	Paciasp // signs x30, and serves as BtiC
	Autiasp // authenticates it

	// Made by layout alone.

	ldrNear
	fldrNear
	word // the 32 bits of Imm

	// NumOps is one more than the last operation.
	NumOps
)
