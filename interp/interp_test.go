package interp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/internal/testenv"
	"github.com/coalesce/coalesce/interp"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

func TestCasesInBothForms(t *testing.T) {
	for _, c := range testenv.Cases(t) {
		forms := []*ir.Module{c.Module}
		for scope := range coalesce.Scope(3) {
			plans, err := phielim.EliminateModule(t.Context(), c.Module, coalesce.Options{Scope: scope})
			require.NoError(t, err)
			forms = append(forms, phielim.RewriteModule(c.Module, plans))
		}
		for i, m := range forms {
			for _, run := range c.Runs {
				got, err := interp.RunText(t.Context(), m.Func(run.Func), run.Args...)
				require.NoError(t, err)
				assert.Equal(t, run.Result, got, "%s, form %d", c.Name, i)
			}
		}
	}
}
