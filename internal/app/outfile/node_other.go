//go:build !unix

package outfile

import (
	"cmp"
	"io/fs"
	"path/filepath"
)

type node string

func nodeOf(path string, _ fs.FileInfo) node {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return node(cmp.Or(resolved, absolute, path))
}
