// Package testenv finds what tests need from outside their package.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Tool returns the path of an outside program. If it is missing, the test is
// skipped, or fails under CI=true.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Has reports whether an outside program is there to give a test a second opinion. Under CI=true it must be.
func Has(tb testing.TB, name string) bool {
	tb.Helper()
	_, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		tb.Fatalf("needs %s", name)
	}
	return err == nil
}

// Missing skips the test for want of the named thing, or fails it under CI=true.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("needs %s", what)
	}
	tb.Skipf("needs %s", what)
}

// Path returns the absolute path of a file given from the root of the checkout.
func Path(tb testing.TB, elements ...string) string {
	tb.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return filepath.Join(append([]string{dir}, elements...)...)
		}
	}
	tb.Fatal("the working directory is not in the checkout")
	return ""
}
