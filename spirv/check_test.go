package spirv_test

import (
	"encoding/binary"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/spirv/internal/spv"
	"github.com/coalesce/coalesce/spirv/internal/text"
)

// sketch makes a module of instructions that are parted by commas. They may use the
// parameters %a and %b, the condition %c, the integer variables %x, %y and %z, the
// arrays %u and %v, and the private %g. Of two pointers, %peek writes neither, %poke
// the second and %relay the first. Decorations come before a "|".
func sketch(t *testing.T, assembler *text.Assembler, code string) []byte {
	t.Helper()
	decorations, body, found := strings.Cut(strings.ReplaceAll(code, ",", "\n"), "|")
	if !found {
		decorations, body = "", decorations
	}
	data, err := assembler.Assemble(0x010300, preamble+decorations+types+`
		%undef = OpUndef %int
		%spec = OpSpecConstant %int 1
		%grid = OpTypeArray %array %2
		%pgrid = OpTypePointer Function %grid
		%private = OpTypePointer Private %int
		%g = OpVariable %private Private
		%callee = OpTypeFunction %int %pint %pint
		%peek = OpFunction %int None %callee
		%peek1 = OpFunctionParameter %pint
		%peek2 = OpFunctionParameter %pint
		%peek0 = OpLabel
		%peeked = OpLoad %int %peek1
		OpReturnValue %peeked
		OpFunctionEnd
		%poke = OpFunction %int None %callee
		%poke1 = OpFunctionParameter %pint
		%poke2 = OpFunctionParameter %pint
		%poke0 = OpLabel
		OpStore %poke2 %0
		%poked = OpFunctionCall %int %peek %poke1 %poke2
		OpReturnValue %poked
		OpFunctionEnd
		%relay = OpFunction %int None %callee
		%relay1 = OpFunctionParameter %pint
		%relay2 = OpFunctionParameter %pint
		%relay0 = OpLabel
		%relayed = OpFunctionCall %int %poke %relay2 %relay1
		OpReturnValue %relayed
		OpFunctionEnd
		%f = OpFunction %int None %fn
		%a = OpFunctionParameter %int
		%b = OpFunctionParameter %int
		%entry = OpLabel
		%x = OpVariable %pint Function
		%y = OpVariable %pint Function
		%z = OpVariable %pint Function
		%u = OpVariable %parray Function %table
		%v = OpVariable %parray Function
		%w = OpVariable %pgrid Function
		%c = OpSLessThan %bool %a %b
		`+body+"\nOpFunctionEnd")
	require.NoError(t, err)
	return data
}

func diamond(then, otherwise, after string) string {
	return "OpSelectionMerge %m None, OpBranchConditional %c %l %r, %l = OpLabel," + then + ", OpBranch %m, %r = OpLabel," + otherwise + ", OpBranch %m, %m = OpLabel," + after
}

// swapLoop exchanges two values on its back edge.
const swapLoop = `OpBranch %h, %h = OpLabel, %p = OpPhi %int %a %entry %q %h, %q = OpPhi %int %b %entry %p %h,
	%d = OpSLessThan %bool %p %q, OpLoopMerge %m %h None, OpBranchConditional %d %h %m, %m = OpLabel, OpReturnValue %p`

const guardedSwap = `OpStore %x %a, OpStore %y %b, OpBranch %h, %h = OpLabel, %p1 = OpLoad %int %x, %q1 = OpLoad %int %y,
	%d = OpSLessThan %bool %p1 %q1, OpLoopMerge %m %k None, OpBranch %k,
	%k = OpLabel, OpSelectionMerge %j None, OpBranchConditional %d %n %j,
	%n = OpLabel, OpStore %x %q1, OpStore %y %p1, OpBranch %j,
	%j = OpLabel, %p2 = OpLoad %int %x, OpBranchConditional %d %h %m, %m = OpLabel, OpReturnValue %p2`

const returnX = ", %res = OpLoad %int %x, OpReturnValue %res"

// element returns a part of %u that is only known at run time.
const returnElement = ", %pe = OpAccessChain %pint %u %b, %res = OpLoad %int %pe, OpReturnValue %res"

// Each output is right. Each edit, "old => new => message", makes it wrong.
var rewrites = []struct {
	name, in, out string
	edits         []string
}{
	{"a guarded back edge", swapLoop, guardedSwap, []string{
		"OpStore %y %p1 => => not proven",
		"OpStore %y %p1 => %late = OpLoad %int %x, OpStore %y %late => not proven",
		"OpBranchConditional %d %n %j => OpBranchConditional %d %j %n => not proven",
		"OpBranchConditional %d %n %j => OpBranchConditional %c %n %j => not proven",
		"OpBranchConditional %d %h %m => OpBranchConditional %d %m %h => the output goes to",
		"OpStore %y %p1, OpBranch %j => OpBranch %n => in a loop",
		"OpStore %y %p1 => OpStore %y %p1, OpStore %g %a => not in the input",
		"%m %k None => %m %k Unroll => not in the input",
		"OpLoopMerge %m %k None => => is lost",
	}},
	{"a phi as a variable that already holds one operand",
		diamond("", "", "%p = OpPhi %int %a %l %b %r, OpReturnValue %p"),
		"OpStore %x %a," + diamond("", "OpStore %x %b", returnX),
		[]string{"OpStore %x %a => => an undefined value", "OpStore %x %b => OpStore %y %b => not proven", "OpSelectionMerge %m None => => is lost"}},
	{"equal values in one variable, through a phi",
		"OpStore %x %a, %a2 = OpCopyObject %int %a," + diamond("OpStore %y %a2", "OpCopyMemory %y %x", "%res = OpLoad %int %y, OpReturnValue %res"),
		diamond("", "", "OpReturnValue %a"),
		[]string{"OpReturnValue %a => OpReturnValue %b => not proven"}},
	{"what is undefined on one path",
		diamond("OpStore %x %a", "", returnX),
		"OpStore %y %b," + diamond("OpStore %y %a", "", "%res = OpLoad %int %y, OpReturnValue %res"),
		[]string{"OpStore %y %a => OpStore %y %undef => an undefined value"}},
	{"what is undefined on all paths",
		diamond("OpStore %x %undef", "", "%s = OpIAdd %int %a %b"+returnX),
		diamond("", "", "%s = OpIAdd %int %a %b, OpReturnValue %s"), nil},
	{"a load that is moved", "OpStore %x %a, %old = OpLoad %int %x, OpStore %g %b, OpStore %x %b, OpReturnValue %old",
		"OpStore %x %a, OpStore %g %b, %old = OpLoad %int %x, OpReturnValue %old",
		[]string{"OpStore %g %b => OpStore %g %b, OpStore %x %b => not proven", "OpStore %g %b => => stands where"}},
	{"a dead computation", "%s = OpIAdd %int %a %b, OpStore %x %s, %l = OpLoad %int %g, OpStore %g %a, OpReturnValue %l",
		"%l = OpLoad %int %g, OpStore %g %a, OpReturnValue %l",
		[]string{"%l = OpLoad %int %g, OpStore %g %a => OpStore %g %a, %l = OpLoad %int %g => stands where"}},
	{"an insert as a store to a part",
		"%i = OpCompositeInsert %array %a %table 1, OpStore %u %i" + returnElement,
		"%p = OpAccessChain %pint %u %1, OpStore %p %a" + returnElement,
		[]string{"%u %1 => %u %2 => not proven", "%u %1 => %u %spec => not proven", "%u %1 => %v %1 => not proven"}},
	{"a nested store as inserts",
		"%p = OpAccessChain %parray %w %1, OpStore %p %table, %q = OpAccessChain %pint %p %2, OpStore %q %a, OpCopyMemory %u %p" + returnElement,
		"%i = OpCompositeInsert %array %a %table 2, OpStore %u %i" + returnElement,
		[]string{"%table 2 => %table 3 => not proven"}},
	{"a part of a constant", "%p = OpAccessChain %pint %u %1, %res = OpLoad %int %p, OpReturnValue %res", "OpReturnValue %31",
		[]string{"%31 => %3 => not proven"}},
	{"a forwarded part",
		"%p = OpAccessChain %pint %u %b, OpStore %p %a" + returnElement, "OpReturnValue %a", nil},
	{"a part that a store may hit",
		"%p = OpAccessChain %pint %u %a, OpStore %p %0" + returnElement,
		"%p = OpAccessChain %pint %u %a, OpStore %p %0, OpCopyMemory %v %u, %pe = OpAccessChain %pint %v %b, %res = OpLoad %int %pe, OpReturnValue %res",
		[]string{"OpReturnValue %res => OpReturnValue %0 => not proven", "OpStore %p %0 => => not proven"}},
	{"a part as a variable of its own",
		"%p = OpAccessChain %pint %u %1," + diamond("OpStore %p %a", "%o = OpAccessChain %pint %u %0, OpStore %o %b", "%res = OpLoad %int %p, OpReturnValue %res"),
		diamond("OpStore %x %a", "OpStore %x %31", returnX),
		[]string{"%x %31 => %x %b => not proven"}},
	{"dead and reordered stores to parts",
		"%p = OpAccessChain %pint %u %0, %q = OpAccessChain %pint %u %1, OpStore %p %b, OpStore %q %b, OpStore %p %a" + returnElement,
		"%p = OpAccessChain %pint %u %0, %q = OpAccessChain %pint %u %1, OpStore %p %a, OpStore %q %b" + returnElement,
		[]string{"OpStore %q %b => => not proven", "OpStore %p %a => OpStore %p %b => not proven"}},
	{"a part that is stored twice, and one that is put back",
		"%p = OpAccessChain %pint %u %a, %old = OpLoad %int %p, OpStore %p %old, OpStore %p %0, OpStore %p %1" + returnElement,
		"%p = OpAccessChain %pint %u %a, OpStore %p %1" + returnElement,
		[]string{"%p %1 => %p %0 => not proven"}},
	{"a copy from memory as a load", "OpCopyMemory %x %g, OpStore %g %a, OpCopyMemory %g %x, OpReturnValue %a",
		"%l = OpLoad %int %g, OpStore %g %a, OpStore %g %l, OpReturnValue %a",
		[]string{"OpStore %g %l => OpStore %g %a => not proven"}},
	{"a variable whose address escapes", "OpStore %x %a, OpStore %y %b, %o = OpAtomicIIncrement %int %x %1 %0" + returnX,
		"OpStore %x %a, %o = OpAtomicIIncrement %int %x %1 %0" + returnX,
		[]string{"OpStore %x %a => => stands where", "OpReturnValue %res => OpReturnValue %a => not proven"}},
	{"a volatile load", "OpStore %x %a, OpStore %y %a, %l = OpLoad %int %x Volatile, OpReturnValue %l",
		"OpStore %x %a, %l = OpLoad %int %x Volatile, OpReturnValue %l",
		[]string{" Volatile => => stands where"}},
	{"less precision only where the input has it",
		"OpDecorate %x RelaxedPrecision | OpStore %x %a, OpStore %g %a" + returnX,
		"OpDecorate %y RelaxedPrecision | OpStore %y %a, %l = OpLoad %int %y, OpStore %g %a, OpReturnValue %l",
		[]string{"OpStore %g %a => OpStore %g %l => less precise", "OpDecorate %y => OpDecorate %c => other decorations"}},
	{"decorations",
		"OpDecorate %l NonUniform, OpDecorate %s NoSignedWrap | OpStore %x %a, %l = OpLoad %int %x, %s = OpIAdd %int %l %b, OpReturnValue %s",
		"OpDecorate %s NoSignedWrap, OpDecorate %k NonUniform | %k = OpCopyObject %int %a, %s = OpIAdd %int %k %b, OpReturnValue %s",
		[]string{"OpDecorate %k NonUniform => => not NonUniform", "OpDecorate %s NoSignedWrap => => has become", "OpIAdd => OpISub => stands where"}},
	{"an arm that is dropped",
		"OpStore %x %a," + diamond("OpStore %g %b", "%k = OpLoad %int %x", "%p = OpPhi %int %b %l %k %r, OpReturnValue %p"),
		"OpSelectionMerge %m None, OpBranchConditional %c %l %m, %l = OpLabel, OpStore %g %b, OpBranch %m, %m = OpLabel, %p = OpPhi %int %b %l %a %entry, OpReturnValue %p",
		[]string{"%a %entry => %b %entry => not proven", "%l %m, %l = OpLabel, OpStore %g %b, OpBranch %m => %m %m => is lost", "%c %l %m => %c %m %l => the output goes to"}},
	{"a variable that is lent in place of its copy",
		"OpStore %x %a, OpStore %z %b, OpCopyMemory %y %x, %res = OpFunctionCall %int %poke %y %z, OpReturnValue %res",
		"OpStore %x %a, OpStore %z %b, %res = OpFunctionCall %int %poke %x %z, OpReturnValue %res",
		[]string{"OpStore %x %a => OpStore %x %b => not proven", "%x %z => %z %z => for the whole call"}},
	{"memory that is lent in place of its copy",
		"OpStore %x %a, %l = OpLoad %int %x, OpStore %y %l, %one = OpFunctionCall %int %poke %y %z, %two = OpFunctionCall %int %relay %x %y, OpReturnValue %two",
		"OpStore %x %a, %l = OpLoad %int %x, OpStore %y %l, %one = OpFunctionCall %int %poke %x %z, %two = OpFunctionCall %int %relay %x %y, OpReturnValue %two",
		[]string{"%relay %x %y => %relay %x %x => for the whole call", "%poke %x %z => %poke %z %z => not proven", "%relay %x %y => %relay %y %y => stands where"}},
	{"memory that changes after it is copied",
		"OpCopyMemory %y %x, OpCopyMemory %z %x, %one = OpFunctionCall %int %peek %y %z, %two = OpFunctionCall %int %poke %y %x, %res = OpFunctionCall %int %peek %z %z, OpReturnValue %res",
		"OpCopyMemory %y %x, OpCopyMemory %z %x, %one = OpFunctionCall %int %peek %x %x, %two = OpFunctionCall %int %poke %y %x, %res = OpFunctionCall %int %peek %z %z, OpReturnValue %res",
		[]string{"%peek %z %z => %peek %x %z => for the whole call"}},
	{"a guarded switch",
		"OpSelectionMerge %m None, OpSwitch %a %m 1 %l 2 %r, %l = OpLabel, OpBranch %r, %r = OpLabel, %p = OpPhi %int %0 %entry %1 %l, OpReturnValue %p, %m = OpLabel, OpReturnValue %b",
		`OpSelectionMerge %j None, OpSwitch %a %j 1 %j 2 %n, %n = OpLabel, OpStore %x %0, OpBranch %j, %j = OpLabel, OpSelectionMerge %m None, OpSwitch %a %m 1 %l 2 %r,
		%l = OpLabel, OpStore %x %1, OpBranch %r, %r = OpLabel` + returnX + ", %m = OpLabel, OpReturnValue %b",
		[]string{"1 %j 2 %n => 1 %n 2 %j => an undefined value", "1 %j 2 %n => 1 %j 3 %n => the cases", "OpReturnValue %b => OpReturnValue %res => an undefined value"}},
}

func TestCheckTellsRightFromWrong(t *testing.T) {
	for _, c := range rewrites {
		t.Run(c.name, func(t *testing.T) {
			var assembler text.Assembler
			in := sketch(t, &assembler, c.in)
			require.NoError(t, spirv.Check(in, sketch(t, &assembler, c.out)))
			for _, edit := range c.edits {
				parts := strings.Split(edit, "=>")
				old, message := strings.TrimSuffix(parts[0], " "), strings.TrimSpace(parts[2])
				require.Contains(t, c.out, old)
				err := spirv.Check(in, sketch(t, &assembler, strings.Replace(c.out, old, parts[1], 1)))
				assert.ErrorAs(t, err, new(*check.Error), edit)
				assert.ErrorContains(t, err, message, edit)
			}
		})
	}
}

// mutate changes one instruction of a function: it removes it, swaps it with the next, or gives it an operand of a like one nearby.
func mutate(random *rand.Rand, data []byte) []byte {
	var code [][]byte
	for at := 20; at < len(data); at += len(code[len(code)-1]) {
		code = append(code, slices.Clone(data[at:at+4*int(binary.LittleEndian.Uint16(data[at+2:]))]))
	}
	op := func(in []byte) spv.Op { return spv.Op(binary.LittleEndian.Uint16(in)) }
	first := slices.IndexFunc(code, func(in []byte) bool { return op(in) == spv.OpLabel })
	i := first + random.IntN(len(code)-first-1)
	like := i + 1 + slices.IndexFunc(code[i+1:], func(in []byte) bool { return op(in) == op(code[i]) && len(in) == len(code[i]) })
	switch word := 4 * (random.IntN(len(code[i])/4) + 1); {
	case op(code[i]) == spv.OpStore && random.IntN(3) == 0:
		code = slices.Delete(code, i, i+1)
	case word == len(code[i]):
		code[i], code[i+1] = code[i+1], code[i]
	default:
		copy(code[i][word:word+4], code[like][word:])
	}
	return slices.Concat(append([][]byte{data[:20]}, code...)...)
}

// The interpreter is the judge of the proof: whatever that accepts must give the input's results.
func TestWhatCheckAcceptsRunsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(*seeds, 1))
	accepted, refused := 0, 0
	for seed := range 8 * *seeds {
		in := assemble(t, generate(seed, 1))
		want := results(t, in)
		out := write(t, read(t, in, spirv.Options{}), coalesce.Options{Scope: scopes[seed%3], Names: coalesce.NamesIgnore})
		for range 100 {
			mutant := mutate(random, out)
			if err := spirv.Check(in, mutant); err != nil {
				require.ErrorAs(t, err, new(*check.Error))
				refused++
			} else if _, invalid := spirv.Read("", mutant, spirv.Options{KeepVariables: true}); invalid == nil && !slices.Equal(mutant, out) {
				require.Equal(t, want, results(t, mutant), "seed %d", seed)
				accepted++
			}
		}
	}
	assert.Greater(t, min(accepted, refused), 100)
}

func TestProofSharesOnlyTheGrammar(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.Name}}{{end}}", "./internal/proof").Output()
	require.NoError(t, err)
	assert.Equal(t, []string{"spv", "proof"}, strings.Fields(string(out)))
}
