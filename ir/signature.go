package ir

// signature says which operands an operation takes.
type signature struct {
	name     string
	operands int8
	variadic bool   // there may be more operands
	domain   domain // of the first operand
	form     form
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
	OpUndef:           {"undef", 0, false, anyType, free},
	OpZero:            {"zero", 0, false, anyType, free},
	OpCopy:            {"copy", 1, false, anyType, special},
	OpMove:            {"move", 1, false, anyType, same},
	OpSelect:          {"select", 3, false, anyType, special},
	OpConstruct:       {"construct", 0, true, anyType, special},
	OpExtract:         {"extract", 2, true, anyType, special},
	OpUpdate:          {"update", 3, true, anyType, special},
	OpShuffle:         {"shuffle", 4, true, anyType, special},
	OpAdd:             {"add", 2, false, ints, same},
	OpSub:             {"sub", 2, false, ints, same},
	OpMul:             {"mul", 2, false, ints, same},
	OpSDiv:            {"sdiv", 2, false, ints, same},
	OpUDiv:            {"udiv", 2, false, ints, same},
	OpSRem:            {"srem", 2, false, ints, same},
	OpURem:            {"urem", 2, false, ints, same},
	OpSMod:            {"smod", 2, false, ints, same},
	OpSMin:            {"smin", 2, false, ints, same},
	OpSMax:            {"smax", 2, false, ints, same},
	OpUMin:            {"umin", 2, false, ints, same},
	OpUMax:            {"umax", 2, false, ints, same},
	OpSMulHi:          {"smulhi", 2, false, ints, same},
	OpUMulHi:          {"umulhi", 2, false, ints, same},
	OpAnd:             {"and", 2, false, bits, same},
	OpOr:              {"or", 2, false, bits, same},
	OpXor:             {"xor", 2, false, bits, same},
	OpNot:             {"not", 1, false, bits, same},
	OpShl:             {"shl", 2, false, ints, shift},
	OpLShr:            {"lshr", 2, false, ints, shift},
	OpAShr:            {"ashr", 2, false, ints, shift},
	OpNeg:             {"neg", 1, false, ints, same},
	OpAbs:             {"abs", 1, false, ints, same},
	OpSign:            {"sign", 1, false, ints, same},
	OpPopCount:        {"popcount", 1, false, ints, same},
	OpBitReverse:      {"bitreverse", 1, false, ints, same},
	OpFindLSB:         {"findlsb", 1, false, ints, same},
	OpFindUMSB:        {"findumsb", 1, false, ints, same},
	OpFindSMSB:        {"findsmsb", 1, false, ints, same},
	OpSClamp:          {"sclamp", 3, false, ints, same},
	OpUClamp:          {"uclamp", 3, false, ints, same},
	OpBitInsert:       {"bitinsert", 4, false, ints, bitField},
	OpSBitExtract:     {"sbitextract", 3, false, ints, bitField},
	OpUBitExtract:     {"ubitextract", 3, false, ints, bitField},
	OpAddCarry:        {"addcarry", 2, false, ints, pair},
	OpSubBorrow:       {"subborrow", 2, false, ints, pair},
	OpSMulWide:        {"smulwide", 2, false, ints, pair},
	OpUMulWide:        {"umulwide", 2, false, ints, pair},
	OpEq:              {"eq", 2, false, bits, compare},
	OpNe:              {"ne", 2, false, bits, compare},
	OpSLt:             {"slt", 2, false, ints, compare},
	OpSLe:             {"sle", 2, false, ints, compare},
	OpSGt:             {"sgt", 2, false, ints, compare},
	OpSGe:             {"sge", 2, false, ints, compare},
	OpULt:             {"ult", 2, false, ints, compare},
	OpULe:             {"ule", 2, false, ints, compare},
	OpUGt:             {"ugt", 2, false, ints, compare},
	OpUGe:             {"uge", 2, false, ints, compare},
	OpFEq:             {"feq", 2, false, floats, compare},
	OpFNe:             {"fne", 2, false, floats, compare},
	OpFLt:             {"flt", 2, false, floats, compare},
	OpFLe:             {"fle", 2, false, floats, compare},
	OpFGt:             {"fgt", 2, false, floats, compare},
	OpFGe:             {"fge", 2, false, floats, compare},
	OpFONe:            {"fone", 2, false, floats, compare},
	OpFUEq:            {"fueq", 2, false, floats, compare},
	OpFULt:            {"fult", 2, false, floats, compare},
	OpFULe:            {"fule", 2, false, floats, compare},
	OpFUGt:            {"fugt", 2, false, floats, compare},
	OpFUGe:            {"fuge", 2, false, floats, compare},
	OpIsNaN:           {"isnan", 1, false, floats, compare},
	OpIsInf:           {"isinf", 1, false, floats, compare},
	OpAny:             {"any", 1, false, bools, reduce},
	OpAll:             {"all", 1, false, bools, reduce},
	OpFAdd:            {"fadd", 2, false, floats, same},
	OpFSub:            {"fsub", 2, false, floats, same},
	OpFMul:            {"fmul", 2, false, floats, same},
	OpFDiv:            {"fdiv", 2, false, floats, same},
	OpFRem:            {"frem", 2, false, floats, same},
	OpFMod:            {"fmod", 2, false, floats, same},
	OpFMin:            {"fmin", 2, false, floats, same},
	OpFMax:            {"fmax", 2, false, floats, same},
	OpStep:            {"step", 2, false, floats, same},
	OpPow:             {"pow", 2, false, floats, same},
	OpAtan2:           {"atan2", 2, false, floats, same},
	OpFNeg:            {"fneg", 1, false, floats, same},
	OpFAbs:            {"fabs", 1, false, floats, same},
	OpFSign:           {"fsign", 1, false, floats, same},
	OpFloor:           {"floor", 1, false, floats, same},
	OpCeil:            {"ceil", 1, false, floats, same},
	OpTrunc:           {"trunc", 1, false, floats, same},
	OpRound:           {"round", 1, false, floats, same},
	OpRoundEven:       {"roundeven", 1, false, floats, same},
	OpFract:           {"fract", 1, false, floats, same},
	OpSqrt:            {"sqrt", 1, false, floats, same},
	OpRSqrt:           {"rsqrt", 1, false, floats, same},
	OpRadians:         {"radians", 1, false, floats, same},
	OpDegrees:         {"degrees", 1, false, floats, same},
	OpQuantize:        {"quantize", 1, false, floats, same},
	OpSin:             {"sin", 1, false, floats, same},
	OpCos:             {"cos", 1, false, floats, same},
	OpTan:             {"tan", 1, false, floats, same},
	OpAsin:            {"asin", 1, false, floats, same},
	OpAcos:            {"acos", 1, false, floats, same},
	OpAtan:            {"atan", 1, false, floats, same},
	OpSinh:            {"sinh", 1, false, floats, same},
	OpCosh:            {"cosh", 1, false, floats, same},
	OpTanh:            {"tanh", 1, false, floats, same},
	OpAsinh:           {"asinh", 1, false, floats, same},
	OpAcosh:           {"acosh", 1, false, floats, same},
	OpAtanh:           {"atanh", 1, false, floats, same},
	OpExp:             {"exp", 1, false, floats, same},
	OpExp2:            {"exp2", 1, false, floats, same},
	OpLog:             {"log", 1, false, floats, same},
	OpLog2:            {"log2", 1, false, floats, same},
	OpFMA:             {"fma", 3, false, floats, same},
	OpFClamp:          {"fclamp", 3, false, floats, same},
	OpMix:             {"mix", 3, false, floats, same},
	OpSmoothStep:      {"smoothstep", 3, false, floats, same},
	OpLdexp:           {"ldexp", 2, false, floats, shift},
	OpFrexp:           {"frexp", 1, false, floats, pair},
	OpModf:            {"modf", 1, false, floats, pair},
	OpDot:             {"dot", 2, false, floats, reduce},
	OpLength:          {"length", 1, false, floats, reduce},
	OpDistance:        {"distance", 2, false, floats, reduce},
	OpNormalize:       {"normalize", 1, false, floats, same},
	OpCross:           {"cross", 2, false, floats, same},
	OpReflect:         {"reflect", 2, false, floats, same},
	OpFaceForward:     {"faceforward", 3, false, floats, same},
	OpRefract:         {"refract", 3, false, floats, scalarLast},
	OpScale:           {"scale", 2, false, floatGrids, scalarLast},
	OpMatMul:          {"matmul", 2, false, floatGrids, matrix},
	OpOuter:           {"outer", 2, false, floatGrids, matrix},
	OpTranspose:       {"transpose", 1, false, floatGrids, matrix},
	OpDeterminant:     {"determinant", 1, false, floatGrids, matrix},
	OpInverse:         {"inverse", 1, false, floatGrids, matrix},
	OpSExt:            {"sext", 1, false, ints, convert},
	OpZExt:            {"zext", 1, false, bits, convert},
	OpNarrow:          {"narrow", 1, false, ints, convert},
	OpSIToFP:          {"sitofp", 1, false, ints, convert},
	OpUIToFP:          {"uitofp", 1, false, ints, convert},
	OpFPToSI:          {"fptosi", 1, false, floats, convert},
	OpFPToUI:          {"fptoui", 1, false, floats, convert},
	OpFConvert:        {"fconvert", 1, false, floats, convert},
	OpBitcast:         {"bitcast", 1, false, anyType, special},
	OpPackSnorm4x8:    {"packsnorm4x8", 1, false, anyType, packing},
	OpUnpackSnorm4x8:  {"unpacksnorm4x8", 1, false, anyType, packing},
	OpPackUnorm4x8:    {"packunorm4x8", 1, false, anyType, packing},
	OpUnpackUnorm4x8:  {"unpackunorm4x8", 1, false, anyType, packing},
	OpPackSnorm2x16:   {"packsnorm2x16", 1, false, anyType, packing},
	OpUnpackSnorm2x16: {"unpacksnorm2x16", 1, false, anyType, packing},
	OpPackUnorm2x16:   {"packunorm2x16", 1, false, anyType, packing},
	OpUnpackUnorm2x16: {"unpackunorm2x16", 1, false, anyType, packing},
	OpPackHalf2x16:    {"packhalf2x16", 1, false, anyType, packing},
	OpUnpackHalf2x16:  {"unpackhalf2x16", 1, false, anyType, packing},
	OpLocal:           {"local", 0, false, anyType, memory},
	OpAccess:          {"access", 1, true, anyType, memory},
	OpArrayLen:        {"arraylen", 1, false, anyType, memory},
	OpLoad:            {"load", 1, false, anyType, memory},
	OpStore:           {"store", 2, false, anyType, memory},
	OpAtomicLoad:      {"atomic.load", 1, false, anyType, memory},
	OpAtomicStore:     {"atomic.store", 2, false, anyType, memory},
	OpAtomicSwap:      {"atomic.swap", 2, false, anyType, memory},
	OpAtomicCAS:       {"atomic.cas", 3, false, ints, memory},
	OpAtomicAdd:       {"atomic.add", 2, false, ints, memory},
	OpAtomicSub:       {"atomic.sub", 2, false, ints, memory},
	OpAtomicAnd:       {"atomic.and", 2, false, ints, memory},
	OpAtomicOr:        {"atomic.or", 2, false, ints, memory},
	OpAtomicXor:       {"atomic.xor", 2, false, ints, memory},
	OpAtomicSMin:      {"atomic.smin", 2, false, ints, memory},
	OpAtomicSMax:      {"atomic.smax", 2, false, ints, memory},
	OpAtomicUMin:      {"atomic.umin", 2, false, ints, memory},
	OpAtomicUMax:      {"atomic.umax", 2, false, ints, memory},
	OpFence:           {"fence", 0, false, anyType, special},
	OpBarrier:         {"barrier", 0, false, anyType, special},
	OpCall:            {"call", 0, true, anyType, special},
	OpOpaque:          {"opaque", 0, true, anyType, free},
	OpJump:            {"jump", 0, false, anyType, special},
	OpBr:              {"br", 1, false, anyType, special},
	OpSwitch:          {"switch", 1, false, anyType, special},
	OpRet:             {"ret", 0, true, anyType, special},
	OpDiscard:         {"discard", 0, false, anyType, special},
	OpUnreachable:     {"unreachable", 0, false, anyType, special},
}
