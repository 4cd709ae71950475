package conformance

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/coalesce/coalesce/arm64"
	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc"
)

// An enum is an integer type with at least three constants. Those of ir.Type are ids in a table, which names them.
func TestPublicTypesShowInGoDocAndEnumsHaveNames(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: testenv.Path(t), Mode: packages.NeedName | packages.NeedTypes}, "./...")
	require.NoError(t, err)
	enums := 0
	for _, p := range loaded {
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal/") || strings.Contains(p.PkgPath, "/bench/") {
			continue
		}
		constants := map[*types.Named]int{}
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			named, _ := types.Unalias(object.Type()).(*types.Named)
			if !object.Exported() || named == nil || named.Obj().Pkg() == nil {
				continue
			}
			assert.NotContains(t, named.Obj().Pkg().Path(), "/internal/", "go doc cannot show %s", object)
			if _, isConstant := object.(*types.Const); isConstant {
				constants[named]++
			}
		}
		for named, n := range constants {
			if n >= 3 && !strings.HasSuffix(named.String(), "/ir.Type") {
				enums++
				assert.NotNil(t, types.NewMethodSet(named).Lookup(p.Types, "String"), "%s prints as a number", named)
			}
		}
	}
	assert.Greater(t, enums, 10)
	assert.Equal(t, "Apple Spill Relaxed|Exclusive Lanewise|Effects 0", fmt.Sprint(arm64.Apple, regalloc.Spill, ir.Relaxed|ir.Exclusive, ir.Lanewise|ir.Effects, ir.Flags(0)))
}
