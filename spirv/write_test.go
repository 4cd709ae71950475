package spirv_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/glslgen"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
)

var ignoreNames = coalesce.Options{Names: coalesce.NamesIgnore}

func everySetting() (all []coalesce.Options) {
	for _, scope := range scopes {
		all = append(all, coalesce.Options{Scope: scope, Split: true}, coalesce.Options{Scope: scope, Names: coalesce.NamesIgnore, Split: true})
	}
	return all
}

func fragment(statements string) string {
	return `#version 450
layout(location = 0) flat in int n;
layout(location = 0) out float result;
layout(binding = 0) uniform Weights { float weights[8]; };
void bump(inout float a[8]) { a[n]++; }
float[8] make() { float a[8]; a[n] = 1; return a; }
void main() {
` + statements + "\n}"
}

func count(pattern, text string) int { return len(regexp.MustCompile(pattern).FindAllString(text, -1)) }

func TestArraysAreNotCopiedMoreThanInTheInput(t *testing.T) {
	const filled = "float a[8]; for (int i = 0; i < 8; i++) a[i] = n + i;\n"
	const edits = "switch (n) { case 0: X[0] = 1; break; case 1: X[n] = 2; break; case 2: X[2] = 3; }\n"
	wholeAccesses := func(data []byte) [2]int {
		text, stores := disassemble(t, data), 0
		for _, id := range regexp.MustCompile(`(%\w+) = Op\w+ %_arr`).FindAllStringSubmatch(text, -1) {
			stores += count(`OpStore %\w+ `+id[1]+`\n`, text)
		}
		return [2]int{count(`OpLoad %_arr`, text), stores}
	}
	for name, statements := range map[string]string{
		"elements":             filled + "result = a[n] + a[3];",
		"table":                "const float a[3] = float[](1, 2, 3); for (int i = 0; i < n; i++) result += a[i];",
		"initial value":        "float X[3] = float[](1, 2, 3);" + edits + "result = X[n];",
		"computed value":       "float X[3] = float[](n, 2, 3);" + edits + "result = X[n];",
		"edited copy":          filled + "float X[8] = a;" + edits + "result = X[n] + a[n];",
		"edited original":      strings.ReplaceAll(filled, "a[", "X[") + "float a[8] = X;" + edits + "result = X[n] + a[n];",
		"saved in a loop":      filled + "float b[8] = a; for (int i = 0; i < n; i++) { b = a; bump(a); } result = b[n];",
		"read before the edit": filled + "float b[8] = a; for (int i = 0; i < n; i++) { result += b[1]; b = a; a[n] += b[i]; }",
		"assigned twice":       "float a[8], b[8]; a = b = make(); for (int i = 0; i < n; i++) if (i > 2) a[i]++; else b[i]++; result = a[n] + b[n];",
		"uniform":              "float a[8] = weights; for (int i = 0; i < n; i++) result += a[i];",
		"rows":                 "float m[4][8]; for (int i = 0; i < 4; i++) m[i] = make(); float row[8] = m[n]; result = row[n] + m[n][n];",
		"nested":               "float a[3][3]; for (int i = 0; i < n; i++) a[i][n] = i; result = a[n][1];",
	} {
		data := compile(t, "frag", fragment(statements))
		before := wholeAccesses(data)
		for _, options := range everySetting() {
			after := wholeAccesses(roundTripWith(t, data, options))
			require.True(t, after[0] <= before[0] && after[1] <= before[1], "%s, %+v: %v loads and stores became %v", name, options, before, after)
		}
	}
}

func TestIndicesOutOfRangeStayVariables(t *testing.T) {
	for _, index := range []string{"-1", "8"} {
		data := compile(t, "frag", fragment("int i = "+index+`; float a[8]; a[n] = 1; vec4 v = vec4(n);
if (i >= 0 && i < 4) { a[i] = weights[i]; v[i] = (v * v)[i]; result = a[i] + v[n]; }`))
		for _, options := range everySetting() {
			text := disassemble(t, roundTripWith(t, data, options))
			require.NotRegexp(t, `(AccessChain|Dynamic) .* %int_(n1|8)\n`, text, "index %s, %+v", index, options)
		}
	}
}

func TestMeshCountsStayVariables(t *testing.T) {
	roundTripWith(t, compile(t, "mesh", `#version 460
#extension GL_EXT_mesh_shader : require
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() { uint n = 9; if (n <= 3) SetMeshOutputsEXT(n, 1); }`, "--target-env", "vulkan1.3"), ignoreNames)
}

func TestCopyOfAFinishedArrayCostsNothing(t *testing.T) {
	text := disassemble(t, roundTripWith(t, compile(t, "frag", fragment(`
float a[8];
for (int i = 0; i < n; i++) { a[i] = i; float b[8] = a; result += b[n]; }`)), ignoreNames))
	require.NotContains(t, text, "OpLoad %_arr")
}

func TestSwappingArraysCostsNothing(t *testing.T) {
	text := disassemble(t, roundTripWith(t, compile(t, "frag", fragment(`
float a[8], b[8]; a[n] = 1; b[n] = 2;
float t[8] = a; a = b; b = t;
a[1] = 3; result = a[n] + b[n];`)), ignoreNames))
	require.NotContains(t, text, "OpLoad %_arr")
}

func TestNamesSurvive(t *testing.T) {
	text := disassemble(t, roundTrip(t, compile(t, "frag", fragment(`
float sum = 0, scale = n > 3 ? sin(n) : cos(n);
for (int i = 0; i < n; i++) { float term = i * scale; sum += term * term; }
result = sum;`)), coalesce.ScopePhi))
	for _, name := range []string{"sum", "scale", "i", "term"} {
		require.Contains(t, text, "%"+name+" = OpVariable")
	}
	require.Equal(t, 4, count(`OpVariable .* Function`, text))
}

func TestAssignmentsStayWhereTheyAre(t *testing.T) {
	text := disassemble(t, roundTrip(t, compile(t, "frag", fragment(`
float sum = 0;
for (int i = 0; i < n; i++) { sum += i; if (i == 3) result = 1; }
result += sum;`)), coalesce.ScopePhi))
	require.Regexp(t, `= OpFAdd .*\nOpStore %sum `, text)
}

func TestDebugDeclareStaysOrBecomesValues(t *testing.T) {
	data := compile(t, "frag", fragment("vec2 v = vec2(n); for (int i = 0; i < n; i++) v.y += i; result = v.y;"), "-gVS")
	require.Equal(t, 2, count(`DebugDeclare`, disassemble(t, data)))
	for _, scope := range scopes {
		text := disassemble(t, roundTrip(t, data, scope))
		require.Equal(t, []int{2, 0}, []int{count(`DebugDeclare`, text), count(`DebugValue`, text)})
		if scope == coalesce.ScopeComposite {
			continue // i stays whatever the names
		}
		text = disassemble(t, roundTripWith(t, data, coalesce.Options{Scope: scope, Names: coalesce.NamesIgnore}))
		require.Equal(t, []int{0, 4, 0}, []int{count(`DebugDeclare`, text), count(`DebugValue`, text), count(`OpUndef`, text)})
		require.Equal(t, count(`DebugLine`, disassemble(t, data)), count(`DebugLine`, text))
	}
}

const relaxedLoop = `
OpBranch %loop
%loop = OpLabel
%low = OpPhi %int %a %entry %high %loop
%high = OpPhi %int %b %entry %sum %loop
%sum = OpIAdd %int %low %high
%more = OpSLessThan %bool %sum %31
OpLoopMerge %done %loop None
OpBranchConditional %more %loop %done
%done = OpLabel
OpReturnValue %low`

func TestDecorationsMoveToTheVariable(t *testing.T) {
	for _, decorate := range []string{
		"OpDecorate %low RelaxedPrecision",
		"OpDecorate %group RelaxedPrecision\n%group = OpDecorationGroup\nOpGroupDecorate %group %low",
	} {
		data := assemble(t, function("OpName %low \"low\"\nOpName %high \"high\"\n"+decorate, "", relaxedLoop))
		text := disassemble(t, roundTrip(t, data, coalesce.ScopePhi))
		require.Contains(t, text, "OpDecorate %low RelaxedPrecision")
		require.Contains(t, text, "%high = OpVariable")
		require.NotContains(t, text, "OpDecorate %high")
	}
}

func TestLogicalPointersStayWhereTheyAre(t *testing.T) {
	text := strings.Replace(function("", `
%pshared = OpTypePointer Workgroup %int
%holder = OpTypePointer Function %pshared
%x = OpVariable %pshared Workgroup
%y = OpVariable %pshared Workgroup`, `
%p = OpVariable %holder Function
%unset = OpVariable %holder Function
%i = OpVariable %pint Function %0
OpStore %p %x
OpBranch %loop
%loop = OpLabel
%r = OpPhi %pshared %y %entry %q %loop
%old = OpLoad %int %i
%q = OpLoad %pshared %p
OpStore %q %old
OpStore %p %r
%new = OpIAdd %int %old %1
OpStore %i %new
%more = OpSLessThan %bool %new %a
OpLoopMerge %done %loop None
OpBranchConditional %more %loop %done
%done = OpLabel
%nowhere = OpLoad %pshared %unset
%junk = OpLoad %int %nowhere
OpReturnValue %old`), "OpMemoryModel", "OpCapability VariablePointers\nOpMemoryModel", 1)
	for _, scope := range []coalesce.Scope{coalesce.ScopePhi, coalesce.ScopeAll} {
		out := disassemble(t, roundTrip(t, assemble(t, text), scope))
		require.Equal(t, []int{1, 1}, []int{count(`OpPhi`, out), count(`OpPhi %_ptr_Workgroup`, out)})
		require.Equal(t, 2, count(`OpVariable %_ptr_Function__ptr_Workgroup`, out))
	}
}

func TestCopyFromAnUntypedPointer(t *testing.T) {
	text := strings.Replace(function("OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0", `
%block = OpTypeStruct %int
%untyped = OpTypeUntypedPointerKHR StorageBuffer
%buffer = OpUntypedVariableKHR %untyped StorageBuffer %block`, `
%x = OpVariable %pint Function
OpCopyMemory %x %buffer
%value = OpLoad %int %x
OpReturnValue %value`), "OpMemoryModel", "OpCapability UntypedPointersKHR\nOpExtension \"SPV_KHR_untyped_pointers\"\nOpMemoryModel", 1)
	require.Contains(t, listing(t, roundTrip(t, assemble(t, text), coalesce.ScopeAll)), "OpCopyMemory")
}

func TestVolatileAccessesStay(t *testing.T) {
	for _, code := range []string{"OpStore %x %a Volatile\n%y = OpLoad %int %x", "OpStore %x %a\n%y = OpLoad %int %x Volatile"} {
		data := assemble(t, function("", "", "%x = OpVariable %pint Function\n"+code+"\nOpReturnValue %y"))
		require.Contains(t, listing(t, roundTrip(t, data, coalesce.ScopePhi)), "Volatile")
	}
}

func TestSpecialisedIndicesStay(t *testing.T) {
	data := assemble(t, function(`OpName %i "i"`, "%i = OpSpecConstant %int 1", `
%x = OpVariable %parray Function %table
%part = OpAccessChain %pint %x %i
%y = OpLoad %int %part
OpReturnValue %y`))
	require.Regexp(t, `OpAccessChain .* %i\n`, listing(t, roundTrip(t, data, coalesce.ScopePhi)))
}

// In scope all, an array has a register because of its uses alone.
func TestArrayValuesReachTheirUses(t *testing.T) {
	data := assemble(t, function("", "", `
%first = OpCompositeConstruct %array %a %b %1 %2
%edited = OpCompositeInsert %array %31 %first 3
%second = OpCompositeConstruct %array %b %a %3 %4
%less = OpSLessThan %bool %a %b
OpSelectionMerge %join None
OpBranchConditional %less %arm %join
%arm = OpLabel
OpBranch %join
%join = OpLabel
%either = OpPhi %array %edited %entry %second %arm
%y = OpCompositeExtract %int %either 1
OpReturnValue %y`))
	out := roundTrip(t, data, coalesce.ScopeAll)
	require.Equal(t, results(t, data), results(t, out))
}

func TestDebuggerIsNotShownAnotherValue(t *testing.T) {
	data := compile(t, "frag", fragment(`
int i = 0;
for (; i < n; i++) result += 1;
int last = i;
for (i = 1; i < n; i++) result += 2;
int unused = last;`), "-gVS")
	require.Equal(t, 1, count(`OpUndef`, disassemble(t, roundTrip(t, data, coalesce.ScopePhi))))

	// Here both loops share a register, and no load of it may stand in for i.
	data = compile(t, "frag", fragment(`
int i = 0;
for (; i < n; i++) result += 1;
for (int j = 1; j < n; j++) result += 2;
int unused = i;`), "-gVS")
	text := disassemble(t, write(t, read(t, data, spirv.Options{}), coalesce.Options{Names: coalesce.NamesIgnore}))
	undefined := regexp.MustCompile(`(%\w+) = OpUndef`).FindStringSubmatch(text)
	require.NotNil(t, undefined)
	values := regexp.MustCompile(`DebugValue %\w+ (%\w+)`).FindAllStringSubmatch(text, -1)
	require.Equal(t, undefined[1], values[len(values)-1][1])
}

func TestByteOrderIsKept(t *testing.T) {
	swapped := func(data []byte) []byte {
		data = slices.Clone(data)
		for word := range slices.Chunk(data, 4) {
			slices.Reverse(word)
		}
		return data
	}
	data := assemble(t, function(`OpName %low "a name"`, "", relaxedLoop))
	require.Equal(t, swapped(roundTrip(t, data, coalesce.ScopePhi)), write(t, read(t, swapped(data), spirv.Options{}), coalesce.Options{}))
}

func TestPlansMustMatch(t *testing.T) {
	data := assemble(t, generate(0, 2))
	m, other := read(t, data, spirv.Options{}), read(t, data, spirv.Options{})
	plans, err := phielim.EliminateModule(t.Context(), m.IR, coalesce.Options{})
	require.NoError(t, err)

	_, err = m.Write(plans[:1])
	require.ErrorContains(t, err, "has 2 functions, but there are 1 plans")
	_, err = other.Write(plans)
	require.ErrorContains(t, err, "plan 0 is not for function")

	out, err := m.Write([]*phielim.Plan{nil, nil})
	require.NoError(t, err)
	require.Equal(t, data, out)
	out, err = m.Write([]*phielim.Plan{nil, plans[1]})
	require.NoError(t, err)
	validate(t, out)
	require.Equal(t, results(t, data), results(t, out))
}

// BenchmarkRoundTrip times each stage on one function with thousands of variables.
func BenchmarkRoundTrip(b *testing.B) {
	for _, statements := range []int{700, 7000} {
		data := compile(b, "comp", glslgen.Compute(1, statements))
		m := read(b, data, spirv.Options{})
		plans, err := phielim.EliminateModule(b.Context(), m.IR, coalesce.Options{})
		require.NoError(b, err)
		for stage, run := range []func(){
			func() { _, err = spirv.Read("", data, spirv.Options{}) },
			func() { _, err = m.Write(plans) },
		} {
			b.Run(fmt.Sprintf("%s/%d", []string{"read", "write"}[stage], statements), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
				require.NoError(b, err)
			})
		}
	}
}
