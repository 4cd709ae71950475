package spirv_test

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/arm64/shader"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/spirv"
	"github.com/coalesce/coalesce/vec4"
)

func sourceOf(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

func build(t *testing.T, name string) []byte {
	if filepath.Ext(name) == ".spvasm" {
		return assemble(t, sourceOf(t, name))
	}
	return compile(t, filepath.Ext(name)[1:], sourceOf(t, name))
}

func specialised(t *testing.T, data []byte, spec map[string]string) *ir.Module {
	m, err := spirv.Read("t.spv", data, spirv.Options{Spec: spec})
	require.NoError(t, err)
	return m.IR
}

func rewritten(t *testing.T, data []byte, spec map[string]string) []byte {
	m, err := spirv.Read("t.spv", data, spirv.Options{Spec: spec})
	require.NoError(t, err)
	plans, err := phielim.EliminateModule(t.Context(), m.IR, coalesce.Options{})
	require.NoError(t, err)
	out, err := m.Write(plans)
	require.NoError(t, err)
	validate(t, out)
	return out
}

// dispatched returns binding 0 after one workgroup.
func dispatched(t *testing.T, m *ir.Module, words ...uint32) []uint32 {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	machine := interp.New(m, interp.Options{})
	machine.Bind(0, 0, data)
	require.NoError(t, machine.Dispatch(t.Context(), m.Entries[0], [3]uint32{1, 1, 1}))
	_, _ = binary.Decode(data, binary.LittleEndian, words)
	return words
}

// assertRefused tries every stage that runs code, also on the module's text.
func assertRefused(t *testing.T, read *ir.Module, cause string) {
	t.Helper()
	parsed, err := ir.Parse("t.ir", read.Text())
	require.NoError(t, err)
	for _, m := range []*ir.Module{read, parsed} {
		assert.ErrorContains(t, interp.New(m, interp.Options{}).Invoke(t.Context(), m.Entries[0]), cause)
		_, err = arm64.Compile(t.Context(), m, arm64.Options{})
		assert.ErrorContains(t, err, cause)
		for _, inline := range []bool{false, true} {
			program, err := vec4.AllocateModule(t.Context(), m, vec4.Options{Inline: inline})
			if err == nil {
				_, err = program.Run(t.Context(), m.Funcs[m.Entries[0].Func])
			}
			assert.ErrorContains(t, err, cause)
		}
	}
}

func TestOutputIsRightForAnySpecialisation(t *testing.T) {
	out := rewritten(t, build(t, "select-undef.spvasm"), nil)
	assert.Equal(t, []uint32{42}, dispatched(t, specialised(t, out, map[string]string{"0": "true"}), 0))
}

func TestArraysThatTheDefaultsMakeImpossible(t *testing.T) {
	source := sourceOf(t, "empty-until-specialised.comp")
	for length, cause := range map[string]string{
		"gl_WorkGroupSize.x / 32":                 "an array has the length 0",
		"gl_WorkGroupSize.x - 2":                  "an array has the length -1",
		"1073741824 / gl_WorkGroupSize.x / 32768": "",
		"1073741824 >> (gl_WorkGroupSize.x / 3)":  "limit",
	} {
		out := rewritten(t, compile(t, "comp", strings.Replace(source, "gl_WorkGroupSize.x / 32", length, 1)), nil)
		if cause != "" {
			assertRefused(t, specialised(t, out, nil), cause)
			assertRefused(t, specialised(t, out, nil), "--spec ID=VALUE. The module has the id 0")
		}
		m := specialised(t, out, map[string]string{"0": "64"})
		assert.Equal(t, [3]uint32{64, 1, 1}, m.Entries[0].LocalSize)
		assert.Equal(t, []uint32{7, 7, 7}, dispatched(t, m, 7, 8, 9))
	}
	assertRefused(t, specialised(t, compile(t, "comp", "#version 450\nlayout(local_size_x_id = 0) in; void main() {}"), map[string]string{"0": "0"}), "the size 0 by 1 by 1")
}

func TestSpec(t *testing.T) {
	data := compile(t, "comp", `#version 450
#extension GL_EXT_shader_explicit_arithmetic_types: enable
layout(constant_id = 3) const int count = 1;
layout(constant_id = 4) const bool on = false;
layout(constant_id = 5) const double scale = 1;
layout(constant_id = 6) const int16_t small = 1s;
layout(constant_id = 7) const uint64_t big = 1;
const float narrow = float(scale);
layout(binding = 0) buffer D { int xs[]; };
shared int table[count * 2];
void main() { xs[0] = table.length(); xs[1] = int(on); xs[2] = int(narrow * 2); xs[3] = small; xs[4] = int(big >> 32); }`, "--target-env", "vulkan1.2")
	spec := map[string]string{"count": "010", "4": "true", "scale": "2.5", "6": "-2", "big": "0x900000000"}
	want := []uint32{20, 1, 5, math.MaxUint32 - 1, 9}
	assert.Equal(t, want, dispatched(t, specialised(t, data, spec), 0, 0, 0, 0, 0))
	assert.Equal(t, want, dispatched(t, specialised(t, rewritten(t, data, spec), nil), 0, 0, 0, 0, 0))
	for message, spec := range map[string]map[string]string{
		`there is no specialisation constant "9"; the module has the ids 3 (count), `: {"9": "1"},
		`6 (small) takes a signed integer of 16 bits, not "40000"`:                    {"6": "40000"},
		`takes an unsigned integer of 64 bits, not "-1"`:                              {"7": "-1"},
		`takes true or false, not "2"`:                                                {"on": "2"},
		"is set twice":                                                                {"3": "1", "count": "2"},
	} {
		_, err := spirv.Read("t.spv", data, spirv.Options{Spec: spec})
		assert.ErrorContains(t, err, message)
	}
}

func TestVolatileLoadsAllHappen(t *testing.T) {
	source := sourceOf(t, "volatile.comp")
	decorated := strings.Replace(source, "#pragma use_vulkan_memory_model", "", 1)
	byMember := strings.NewReplacer("volatile coherent", "", "int flag; int a; int b;", "volatile int flag; int a; volatile ivec2 b;", "int unused", "ivec2 unused").Replace(decorated)
	for source, loads := range map[string]int{source: 4, decorated: 4, byMember: 5} {
		data := compile(t, "comp", source, "--target-env", "vulkan1.2")
		m := specialised(t, rewritten(t, data, nil), nil)
		p, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
		require.NoError(t, err)
		assert.Equal(t, loads, strings.Count(p.Lowered.Funcs[0].String(), "atomic.load"))
		program, err := vec4.AllocateModule(t.Context(), m, vec4.Options{})
		require.NoError(t, err)
		assert.Equal(t, 4, strings.Count(string(program.Text()), "atomic.load"))
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	controls := sourceOf(t, "float-controls.spvasm")
	rounding := strings.Replace(controls, "OpExecutionMode %main DenormFlushToZero 32", "", 1)
	plain := strings.Replace(rounding, "OpExecutionMode %main RoundingModeRTZ 32", "", 1)
	edited := func(old, replacement string) []byte { return assemble(t, strings.Replace(plain, old, replacement, 1)) }
	for cause, data := range map[string][]byte{
		"the execution mode DenormFlushToZero":          assemble(t, controls),
		"the execution mode RoundingModeRTZ":            assemble(t, rounding),
		"the execution mode 9999":                       edited("OpName", "OpExecutionMode %main !9999\nOpName"),
		"the execution model TessellationControl":       build(t, "shared-patch.tesc"),
		"the execution model Kernel, which is OpenCL's": edited("GLCompute", "Kernel"),
		"the decoration CPacked":                        edited("OpDecorate", "OpDecorate %S CPacked\nOpDecorate"),
		"the memory operand 1024":                       edited("OpLoad %f %p0", "OpLoad %f %p0 !1024"),
		"the execution scope Device":                    edited("OpReturn", "OpControlBarrier %c1 %c1 %c0\nOpReturn"),
		"OpControlBarrier of the scope Subgroup":        assemble(t, strings.NewReplacer("OpReturn", "OpControlBarrier %c3 %c3 %c0\nOpReturn", "GLCompute", "Fragment").Replace(plain)),
		"OpFAdd with the decoration FPRoundingMode":     edited("OpDecorate", "OpDecorate %s FPRoundingMode RTP\nOpDecorate"),
		"with a physical pointer": compile(t, "comp", `#version 450
#extension GL_EXT_buffer_reference: enable
layout(buffer_reference) buffer Node { int x; };
layout(push_constant) uniform P { Node node; };
void main() { node.x++; }`),
	} {
		assertRefused(t, specialised(t, data, nil), cause)
	}
	minusTwo, minusZero := math.Float32bits(-2), uint32(1<<31)
	assert.Equal(t, []uint32{0, 0, 0, minusZero}, dispatched(t, specialised(t, edited("OpDecorate", "OpDecorate %s FPRoundingMode RTE\nOpDecorate"), nil), 0, 0, 0, minusTwo))
}

func TestPrintsAreDropped(t *testing.T) {
	m := specialised(t, build(t, "printf.comp"), nil)
	assert.Equal(t, []uint32{5}, dispatched(t, m, 4))
	_, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
	require.NoError(t, err)
	program, err := vec4.AllocateModule(t.Context(), m, vec4.Options{})
	require.NoError(t, err)
	require.NoError(t, program.Funcs[0].Check())
	assert.NotContains(t, string(program.Text()), "Printf")
	assert.Contains(t, disassemble(t, rewritten(t, build(t, "printf.comp"), nil)), "OpExtInst")
}

// A demoted invocation goes on, as the host's derivatives need, but leaves no trace.
func TestDemote(t *testing.T) {
	m := specialised(t, rewritten(t, compile(t, "frag", `#version 450
#extension GL_EXT_demote_to_helper_invocation: enable
layout(location = 0) in float a;
layout(location = 0) out vec4 c;
layout(binding = 0) buffer D { int xs[]; };
layout(binding = 1, r32i) uniform iimage2D image;
void main() {
	xs[0]++;
	if (a < 0.5) discard;
	xs[1]++;
	atomicAdd(xs[2], 1);
	imageStore(image, ivec2(0), ivec4(1));
	c = vec4(float(helperInvocationEXT()), float(gl_HelperInvocation), 3, 4);
}`, "--target-env", "vulkan1.3"), nil), nil)
	p, err := arm64.Compile(t.Context(), m, arm64.Options{Check: true})
	require.NoError(t, err)
	listing, err := p.Assembly()
	require.NoError(t, err)
	program, err := vec4.AllocateModule(t.Context(), m, vec4.Options{})
	require.NoError(t, err)
	for a, demoted := range map[float64]bool{0.25: true, 0.75: false} {
		wantBuffer, helper, wantErr, wantStatus := []byte{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}, 0.0, error(nil), shader.Done
		if demoted {
			wantBuffer, helper, wantErr, wantStatus = []byte{1, 11: 0}, 1, interp.ErrDiscarded, shader.Discarded
		}
		input, wantOutput := armrun.Bytes(m.Types, interp.Float(ir.F32, a)), armrun.Bytes(m.Types, interp.Float(ir.Vec(ir.F32, 4), helper, helper, 3, 4))
		host := &armrun.Host{Types: m.Types}
		simulator, machine := vec4.NewSimulator(program, interp.Options{Host: host.Call}), interp.New(m, interp.Options{Host: host.Call})
		in, out := machine.Location(ir.Input, 0), machine.Location(ir.Output, 0)
		for memory, run := range map[*interp.Machine]func() error{
			machine:          func() error { return machine.Invoke(t.Context(), m.Entries[0]) },
			simulator.Memory: func() error { _, err := simulator.Run(t.Context(), m.Funcs[0]); return err },
		} {
			buffer := make([]byte, 12)
			memory.Bind(0, 0, buffer)
			memory.SetMemory(in, input)
			require.Equal(t, wantErr, run())
			output, _ := memory.Memory(out)
			assert.Equal(t, wantBuffer, buffer)
			assert.Equal(t, wantOutput, output)
		}
		var batch armrun.Batch
		s := armrun.Shader{Module: m, Entry: m.Entries[0], Layout: p.Layout, Memory: armrun.Memory{}}
		s.Memory.Bind(m, 0, 0, make([]byte, 12))
		got := batch.Add("demote", listing).Invoke(s, armrun.Memory{in: input})
		batch.Test(t)
		assert.Equal(t, []shader.Status{wantStatus}, got.Statuses)
		assert.Equal(t, wantOutput, got.Outputs[0][out])
		for _, buffer := range got.Buffers {
			assert.Equal(t, wantBuffer, buffer)
		}
		assert.Equal(t, demoted, host.Effects == 0)
		assert.Equal(t, demoted, got.Effects == 0)
	}
}
