package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

// TestMain puts this program on the PATH as coalesce.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"coalesce": main}) }

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func runScripts(t *testing.T, dir string) {
	goEnv := strings.Split(output(t, "", "go", "env", "GOCACHE", "GOMODCACHE"), "\n")
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "CASES="+testenv.Path(t, "testdata", "cases"), "GOCACHE="+goEnv[0], "GOMODCACHE="+goEnv[1], "GOPROXY=off")
			env.Values["t"] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "needs": needs},
	})
}

// status N PROGRAM ARG... runs a program that must exit with status N, and without a stack trace.
func status(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
	if stderr := ts.ReadFile("stderr"); strings.Contains(stderr, "goroutine ") || strings.Contains(stderr, "internal error") {
		ts.Fatalf("the program crashed")
	}
}

// needs PROGRAM... is testenv.Tool for a script.
func needs(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		testenv.Tool(ts.Value("t").(testing.TB), program)
	}
}

// output runs a program that must succeed.
func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s %v\n%s", program, args, &stderr)
	return string(out)
}

func save(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// TestCases writes a script for each case, which runs it at every stage, scope and name policy.
func TestCases(t *testing.T) {
	dir := t.TempDir()
	for _, c := range testenv.Cases(t) {
		stages := []string{"ssa", "vec4 --check"}
		for _, scope := range []string{"phi", "composite", "all"} {
			for _, names := range []string{"prefer", "separate", "ignore"} {
				stages = append(stages, fmt.Sprintf("coalesced --check --scope %s --names %s", scope, names))
			}
		}
		file := "$CASES/" + c.Name + ".ir"
		script := fmt.Sprintf("exec coalesce %s --scope all --stats json\nstdout '\"total\": .* \"cost\": %d,'\n", file, c.Cost)
		script += "exec coalesce " + file + " --scope all -o phi-free.ir\n"
		for _, run := range c.Runs {
			args, want := strings.Join(run.Args, " "), `stdout '\A\Q`+run.Result+`\E\n\z'`
			script += fmt.Sprintf("exec coalesce run phi-free.ir %s -- %s\n%s\n", run.Func, args, want)
			for _, stage := range stages {
				script += fmt.Sprintf("exec coalesce run %s %s --stage %s -- %s\n%s\n", file, run.Func, stage, args, want)
			}
		}
		save(t, filepath.Join(dir, c.Name+".txtar"), script)
	}
	runScripts(t, dir)
}

func TestCasesUnderQEMU(t *testing.T) {
	gcc, qemu := testenv.Tool(t, "aarch64-linux-gnu-gcc"), testenv.Tool(t, "qemu-aarch64")
	dir, build := t.TempDir(), []string{"-static", "main.c"}
	var includes, calls, want string
	for i, c := range testenv.Cases(t) {
		prefix := fmt.Sprint("case", i, "_")
		output(t, dir, "coalesce", testenv.Path(t, "testdata", "cases", c.Name+".ir"), "--emit", "arm64", "--check", "--prefix", prefix, "-o", prefix+".s", "--header", prefix+".h")
		build, includes = append(build, prefix+".s"), includes+fmt.Sprintf("#include \"%s.h\"\n", prefix)
		for _, run := range c.Runs {
			calls += fmt.Sprintf("SHOW(%q, %s%s(%s));\n", c.Name, prefix, run.Func, strings.Join(run.Args, ", "))
			want += c.Name + " " + run.Result + "\n"
		}
	}
	save(t, filepath.Join(dir, "main.c"), includes+`#include <stdio.h>
#define SHOW(name, x) printf(_Generic(x, float: "%s %.1f\n", default: "%s %d\n"), name, x)
int main(void) {`+calls+"}")
	output(t, dir, gcc, build...)
	require.Equal(t, want, output(t, dir, qemu, "a.out"))
}
