package regalloc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/regalloc"
)

func TestInvalidMachines(t *testing.T) {
	for message, spoil := range map[string]func(*regalloc.Description){
		"a file has 1 to 1024":   func(d *regalloc.Description) { d.Files[0].Size = 1025 },
		"cannot have 0 bytes":    func(d *regalloc.Description) { d.Files[0].Bytes = 0 },
		"there is no register 4": func(d *regalloc.Description) { d.Files[0].Order = []int{4} },
		"listed twice":           func(d *regalloc.Description) { d.Files[0].Reserved, d.Files[0].Scratch = []int{1}, []int{1} },
		"is left to allocate":    func(d *regalloc.Description) { d.Files[0].Reserved = regalloc.Range(0, 3) },
		"there is no file 1":     func(d *regalloc.Description) { d.Classes[0].File = 1 },
		"must be 1 to 4":         func(d *regalloc.Description) { d.Classes[0].Size = 5 },
		"it takes 9 bytes of 8":  func(d *regalloc.Description) { d.Classes[0].Bytes = 9 },
		"7 bytes has no halves":  func(d *regalloc.Description) { d.Files[0].Bytes, d.Classes[0].Halves = 7, true },
		"is not a whole register ": func(d *regalloc.Description) {
			d.Clobbers = []regalloc.Clobber{{Registers: regalloc.FileID(0).Regs(4)}}
		},
	} {
		d := regalloc.Description{Files: []regalloc.File{{Name: "r", Size: 4, Bytes: 8}}, Classes: []regalloc.Class{{Name: "word"}}}
		spoil(&d)
		_, err := regalloc.NewMachine(d)
		assert.ErrorContains(t, err, message)
	}
}

func TestInvalidFunctions(t *testing.T) {
	const word, pair, uniform regalloc.ClassID = 0, 1, 2
	m, err := regalloc.NewMachine(regalloc.Description{
		Files:   []regalloc.File{{Name: "v", Size: 4, Bytes: 4}, {Name: "s", Size: 4, Bytes: 4, Uniform: true}},
		Classes: []regalloc.Class{word: {}, pair: {Size: 2}, uniform: {File: 1}},
	})
	require.NoError(t, err)
	use, def := regalloc.Use, regalloc.Def
	// Each gets a first block that has defined x, and that it must end.
	for message, build := range map[string]func(b *regalloc.Builder, x regalloc.Value){
		"value 1 is defined twice":   func(b *regalloc.Builder, x regalloc.Value) { b.Instr(1, def(x)) },
		"value 2 is not defined":     func(b *regalloc.Builder, _ regalloc.Value) { b.Instr(1, use(b.Value(word))) },
		"is not a value":             func(b *regalloc.Builder, _ regalloc.Value) { b.Instr(1, use(99)) },
		"which the machine lacks":    func(b *regalloc.Builder, _ regalloc.Value) { b.Value(7) },
		"it cannot have clobber 0":   func(b *regalloc.Builder, _ regalloc.Value) { b.Clobbering(1, 0) },
		"differ in file or size":     func(b *regalloc.Builder, x regalloc.Value) { b.Instr(1, def(b.Value(pair)).Tied(1), use(x)) },
		"so it cannot be optional":   func(b *regalloc.Builder, x regalloc.Value) { b.Instr(1, use(x).IfHeld()) },
		"block 1 has no instruction": func(b *regalloc.Builder, _ regalloc.Value) { b.NewBlock() },
		"no edge can lead to block":  func(b *regalloc.Builder, _ regalloc.Value) { b.Edge(0) },
		"a copy cannot end a block":  func(b *regalloc.Builder, x regalloc.Value) { b.Copy(1, b.Value(word), x) },
		"too little to copy": func(b *regalloc.Builder, x regalloc.Value) {
			b.Copy(1, b.Value(pair), x)
			b.Instr(2)
		},
		"cannot be copied from there": func(b *regalloc.Builder, x regalloc.Value) {
			b.Copy(1, b.Value(uniform), x)
			b.Instr(2)
		},
		"0 arguments to the 1 parameters": func(b *regalloc.Builder, _ regalloc.Value) {
			next := b.NewBlock(b.Value(word))
			b.Edge(next)
			b.SetBlock(next)
			b.Instr(1)
		},
		"not defined on every path": func(b *regalloc.Builder, _ regalloc.Value) {
			arm, join, y := b.NewBlock(), b.NewBlock(), b.Value(word)
			b.Edge(arm)
			b.Edge(join)
			b.SetBlock(arm)
			b.Instr(1, def(y))
			b.Edge(join)
			b.SetBlock(join)
			b.Instr(2, use(y))
		},
	} {
		b := regalloc.NewBuilder(m, "f")
		x := b.Value(word)
		b.Instr(0, def(x))
		build(b, x)
		f, err := b.Finish()
		require.NoError(t, err, message)
		_, err = regalloc.Allocate(t.Context(), f, regalloc.Options{})
		assert.IsType(t, &regalloc.Error{}, err, message)
		assert.ErrorContains(t, err, message)
		assert.Equal(t, err, f.Verify())
	}
}

func TestInvalidOptions(t *testing.T) {
	m, err := regalloc.NewMachine(regalloc.Description{Files: []regalloc.File{{Size: 1, Bytes: 1}}})
	require.NoError(t, err)
	b := regalloc.NewBuilder(m, "f")
	b.Instr(0)
	f, err := b.Finish()
	require.NoError(t, err)
	for _, options := range []regalloc.Options{{Names: 9}, {Effort: 9}, {Budget: []int{-1}}, {Budget: []int{1, 1}}} {
		_, err := regalloc.Allocate(t.Context(), f, options)
		assert.Error(t, err, "%+v", options)
	}
}
