// Package outfile writes output so that a failed or interrupted run leaves the old file whole.
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces the file at path in one step. A file that exists keeps its
// permissions, a symbolic link keeps pointing where it did, and what cannot be
// replaced, such as a pipe or /dev/stdout, is written to.
func Write(path string, data []byte) error {
	if err := write(path, data); err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // without the name of the temporary file
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func write(path string, data []byte) error {
	target, descriptor := follow(path)
	// Opening the old file asks for the right to write it, which renaming would not.
	old, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(target, data, nil)
	}
	if err != nil {
		return err
	}
	info, err := old.Stat()
	if err != nil || descriptor || !info.Mode().IsRegular() {
		return fill(old, data)
	}
	old.Close()
	return replace(target, data, info)
}

// follow returns where path's links end, even if nothing is there yet, or
// reports that they name an open descriptor.
func follow(path string) (target string, descriptor bool) {
	const maxLinks = 255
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
		if path = link; !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return path, false
}

func replace(path string, data []byte, old fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	// os.CreateTemp would ignore the umask, which a new file must obey.
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".coalesce-%x.tmp", rand.Uint64()))
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = fill(temp, data); err == nil && old != nil {
		err = os.Chmod(name, mode)
	}
	if err == nil {
		err = os.Rename(name, path)
	}
	if err != nil {
		os.Remove(name)
	}
	return err
}

func fill(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}
