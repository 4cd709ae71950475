package arm64_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
)

// addText tries the last function of a module on awkward arguments.
func (tr *trial) addText(text string, runs int, r *rand.Rand) {
	m := testenv.Parse(tr.t, text)
	unit, f := tr.add(tr.t.Context(), text, m, variants[r.IntN(len(variants))]), m.Funcs[len(m.Funcs)-1]
	for range runs {
		var args []interp.Value
		for _, param := range f.ParamTypes {
			args = append(args, anyValue(r, m.Types, param))
		}
		tr.expect(text, unit, f, args...)
	}
}

// escape hides a pointer from the optimiser: it is recursive, so it is not inlined.
const escape = `
func @escape(%p: ptr<T>, %again: bool) -> ptr<T> {
entry:
  br %again, recur, done
recur:
  %q: ptr<T> = call @escape(%p, false)
  ret %q
done:
  ret %p
}`

func TestAggregatesAndPointers(t *testing.T) {
	const inSlots = `
func @f(%a: T, %b: T, %x: E, %i: I, %j: I, %c: bool) -> struct { T, E, T, E } {
entry:
  %a.1: T = update %a, %i, 1, %j, %x
  %s: T = select %c, %a.1, %b
  %y: E = extract %s, %j, 1, %i
  %row: [3]E = extract %b, %i, 1
  %z: T = update zero, %j, 1, %row
  jump loop(%s, %z, 0)
loop(%p: T, %q: T, %n: i32):
  %n.1: i32 = add %n, 1
  %more: bool = slt %n.1, 4
  br %more, loop(%q, %p, %n.1), done
done:
  %w: E = extract %a, %i, 1, 2
  %r: struct { T, E, T, E } = construct %p, %y, %q, %w
  ret %r
}`
	const throughPointers = escape + `
func @f(%a: T, %x: E, %i: I, %j: I) -> struct { T, E, E } {
entry:
  %local: ptr<T> = local
  store %local, %a
  %p: ptr<T> = call @escape(%local, true)
  %at: ptr<E> = access %p, %i, 1, %j
  %old: E = load %at
  store %at, %x
  %other: ptr<E> = access %local, %j, 1, %i
  %y: E = load %other
  store %other, %old
  %all: T = load %p
  %r: struct { T, E, E } = construct %all, %old, %y
  ret %r
}`
	tr, r := newTrial(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for i, element := range passedTypes {
		if strings.HasPrefix(element, "[75]") {
			continue
		}
		types := strings.NewReplacer("T", "[3]struct { i16, [3]"+element+" }", "E", element, "I", []string{"i32", "i64", "i8"}[i%3])
		tr.addText(types.Replace(inSlots), 4, r)
		tr.addText(types.Replace(throughPointers), 4, r)
	}
	tr.finish()
}

// The chosen array dies at the select and feeds the same phi as the result, so the two are drawn to one slot.
func TestSelectOfAnArrayThatItReplaces(t *testing.T) {
	m, tr := testenv.Parse(t, `
func @f(%n: i32, %k: i32) -> i32 {
entry:
  %z: [40]i32 = zero
  %a: [40]i32 = update %z, %k, 5
  %b: [40]i32 = update %z, %k, 9
  jump loop(%a, 0)
loop(%x: [40]i32, %i: i32):
  %0: bool = eq %i, 3
  %x.1: [40]i32 = select %0, %b, %x
  %i.1: i32 = add %i, 1
  %1: bool = slt %i.1, %n
  br %1, again, done
again:
  %2: bool = eq %i, 7
  br %2, loop(%x.1, 9), loop(%x.1, %i.1)
done:
  %3: i32 = extract %x.1, %k
  ret %3
}
`), newTrial(t)
	for _, options := range variants {
		unit := tr.add(t.Context(), "select", m, options)
		for _, rounds := range []int64{1, 3, 4, 12} {
			tr.expect("select", unit, m.Func("f"), interp.Int(ir.I32, rounds), interp.Int(ir.I32, 11))
		}
	}
	tr.finish()
}

func TestConstantTables(t *testing.T) {
	tr, r := newTrial(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for range variants {
		tr.addText(`
func @f(%i: i32, %j: i32) -> struct { i64, vec3<f32>, [3]i8 } {
entry:
  %t: [3]i8 = copy {1, -2, 3}
  %small: i8 = extract %t, %i
  %wide: i64 = sext %small
  %u: [2]vec3<f32> = copy {{1.0, 2.0, 3.0}, 0.1}
  %v: vec3<f32> = extract %u, %j
  %t.1: [3]i8 = update %t, %j, 9
  %r: struct { i64, vec3<f32>, [3]i8 } = construct %wide, %v, %t.1
  ret %r
}`, 8, r)
	}
	tr.finish()
}

func TestAtomics(t *testing.T) {
	tr, r := newTrial(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for _, scalar := range []string{"i8", "i16", "i32", "i64", "f32", "f64"} {
		operations := []string{"swap %p, %y"}
		if scalar[0] == 'i' {
			operations = append(operations, "cas %p, %x, %y", "cas %p, %y, 5")
			for name := range strings.FieldsSeq("add sub and or xor smin smax umin umax") {
				operations = append(operations, name+" %p, %y")
			}
		}
		var body, results string
		for i, operation := range operations {
			body += fmt.Sprintf("  atomic.store %%p, %%x\n  %%old%d: T = atomic.%s\n  fence\n  %%new%[1]d: T = atomic.load %%p\n", i, operation)
			results += fmt.Sprintf(", %%old%d, %%new%[1]d", i)
		}
		tr.addText(strings.ReplaceAll(escape+fmt.Sprintf(`
func @f(%%x: T, %%y: T) -> [%d]T {
entry:
  %%local: ptr<T> = local
  %%p: ptr<T> = call @escape(%%local, true)
%s  %%r: [%[1]d]T = construct %[3]s
  ret %%r
}`, 2*len(operations), body, results[2:]), "T", scalar), 16, r)
	}
	tr.finish()
}

func TestSwitches(t *testing.T) {
	tr, r := newTrial(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for i := range 24 {
		selector := ir.I8 + ir.Type(i%4)
		cases, seen := "", map[uint64]bool{}
		var tried []interp.Value
		for range 1 + r.IntN(3) {
			bits := awkwardBits(r, selector)
			for range 1 + r.IntN(12) {
				if bits = ir.Truncate(selector, bits+r.Uint64N(3)); !seen[bits] {
					seen[bits] = true
					cases += fmt.Sprintf(", %d: done(%d)", bits, len(seen))
					tried = append(tried, interp.Int(selector, int64(bits)), interp.Int(selector, int64(bits)-1), interp.Int(selector, int64(bits)+1))
				}
			}
		}
		text := fmt.Sprintf("func @f(%%x: i%d) -> i32 {\nentry:\n  switch %%x, done(0)%s\ndone(%%r: i32):\n  ret %%r\n}", selector.Bits(), cases)
		m := testenv.Parse(t, text)
		unit := tr.add(t.Context(), text, m, variants[i%len(variants)])
		for _, x := range tried {
			tr.expect(text, unit, m.Funcs[0], x)
		}
	}
	tr.finish()
}
