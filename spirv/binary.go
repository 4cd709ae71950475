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
	r.order, r.words = binary.LittleEndian, make([]uint32, len(data)/4)
	if r.order.Uint32(data) != spv.Magic {
		r.order = binary.BigEndian
	}
	if _, err := binary.Decode(data, r.order, r.words); err != nil {
		r.fail("%v", err)
	}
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
	var open *body
	var variables, chains int
	for at := spv.HeaderWords; at < len(r.words); {
		r.at = at
		op, length := spv.Op(r.words[at]), int(r.words[at]>>16)
		info := op.Info()
		switch {
		case info == nil:
			r.fail("the SPIR-V grammar does not know this instruction, so its ids cannot be told from its literals")
		case length < int(info.Least):
			r.fail("the instruction has %d words and needs at least %d", length, info.Least)
		case at+length > len(r.words):
			r.failTruncated("only %d of the instruction's %d words are there", len(r.words)-at, length)
		case info.Result != 0:
			id := r.id(r.words[at+int(info.Result)])
			if id.at != 0 {
				r.fail("%%%d is defined twice; the first definition is at word %d", r.words[at+int(info.Result)], id.at)
			}
			id.at = int32(at)
		}
		switch {
		case op == spv.OpVariable:
			variables++
		case op == spv.OpAccessChain:
			chains++
		case op == spv.OpLabel && open != nil:
			open.labels++
		case op == spv.OpFunction && open == nil:
			r.bodies = append(r.bodies, body{start: at})
			open = &r.bodies[len(r.bodies)-1]
		case op == spv.OpFunctionEnd && open != nil:
			open.end, open = at, nil
		case op == spv.OpFunction || op == spv.OpFunctionEnd:
			r.fail("OpFunction and OpFunctionEnd must alternate")
		}
		at += length
	}
	r.locals, r.paths = make([]local, 0, variables), make([]path, 0, variables+chains)
	r.globalsEnd = len(r.words)
	if len(r.bodies) > 0 {
		r.globalsEnd = r.bodies[0].start
	}
	if open != nil {
		r.at = open.start
		r.failTruncated("this function has no end")
	}
}
