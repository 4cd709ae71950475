package outfile

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ID is equal for all spellings of one file, whether or not it exists yet.
type ID struct {
	nearest node   // the file, or the innermost directory on the way to it that exists
	rest    string // the way from there
}

// Identify returns the ID of the file that writing to path would make or replace.
func Identify(path string) ID {
	var rest string
	for range maxLinks {
		if info, err := os.Stat(path); err == nil {
			if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
				rest = strings.ToLower(rest)
			}
			return ID{nodeOf(path, info), rest}
		}
		target, _ := follow(path)
		path, rest = filepath.Dir(target), filepath.Join(filepath.Base(target), rest)
	}
	return ID{rest: filepath.Join(path, rest)} // nothing can be written there
}
