package arm64_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// addEverywhere tries @f(%i: i32) under every variant.
func (tr *trial) addEverywhere(name, text string, inputs ...int64) {
	m := testenv.Parse(tr.t, text)
	for _, options := range variants {
		unit := tr.add(tr.t.Context(), name, m, options)
		for _, n := range inputs {
			tr.expect(fmt.Sprint(name, " of ", n), unit, m.Func("f"), interp.Int(ir.I32, n))
		}
	}
}

// TestNearMisses has code that just fails to qualify for a shortcut.
func TestNearMisses(t *testing.T) {
	tr := newTrial(t)
	tr.addEverywhere("indices that need their clamps", `
func @f(%i: i32) -> [3]i32 {
entry:
  %short: [7]i32 = copy {1, 2, 3, 4, 5, 6, 7}
  %long: [9]i32 = copy {11, 12, 13, 14, 15, 16, 17, 18, 19}
  %low: i32 = and %i, 7
  %a: i32 = extract %short, %low
  %b: i32 = extract %short, %i
  %c: i32 = extract %long, %i
  %r: [3]i32 = construct %a, %b, %c
  ret %r
}`, -1, 6, 7, 8, 9)
	tr.addEverywhere("a load through the pointer that was just loaded", strings.ReplaceAll(escape, "T", "struct { ptr<[2]i64>, i64 }")+`
func @f(%i: i32) -> i64 {
entry:
  %pair: ptr<[2]i64> = local
  store %pair, {3, 4}
  %local: ptr<struct { ptr<[2]i64>, i64 }> = local
  %node: struct { ptr<[2]i64>, i64 } = construct %pair, 99
  store %local, %node
  %p: ptr<struct { ptr<[2]i64>, i64 }> = call @escape(%local, true)
  %link: ptr<ptr<[2]i64>> = access %p, 0
  %q: ptr<[2]i64> = load %link
  %second: ptr<i64> = access %q, 1
  %x: i64 = load %second
  ret %x
}`, 0)
	tr.addEverywhere("one index that leads to the next", `
func @f(%i: i32) -> i32 {
entry:
  %t: [4][2]i32 = copy {{0, 2}, {0, 0}, {0, 3}, {0, 1}}
  %a: i32 = and %i, 3
  %b: i32 = extract %t, %a, 1
  %c: i32 = and %b, 3
  %d: i32 = extract %t, %c, 1
  %e: i32 = and %d, 3
  %r: i32 = extract %t, %e, 1
  ret %r
}`, 0, 1, 2, 3)
	tr.finish()
}
