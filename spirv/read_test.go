package spirv_test

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/spirv/internal/spv"
)

// function returns a module whose function (%a, %b) has the given declarations before it, and the given body.
func function(annotations, declarations, body string) string {
	return preamble + annotations + types + declarations + `
%f = OpFunction %int None %fn
%a = OpFunctionParameter %int
%b = OpFunctionParameter %int
%entry = OpLabel
` + body + "\nOpFunctionEnd\n"
}

func encode(words ...uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

func TestPromotion(t *testing.T) {
	data := assemble(t, function(`OpName %f "f(i1;i1;"`+"\n"+`OpName %xs "xs"`, "", `
%xs = OpVariable %parray Function %table
%alias = OpCopyObject %parray %xs
%p = OpAccessChain %pint %alias %a
OpStore %p %b
%q = OpAccessChain %pint %xs %2
%x = OpLoad %int %q
OpReturnValue %x`))
	text := string(read(t, data, spirv.Options{}).IR.Text())
	require.Regexp(t, `func @f\(`, text)
	require.Regexp(t, `%xs\S*: \[4\]i32.* = update %xs\S*, %0, %1\n.* = extract %xs\S*, 2\n`, text)
	require.NotContains(t, text, "local")
	require.Contains(t, string(read(t, data, spirv.Options{KeepVariables: true}).IR.Text()), "= local")
}

func TestEscapingVariablesStayInMemory(t *testing.T) {
	const callee = `
%gn = OpTypeFunction %int %pint
%g = OpFunction %int None %gn
%p = OpFunctionParameter %pint
%start = OpLabel
OpReturnValue %0
OpFunctionEnd`
	for name, use := range map[string]string{
		"call":     "%r = OpFunctionCall %int %g %part",
		"volatile": "%r = OpLoad %int %part Volatile",
		"atomic":   "%r = OpAtomicIIncrement %int %part %1 %0",
		"phi":      "OpBranch %next\n%next = OpLabel\n%phi = OpPhi %pint %part %entry\n%r = OpLoad %int %phi",
	} {
		body := "%xs = OpVariable %parray Function\n%part = OpAccessChain %pint %xs %1\n" + use + "\nOpReturnValue %r"
		require.Contains(t, string(read(t, assemble(t, function("", callee, body)), spirv.Options{}).IR.Text()), "= local", name)
	}
}

func TestSpecialisationConstantsHaveTheirDefaults(t *testing.T) {
	const declarations = `
%x = OpSpecConstant %int -7
%vec = OpTypeVector %int 2
%pair = OpSpecConstantComposite %vec %x %3
%doubled = OpSpecConstantOp %vec IAdd %pair %pair
%swapped = OpSpecConstantOp %vec VectorShuffle %pair %doubled 3 0
%edited = OpSpecConstantOp %vec CompositeInsert %31 %swapped 1
%less = OpSpecConstantOp %bool SLessThan %x %3
%below = OpSpecConstantOp %bool ULessThan %x %3
%differ = OpSpecConstantOp %bool LogicalNotEqual %less %below
`
	for operation, want := range map[string]int64{
		"ISub %3 %x": 10, "IMul %x %3": -21, "SNegate %x": 7, "Not %x": 6,
		"SDiv %x %2": -3, "SRem %x %3": -1, "SMod %x %3": 2, "UDiv %x %2": 1<<31 - 4, "UMod %x %4": 1, "SDiv %x %0": 0, "SMod %x %0": -7,
		"ShiftRightArithmetic %x %1": -4, "ShiftRightLogical %x %31": 1, "ShiftLeftLogical %x %2": -28,
		"BitwiseAnd %x %31": 25, "BitwiseOr %x %2": -5, "BitwiseXor %x %3": -6,
		"Select %less %1 %2": 1, "Select %below %1 %2": 2, "Select %differ %1 %2": 1,
		"CompositeExtract %edited 0": 6, "CompositeExtract %edited 1": 31, "CompositeExtract %swapped 1": -7,
	} {
		m := read(t, assemble(t, function("", declarations+"%c = OpSpecConstantOp %int "+operation, "OpReturnValue %c")), spirv.Options{})
		got, err := interp.Run(t.Context(), m.IR.Funcs[0], interp.Int(ir.I32, 0), interp.Int(ir.I32, 0))
		require.NoError(t, err)
		require.Equal(t, interp.Int(ir.I32, want), got, operation)
	}
}

func TestConstantOfUnknownValueIsNotGuessed(t *testing.T) {
	data := assemble(t, function("", `
%float = OpTypeFloat 32
%x = OpSpecConstant %float 1.5
%c = OpSpecConstantOp %int ConvertFToS %x`, "OpBranch %next\n%next = OpLabel\nOpReturnValue %c"))
	m := read(t, data, spirv.Options{})
	_, err := interp.Run(t.Context(), m.IR.Funcs[0], interp.Int(ir.I32, 0), interp.Int(ir.I32, 0))
	require.ErrorContains(t, err, "OpSpecConstantOp")
	require.Equal(t, data, write(t, m, coalesce.Options{}))
}

func TestInterface(t *testing.T) {
	m := read(t, compile(t, "comp", `#version 450
layout(local_size_x_id = 1, local_size_y = 2) in;
layout(set = 1, binding = 3, std140) buffer Data { float f; layout(row_major) mat2x3 m; float rest[]; } data;
layout(binding = 4) uniform sampler2D image;
void main() { data.f = data.m[1][2] + textureLod(image, vec2(gl_GlobalInvocationID.xy), 0).x + data.rest.length(); }
`), spirv.Options{}).IR
	require.Equal(t, []ir.EntryPoint{{Name: "main", Stage: "GLCompute", LocalSize: [3]uint32{1, 2, 1}}}, m.Entries)
	data, image, id := m.Globals[0], m.Globals[1], m.Globals[2]
	require.Equal(t, ir.Global{Name: "data", Type: data.Type, Space: ir.Storage, Set: 1, Binding: 3}, data)
	require.Equal(t, ir.Global{Name: "image", Type: image.Type, Space: ir.Handle, Binding: 4}, image)
	require.Equal(t, "GlobalInvocationId", id.BuiltIn)
	block := m.Types.Info(data.Type)
	matrix := m.Types.Info(block.Fields[1])
	require.Equal(t, []int{0, 16, 64}, block.Offsets)
	require.Equal(t, []int{4, 16, 16}, []int{matrix.Stride, m.Types.Info(matrix.Elem).Stride, m.Types.Info(block.Fields[2]).Stride})
	require.Regexp(t, `OpImageSampleExplicitLod\W+%\S+, %\S+, (i32 )?2\b`, string(m.Text()))

	again, err := ir.Parse("again.ir", m.Text())
	require.NoError(t, err)
	require.Equal(t, string(m.Text()), string(again.Text()))
}

func TestRefusals(t *testing.T) {
	header := []uint32{0x07230203, 0x010000, 0, 10, 0}
	with := func(words ...uint32) []byte { return encode(slices.Concat(header, words)...) }
	body := func(text string) []byte { return assemble(t, function("", "", text)) }
	doubling := "%s0 = OpTypeStruct %int %int\n"
	for i := range 60 {
		doubling += fmt.Sprintf("%%s%d = OpTypeStruct %%s%d %%s%[2]d\n", i+1, i)
	}
	nested := "%s0 = OpTypeArray %int %1\n"
	for i := range ir.MaxTypeDepth {
		nested += fmt.Sprintf("%%s%d = OpTypeArray %%s%d %%1\n", i+1, i)
	}
	declare := func(text string) []byte { return assemble(t, function("", text, "OpReturnValue %0")) }

	for want, data := range map[string][]byte{
		`^x.spv: the file is empty`:                                    nil,
		`this is shader source: compile it`:                            []byte("#version 450\nvoid main() {}"),
		`assemble it with spirv-as`:                                    []byte(preamble),
		`this is not binary SPIR-V`:                                    {0xff, 1, 2, 3},
		`SPIR-V 1.7 is not supported`:                                  encode(0x07230203, 0x010700, 0, 10, 0),
		`claims 4000000000 ids, which is past the limit of 4194303`:    encode(0x07230203, 0x010000, 0, 4e9, 0),
		`^x.spv:word 5: opcode 9999: the SPIR-V grammar does not know`: with(1<<16 | 9999),
		`word 5: OpTypeInt: .* has 0 words and needs at least 4`:       with(21),
		`OpTypeBool: id 10 is outside the module's bound of 10`:        with(2<<16|20, 10),
		`word 7: OpTypeBool: %1 is defined twice; .* at word 5`:        with(2<<16|20, 1, 2<<16|20, 1),
		`OpTypeStruct: %1 is not a type`:                               with(3<<16|30, 1, 1),
		`OpTypeStruct: type is past the size limit`:                    declare(doubling),
		`OpTypeArray: type nests past the limit`:                       declare(nested),
		`OpTypeArray: type is past the size limit`:                     declare("%n = OpConstant %long 4000000000\n%huge = OpTypeArray %int %n"),
		`OpReturnValue: %\d+ is never defined`:                         body("OpReturnValue %nothing"),
		`OpBranch: %\d+ is not a block of this function`:               body("OpBranch %a"),
		`OpLabel: the block before has no terminator`:                  body("%next = OpLabel\nOpReturnValue %0"),
		`word \d+: in @f\d+: OpIAdd: .* is i32 where i64 is needed`:    body("%x = OpIAdd %long %a %b\nOpReturnValue %0"),
		`OpBranch: a phi of block %\d+ has no operand for this branch`: body("OpBranch %next\n%next = OpLabel\n%x = OpPhi %int %a %next\nOpBranch %next"),
		`OpLabel: the block comes before %\d+, which dominates it`:     body("OpBranch %first\n%last = OpLabel\nOpReturnValue %0\n%first = OpLabel\nOpBranch %last"),
		`OpReturnValue: .* does not dominate`: body(`%c = OpIEqual %bool %a %b
			OpBranchConditional %c %arm %join
			%arm = OpLabel
			%x = OpIAdd %int %a %b
			OpBranch %join
			%join = OpLabel
			OpReturnValue %x`),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := spirv.Read("x.spv", data, spirv.Options{})
		runtime.ReadMemStats(&after)
		require.ErrorAs(t, err, new(*ir.Error), want)
		require.Regexp(t, want, err.Error())
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(10<<20), want)
	}
}

func TestAMemoryInstructionWithWordsToSpareIsRefused(t *testing.T) {
	data := compile(t, "comp", `#version 450
layout(binding = 0) buffer Data { int x; };
void main() { x = atomicAdd(x, x); barrier(); }`)
	words := make([]uint32, len(data)/4)
	_, err := binary.Decode(data, binary.LittleEndian, words)
	require.NoError(t, err)
	refused := 0
	for at := 5; at < len(words); at += int(words[at] >> 16) {
		if op := spv.Op(words[at]); op == spv.OpLoad || op == spv.OpStore || op == spv.OpAtomicIAdd || op == spv.OpControlBarrier {
			longer := slices.Insert(slices.Clone(words), at+int(words[at]>>16), 0, 1)
			longer[at] += 2 << 16
			_, err := spirv.Read("x.spv", encode(longer...), spirv.Options{})
			require.ErrorContains(t, err, "does not account for all its operands", op)
			refused++
		}
	}
	require.Equal(t, 4, refused)
}

func TestEveryTruncationIsNamed(t *testing.T) {
	data := compile(t, "frag", `#version 450
layout(location = 0) out vec4 colour;
float twice(float x) { return 2 * x; }
void main() { colour = vec4(twice(gl_FragCoord.x)); }`)
	for n := 4; n < len(data); n++ {
		_, err := spirv.Read("x.spv", data[:n], spirv.Options{})
		if err == nil || !strings.Contains(err.Error(), "the module is truncated") {
			t.Fatalf("%d of %d bytes: %v", n, len(data), err)
		}
	}
}

func TestAnUnreachableBlockPassesWhatIsDefinedAfterIt(t *testing.T) {
	data := assemble(t, function("", "", `
OpBranch %work
%never = OpLabel
OpBranch %join
%work = OpLabel
%sum = OpIAdd %int %a %b
OpBranch %join
%join = OpLabel
%x = OpPhi %int %sum %never %sum %work
OpReturnValue %x`))
	require.Equal(t, results(t, data), results(t, roundTrip(t, data, coalesce.ScopePhi)))
}

func TestCheckTakesAnyByteOrderAndAlignment(t *testing.T) {
	data := assemble(t, generate(1, 1))
	out := write(t, read(t, data, spirv.Options{}), coalesce.Options{})
	for word := range slices.Chunk(out, 4) {
		slices.Reverse(word)
	}
	unaligned := append([]byte{0}, data...)[1:]
	require.NoError(t, spirv.Check(unaligned, out))
	require.ErrorContains(t, spirv.Check(data[:8], out[:8]), "the input's 8 bytes")
	require.ErrorContains(t, spirv.Check(data, out[:8]), "the output's 8 bytes")
}
