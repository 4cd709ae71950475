package regalloc_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/regalloc"
)

func TestUnmeetableConstraintsAreNamedByTheCallersIDs(t *testing.T) {
	const (
		word, low, pair regalloc.ClassID = 0, 1, 2
		file            regalloc.FileID  = 0
	)
	m, err := regalloc.NewMachine(regalloc.Description{
		Files:    []regalloc.File{{Name: "r", Size: 4, Bytes: 4, Reserved: []int{3}}},
		Classes:  []regalloc.Class{word: {}, low: {Only: []int{0}}, pair: {Size: 2, Align: 2}},
		Clobbers: []regalloc.Clobber{{Registers: file.Regs(0, 1, 2)}},
	})
	require.NoError(t, err)
	// Values 1 to 4 are words and 5 is a pair, all defined before. 6 and 7 are for results.
	use, def := regalloc.Use, regalloc.Def
	for name, c := range map[string]struct {
		operands []regalloc.Operand
		clobbers bool
		blamed   []int
	}{
		"two values in one register":    {operands: []regalloc.Operand{use(1), use(2).At(file.Reg(1)), use(3).At(file.Reg(1))}, blamed: []int{1, 2}},
		"two results in one register":   {operands: []regalloc.Operand{def(6).At(file.Reg(0)), def(7).At(file.Reg(0))}, blamed: []int{0, 1}},
		"an early result over a read":   {operands: []regalloc.Operand{def(6).At(file.Reg(0)).Early(), use(1).At(file.Reg(0))}, blamed: []int{0, 1}},
		"a result over a late read":     {operands: []regalloc.Operand{def(6).At(file.Reg(2)), use(1).At(file.Reg(2)).Late()}, blamed: []int{0, 1}},
		"a tie into another result":     {operands: []regalloc.Operand{def(6).Tied(2), def(7).At(file.Reg(0)), use(1).At(file.Reg(0))}, blamed: []int{1}},
		"two results tied to one read":  {operands: []regalloc.Operand{def(6).Tied(2), def(7).Tied(2), use(1)}, blamed: []int{0, 1}},
		"more reads than registers":     {operands: []regalloc.Operand{use(1), use(2), use(3), use(4)}, blamed: []int{0, 1, 2, 3}},
		"more reads than a class holds": {operands: []regalloc.Operand{use(1).In(low), use(2).In(low)}, blamed: []int{0, 1}},
		"a tuple over a fixed register": {operands: []regalloc.Operand{use(5), use(1).At(file.Reg(1))}, blamed: []int{0}},
		"a reserved register":           {operands: []regalloc.Operand{use(1), use(2).At(file.Reg(3))}, blamed: []int{1}},
		"a late read in a clobber":      {operands: []regalloc.Operand{use(1).Late()}, clobbers: true, blamed: []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			b := regalloc.NewBuilder(m, "f")
			for i, class := range []regalloc.ClassID{word, word, word, word, pair, word, word} {
				v := b.Value(class)
				b.Func().Values[v].ID = 500 + int32(v)
				if i < 5 {
					b.Instr(int32(i), def(v))
				}
			}
			clobber := regalloc.NoClobber
			if c.clobbers {
				clobber = 0
			}
			at := b.Clobbering(9000, clobber, c.operands...)
			b.Instr(9001)
			f, err := b.Finish()
			require.NoError(t, err)
			_, err = regalloc.Allocate(t.Context(), f, regalloc.Options{})
			fault, ok := errors.AsType[*regalloc.Error](err)
			require.True(t, ok, "%v", err)
			assert.Equal(t, at, fault.Instr)
			assert.Contains(t, fault.Error(), "instruction 9000")
			assert.Subset(t, fault.Operands, c.blamed, fault.Error())
			for _, i := range c.blamed {
				assert.Contains(t, fault.Error(), fmt.Sprint("value ", 500+c.operands[i].Value))
			}
		})
	}
}
