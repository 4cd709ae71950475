package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
	"github.com/coalesce/coalesce/ir"
)

// TestDocs tries the fenced blocks of each page in order, in a folder with a copy of testdata and examples.
//
//	```console      each "$ " line is run and prints the lines below it; a line "..." stands for any lines
//	```LANG NAME    is saved as NAME
//	```ir           parses
//	```go           is a program, which is run, or an excerpt of a file of the project
func TestDocs(t *testing.T) {
	root := testenv.Path(t)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	readme, err := filepath.Glob(filepath.Join(root, "README.md"))
	require.NoError(t, err)
	sources := goSources(t, root)
	for _, page := range append(readme, pages...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			require.NoError(t, err)
			dir := t.TempDir()
			for _, name := range []string{"testdata", "examples"} {
				require.NoError(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, name))))
			}
			for _, block := range regexp.MustCompile("(?ms)^```(\\w*) *(\\S*)\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
				switch language, name, code := block[1], block[2], block[3]; {
				case name != "":
					save(t, filepath.Join(dir, name), code)
				case language == "console":
					runSession(t, dir, code)
				case language == "ir":
					_, err := ir.Parse(page, []byte(code))
					assert.NoError(t, err, code)
				case language == "go" && strings.Contains(code, "package main\n"):
					output(t, root, "go", "run", save(t, filepath.Join(t.TempDir(), "main.go"), code))
				case language == "go":
					assert.True(t, slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, squeeze(code)) }),
						"no Go file holds this excerpt:\n%s", code)
				}
			}
		})
	}
}

func runSession(t *testing.T, dir, session string) {
	for _, step := range strings.Split("\n"+strings.TrimSuffix(session, "\n"), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", "")+"\n", "\n")
		program, _, _ := strings.Cut(command, " ")
		if !slices.Contains([]string{"cd", "export"}, program) {
			testenv.Tool(t, program)
		}
		cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", command)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if strings.Trim(shown, ".\n") == "" {
			require.NoError(t, err, "%s\n%s", command, out)
		}
		pattern := regexp.MustCompile(`(?m)^ *\\\.\\\.\\\.\n`).ReplaceAllLiteralString(regexp.QuoteMeta(shown), `(?:.*\n)*`)
		if !regexp.MustCompile(`\A` + pattern + `\z`).Match(out) {
			assert.Equal(t, shown, string(out), command)
		}
	}
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func goSources(t *testing.T, root string) (sources []string) {
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		text, err := os.ReadFile(path)
		sources = append(sources, squeeze(string(text)))
		return err
	}))
	return sources
}
