package mir_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/check"
	"github.com/coalesce/coalesce/internal/test/machgen"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
	"github.com/coalesce/coalesce/regalloc/mir"
)

func parse(t *testing.T, text []byte) []*mir.Func {
	funcs, err := mir.Parse("t.ir", text)
	require.NoError(t, err, "%s", text)
	return funcs
}

// statements leaves out the declarations, whose order is that of the values' numbers.
func statements(text []byte) (kept []string) {
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, "= remade") && !strings.Contains(line, "= undef") && !strings.Contains(line, "= address") {
			kept = append(kept, line)
		}
	}
	return kept
}

func TestRandomFunctionsReadBack(t *testing.T) {
	for seed := range uint64(300) {
		f := machgen.Mixed(seed)
		text := mir.Text(mir.Named(f))
		read := parse(t, text)[0]
		require.Equal(t, statements(text), statements(mir.Text(read)))
		require.Len(t, read.Values, len(f.Values))
		require.Len(t, read.Operands, len(f.Operands))
		for id, file := range f.Machine.Files {
			got := read.Machine.Files[id]
			assert.Equal(t, file.Order, got.Order)
			assert.ElementsMatch(t, file.CalleeSaved, got.CalleeSaved)
			assert.ElementsMatch(t, file.Scratch, got.Scratch)
		}
	}
}

func TestAwkwardNamesReadBack(t *testing.T) {
	m, err := regalloc.NewMachine(regalloc.Description{
		Files: []regalloc.File{
			{Name: "v", Size: 12, Bytes: 4}, {Name: "v1", Size: 2, Bytes: 4},
			{Name: "v", Size: 5, Bytes: 4, Names: []string{"a..b", "%r 1", "", "7", "%r 1"}, Order: []int{4, 3, 2, 1, 0}},
		},
		Classes:  []regalloc.Class{{Name: "memory"}, {File: 1}, {File: 2}},
		Clobbers: []regalloc.Clobber{{Registers: regalloc.FileID(2).Regs(0, 1, 2, 3)}},
	})
	require.NoError(t, err)
	b := regalloc.NewBuilder(m, "two\nlines")
	x, y := b.Value(0), b.Value(2)
	b.Func().Values[y].ID = b.Func().Values[x].ID
	b.Func().InstrName = func(instr int) string { return []string{"copy", "1 }"}[instr] }
	b.Instr(0, regalloc.Def(x), regalloc.Def(y).At(regalloc.FileID(2).Reg(0)))
	b.Clobbering(1, 0, regalloc.Use(x), regalloc.Use(y).At(regalloc.FileID(2).Reg(4)))
	f, err := b.Finish()
	require.NoError(t, err)
	read := parse(t, mir.Text(mir.Named(f)))[0]
	assert.Equal(t, f.Operands, read.Operands)
	assert.Equal(t, f.Instrs, read.Instrs)
	assert.Equal(t, f.Name, read.Name)
	assert.Equal(t, m.Clobbers[0].Registers, read.Machine.Clobbers[0].Registers)
}

const tiny = "machine m {\nfile r[4] bytes 4\nfile s[4] bytes 4 uniform\nclass w: r\nclass u: s\nclass pair: r size 2\n}\n"

func TestAFirstBlockWithNoLabelTakesNoOtherBlocks(t *testing.T) {
	f := parse(t, []byte(tiny+"func @f {\njump entry\nentry:\njump entry.1\nentry.1:\nret\n}"))[0]
	assert.Equal(t, []string{"entry.2", "entry", "entry.1"}, f.Labels)
	assert.Equal(t, f.Edges, parse(t, mir.Text(f))[0].Edges)
}

func TestFaultsAreLocated(t *testing.T) {
	body := func(lines string) string { return tiny + "func @f {\n" + lines + "\n}" }
	for text, want := range map[string]string{
		"func @f {\nret\n}":                                             `1:1: expected a machine, before its functions, found "func"`,
		"machine m {\nfile r[2000] bytes 4\n}":                          "2:8: the number of registers must be a whole number up to the limit of 1024",
		"machine m {\nfile r[4]\n}":                                     "2:6: the file needs the size of its registers",
		"machine m {\nfile r[4] order [r3..r1]\n}":                      `2:18: "r3..r1" is not a range`,
		"machine m {\nfile r[4] order [r2..r4]\n}":                      "2:18: the machine has no register r4",
		"machine m {\nfile r[2] names [a, a]\n}":                        "2:21: the register a is defined twice",
		"machine m {\nclass w: r\n}":                                    "2:10: the machine has no file r",
		strings.Replace(tiny, "size 2", "size 9", 1):                    "1:1: class pair: its size is 9, and must be 1 to 4",
		tiny + "func @f(%x: w) {\n}":                                    "8:8: a machine function has no signature",
		body("ret %x"):                                                  "9:5: %x is never defined",
		body("%x: i32 = op"):                                            "9:5: the machine has no class i32",
		body("%x: w = op\n%x: w = op"):                                  "10:1: %x is defined twice; the first definition is at 9:1",
		body("%x: w = add 1"):                                           "9:13: an immediate is no operand",
		body("%x: w at r0 in w = op"):                                   "9:13: an operand has one constraint",
		body("%x: w tied %y = op"):                                      "9:12: a result is tied to a value that its instruction reads",
		body("%x: w at r0 = copy %y"):                                   "9:15: copy takes no constraints",
		body("ret x"):                                                   "9:5: there is no block x; if a value is meant, its name starts with %",
		body("jump b\nret\nb:\nret"):                                    "10:1: the instruction above has edges",
		body("jump b\nb(%x: w):\nret"):                                  "9:6: block b has 1 parameters, and the edge passes 0",
		body("a:\njump a"):                                              "10:6: no edge may lead to the first block",
		body("jump b\nb:"):                                              "10:1: block b is empty",
		body("op %x\n%x: w = op\nret"):                                  "9:1: in @f: op in line 9",
		body("a divergent:\nbr b, c\nb:\njump c(1)\nc(%x: u):\nret"):    "10:7: block c has 1 parameters",
		body("a divergent:\nbr b, c(0)\nb:\njump c(1)\nc(%x: u):\nret"): "14:1: in @f: ret in line 14: %x is a uniform parameter of a block where lanes",
		body("jump h\nh divergent:\nbr a, b\na:\njump h\nb:\nbr h, x\nx:\nret"):                 "13:1: in @f: jump in line 13: it goes round a loop in which other lanes may still wait",
		body("e divergent:\njump a\na:\njump b\nb:\nbr a, c\nc:\njump d\nd:\nbr b, x\nx:\nret"): "18:1: in @f: br in line 18: its loop overlaps another",
	} {
		_, err := mir.Parse("t.ir", []byte(text))
		assert.ErrorContains(t, err, "t.ir:"+want, text)
		assert.IsType(t, &ir.Error{}, err)
	}
}

func FuzzParse(f *testing.F) {
	paths, err := filepath.Glob(testenv.Path(f, "testdata", "machines", "*.ir"))
	require.NoError(f, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(text)
	}
	for seed := range uint64(8) {
		f.Add(mir.Text(mir.Named(machgen.Random(seed, machgen.Config{Tuples: true, Halves: true, Divergent: seed%2 == 0, Blocks: 3}))))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		funcs, err := mir.Parse("t.ir", text)
		if err != nil {
			require.IsType(t, &ir.Error{}, err, err)
			return
		}
		require.Len(t, parse(t, mir.Text(funcs...)), len(funcs))
		for _, fn := range funcs {
			r, err := regalloc.Allocate(t.Context(), fn.Func, regalloc.Options{})
			if err != nil {
				require.IsType(t, &regalloc.Error{}, err, err)
				continue
			}
			require.NoError(t, check.Allocation(r))
			require.NotEmpty(t, fn.Listing(r))
		}
	})
}
