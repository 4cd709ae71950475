package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/regalloc/mir"
	"github.com/coalesce/coalesce/spirv"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Input is a module and where it came from.
type Input struct {
	Name   string
	Module *ir.Module
	binary *spirv.Module // nil unless it was SPIR-V
	data   []byte        // what binary was read from

	Machine []*mir.Func // nil unless the text held machine functions; Module is then empty
}

// GoLoader imports the Go packages that some patterns name in a directory. The command
// passes one in, so that the snapshot runner does not bring the Go tools into its users' tests.
type GoLoader func(ctx context.Context, dir string, patterns []string) (*ir.Module, error)

// OneSource returns the one input that an argument stands for, with its specialisation constants.
func OneSource(arg string, spec map[string]string) Source {
	sources, fromDir := Sources([]string{arg}, "")
	if fromDir {
		return Source{err: fileErrorf(arg, "this is a directory; name one of its files")}
	}
	sources[0].Spec = spec
	return sources[0]
}

// LoadAsText returns an input as text IR: text as it is, even if it is not valid, and
// anything else as imported. It also returns what it has imported.
func (s Source) LoadAsText(ctx context.Context, loadGo GoLoader) (text []byte, imported *Input, err error) {
	if s.isGo || s.err != nil {
		imported, err = s.Load(ctx, loadGo)
	} else if data, readErr := s.read(); readErr != nil || !spirv.HasMagic(data) {
		return toUTF8(data), nil, readErr
	} else {
		imported, err = decode(s.name(), data, s.Spec)
	}
	if err != nil {
		return nil, nil, err
	}
	return imported.Module.Text(), imported, nil
}

// Load reads the input. A file that is not Go needs no loadGo.
func (s Source) Load(ctx context.Context, loadGo GoLoader) (*Input, error) {
	if s.err != nil {
		return nil, s.err
	}
	if s.isGo && len(s.Spec) > 0 {
		return nil, errNoSpec(s.Path)
	}
	if s.isGo {
		return s.importGo(ctx, loadGo)
	}
	data, err := s.read()
	if err != nil {
		return nil, err
	}
	return decode(s.name(), data, s.Spec)
}

func errNoSpec(name string) error {
	return fileErrorf(name, "--spec sets specialisation constants, which only SPIR-V has")
}

func (s Source) name() string {
	if s.Path == Stdin {
		return "<stdin>"
	}
	return s.Path
}

// importGo runs the go command where the code is, so that the code's own module applies.
func (s Source) importGo(ctx context.Context, loadGo GoLoader) (*Input, error) {
	dir, patterns := "", []string{s.Path}
	root, recursive := strings.CutSuffix(s.Path, "/...")
	switch _, missing := os.Stat(root); {
	case s.goFiles != nil:
		dir, patterns = filepath.Dir(s.Path), s.goFiles
	case missing == nil && recursive:
		dir, patterns = root, []string{"./..."}
	case missing == nil:
		dir, patterns = root, []string{"."}
	}
	m, err := loadGo(ctx, dir, patterns)
	if err != nil {
		return nil, err
	}
	return &Input{Name: s.Path, Module: m}, nil
}

// read refuses a file past the size limit without reading it, and a stream as soon as it passes it.
func (s Source) read() (_ []byte, err error) {
	file := os.Stdin
	if s.Path != Stdin {
		if file, err = os.Open(s.Path); err != nil {
			return nil, fileError(s.Path, err)
		}
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil {
		return nil, fileError(s.name(), err)
	}
	// A regular file fits the first chunk. Growing one buffer would need twice the memory.
	var chunks [][]byte
	for size, total := info.Size()+1, int64(0); max(total, info.Size()) <= ir.MaxFileSize; size = 1 << 20 {
		chunk := make([]byte, size)
		n, err := io.ReadFull(file, chunk)
		chunks, total = append(chunks, chunk[:n]), total+int64(n)
		switch {
		case err == nil || total > ir.MaxFileSize:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fileError(s.name(), err)
		case len(chunks) == 1:
			return chunks[0], nil
		default:
			return bytes.Join(chunks, nil), nil
		}
	}
	return nil, fileErrorf(s.name(), "the file is past the size limit of %d bytes", ir.MaxFileSize)
}

func fileErrorf(file, format string, args ...any) error {
	return &ir.Error{File: file, Msg: fmt.Sprintf(format, args...)}
}

func fileError(file string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fileErrorf(file, "%v", err)
}
