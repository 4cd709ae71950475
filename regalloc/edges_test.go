package regalloc_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/coalesce/coalesce/phielim"
	"github.com/coalesce/coalesce/regalloc"
)

func allocateText(t *testing.T, body string) *regalloc.Result {
	return allocateWith(t, "machine m {\nfile r[4] bytes 4\nclass w: r\nclass half: r halves\n}\nfunc @f {\n"+body+"\n}", regalloc.Options{})
}

func TestOneMoveServesTwoArms(t *testing.T) {
	r := allocateText(t, `
		%x: w at r0 = enter
		branch left, right
		left:
		ret %x at r0, %x at r1
		right:
		throw %x at r0, %x at r1`)
	assert.Equal(t, regalloc.Stats{Moves: 1}, r.Stats)
	assert.Len(t, r.Before(1), 1)
}

func TestARepeatedMoveGoes(t *testing.T) {
	r := allocateText(t, `
		%x: w at r0 = enter
		use %x at r0, %x at r1
		branch left, join
		left:
		jump join
		join:
		ret %x at r0, %x at r1`)
	assert.Equal(t, regalloc.Stats{Moves: 1}, r.Stats)
}

func TestMovesPrecedeABranchThatCannotTell(t *testing.T) {
	const loop = `
		%x: w, %y: w = enter
		jump loop(%x, %y)
		loop(%a: w, %b: w):
		compare %a, %b
		branch loop(%b, %a), done
		done:
		ret`
	backEdge := func(r *regalloc.Result) phielim.Place {
		return r.Edges[slices.IndexFunc(r.Func.Edges, func(e regalloc.Edge) bool { return e.From == e.To })].Place
	}
	assert.Equal(t, phielim.SourceEnd, backEdge(allocateText(t, loop)))
	assert.Equal(t, phielim.OwnBlock, backEdge(allocateText(t, loop+" %a")))
}

func TestBothHalvesMoveAtOnce(t *testing.T) {
	r := allocateText(t, `
		%x: w at r0, %h: half at r2.hi = enter
		ret %x at r1, %h at r2`)
	assert.Equal(t, regalloc.Stats{Moves: 1, HalfMoves: 1}, r.Stats)
}

func TestBothHalvesAreSpilledAtOnce(t *testing.T) {
	r := allocateText(t, `
		%x: w, %h: half = enter
		%a: w, %b: w, %c: w, %d: w = op %h
		op %a, %b, %c, %d
		ret %x`)
	assert.Equal(t, regalloc.Stats{Spills: 1, Reloads: 1}, r.Stats)
}

func TestASlotIsNotHandedOnWhileItIsRead(t *testing.T) {
	for _, update := range []string{
		"%x: memory 24 tied %a, %y: memory 24 or slot early = op %a or slot, %a or slot, %b or slot",
		"%x: memory 24 tied %a, %y: memory 24 tied %b = op %a or slot, %b or slot",
	} {
		for _, args := range []string{"%y, %x", "%y, %b", "%a, %x"} {
			allocateText(t, `
				%m: memory 24 or slot, %n: memory 24 or slot = enter
				jump loop(%m, %n)
				loop(%a: memory 24, %b: memory 24):
				`+update+`
				branch loop(`+args+`), done
				done:
				ret`)
		}
	}
}
