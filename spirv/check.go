package spirv

import (
	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/spirv/internal/proof"
)

// Check proves, from the bytes of two modules alone, that output does what input
// does: that they run the same instructions in the same order, and that each reads
// the same values in both, through phis, copies and Function variables. What is
// undefined in the input may be anything in the output.
//
// It is meant for what [Module.Write] makes of input, and shares no code with that.
// It takes both modules to be valid, and indices to be in range. It leaves out
// names and debug information. Whatever else it cannot prove is a *check.Error.
func Check(input, output []byte) (err error) {
	defer guard.Recover(&err, "the SPIR-V proof")
	if failure := proof.Prove(input, output); failure != nil {
		return &check.Error{Func: failure.Func, Msg: failure.Msg}
	}
	return nil
}
