package asm

import "fmt"

// The facts that an Unwind mark can state, as its Mod. They hold from the
// instruction after it on. The CFA is the value that sp had at the call.
const (
	CFAIs       Mod = iota // R[0] plus Imm
	SavedAt                // the caller's R[0] is at the CFA plus Imm
	Restored               // the caller's R[0] is in that register again
	SignToggled            // the return address has been signed, or authenticated
	Remember               // the facts so far, before an epilogue
	Recall                 // and return to them after it
)

// appendUnwind writes an Unwind mark as a directive for DWARF's call frame information.
func appendUnwind(b []byte, in *Inst) []byte {
	// DWARF numbers x0 to x30 and sp from 0, and v0 to v31 from 64.
	number := in.R[0]
	if number.IsVector() {
		number += 64 - V0
	}
	switch in.Mod {
	case CFAIs:
		return fmt.Appendf(b, ".cfi_def_cfa %d, %d", number, in.Imm)
	case SavedAt:
		return fmt.Appendf(b, ".cfi_offset %d, %d", number, in.Imm)
	case Restored:
		return fmt.Appendf(b, ".cfi_restore %d", number)
	case SignToggled:
		return append(b, ".cfi_negate_ra_state"...)
	case Remember:
		return append(b, ".cfi_remember_state"...)
	}
	return append(b, ".cfi_restore_state"...)
}
