package spirv

import (
	"errors"
	"fmt"
	"strings"

	"github.com/coalesce/coalesce/internal/guard"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// Options steer Read. The zero Options are the defaults.
type Options struct {
	// KeepVariables leaves Function variables in memory instead of promoting them to values.
	KeepVariables bool
	// Spec sets specialisation constants, and the array lengths and workgroup sizes that follow
	// from them. A key is a constant's id in decimal, or its name. A value is a number, true or false.
	// In a module that is written, these become the defaults.
	Spec map[string]string
}

// Read imports a binary module of SPIR-V 1.0 to 1.6 in either byte order. The
// file name is for messages only. A fault in the module is returned as an
// *ir.Error with the word offset and the opcode. Read checks what it relies on,
// and is no validator.
func Read(file string, data []byte, options Options) (_ *Module, err error) {
	defer guard.Recover(&err, "the SPIR-V reader")
	r := newReader(file, options)
	err = r.read(data)
	if fault, ok := errors.AsType[*ir.Error](err); ok && r.specSized {
		// The fault may lie in lengths that other constants would mend. The module can be written, though not run.
		r = newReader(file, options)
		r.unsized = fault
		err = r.read(data)
	}
	if err != nil {
		return nil, err
	}
	return r.Module, nil
}

func newReader(file string, options Options) *reader {
	return &reader{
		Module: &Module{IR: ir.NewModule(), file: file}, Options: options, refused: map[int32]bool{},
		decorations: map[decoration]uint32{}, capabilities: map[uint32]bool{}, symbols: names{}, structNames: names{},
	}
}

func (r *reader) read(data []byte) (err error) {
	defer catchRefusal(&err)
	r.decode(data)
	r.banned = bannedTraits(r.words[spv.VersionWord])
	r.index()
	r.readDeclarations()
	functions := funcReader{reader: r, globals: make([]cachedValue, len(r.IR.Globals))}
	for _, f := range r.IR.Funcs {
		functions.read(f)
	}
	r.noteDepths()
	return nil
}

// reader holds what is needed only while a module is read.
type reader struct {
	*Module
	Options
	at           int // the offset of the instruction at hand, or 0
	function     string
	decorations  map[decoration]uint32
	capabilities map[uint32]bool
	symbols      names
	structNames  names
	initBytes    int
	literalParts int
	banned       traits
	hasVolatile  bool           // some decoration says so
	hasUnknown   bool           // some constant has a value that is not known
	refused      map[int32]bool // by function

	specConstants []uint32
	specSized     bool      // an array has been given a length that can be specialised
	unsized       *ir.Error // why such arrays get one element instead, if they do
}

// refusal unwinds the reader or the writer from any depth.
type refusal struct{ error }

func catchRefusal(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.error
	default:
		panic(cause)
	}
}

func (r *reader) fail(format string, args ...any) {
	err := &ir.Error{File: r.file, Func: r.function, Msg: fmt.Sprintf(format, args...)}
	if r.at != 0 {
		err.Pos, err.Msg = ir.WordPos(r.at), fmt.Sprintf("%s: %s", spv.Op(r.words[r.at]), err.Msg)
	}
	panic(refusal{err})
}

// check refuses the module if err is not nil, at the error's own position if it has one.
func (r *reader) check(err error) {
	if placed := (*ir.Error)(nil); errors.As(err, &placed) {
		if at, ok := placed.Pos.Word(); ok {
			r.at = at
		}
		r.fail("%s", placed.Msg)
	}
	if err != nil {
		r.fail("%v", err)
	}
}

func (r *reader) id(id uint32) *idInfo {
	if id == 0 || id >= uint32(len(r.ids)) {
		r.failID(id)
	}
	return &r.ids[id]
}

func (r *reader) failID(id uint32) {
	r.fail("id %d is outside the module's bound of %d", id, len(r.ids))
}

// indexOf returns the index of an id that must be of the given kind.
func (r *reader) indexOf(id uint32, kind idKind, noun string) int32 {
	if r.kind(id) != kind {
		r.failKind(id, noun)
	}
	return r.ids[id].index
}

func (r *reader) failKind(id uint32, noun string) {
	r.fail("%%%d is not a %s, or is not defined yet", id, noun)
}

func (r *reader) declare(id uint32, kind idKind, index int) {
	r.ids[id].kind, r.ids[id].index = kind, int32(index)
}

// readDeclarations reads all that comes before the functions, and their signatures.
func (r *reader) readDeclarations() {
	var entries, modes []int
	hasModel := false
	r.namesEnd = r.globalsEnd
	for at := spv.HeaderWords; at < r.globalsEnd; {
		in := r.inst(at)
		r.at = at
		switch in.Op() {
		case spv.OpCapability:
			r.capabilities[in[1]] = true
		case spv.OpExtInstImport:
			r.ids[in[1]].kind = setKind(spv.String(in[2:]))
		case spv.OpMemoryModel:
			hasModel = true
			r.vet(ir.WholeModule, addressingModels, in[1])
			r.vet(ir.WholeModule, memoryModels, in[2])
		case spv.OpEntryPoint:
			entries = append(entries, at)
		case spv.OpExecutionMode, spv.OpExecutionModeId:
			modes = append(modes, at)
		case spv.OpName:
			r.id(in[1]).name = int32(at)
		case spv.OpNop, spv.OpExtension, spv.OpSamplerImageAddressingModeNV, spv.OpString, spv.OpSource, spv.OpSourceContinued,
			spv.OpSourceExtension, spv.OpMemberName, spv.OpGraphEntryPointARM,
			spv.OpConditionalCapabilityINTEL, spv.OpConditionalExtensionINTEL, spv.OpConditionalEntryPointINTEL:
		default:
			r.namesEnd = min(r.namesEnd, at)
			r.readDeclaration(in)
		}
		at += len(in)
	}
	r.at = 0
	if !hasModel || len(r.bodies) == 0 && len(entries) == 0 && !r.capabilities[spv.Linkage] {
		r.failTruncated("it has no OpMemoryModel or no code")
	}
	r.checkSpec()
	if r.unsized != nil {
		r.refuse(ir.WholeModule, strings.TrimPrefix(r.unsized.Msg, "OpTypeArray: ")+r.specAdvice())
	}
	for i := range r.bodies {
		r.declareFunction(&r.bodies[i])
	}
	r.readEntryPoints(entries, modes)
}

func (r *reader) readDeclaration(in spv.Inst) {
	switch op := in.Op(); {
	case strings.Contains(op.Info().Name, "Decorat"):
		r.readDecoration(in)
	case op == spv.OpVariable:
		r.readGlobal(in)
	case strings.HasPrefix(op.Info().Name, "OpType"):
		r.readType(in)
	case op.Info().Result == 2 && r.typeAt(in[1]).value > ir.Void:
		r.readConstant(in)
	}
}

func setKind(name string) idKind {
	switch {
	case name == "GLSL.std.450":
		return glslSetID
	case name == "OpenCL.std":
		return openCLSetID
	case name == "DebugInfo" || name == "OpenCL.DebugInfo.100" || strings.HasPrefix(name, "NonSemantic.Shader.DebugInfo."):
		return debugSetID
	}
	return otherID
}

// names gives out distinct names. It maps each name in use to the last suffix tried for it.
type names map[string]int

func (taken names) claim(wanted string) string {
	name := wanted
	for _, clash := taken[name]; clash; _, clash = taken[name] {
		taken[wanted]++
		name = fmt.Sprintf("%s_%d", wanted, taken[wanted])
	}
	taken[name] = 0
	return name
}
