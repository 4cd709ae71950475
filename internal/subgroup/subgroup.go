// Package subgroup defines SPIR-V's subgroup instructions, which are opaque in the IR, for subgroups of four.
// Each is written once, as scalar code on all four lanes: the interpreter runs that, and widening inlines it.
//
// What SPIR-V leaves open is settled here. Reductions and scans go from the first running lane to the last.
// A lane that does not run, or does not exist, has the value zero.
package subgroup

import (
	"slices"
	"strings"

	"github.com/coalesce/coalesce/ir"
)

// Size is the number of invocations in a subgroup.
const Size = 4

// Lanes holds a value for each invocation of a subgroup.
type Lanes [Size]ir.Value

const (
	prefix  = "OpGroupNonUniform"
	barrier = "OpControlBarrier of the scope Subgroup"
	scope   = 3 // SPIR-V's number for Subgroup
)

// SPIR-V's group operations.
const (
	reduce = iota
	inclusiveScan
	exclusiveScan
	clusteredReduce
)

// instruction describes one by its operands after the scope: g for a group operation, n for an integer, v for a
// scalar or vector, b for a bool, and m for a ballot. Its result is the same, or = for the type of v.
type instruction struct {
	operands string
	result   byte
	uniform  bool  // all lanes get one result; with a group operation, only if that is reduce
	combine  ir.Op // of a reduction
}

var instructions = map[string]instruction{
	"Elect": {"", 'b', false, 0}, "All": {"b", 'b', true, 0}, "Any": {"b", 'b', true, 0}, "AllEqual": {"v", 'b', true, 0},
	"Broadcast": {"vn", '=', false, 0}, "BroadcastFirst": {"v", '=', true, 0},
	"Ballot": {"b", 'm', true, 0}, "InverseBallot": {"m", 'b', false, 0}, "BallotBitExtract": {"mn", 'b', false, 0},
	"BallotBitCount": {"gm", 'n', false, 0}, "BallotFindLSB": {"m", 'n', false, 0}, "BallotFindMSB": {"m", 'n', false, 0},
	"Shuffle": {"vn", '=', false, 0}, "ShuffleXor": {"vn", '=', false, 0}, "ShuffleUp": {"vn", '=', false, 0}, "ShuffleDown": {"vn", '=', false, 0},
	"QuadBroadcast": {"vn", '=', false, 0}, "QuadSwap": {"vn", '=', false, 0}, "RotateKHR": {"vn", '=', false, 0},
	"IAdd": {"gv", '=', true, ir.OpAdd}, "FAdd": {"gv", '=', true, ir.OpFAdd}, "IMul": {"gv", '=', true, ir.OpMul}, "FMul": {"gv", '=', true, ir.OpFMul},
	"SMin": {"gv", '=', true, ir.OpSMin}, "UMin": {"gv", '=', true, ir.OpUMin}, "FMin": {"gv", '=', true, ir.OpFMin},
	"SMax": {"gv", '=', true, ir.OpSMax}, "UMax": {"gv", '=', true, ir.OpUMax}, "FMax": {"gv", '=', true, ir.OpFMax},
	"BitwiseAnd": {"gv", '=', true, ir.OpAnd}, "BitwiseOr": {"gv", '=', true, ir.OpOr}, "BitwiseXor": {"gv", '=', true, ir.OpXor},
	"LogicalAnd": {"gv", '=', true, ir.OpAnd}, "LogicalOr": {"gv", '=', true, ir.OpOr}, "LogicalXor": {"gv", '=', true, ir.OpXor},
}

// IsBarrier reports whether in is a barrier of the subgroup.
func IsBarrier(f *ir.Func, in *ir.Instr) bool {
	return in.Op == ir.OpOpaque && in.Result == ir.None && f.Names[in.Sym] == barrier
}

// Is reports whether in is a subgroup instruction that this package defines, with operands that fit.
func Is(f *ir.Func, in *ir.Instr) bool {
	if in.Op != ir.OpOpaque {
		return false
	}
	name, found := strings.CutPrefix(f.Names[in.Sym], prefix)
	how, known := instructions[name]
	if !found || !known {
		return IsBarrier(f, in)
	}
	return how.fits(f, in, name)
}

// In reports whether f has such an instruction.
func In(f *ir.Func) bool {
	return slices.ContainsFunc(f.Names, func(name string) bool { return name == barrier || strings.HasPrefix(name, prefix) }) &&
		slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return Is(f, &in) })
}

func (how instruction) fits(f *ir.Func, in *ir.Instr, name string) bool {
	args := f.Args(in)
	if len(args) <= len(how.operands) || number(f, args[0]) != scope {
		return false
	}
	value, clustered := ir.Invalid, name == "RotateKHR" && len(args) > 3
	for i, code := range []byte(how.operands) {
		arg := args[1+i]
		if !holds(code, f.Type(arg)) {
			return false
		}
		switch code {
		case 'v':
			value = f.Type(arg)
		case 'g':
			clustered = number(f, arg) == clusteredReduce && how.combine != ir.OpInvalid
			if uint64(number(f, arg)) > exclusiveScan && !clustered {
				return false
			}
		}
	}
	if clustered && (len(args) != len(how.operands)+2 || !slices.Contains([]int64{1, 2, Size}, number(f, args[len(args)-1]))) {
		return false
	}
	if how.combine != ir.OpInvalid && (how.combine.TakesFloats() != value.IsFloat() || strings.HasPrefix(name, "Logical") != (value.Scalar() == ir.Bool)) {
		return false
	}
	return how.result == '=' && f.Type(in.Result) == value || holds(how.result, f.Type(in.Result))
}

func holds(code byte, t ir.Type) bool {
	switch code {
	case 'g', 'n':
		return t.IsInt() && t.IsScalar()
	case 'v':
		return t.Lanes() > 0
	case 'b':
		return t == ir.Bool
	}
	return code == 'm' && t == ir.Vec(ir.I32, 4)
}

// number returns the value of an integer literal, or -1.
func number(f *ir.Func, v ir.Value) int64 {
	if n, ok := f.Int(v); ok {
		return n
	}
	return -1
}

// IsUniform reports whether an instruction for which Is holds gives all lanes one result, whatever its operands.
func IsUniform(f *ir.Func, in *ir.Instr) bool {
	how := instructions[strings.TrimPrefix(f.Names[in.Sym], prefix)]
	return how.uniform && (how.combine == ir.OpInvalid || number(f, f.Args(in)[1]) == reduce)
}
