package spirv

import (
	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/spirv/internal/spv"
	"github.com/coalesce/coalesce/spirv/internal/text"
)

// Text returns a binary module as assembly that spirv-as can read. It is made for
// diffs, so it leaves out what changes whenever a line of the source moves: the
// source itself, line numbers, debug information, and the constants that only those read.
func Text(data []byte) (_ []byte, err error) {
	defer guard.Recover(&err, "the SPIR-V printer")
	defer catchRefusal(&err)
	r := &reader{Module: new(Module)}
	r.decode(data)
	r.index()
	var instructions []spv.Inst
	debugSets := map[uint32]bool{}
	for at := spv.HeaderWords; at < len(r.words); at += len(r.inst(at)) {
		in := r.inst(at)
		instructions = append(instructions, in)
		if in.Op() == spv.OpExtInstImport {
			debugSets[in[1]] = setKind(spv.String(in[2:])) == debugSetID
		}
	}
	return text.Print(instructions, func(in spv.Inst) bool {
		switch in.Op() {
		case spv.OpSource, spv.OpSourceContinued, spv.OpLine, spv.OpNoLine:
			return false
		case spv.OpExtInst, spv.OpExtInstWithForwardRefsKHR:
			return !debugSets[in[3]]
		}
		return true
	}), nil
}
