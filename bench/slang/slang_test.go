package slang_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/bench/slang"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

func TestRule(t *testing.T) {
	for name, test := range map[string]struct {
		body string
		want []coalesce.Reg // for the values that have registers, in order
	}{
		"a parameter shares with its argument": {`jump loop(0)
loop(%i: i32):
  %i.1: i32 = add %i, 1
  br true, loop(%i.1), done
done:
  ret 0`, []coalesce.Reg{0, 0}},
		"two names stay apart": {`%a: i32 = add 1, 2
  %b: i32 = add %a, 1
  ret %b`, []coalesce.Reg{0, 1}},
		"the register with the same name beats the first free one": {`%0: i32 = add 1, 2
  %a: i32 = add 3, 4
  %a.1: i32 = add %0, %a
  ret %a.1`, []coalesce.Reg{0, 1, 1}},
		"in a loop, an earlier use is still in reach": {`jump loop
loop:
  %0: i32 = add 1, 2
  %1: i32 = add %0, 1
  %2: i32 = add %1, 1
  jump loop`, []coalesce.Reg{0, 0, 1}},
	} {
		f := testenv.Parse(t, "func @f() -> i32 {\nentry:\n  "+test.body+"\n}").Func("f")
		allocation, err := coalesce.Allocate(t.Context(), f, coalesce.Options{Scope: coalesce.ScopeAll})
		require.NoError(t, err)
		regOf, _ := slang.Reassign(allocation)
		var got []coalesce.Reg
		for _, r := range regOf {
			if r != coalesce.NoReg {
				got = append(got, r)
			}
		}
		assert.Equal(t, test.want, got, name)
	}
}
