package driver

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
)

// Decode reads text IR or SPIR-V, whatever the name ends in.
func Decode(name string, data []byte) (*Input, error) { return decode(name, data, nil) }

func decode(name string, data []byte, spec map[string]string) (*Input, error) {
	if spirv.HasMagic(data) {
		binary, err := spirv.Read(name, data, spirv.Options{Spec: spec})
		if err != nil {
			return nil, err
		}
		if len(spec) > 0 {
			data = binary.Specialised()
		}
		return &Input{Name: name, Module: binary.IR, binary: binary, data: data}, nil
	}
	text := toUTF8(data)
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fileErrorf(name, "the file is empty; check the step that wrote it, or put text IR or SPIR-V in it")
	}
	m, err := ir.Parse(name, text)
	if err != nil && declaresMachine(text) {
		return decodeMachine(name, text, spec)
	}
	if err != nil || len(m.Funcs) == 0 {
		if verdict := whatItIs(name, text); verdict != "" {
			return nil, fileErrorf(name, "%s", strings.ReplaceAll(verdict, "FILE", name))
		}
	}
	if err != nil {
		return nil, err
	}
	if len(m.Funcs) == 0 {
		return nil, fileErrorf(name, "the file holds no function; one starts like this: func @name(%%x: i32) -> i32 {")
	}
	if len(spec) > 0 {
		return nil, errNoSpec(name)
	}
	return &Input{Name: name, Module: m}, nil
}

func toUTF8(data []byte) []byte {
	if utf8.Valid(data) {
		return data // without a copy
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what does not decode becomes U+FFFD
	return text
}

func hasSPIRVExtension(path string) bool {
	return slices.Contains([]string{".spv", ".spirv"}, filepath.Ext(path))
}

// whatItIs says what a file that is no valid text IR seems to be, and what to
// do about it. It returns "" if the parser's own message is the better one.
func whatItIs(name string, text []byte) string {
	text = text[:min(len(text), 16<<10)]
	has := func(pattern string) bool { return regexp.MustCompile("(?m)" + pattern).Match(text) }
	switch {
	case has(`^\s*(func\s+@|global\s+@|type\s+\S+\s*=)`):
		return ""
	case bytes.IndexByte(text, 0) >= 0:
		return "this is binary data, but not SPIR-V, which starts with the number 0x07230203; if it is meant to be text IR, save it as UTF-8"
	case has(`^\s*(Op(Capability|MemoryModel|EntryPoint)\b|%\S+\s*=\s*Op[A-Z])`):
		return "this is SPIR-V assembly text; assemble it first: spirv-as FILE -o FILE.spv"
	case has(`0x07230203|0x03,\s*0x02,\s*0x23,\s*0x07`):
		return "this is SPIR-V written out as numbers; pass the binary module instead"
	case has(`@(vertex|fragment|compute)\b|^\s*fn\s+\w+\s*\(`):
		return "this is WGSL source; compile it to SPIR-V first: naga FILE FILE.spv"
	case has(`\bSV_\w+|\[numthreads|\bcbuffer\b|\bfloat[234]\b`):
		return "this is HLSL or Slang source; compile it to SPIR-V first, with dxc -spirv or slangc -target spirv"
	case has(`^package\s+\w+`):
		return "this is Go source; pass it as a file whose name ends in .go"
	case has(`^\s*#\s*version\b|\bvoid\s+main\s*\(|\bgl_[A-Z]|^\s*(layout\s*\(|uniform\s|precision\s|vec[234]\s+\w+\s*\()`):
		return "this is GLSL source; compile it to SPIR-V first: glslangValidator -V FILE -o FILE.spv"
	case has(`^(define\s.*@|target triple)`):
		return "this is LLVM IR, which is not the text IR of docs/ir.md; pass that, SPIR-V or Go"
	case hasSPIRVExtension(name):
		return "this is not SPIR-V, which starts with the number 0x07230203; it may be cut short, so compile it again"
	}
	return ""
}
