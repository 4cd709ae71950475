// Package outfile writes output so that a failed or interrupted run leaves the old file whole.
package outfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const maxLinks = 255

// File is the new contents of a path.
type File struct {
	Path string
	Data []byte
}

// Write replaces each file in one step, and none until all are ready. A file
// that exists keeps its permissions, a symbolic link keeps pointing where it
// did, and what cannot be replaced, such as a pipe or /dev/stdout, is written to.
func Write(files ...File) error {
	staged := make([]replacement, len(files))
	defer func() {
		temporaries.Lock()
		defer temporaries.Unlock()
		for _, r := range staged {
			if temporaries.names[r.temp] {
				os.Remove(r.temp)
				delete(temporaries.names, r.temp)
			}
		}
	}()
	for i, file := range files {
		var err error
		if staged[i], err = stage(file); err != nil {
			return failure(file, err)
		}
	}
	temporaries.Lock() // so that no interrupt falls between two files
	defer temporaries.Unlock()
	for i, r := range staged {
		if r.temp == "" {
			continue
		}
		if err := os.Rename(r.temp, r.target); err != nil {
			return failure(files[i], err)
		}
		delete(temporaries.names, r.temp)
	}
	return nil
}

// replacement is a temporary file that waits to take its target's place.
type replacement struct{ temp, target string }

func failure(file File, err error) error {
	// The cause alone does not name the temporary file.
	return fmt.Errorf("cannot write %s: %w", file.Path, cmp.Or(errors.Unwrap(err), err))
}

func stage(file File) (replacement, error) {
	target, descriptor := follow(file.Path)
	// Opening the old file asks for the right to write it, which renaming would not.
	old, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return writeBeside(target, file.Data, nil)
	}
	if err != nil {
		return replacement{}, err
	}
	info, err := old.Stat()
	if err != nil || descriptor || !info.Mode().IsRegular() {
		return replacement{}, fill(old, file.Data)
	}
	old.Close()
	return writeBeside(target, file.Data, info)
}

// follow returns where path's links end, even if nothing is there yet, or
// reports that they name an open descriptor.
func follow(path string) (target string, descriptor bool) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
			dir, path = resolved, filepath.Join(resolved, name)
		}
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return path, true
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = link
		if !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return path, false
}

func writeBeside(path string, data []byte, old fs.FileInfo) (replacement, error) {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	// os.CreateTemp would ignore the umask, which a new file must obey.
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".coalesce-%x.tmp", rand.Uint64()))
	temp, err := createTemporary(name, mode)
	if err != nil {
		return replacement{}, err
	}
	if err = fill(temp, data); err == nil && old != nil {
		err = os.Chmod(name, mode)
	}
	return replacement{name, path}, err
}

func fill(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}
