package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/ir"
)

// Case is a file of testdata/cases with the answers that its comments state.
type Case struct {
	Name   string
	Module *ir.Module
	Runs   []Run
	Cost   int64 // the optimum in scope all
}

// Run is a line "; run: FUNC ARGS -> RESULT".
type Run struct {
	Func   string
	Args   []string
	Result string
}

// Cases reads every case.
func Cases(tb testing.TB) []Case {
	tb.Helper()
	paths, err := filepath.Glob(Path(tb, "testdata", "cases", "*.ir"))
	require.NoError(tb, err)
	require.NotEmpty(tb, paths)
	runLine, costLine := regexp.MustCompile(`(?m)^; run: (\S+)(.*) -> (.*)$`), regexp.MustCompile(`(?m)^; cost: (\d+)$`)
	var cases []Case
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(tb, err)
		c := Case{Name: strings.TrimSuffix(filepath.Base(path), ".ir"), Module: Parse(tb, string(text))}
		for _, m := range runLine.FindAllStringSubmatch(string(text), -1) {
			c.Runs = append(c.Runs, Run{Func: m[1], Args: strings.Fields(m[2]), Result: m[3]})
		}
		require.NotEmpty(tb, c.Runs, path)
		c.Cost, err = strconv.ParseInt(costLine.FindStringSubmatch(string(text))[1], 10, 64)
		require.NoError(tb, err)
		cases = append(cases, c)
	}
	return cases
}

// Parse reads text IR that must be valid.
func Parse(tb testing.TB, text string) *ir.Module {
	tb.Helper()
	m, err := ir.Parse("test.ir", []byte(text))
	require.NoError(tb, err)
	return m
}
