package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/outfile"
)

func toStdout(path string) bool { return path == "" || path == "-" }

func write(path string, data []byte) error { return writeAll(outfile.File{Path: path, Data: data}) }

// writeAll replaces no file unless all can be written.
func writeAll(files ...outfile.File) error {
	var named []outfile.File
	for _, file := range files {
		// Opened anew, standard output would have a position of its own, and later writes would land on this one.
		if !toStdout(file.Path) && file.Path != os.Stdout.Name() {
			named = append(named, file)
		} else if _, err := os.Stdout.Write(file.Data); err != nil {
			return fmt.Errorf("cannot write standard output: %w", errors.Unwrap(err))
		}
	}
	if len(named) > 0 {
		outfile.TidyOnInterrupt()
	}
	return outfile.Write(named...)
}

func hasMode(path string, mode fs.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&mode != 0
}

func isDirectory(path string) bool {
	return path != "" && os.IsPathSeparator(path[len(path)-1]) || hasMode(path, fs.ModeDir)
}

func isSpecial(path string) bool {
	return path == "/dev/stdout" || hasMode(path, fs.ModeDevice|fs.ModeNamedPipe)
}

func isPage(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return ending == ".html" || ending == ".htm"
}

func isTerminal(path string) bool {
	if toStdout(path) {
		return term.IsTerminal(int(os.Stdout.Fd()))
	}
	if !hasMode(path, fs.ModeCharDevice) {
		return false
	}
	device, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer device.Close()
	return term.IsTerminal(int(device.Fd()))
}

// outputPaths mirrors the inputs in dir, from the innermost directory that holds all arguments.
func outputPaths(dir string, args []string, sources []driver.Source, format driver.Format) ([]string, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, usagef("there are several inputs, so -o must name a directory, and %s is a file", dir)
	}
	root := filepath.Dir(sources[0].Place)
	widen := func(inner string) {
		for parent := filepath.Dir(root); parent != root && !holds(root, inner); parent = filepath.Dir(root) {
			root = parent
		}
	}
	stem := func(s driver.Source) string { return strings.TrimSuffix(s.Place, filepath.Ext(s.Place)) }
	stems := map[string]int{}
	for _, s := range sources {
		widen(filepath.Dir(s.Place))
		stems[stem(s)]++
	}
	for _, arg := range args {
		if abs, err := filepath.Abs(arg); err == nil && hasMode(arg, fs.ModeDir) {
			widen(abs)
		}
	}
	paths := make([]string, len(sources))
	for i, s := range sources {
		name := stem(s)
		if stems[name] > 1 {
			name = s.Place // blur.vert and blur.frag
		}
		paths[i] = filepath.Join(dir, strings.TrimPrefix(name, root)+format.Extension())
	}
	return paths, nil
}

func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
