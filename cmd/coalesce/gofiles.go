package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
)

// packageOf returns the name of the Go package in dir when that is built for arm64, or main.
func packageOf(dir string) string {
	target := build.Default
	target.GOARCH = "arm64"
	// The name is known even if some file has a fault.
	if pkg, _ := target.ImportDir(dir, 0); pkg.Name != "" {
		return pkg.Name
	}
	return "main"
}

// mayReplace guards a hand-written Go file that happens to have the name of the assembly.
func mayReplace(path string) error {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	if errors.Is(err, fs.ErrNotExist) || err == nil && ast.IsGenerated(file) {
		return nil
	}
	return fmt.Errorf("%s is not generated code, so the declarations will not replace it; give -o another name", path)
}
