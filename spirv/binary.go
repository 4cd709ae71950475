package spirv

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

const (
	version10 = 0x010000
	version14 = 0x010400
	version16 = 0x010600
)

// HasMagic reports whether data starts as binary SPIR-V does, in either byte order.
func HasMagic(data []byte) bool {
	return len(data) >= 4 && (binary.LittleEndian.Uint32(data) == spv.Magic || binary.BigEndian.Uint32(data) == spv.Magic)
}

// decode turns data into words and checks the header.
func (r *reader) decode(data []byte) {
	switch {
	case len(data) > ir.MaxFileSize:
		r.fail("the file is past the size limit of %d bytes", ir.MaxFileSize)
	case !HasMagic(data):
		r.fail("%s", describeForeign(data))
	case len(data) < 4*spv.HeaderWords || len(data)%4 != 0:
		r.failTruncated("its %d bytes are not a header and whole words", len(data))
	}
	r.setWords(data)
	if version := r.words[spv.VersionWord]; version < version10 || version > version16 {
		r.fail("SPIR-V %d.%d is not supported: the version must be 1.0 to 1.6", version>>16, byte(version>>8))
	}
	if bound := r.words[spv.BoundWord]; bound > MaxIDs {
		r.fail("the module claims %d ids, which is past the limit of %d", bound, MaxIDs)
	}
	r.ids = make([]idInfo, r.words[spv.BoundWord])
}

func describeForeign(data []byte) string {
	switch text := utf8.Valid(data); {
	case len(data) == 0:
		return "the file is empty: give a compiled SPIR-V module"
	case text && bytes.Contains(data, []byte("OpCapability")):
		return "this is SPIR-V assembly text: assemble it with spirv-as first"
	case text && (bytes.Contains(data, []byte("#version")) || bytes.Contains(data, []byte("void main"))):
		return "this is shader source: compile it to SPIR-V first, for example with glslangValidator -V"
	}
	return "this is not binary SPIR-V: it does not start with the magic number 0x07230203"
}

func (r *reader) failTruncated(format string, args ...any) {
	r.fail("the module is truncated: "+format+"; compile or copy it again", args...)
}

// index checks how each instruction is framed, and finds the ids and the functions.
func (r *reader) index() {
	var open size
	var variables, chains, start int
	words, ids := r.words, r.ids
	for at := spv.HeaderWords; at < len(words); at += int(words[at] >> 16) {
		op, length := spv.Op(words[at]), int(words[at]>>16)
		info := op.Info()
		r.at = at
		if info == nil || length < int(info.Least) || at+length > len(words) {
			r.failFrame(info, length)
		}
		if info.Result != 0 {
			id := words[at+int(info.Result)]
			if id == 0 || id >= uint32(len(ids)) || ids[id].at != 0 {
				r.fail("%%%d is defined twice; the first definition is at word %d", id, r.id(id).at)
			}
			ids[id].at = int32(at)
			open.results++
		}
		open.instructions++
		switch op {
		case spv.OpVariable:
			variables++
		case spv.OpAccessChain:
			chains++
		case spv.OpLabel:
			open.labels++
		case spv.OpFunction, spv.OpFunctionEnd:
			switch {
			case op == spv.OpFunction && start == 0:
				start, open = at, size{}
			case op == spv.OpFunctionEnd && start != 0:
				r.bodies = append(r.bodies, body{start: start, end: at, size: open})
				start = 0
			default:
				r.fail("OpFunction and OpFunctionEnd must alternate")
			}
		}
	}
	if start != 0 {
		r.at = start
		r.failTruncated("this function has no end")
	}
	r.locals, r.paths = make([]local, 0, variables), make([]path, 0, variables+chains)
	r.globalsEnd = len(words)
	if len(r.bodies) > 0 {
		r.globalsEnd = r.bodies[0].start
	}
}

func (r *reader) failFrame(info *spv.Info, length int) {
	switch {
	case info == nil:
		r.fail("the SPIR-V grammar does not know this instruction, so its ids cannot be told from its literals")
	case length < int(info.Least):
		r.fail("the instruction has %d words and needs at least %d", length, info.Least)
	}
	r.failTruncated("only %d of the instruction's %d words are there", len(r.words)-r.at, length)
}
