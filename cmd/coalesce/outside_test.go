package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

const modulePath = "github.com/coalesce/coalesce"

func TestInstalledBinary(t *testing.T) {
	root, bin, work := testenv.Path(t), t.TempDir(), t.TempDir()
	t.Setenv("GOBIN", bin)
	output(t, root, "go", "install", "./cmd/coalesce")
	require.NoError(t, os.CopyFS(filepath.Join(work, "cases"), os.DirFS(filepath.Join(root, "testdata", "cases"))))
	installed := filepath.Join(bin, "coalesce")
	assert.Contains(t, output(t, work, installed, "cases/swap.ir", "--check"), "$b = $a")
	assert.Contains(t, output(t, work, installed, "cases/swap.ir", "--emit", "html"), "dagre")
	assert.Contains(t, output(t, work, installed, "test", "cases", "--update"), "0 failed")
}

const client = `package main

import (
	"context"
	"fmt"

	"` + modulePath + `/check"
	"` + modulePath + `/coalesce"
	"` + modulePath + `/ir"
	"` + modulePath + `/phielim"
)

func main() {
	m, err := ir.Parse("max.ir", []byte("func @f(%a: i32, %b: i32, %c: bool) -> i32 {\nentry:\n br %c, done(%a), done(%b)\ndone(%m: i32):\n ret %m\n}"))
	if err != nil {
		panic(err)
	}
	plan, err := phielim.Eliminate(context.Background(), m.Func("f"), coalesce.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(plan.Stats.Registers, check.Func(m.Func("f"), plan.Rewrite()))
}
`

func TestFreshModuleGetsTheCoreThroughGitAndLinksNothingElse(t *testing.T) {
	git, root, remote, work := testenv.Tool(t, "git"), testenv.Path(t), t.TempDir(), t.TempDir()
	// The repository holds the working tree, so the test needs no history and sees what is not yet committed.
	inRemote := []string{"--git-dir", remote, "--work-tree", root, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}
	output(t, remote, git, "init", "--quiet", "--bare", "--initial-branch=main")
	output(t, root, git, append(inRemote, "add", "--all")...)
	output(t, root, git, append(inRemote, "commit", "--quiet", "--no-verify", "--message=Test")...)

	downloads := filepath.Join(strings.TrimSpace(output(t, root, "go", "env", "GOMODCACHE")), "cache", "download")
	for name, value := range map[string]string{
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + remote + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + modulePath,
		"GIT_ALLOW_PROTOCOL": "file", "GOPRIVATE": modulePath, "GONOPROXY": modulePath, "GOPROXY": "file://" + downloads, "GOSUMDB": "off",
		"GOMODCACHE": t.TempDir(), "GOFLAGS": "-modcacherw",
	} {
		t.Setenv(name, value)
	}
	save(t, filepath.Join(work, "main.go"), client)
	output(t, work, "go", "mod", "init", "client")
	output(t, work, "go", "get", modulePath+"@main")
	output(t, work, "go", "build")
	assert.Equal(t, "1 <nil>\n", output(t, work, filepath.Join(work, "client")))

	linked := output(t, work, "go", "version", "-m", "client")
	assert.Contains(t, linked, "\tdep\t"+modulePath)
	assert.Equal(t, 1, strings.Count(linked, "\tdep\t"), "the core links neither cobra nor x/tools, nor any other module:\n%s", linked)
}
