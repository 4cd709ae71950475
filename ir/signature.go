package ir

// signature says which operands an operation takes, and what kind of operation it is.
type signature struct {
	name     string
	operands int8
	variadic bool   // there may be more operands
	domain   domain // of the first operand
	form     form
	traits   Trait
}

type domain uint8

const (
	anyType domain = iota
	ints
	bits // integers or bools
	bools
	floats
	floatGrids // floats, vectors or matrices
)

func (d domain) holds(t Type) bool {
	switch d {
	case ints:
		return t.IsInt()
	case bits:
		return t.IsInt() || t.Scalar() == Bool
	case bools:
		return t.Scalar() == Bool
	case floats:
		return t.IsFloat() && !t.IsMatrix()
	case floatGrids:
		return t.IsFloat()
	}
	return true
}

func (d domain) String() string {
	return [...]string{"anything", "integers", "integers or bools", "bools", "floats", "floats or matrices"}[d]
}

// form relates the types of operands and result.
type form uint8

const (
	special    form = iota // a rule of its own
	free                   // no rule
	same                   // T… -> T
	shift                  // T, integers of as many lanes -> T
	bitField               // T…, offset, count -> T
	pair                   // T… -> struct { T, T }; frexp's second field holds integers
	compare                // T… -> bools of as many lanes
	reduce                 // T… -> T's scalar
	scalarLast             // T…, T's scalar -> T
	matrix                 // linear algebra
	convert                // lane for lane
	packing                // between i32 and a vector of f32
	memory                 // the first operand is a pointer
)

var signatures = [NumOps]signature{
	OpUndef:           {"undef", 0, false, anyType, free, Rearranges | Derived},
	OpZero:            {"zero", 0, false, anyType, free, Rearranges | Derived},
	OpCopy:            {"copy", 1, false, anyType, special, Rearranges},
	OpMove:            {"move", 1, false, anyType, same, Rearranges | Derived},
	OpSelect:          {"select", 3, false, anyType, special, Rearranges | Lanewise},
	OpConstruct:       {"construct", 0, true, anyType, special, Rearranges | Composes},
	OpExtract:         {"extract", 2, true, anyType, special, Rearranges | Composes},
	OpUpdate:          {"update", 3, true, anyType, special, Rearranges | Composes},
	OpShuffle:         {"shuffle", 4, true, anyType, special, Rearranges | Composes},
	OpAdd:             {"add", 2, false, ints, same, Lanewise},
	OpSub:             {"sub", 2, false, ints, same, Lanewise},
	OpMul:             {"mul", 2, false, ints, same, Lanewise},
	OpSDiv:            {"sdiv", 2, false, ints, same, Lanewise | Signed},
	OpUDiv:            {"udiv", 2, false, ints, same, Lanewise},
	OpSRem:            {"srem", 2, false, ints, same, Lanewise | Signed | Derived},
	OpURem:            {"urem", 2, false, ints, same, Lanewise | Derived},
	OpSMod:            {"smod", 2, false, ints, same, Lanewise | Signed | Derived},
	OpSMin:            {"smin", 2, false, ints, same, Lanewise | Signed},
	OpSMax:            {"smax", 2, false, ints, same, Lanewise | Signed},
	OpUMin:            {"umin", 2, false, ints, same, Lanewise},
	OpUMax:            {"umax", 2, false, ints, same, Lanewise},
	OpSMulHi:          {"smulhi", 2, false, ints, same, Lanewise | Signed},
	OpUMulHi:          {"umulhi", 2, false, ints, same, Lanewise},
	OpAnd:             {"and", 2, false, bits, same, Lanewise},
	OpOr:              {"or", 2, false, bits, same, Lanewise},
	OpXor:             {"xor", 2, false, bits, same, Lanewise},
	OpNot:             {"not", 1, false, bits, same, Lanewise},
	OpShl:             {"shl", 2, false, ints, shift, Lanewise},
	OpLShr:            {"lshr", 2, false, ints, shift, Lanewise},
	OpAShr:            {"ashr", 2, false, ints, shift, Lanewise | Signed},
	OpNeg:             {"neg", 1, false, ints, same, Lanewise},
	OpAbs:             {"abs", 1, false, ints, same, Lanewise | Signed},
	OpSign:            {"sign", 1, false, ints, same, Lanewise | Signed | Derived},
	OpPopCount:        {"popcount", 1, false, ints, same, Lanewise},
	OpBitReverse:      {"bitreverse", 1, false, ints, same, Lanewise},
	OpFindLSB:         {"findlsb", 1, false, ints, same, Lanewise | Derived},
	OpFindUMSB:        {"findumsb", 1, false, ints, same, Lanewise},
	OpFindSMSB:        {"findsmsb", 1, false, ints, same, Lanewise | Signed | Derived},
	OpSClamp:          {"sclamp", 3, false, ints, same, Lanewise | Signed | Derived},
	OpUClamp:          {"uclamp", 3, false, ints, same, Lanewise | Derived},
	OpBitInsert:       {"bitinsert", 4, false, ints, bitField, Lanewise | Derived},
	OpSBitExtract:     {"sbitextract", 3, false, ints, bitField, Lanewise | Signed | Derived},
	OpUBitExtract:     {"ubitextract", 3, false, ints, bitField, Lanewise | Derived},
	OpAddCarry:        {"addcarry", 2, false, ints, pair, Derived},
	OpSubBorrow:       {"subborrow", 2, false, ints, pair, Derived},
	OpSMulWide:        {"smulwide", 2, false, ints, pair, Signed | Derived},
	OpUMulWide:        {"umulwide", 2, false, ints, pair, Derived},
	OpEq:              {"eq", 2, false, bits, compare, Lanewise | Compares},
	OpNe:              {"ne", 2, false, bits, compare, Lanewise | Compares},
	OpSLt:             {"slt", 2, false, ints, compare, Lanewise | Compares | Signed},
	OpSLe:             {"sle", 2, false, ints, compare, Lanewise | Compares | Signed},
	OpSGt:             {"sgt", 2, false, ints, compare, Lanewise | Compares | Signed},
	OpSGe:             {"sge", 2, false, ints, compare, Lanewise | Compares | Signed},
	OpULt:             {"ult", 2, false, ints, compare, Lanewise | Compares},
	OpULe:             {"ule", 2, false, ints, compare, Lanewise | Compares},
	OpUGt:             {"ugt", 2, false, ints, compare, Lanewise | Compares},
	OpUGe:             {"uge", 2, false, ints, compare, Lanewise | Compares},
	OpFEq:             {"feq", 2, false, floats, compare, Lanewise | Compares},
	OpFNe:             {"fne", 2, false, floats, compare, Lanewise | Compares},
	OpFLt:             {"flt", 2, false, floats, compare, Lanewise | Compares},
	OpFLe:             {"fle", 2, false, floats, compare, Lanewise | Compares},
	OpFGt:             {"fgt", 2, false, floats, compare, Lanewise | Compares},
	OpFGe:             {"fge", 2, false, floats, compare, Lanewise | Compares},
	OpFONe:            {"fone", 2, false, floats, compare, Lanewise | Compares | Derived},
	OpFUEq:            {"fueq", 2, false, floats, compare, Lanewise | Compares | Derived},
	OpFULt:            {"fult", 2, false, floats, compare, Lanewise | Compares | Derived},
	OpFULe:            {"fule", 2, false, floats, compare, Lanewise | Compares | Derived},
	OpFUGt:            {"fugt", 2, false, floats, compare, Lanewise | Compares | Derived},
	OpFUGe:            {"fuge", 2, false, floats, compare, Lanewise | Compares | Derived},
	OpIsNaN:           {"isnan", 1, false, floats, compare, Lanewise | Compares | Derived},
	OpIsInf:           {"isinf", 1, false, floats, compare, Lanewise | Compares | Derived},
	OpAny:             {"any", 1, false, bools, reduce, 0},
	OpAll:             {"all", 1, false, bools, reduce, 0},
	OpFAdd:            {"fadd", 2, false, floats, same, Lanewise},
	OpFSub:            {"fsub", 2, false, floats, same, Lanewise},
	OpFMul:            {"fmul", 2, false, floats, same, Lanewise},
	OpFDiv:            {"fdiv", 2, false, floats, same, Lanewise},
	OpFRem:            {"frem", 2, false, floats, same, Lanewise | Derived},
	OpFMod:            {"fmod", 2, false, floats, same, Lanewise | Derived},
	OpFMin:            {"fmin", 2, false, floats, same, Lanewise},
	OpFMax:            {"fmax", 2, false, floats, same, Lanewise},
	OpStep:            {"step", 2, false, floats, same, Lanewise | Derived},
	OpPow:             {"pow", 2, false, floats, same, Lanewise | Transcendental | Derived},
	OpAtan2:           {"atan2", 2, false, floats, same, Lanewise | Transcendental | Derived},
	OpFNeg:            {"fneg", 1, false, floats, same, Lanewise},
	OpFAbs:            {"fabs", 1, false, floats, same, Lanewise},
	OpFSign:           {"fsign", 1, false, floats, same, Lanewise | Derived},
	OpFloor:           {"floor", 1, false, floats, same, Lanewise},
	OpCeil:            {"ceil", 1, false, floats, same, Lanewise},
	OpTrunc:           {"trunc", 1, false, floats, same, Lanewise},
	OpRound:           {"round", 1, false, floats, same, Lanewise},
	OpRoundEven:       {"roundeven", 1, false, floats, same, Lanewise},
	OpFract:           {"fract", 1, false, floats, same, Lanewise | Derived},
	OpSqrt:            {"sqrt", 1, false, floats, same, Lanewise},
	OpRSqrt:           {"rsqrt", 1, false, floats, same, Lanewise | Derived},
	OpRadians:         {"radians", 1, false, floats, same, Lanewise | Derived},
	OpDegrees:         {"degrees", 1, false, floats, same, Lanewise | Derived},
	OpQuantize:        {"quantize", 1, false, floats, same, Lanewise | Derived},
	OpSin:             {"sin", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpCos:             {"cos", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpTan:             {"tan", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpAsin:            {"asin", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpAcos:            {"acos", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpAtan:            {"atan", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpSinh:            {"sinh", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpCosh:            {"cosh", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpTanh:            {"tanh", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpAsinh:           {"asinh", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpAcosh:           {"acosh", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpAtanh:           {"atanh", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpExp:             {"exp", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpExp2:            {"exp2", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpLog:             {"log", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpLog2:            {"log2", 1, false, floats, same, Lanewise | Transcendental | Derived},
	OpFMA:             {"fma", 3, false, floats, same, Lanewise},
	OpFClamp:          {"fclamp", 3, false, floats, same, Lanewise | Derived},
	OpMix:             {"mix", 3, false, floats, same, Lanewise | Derived},
	OpSmoothStep:      {"smoothstep", 3, false, floats, same, Lanewise | Derived},
	OpLdexp:           {"ldexp", 2, false, floats, shift, Lanewise | Transcendental | Derived},
	OpFrexp:           {"frexp", 1, false, floats, pair, Derived},
	OpModf:            {"modf", 1, false, floats, pair, Derived},
	OpDot:             {"dot", 2, false, floats, reduce, Geometric | Derived},
	OpLength:          {"length", 1, false, floats, reduce, Geometric | Derived},
	OpDistance:        {"distance", 2, false, floats, reduce, Geometric | Derived},
	OpNormalize:       {"normalize", 1, false, floats, same, Geometric | Derived},
	OpCross:           {"cross", 2, false, floats, same, Geometric | Derived},
	OpReflect:         {"reflect", 2, false, floats, same, Geometric | Derived},
	OpFaceForward:     {"faceforward", 3, false, floats, same, Geometric | Derived},
	OpRefract:         {"refract", 3, false, floats, scalarLast, Geometric | Derived},
	OpScale:           {"scale", 2, false, floatGrids, scalarLast, Lanewise | Matrix | Derived},
	OpMatMul:          {"matmul", 2, false, floatGrids, matrix, Matrix | Derived},
	OpOuter:           {"outer", 2, false, floatGrids, matrix, Matrix | Derived},
	OpTranspose:       {"transpose", 1, false, floatGrids, matrix, Matrix | Derived},
	OpDeterminant:     {"determinant", 1, false, floatGrids, matrix, Matrix | Derived},
	OpInverse:         {"inverse", 1, false, floatGrids, matrix, Matrix | Derived},
	OpSExt:            {"sext", 1, false, ints, convert, Lanewise | Converts | Signed},
	OpZExt:            {"zext", 1, false, bits, convert, Lanewise | Converts},
	OpNarrow:          {"narrow", 1, false, ints, convert, Lanewise | Converts},
	OpSIToFP:          {"sitofp", 1, false, ints, convert, Lanewise | Converts | Signed},
	OpUIToFP:          {"uitofp", 1, false, ints, convert, Lanewise | Converts},
	OpFPToSI:          {"fptosi", 1, false, floats, convert, Lanewise | Converts | Signed},
	OpFPToUI:          {"fptoui", 1, false, floats, convert, Lanewise | Converts},
	OpFConvert:        {"fconvert", 1, false, floats, convert, Lanewise | Converts},
	OpBitcast:         {"bitcast", 1, false, anyType, special, 0},
	OpPackSnorm4x8:    {"packsnorm4x8", 1, false, anyType, packing, Packs | Derived},
	OpUnpackSnorm4x8:  {"unpacksnorm4x8", 1, false, anyType, packing, Packs | Derived},
	OpPackUnorm4x8:    {"packunorm4x8", 1, false, anyType, packing, Packs | Derived},
	OpUnpackUnorm4x8:  {"unpackunorm4x8", 1, false, anyType, packing, Packs | Derived},
	OpPackSnorm2x16:   {"packsnorm2x16", 1, false, anyType, packing, Packs | Derived},
	OpUnpackSnorm2x16: {"unpacksnorm2x16", 1, false, anyType, packing, Packs | Derived},
	OpPackUnorm2x16:   {"packunorm2x16", 1, false, anyType, packing, Packs | Derived},
	OpUnpackUnorm2x16: {"unpackunorm2x16", 1, false, anyType, packing, Packs | Derived},
	OpPackHalf2x16:    {"packhalf2x16", 1, false, anyType, packing, Packs | Derived},
	OpUnpackHalf2x16:  {"unpackhalf2x16", 1, false, anyType, packing, Packs | Derived},
	OpLocal:           {"local", 0, false, anyType, memory, Memory | Impure},
	OpAccess:          {"access", 1, true, anyType, memory, Memory},
	OpArrayLen:        {"arraylen", 1, false, anyType, memory, Memory},
	OpLoad:            {"load", 1, false, anyType, memory, Memory | Impure},
	OpStore:           {"store", 2, false, anyType, memory, Memory | Effects},
	OpAtomicLoad:      {"atomic.load", 1, false, anyType, memory, Memory | Atomic | Effects},
	OpAtomicStore:     {"atomic.store", 2, false, anyType, memory, Memory | Atomic | Effects},
	OpAtomicSwap:      {"atomic.swap", 2, false, anyType, memory, Memory | Atomic | Effects},
	OpAtomicCAS:       {"atomic.cas", 3, false, anyType, memory, Memory | Atomic | Effects},
	OpAtomicAdd:       {"atomic.add", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicSub:       {"atomic.sub", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicAnd:       {"atomic.and", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicOr:        {"atomic.or", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicXor:       {"atomic.xor", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicSMin:      {"atomic.smin", 2, false, ints, memory, Signed | Memory | Atomic | Effects},
	OpAtomicSMax:      {"atomic.smax", 2, false, ints, memory, Signed | Memory | Atomic | Effects},
	OpAtomicUMin:      {"atomic.umin", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicUMax:      {"atomic.umax", 2, false, ints, memory, Memory | Atomic | Effects},
	OpAtomicFAdd:      {"atomic.fadd", 2, false, floats, memory, Memory | Atomic | Effects},
	OpAtomicFMin:      {"atomic.fmin", 2, false, floats, memory, Memory | Atomic | Effects},
	OpAtomicFMax:      {"atomic.fmax", 2, false, floats, memory, Memory | Atomic | Effects},
	OpFence:           {"fence", 0, false, anyType, special, Memory | Effects},
	OpBarrier:         {"barrier", 0, false, anyType, special, Memory | Effects},
	OpDemote:          {"demote", 0, false, anyType, special, Memory | Effects},
	OpDemoted:         {"demoted", 0, false, anyType, special, Memory | Effects},
	OpCall:            {"call", 0, true, anyType, special, Calls | Effects},
	OpOpaque:          {"opaque", 0, true, anyType, free, Calls | Effects},
	OpJump:            {"jump", 0, false, anyType, special, Terminates | Effects},
	OpBr:              {"br", 1, false, anyType, special, Terminates | Effects},
	OpSwitch:          {"switch", 1, false, anyType, special, Terminates | Effects},
	OpRet:             {"ret", 0, true, anyType, special, Terminates | Effects},
	OpDiscard:         {"discard", 0, false, anyType, special, Terminates | Effects},
	OpUnreachable:     {"unreachable", 0, false, anyType, special, Terminates | Effects},
}
