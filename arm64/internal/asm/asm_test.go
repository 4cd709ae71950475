package asm

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/arch/arm64/arm64asm"

	"github.com/coalesce/coalesce/internal/round"
	"github.com/coalesce/coalesce/internal/test/armrun"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/internal/test/tool"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

func assemble(t *testing.T, listing []byte, program string, args ...string) *bytes.Reader {
	path := filepath.Join(t.TempDir(), "out.o")
	_, err := tool.Run(t.Context(), "", listing, testenv.Tool(t, program), append(args, "-o", path)...)
	require.NoError(t, err)
	object, err := os.ReadFile(path)
	require.NoError(t, err)
	return bytes.NewReader(object)
}

func sameText(t *testing.T, section io.Reader, code *Code) {
	want, err := io.ReadAll(section)
	require.NoError(t, err)
	require.Equal(t, len(want), len(code.Text))
	for at := 0; at < len(want); at += 4 {
		if w, g := binary.LittleEndian.Uint32(want[at:]), binary.LittleEndian.Uint32(code.Text[at:]); w != g {
			t.Fatalf("%08x at offset %#x, not %08x", g, at, w)
		}
	}
}

// AgreesWithGNU checks the text and relocations of code against what GNU as makes of an ELF listing.
func AgreesWithGNU(t *testing.T, listing []byte, code *Code) {
	object, err := elf.NewFile(assemble(t, listing, "aarch64-linux-gnu-as"))
	require.NoError(t, err)
	sameText(t, object.Section(".text").Open(), code)
	relocations := make([]elf.Rela64, len(code.Relocations))
	if section := object.Section(".rela.text"); section != nil {
		require.EqualValues(t, binary.Size(relocations), section.Size)
		require.NoError(t, binary.Read(section.Open(), binary.LittleEndian, relocations))
	}
	symbols, _ := object.Symbols() // an empty listing has none
	for i, r := range code.Relocations {
		require.EqualValues(t, relocations[i].Off, r.Offset)
		require.EqualValues(t, symbols[elf.R_SYM64(relocations[i].Info)-1].Value, code.Symbols[r.Symbol].Offset)
	}
}

// AssembleMachO returns the text that llvm-mc makes of a Mach-O listing.
func AssembleMachO(t *testing.T, listing []byte) io.Reader {
	object, err := macho.NewFile(assemble(t, listing, "llvm-mc-22", "-triple=arm64-apple-macos", "-filetype=obj"))
	require.NoError(t, err)
	return object.Section("__text").Open()
}

// agree returns p's machine code, once it is found equal to that of two assemblers.
func agree(t *testing.T, p *Program) *Code {
	code, err := p.Encode()
	require.NoError(t, err)
	listing, err := p.GNU(ELF)
	require.NoError(t, err)
	AgreesWithGNU(t, listing, code)
	listing, err = p.GNU(MachO)
	require.NoError(t, err)
	if text := AssembleMachO(t, listing); !slices.ContainsFunc(p.Funcs, func(f Func) bool { return f.Local }) {
		sameText(t, text, code) // Mach-O leaves even local calls to the linker
	}
	return code
}

func randomImmediate(r *rand.Rand) int64 {
	switch small := r.Int64N(256); r.IntN(10) {
	case 0:
		return small << (4 * r.IntN(16))
	case 1:
		return ^(small << (4 * r.IntN(16)))
	case 2:
		period := 2 << r.IntN(6)
		run := uint64(1)<<r.IntN(period) - 1
		return int64(bits.RotateLeft64(run*(math.MaxUint64/(1<<period-1)), r.IntN(64)))
	case 3:
		lane := uint32(small<<(8*r.IntN(4)) - r.Int64N(2))
		lane = [...]uint32{lane, ^lane, lane & 0xffff * 0x10001, ^(lane & 0xffff * 0x10001)}[r.IntN(4)]
		return int64(lane) * (1<<32 + 1)
	case 4:
		return int64(math.Float32bits(float32(small-128)/8)) * (r.Int64N(2)<<32 + 1)
	case 5:
		return int64(math.Float64bits(float64(small-128) / 8))
	case 6:
		return (small - 128) << r.IntN(9)
	}
	return r.Int64N(2 << r.IntN(6))
}

// everyOperation returns random instructions of each operation and size, but for those that refer to a label or a literal.
func everyOperation(t *testing.T) (code []Inst) {
	r := rand.New(rand.NewPCG(1, 2))
	for op := Remark + 1; op < ldrNear; op++ {
		for size := range numSizes {
			if sizeBits[forms[op].sizes][size] == 0 || op == AdrNear || forms[op].imm >= literal {
				continue
			}
			want, before := 40, len(code)
			if forms[op].imm == none {
				want = 4
			}
			for try := 0; try < 20000 && len(code) < before+want; try++ {
				in := Inst{Op: op, Size: size, Mod: Mod(r.IntN(2 << r.IntN(4))), Amount: uint8(r.IntN(1<<r.IntN(7)) << (4 * r.IntN(2))), Imm: randomImmediate(r)}
				for i, n := range r.Perm(32)[:forms[op].count] {
					switch in.R[i] = Reg(n); {
					case forms[op].operands[i].Vector:
						in.R[i] += V0
					case n == 31 && forms[op].allowed[i]&zero != 0:
						in.R[i] = ZR
					}
				}
				if _, exists := encode(&in, in.Imm); exists {
					code = append(code, in)
				}
			}
			require.Greater(t, len(code), before, "%s in size %d", forms[op].text, size)
		}
	}
	return code
}

func TestEveryOperationInEverySize(t *testing.T) {
	agree(t, &Program{Funcs: []Func{{Name: "f", Code: everyOperation(t)}}})
}

// The Go project's disassembler needs no outside program. Where it prefers another alias, only the registers are compared.
func TestEveryOperationDecodesToItsText(t *testing.T) {
	word, register := regexp.MustCompile(`#[^,\]]+|[\w.]+|\S`), regexp.MustCompile(`\b[wxbhsdqv](\d+|zr)\b`)
	plain := func(text string) []string {
		words := word.FindAllString(strings.NewReplacer(" hs", " cs", " lo", " cc", "hint 3", "hint #3", "hint 2", "hint #2").Replace(text), -1)
		for i, w := range words {
			if n, err := strconv.ParseUint(w[1:], 0, 64); w[0] == '#' && err == nil {
				words[i] = fmt.Sprint(n)
			} else if x, err := strconv.ParseFloat(w[1:], 64); w[0] == '#' && err == nil {
				words[i] = fmt.Sprint(x)
			}
		}
		return words
	}
	twoSpellings := regexp.MustCompile(`sp, .*xt|^mov.*#-`)
	aliases, code := 0, everyOperation(t)
	for _, in := range code {
		encoded, _ := encode(&in, in.Imm)
		decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, encoded))
		require.NoError(t, err, in.String())
		ours, theirs := in.String(), arm64asm.GNUSyntax(decoded)
		if plain(ours)[0] == plain(theirs)[0] && !twoSpellings.MatchString(ours) {
			require.Equal(t, plain(theirs), plain(ours))
			continue
		}
		aliases++
		require.Subset(t, register.FindAllString(ours, -1), register.FindAllString(theirs, -1), "%s is %s", ours, theirs)
	}
	assert.Less(t, aliases, len(code)/10)
}

func TestLogicalImmediatesAreAllFound(t *testing.T) {
	seen := map[uint32]bool{}
	for period := 2; period <= 64; period *= 2 {
		for ones := 1; ones < period; ones++ {
			for turn := range period {
				field, fits := logicalBits(X, int64(bits.RotateLeft64((1<<ones-1)*(math.MaxUint64/(1<<period-1)), turn)))
				require.True(t, fits)
				seen[field] = true
			}
		}
	}
	assert.Len(t, seen, 5334)
}

func TestRefusesWhatTheMachineLacks(t *testing.T) {
	for _, in := range []Inst{
		{Op: AddImm, Size: X, Imm: 0x1001},
		{Op: AddImm, Size: X, R: [4]Reg{X0, ZR}},
		{Op: Add, Size: X, R: [4]Reg{X0, SP}},
		{Op: Add, Size: H},
		{Op: Fadd, Size: S},
		{Op: Mov, Size: X, R: [4]Reg{FirstVirtual}},
		{Op: AndImm, Size: W, Imm: 5},
		{Op: Ldr, Size: X, Imm: 257},
		{Op: MovImm, Size: W, R: [4]Reg{ZR}, Imm: 0xf01ff01f},
		{Op: Jump},
	} {
		_, err := (&Program{Funcs: []Func{{Name: "f", Code: []Inst{in}, Labels: 1}}}).Encode()
		assert.ErrorContains(t, err, "@f: arm64 has no instruction")
	}
}

// references returns a function whose references all span so many instructions.
func references(gap int) Func {
	uses := []Inst{
		{Op: BCond, Mod: GT}, {Op: Cbz, Size: W}, {Op: Cbnz, Size: X}, {Op: Tbz, Size: W, Amount: 3}, {Op: Tbnz, Size: X, Amount: 40},
		{Op: AdrNear, Imm: 12}, {Op: Jump},
		{Op: LdrLit, Size: W}, {Op: LdrLit, Size: X, Imm: 1}, {Op: FLdrLit, Size: Q, R: [4]Reg{V0}, Imm: 1}, {Op: Adr, Imm: 2},
	}
	return Func{
		Name: "f", Labels: 1, Literals: []string{"abcd", "0123456789abcdef", "odd"},
		Code: slices.Concat(uses, slices.Repeat([]Inst{{Op: Nop}}, gap), []Inst{{Op: Label}}, slices.Repeat([]Inst{{Op: Nop}}, min(gap, 9000)), uses),
	}
}

func TestReferencesReachAnyDistance(t *testing.T) {
	for gap, extra := range map[int]int{0: 0, 8000: 0, 9000: 4, 1 << 18: 19} {
		f := references(gap)
		code := agree(t, &Program{Funcs: []Func{f}})
		words := len(f.Code) - 1 + extra
		assert.Equal(t, round.Up(4*words+4, 16)+16+4, len(code.Text), "gap %d", gap)
	}
}

func TestCallsAndHostileNames(t *testing.T) {
	names := []string{"f", "x0", "sp", "v0.4s", "lsl", "nop", ".Lf_0", ".", "", "1", "f", "a\nret", "a;b", "a$3bb", `"`, "é", "a@plt", "a//b"}
	p := &Program{}
	for i, name := range names {
		p.Funcs = append(p.Funcs, Func{
			Name: name, Labels: 1, Notes: [][]byte{[]byte(name + "\n.err\r.err */ .err\\")},
			Code: []Inst{{Op: Remark}, {Op: Label}, {Op: Call, Imm: int64(i)}, {Op: Remark}, {Op: Remark}, {Op: Jump}, {Op: Call, Imm: int64(len(names))}},
		})
	}
	p.Funcs = append(p.Funcs, Func{Name: "host"})
	code := agree(t, p)
	assert.Len(t, code.Relocations, 2*len(names))
	assert.Equal(t, []string{"f", "x0", "sp"}, p.Symbols()[:3])

	_, err := code.Link(nil)
	require.ErrorContains(t, err, `"host"`)
	text, err := code.Link(map[string]uint64{"host": 0x1122334455667788})
	require.NoError(t, err)
	assert.EqualValues(t, 0x94000000|(len(code.Text)-8)/4, binary.LittleEndian.Uint32(text[8:]))
	assert.EqualValues(t, 0x1122334455667788, binary.LittleEndian.Uint64(text[len(text)-8:]))

	p.Funcs[1].Local = true
	code = agree(t, p)
	assert.Len(t, code.Relocations, 2*len(names)-1)
}

func TestLongFormsRun(t *testing.T) {
	f := testenv.Parse(t, "func @f(i32) -> i64").Funcs[0]
	x1, v := X0+1, [4]Reg{V0}
	add := Inst{Op: Add, Size: X, R: [4]Reg{x1, x1, X0 + 2}}
	p := &Program{Funcs: []Func{{Name: "f", Labels: 3, Literals: []string{"\x01\x00\x00\x00", "........\x00\x01\x00\x00\x00\x00\x00\x00", "\x00\x00\x01\x00"}}}}
	// It sums a literal of each kind, and then takes a branch that the argument chooses.
	p.Funcs[0].Code = slices.Concat([]Inst{
		{Op: LdrLit, Size: W, R: [4]Reg{x1}},
		{Op: FLdrLit, Size: Q, R: v, Imm: 1}, {Op: Umov, Size: D, Amount: 1, R: [4]Reg{X0 + 2, V0}}, add,
		{Op: Adr, R: [4]Reg{X0 + 2}, Imm: 2}, {Op: Ldr, Size: W, R: [4]Reg{X0 + 2, X0 + 2}}, add,
		{Op: Cbz, Size: W}, {Op: Tbnz, Size: W, Imm: 1}, {Op: CmpImm, Size: W, Imm: 2}, {Op: BCond, Mod: EQ, Imm: 2},
		{Op: Mov, Size: X, R: [4]Reg{X0, x1}}, {Op: Ret},
	}, slices.Repeat([]Inst{{Op: Brk}}, 1<<18+5000))
	for label := range int64(3) {
		p.Funcs[0].Code = append(p.Funcs[0].Code, Inst{Op: Label, Imm: label}, Inst{Op: AddImm, Size: X, R: [4]Reg{X0, x1}, Imm: 16 * (label + 1)}, Inst{Op: Ret})
	}
	listing, err := p.GNU(ELF)
	require.NoError(t, err)
	var batch armrun.Batch
	unit, got := batch.Add("far", listing), map[int64]*armrun.Result{}
	for arg, want := range map[int64]int64{0: 0x10111, 1: 0x10121, 2: 0x10131, 4: 0x10101} {
		got[want] = unit.Call(f, interp.Int(ir.I32, arg))
	}
	batch.Test(t)
	for want, result := range got {
		assert.Equal(t, want, result.Value.Int(0))
	}
}
