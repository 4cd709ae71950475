package driver

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Extensions lists the endings of the files that are taken from a directory.
func Extensions() []string { return []string{".ir", ".spv", ".spirv"} }

// Source is one input, not yet read: a file, or Go code.
type Source struct {
	Path string // a file, the first of several Go files, or a pattern of Go packages
	// Place is the absolute path after which an output is named.
	Place string
	// Spec sets specialisation constants, as in spirv.Options.
	Spec map[string]string

	isGo    bool
	goFiles []string
	err     error
}

// Sources lists the inputs that some arguments stand for, and whether any was a
// directory of them. It does not look into the directory skip. An argument
// that stands for nothing becomes a Source that fails to load.
func Sources(args []string, skip string) (sources []Source, fromDir bool) {
	goFilesIn := map[string]int{}
	for _, arg := range args {
		s := newSource(arg)
		info, err := os.Stat(arg)
		switch {
		case arg == Stdin:
			s.Place = newSource("stdin").Place
		case err != nil && (arg == "std" || strings.HasSuffix(arg, "/...")):
			s.isGo, s.Place = true, newSource(strings.TrimSuffix(arg, "/...")).Place
		case err == nil && info.IsDir():
			if found := filesBelow(arg, skip); len(found) > 0 {
				sources, fromDir = append(sources, found...), true
				continue
			}
			s.isGo = holdsGo(arg)
			if !s.isGo {
				s.err = fileErrorf(arg, "the directory holds no %s or .go files", strings.Join(Extensions(), ", "))
			}
		case err == nil && filepath.Ext(arg) == ".go":
			// As for go build, the files of one directory are one package.
			if i, seen := goFilesIn[filepath.Dir(s.Place)]; seen {
				sources[i].goFiles = append(sources[i].goFiles, filepath.Base(arg))
				continue
			}
			goFilesIn[filepath.Dir(s.Place)], s.isGo, s.goFiles = len(sources), true, []string{filepath.Base(arg)}
		}
		sources = append(sources, s)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(sources, func(s Source) bool {
		repeated := seen[s.Place]
		seen[s.Place] = true
		return repeated
	}), fromDir
}

// Files lists the files that may be read as this input.
func (s Source) Files() (paths []string) {
	switch {
	case s.Path == Stdin:
		return []string{os.Stdin.Name()}
	case !s.isGo:
		return []string{s.Path}
	case s.goFiles != nil:
		for _, name := range s.goFiles {
			paths = append(paths, filepath.Join(filepath.Dir(s.Path), name))
		}
		return paths
	}
	// What cannot be listed cannot be loaded either.
	_ = filepath.WalkDir(s.Place+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) == ".go" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func newSource(path string) Source {
	place, err := filepath.Abs(path)
	return Source{Path: path, Place: place, err: err}
}

func holdsGo(dir string) bool {
	entries, _ := os.ReadDir(dir) // filesBelow reports a failure
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
}

func filesBelow(root, skip string) (found []Source) {
	skipped, _ := os.Stat(skip)
	root = filepath.Clean(root) + string(filepath.Separator) // follows a link
	// The function returns no error but SkipDir.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			found = append(found, Source{Path: path, Place: newSource(path).Place, err: fileError(path, err)})
		case !entry.IsDir() && slices.Contains(Extensions(), filepath.Ext(path)):
			found = append(found, newSource(path))
		case entry.IsDir() && path != root:
			if info, _ := entry.Info(); entry.Name()[0] == '.' || os.SameFile(info, skipped) || entry.Name() == "testdata" && holdsGo(filepath.Dir(path)) {
				return fs.SkipDir
			}
		}
		return nil
	})
	return found
}
