//go:build unix

package outfile

import (
	"io/fs"
	"syscall"
)

type node struct{ device, inode uint64 }

func nodeOf(_ string, info fs.FileInfo) node {
	stat := info.Sys().(*syscall.Stat_t)
	return node{uint64(stat.Dev), stat.Ino} //nolint:unconvert // the type of Dev differs between systems
}
