package pass_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

// juggler writes functions that load, store and pass on a few variables, in a loop with a branch in it.
type juggler struct {
	strings.Builder
	*rand.Rand
	count    int
	pointers []string
}

const juggled = "[2]vec2<i32>"

func (j *juggler) line(format string, args ...any) { fmt.Fprintf(j, format+"\n", args...) }

func (j *juggler) value(typ, format string, args ...any) string {
	j.count++
	j.line("  %%v%d: %s = %s", j.count, typ, fmt.Sprintf(format, args...))
	return fmt.Sprintf("%%v%d", j.count)
}

func (j *juggler) pointer() string { return j.pointers[j.IntN(len(j.pointers))] }

func (j *juggler) lane() string {
	if j.IntN(4) == 0 {
		return j.value("ptr<i32>", "access %s, %d", j.value("ptr<vec2<i32>>", "access %s, %d", j.pointer(), j.IntN(2)), 0)
	}
	return j.value("ptr<i32>", "access %s, %d, 0", j.pointer(), j.IntN(2))
}

// code returns a sum that has taken in all that was read.
func (j *juggler) code(sum string, callees int) string {
	for range j.IntN(3) {
		read := "1"
		switch j.IntN(8) {
		case 0:
			j.line("  store %s, %s", j.lane(), sum)
		case 1, 2:
			pair := j.value("vec2<i32>", "construct %s, %[1]s", sum)
			j.line("  store %s, %s", j.pointer(), j.value(juggled, "construct %s, %[1]s", pair))
		case 3, 4:
			read = j.value("i32", "load %s", j.lane())
		case 5:
			read = j.value("i32", "extract %s, 1, 0", j.value(juggled, "load %s", j.pointer()))
		default:
			if callees > 0 {
				read = j.value("i32", "call @g%d(%s, %s, %s)", j.IntN(callees), sum, j.pointer(), j.pointer())
			}
		}
		sum = j.value("i32", "add %s, %s", j.value("i32", "mul %s, 31", sum), read)
	}
	return sum
}

func (j *juggler) body(callees int, pointers ...string) {
	j.line("entry:")
	j.pointers = pointers
	j.pointers = append(j.pointers, j.value("ptr<"+juggled+">", "local"))
	if j.IntN(2) == 0 {
		j.line("  ret %s\n}", j.code(j.code("%a", callees), callees))
		return
	}
	j.line("  jump head(0, %s)\nhead(%%i: i32, %%s: i32):", j.code("%a", callees))
	j.pointers = append(j.pointers, j.value("ptr<"+juggled+">", "local"))
	sum := j.code("%s", callees)
	j.line("  br %s, arm, join(%s)\narm:", j.value("bool", "eq %%i, %d", j.IntN(4)), sum)
	j.line("  jump join(%s)\njoin(%%t: i32):", j.code(j.code(sum, callees), callees))
	sum = j.code("%t", callees)
	j.line("  br %s, head(%s, %s), done\ndone:", j.value("bool", "slt %%i, 2"), j.value("i32", "add %%i, 1"), sum)
	j.line("  ret %s\n}", j.code(sum, callees))
}

func TestRandomVariables(t *testing.T) {
	const callees = 2
	for seed := range 2 * *seeds {
		j := juggler{Rand: rand.New(rand.NewPCG(seed, 0))}
		j.line("global @private: %s private\nentry main Fragment @f", juggled)
		for i := range callees {
			j.line("func @g%d(%%a: i32, %%p: ptr<%s>, %%q: ptr<%[2]s>) -> i32 {", i, juggled)
			j.body(i, "%p", "%q", "@private")
		}
		j.line("func @f(%%a: i32) -> i32 {")
		j.body(callees, "@private")
		if seed%4 == 0 { // which is planned after @f, and changes nothing there
			j.line("func @leak() -> ptr<%s> {\nentry:\nret @private\n}", juggled)
		}
		requireSameResults(t, testenv.Parse(t, j.String()), j.String())
	}
}
