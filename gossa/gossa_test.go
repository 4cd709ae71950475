package gossa_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/gossa"
	"github.com/coalesce/coalesce/ir"
)

func load(t *testing.T, source string) (*ir.Module, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "p.go"), []byte("package p\n"+source), 0o600))
	return gossa.Load(t.Context(), gossa.Options{Dir: dir}, "p.go")
}

func opaqueNames(f *ir.Func) (names []string) {
	for _, in := range f.Instrs {
		if in.Op == ir.OpOpaque {
			names = append(names, f.Names[in.Sym])
		}
	}
	return names
}

func TestWhatStaysOpaque(t *testing.T) {
	m, err := load(t, `import "math"
var kept *int
func keep(p *int)      { kept = p }
func Leaks() int       { x := 1; keep(&x); return x }
func Returns() *int    { x := 1; return &x }
func Chooses(c bool) int { x, y := 1, 2; p := &x; if c { p = &y }; return *p }
func Sine(x float64) float64 { return math.Sin(x) }
func Slice(xs []int) int { return xs[0] + len(xs) }
func Panics()          { panic(nil) }
func Huge(i int) byte  { var xs [1 << 40]byte; return xs[i] }
func Empties(i int)    { var xs [1 << 25]struct{}; _ = xs[i] }
func Copies(p, q *struct{ xs [1 << 25]byte; n int }) { *p = *q }`)
	require.NoError(t, err)
	for name, want := range map[string][]string{
		"Leaks": {"go.alloc"}, "Returns": {"go.alloc"}, "Chooses": {"go.alloc", "go.alloc"}, "Sine": {"math.Sin"},
		"Slice": {"go.indexaddr", "go.len"}, "Panics": {"go.panic"}, "Huge": {"go.alloc", "go.indexaddr"},
		"Empties": {"go.alloc", "go.indexaddr", "go.unop"}, "Copies": {"go.unop", "go.store"},
	} {
		assert.Equal(t, want, opaqueNames(m.Func(name)), name)
	}
}

func TestPositions(t *testing.T) {
	m, err := load(t, "func F(a int) int {\n\treturn a * 3\n}")
	require.NoError(t, err)
	f := m.Func("F")
	assert.Equal(t, "p.go", filepath.Base(f.File))
	assert.Equal(t, ir.Pos{Line: 2, Col: 6}, f.Pos)
	assert.Equal(t, ir.Pos{Line: 3, Col: 11}, f.Instrs[0].Pos)
}

func TestFaultsCarryTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"func F() int { return missing }": "p.go:2:23: undefined: missing",
		"func F( {":                       "p.go:2:9: expected ')'",
		`import _ "./nowhere"`:            "p.go:2:8: ",
	} {
		_, err := load(t, source)
		var fault *ir.Error
		require.ErrorAs(t, err, &fault, source)
		assert.ErrorContains(t, err, want)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := gossa.Load(ctx, gossa.Options{}, ".")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestPackagesSurviveTheTextForm(t *testing.T) {
	m, err := gossa.Load(t.Context(), gossa.Options{}, "slices", "strconv", "sync", "math/cmplx")
	require.NoError(t, err)
	require.NotNil(t, m.Func("strconv.Itoa"))
	parsed, err := ir.Parse("std.ir", m.Text())
	require.NoError(t, err)
	assert.Len(t, parsed.Funcs, len(m.Funcs))
}

func TestWholeStandardLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("type-checks the standard library from source")
	}
	m, err := gossa.Load(t.Context(), gossa.Options{Env: append(os.Environ(), "CGO_ENABLED=0")}, "std")
	require.NoError(t, err)
	assert.Greater(t, len(m.Funcs), 15_000)
	assert.NoError(t, m.Verify())
}
