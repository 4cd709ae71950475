package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

// compileForC writes name.s and name.h.
func compileForC(t *testing.T, dir, name, text string, options arm64.Options) *arm64.Program {
	p, err := arm64.Compile(t.Context(), testenv.Parse(t, text), options)
	require.NoError(t, err)
	listing, err := p.Assembly()
	require.NoError(t, err)
	write(t, dir, name+".s", listing)
	write(t, dir, name+".h", p.Header())
	return p
}

// The C caller also maps the linked machine code and runs it, as a JIT does.
func TestC(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"functions", "shader", "hosted"} {
		code, err := compileForC(t, dir, name, string(read(t, name+".ir")), arm64.Options{}).MachineCode()
		require.NoError(t, err)
		text, err := code.Link(map[string]uint64{"coalesce_ImageRead_v4f32_h_v2i32": 0x30000000})
		require.NoError(t, err)
		write(t, dir, name+".bin", text)
	}
	write(t, dir, "caller.c", read(t, "caller.c"))
	run(t, dir, "aarch64-linux-gnu-gcc", "-Wall", "-Werror", "-static", "-Wl,--section-start=.host=0x30000000", "caller.c", "functions.s", "shader.s", "hosted.s")
	assert.Equal(t, "ok\n", run(t, dir, "qemu-aarch64", "a.out"))
}

func TestHeaderIsCAndCPlusPlus(t *testing.T) {
	functions := `func @gaps(%none: struct { }, %s: struct { i8, struct { }, i8 }, %o: opaque<"o", 24>) -> i8 {
entry:
  %x: i8 = extract %s, 2
  ret %x
}
func @lanes(%v: vec4<f32>) {
entry:
  ret
}
`
	shader := "entry main Fragment @shade\nfunc @shade() {\nentry:\n ret\n}\n"
	dir := t.TempDir()
	compileForC(t, dir, "empty", strings.ReplaceAll(shader, "shade", "empty"), arm64.Options{})
	for i, name := range strings.Fields(`new new_ class this xor co_await restrict typeof std linux main errno stdin EOF
		size_t int32_t uint_fast8_t intptr_t wchar_t char16_t INT32_MAX UINT64_C SIZE_MAX __cplusplus _Bool
		coalesce_f32x4 coalesce_buffer COALESCE_SYMBOL sin shade_invocation a0`) {
		if name != "main" && name != "errno" && name != "stdin" { // the C library defines these symbols
			functions += fmt.Sprintf("func @%s() -> i32 {\nentry:\n ret %d\n}\n", name, i+1)
		}
		shader += fmt.Sprintf("global @%s: i32 input location %d, 0\n", name, i)
	}
	gaps := compileForC(t, dir, "functions", functions, arm64.Options{}).Lowered.Funcs[0].ParamTypes
	compileForC(t, dir, "shader", shader, arm64.Options{})
	write(t, dir, "main.c", fmt.Appendf(nil, `#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include "empty.h"
#include "functions.h"
#include "shader.h"
static struct shade_invocation in;
static struct gaps_type%d none;
static struct gaps_type%d s = {1, 7};
static struct gaps_type%d o;
int main(void) {
	return shade(&in) + in.class_ + (new_() != 1) + (size_t_() != 15) + (gaps(none, s, o) != 7) + (sizeof s != 2);
}
`, gaps[0], gaps[1], gaps[2]))
	for _, standard := range []string{"c99", "gnu2x", "c++11", "gnu++23"} {
		compiler := "aarch64-linux-gnu-gcc"
		if strings.Contains(standard, "++") {
			compiler = "aarch64-linux-gnu-g++"
		}
		run(t, dir, compiler, "-std="+standard, "-Wall", "-Wextra", "-pedantic", "-Werror", "-static", "main.c", "functions.s", "shader.s")
		run(t, dir, "qemu-aarch64", "a.out")
	}
}

func TestUnwinding(t *testing.T) {
	dir := t.TempDir()
	compileForC(t, dir, "unwind", string(read(t, "unwind.ir")), arm64.Options{Registers: arm64.AllRegisters})
	write(t, dir, "unwind.cc", read(t, "unwind.cc"))
	run(t, dir, "aarch64-linux-gnu-g++", "-O2", "-Wall", "-Werror", "-static", "-pthread", "unwind.cc", "unwind.s")
	// Signals then arrive between any two instructions. Newer versions of qemu have the second name.
	t.Setenv("QEMU_SINGLESTEP", "1")
	t.Setenv("QEMU_ONE_INSN_PER_TB", "1")
	assert.Equal(t, "ok\n", run(t, dir, "qemu-aarch64", "-s", "32M", "-cpu", "max,pauth-impdef=on", "a.out"))
}

func TestBranchProtection(t *testing.T) {
	dir := t.TempDir()
	compileForC(t, dir, "unwind", string(read(t, "unwind.ir")), arm64.Options{})
	write(t, dir, "protected.c", read(t, "protected.c"))
	run(t, dir, "aarch64-linux-gnu-gcc", "-O2", "-mbranch-protection=standard", "-static", "-nostdlib", "protected.c", "unwind.s")
	assert.Contains(t, run(t, dir, "aarch64-linux-gnu-readelf", "--notes", "a.out"), "AArch64 feature: BTI, PAC")
	run(t, dir, "qemu-aarch64", "-cpu", "max", "a.out")
	run(t, dir, "qemu-aarch64", "-cpu", "cortex-a53", "a.out")
}
