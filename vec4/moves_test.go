package vec4_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

// With every lane taken, the cycles of a back edge have no spare one and must swap.
func TestPermutationsOfAFullFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		registers := 2 + round%3
		list := func(format string, order []int) string {
			var items []string
			for _, i := range order {
				items = append(items, fmt.Sprintf(format, i))
			}
			return strings.Join(items, ", ")
		}
		first, second := random.Perm(4*registers), random.Perm(4*registers)
		p := allocate(t, testenv.Parse(t, fmt.Sprintf(`func @f(%s) {
entry:
  jump loop(%s)
loop(%s):
  opaque "use" %s
  switch %%x0, done, 1: loop(%s)
done:
  ret
}`, list("%%a%d: i32", first), list("%%a%d", first), list("%%x%d: i32", first), list("%%x%d", first), list("%%x%d", second))), roomy)
		assert.Equal(t, registers, p.Funcs[0].Stats.Registers)
	}
}
