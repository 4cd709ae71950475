package driver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/coalesce/coalesce/ir"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Input is a module and where it came from.
type Input struct {
	Name   string
	Module *ir.Module
}

// Load reads a file of text IR or SPIR-V.
func Load(path string) (*Input, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode(displayName(path), data)
}

func displayName(path string) string {
	if path == Stdin {
		return "<stdin>"
	}
	return path
}

// ReadFile returns a file's bytes. It refuses a file past the size limit without reading it.
func ReadFile(path string) ([]byte, error) {
	data, err := readFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, &ir.Error{File: displayName(path), Msg: err.Error()}
	}
	return data, nil
}

func readFile(path string) (_ []byte, err error) {
	file := os.Stdin
	if path != Stdin {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= ir.MaxFileSize {
		data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := data.ReadFrom(io.LimitReader(file, ir.MaxFileSize+1)); n <= ir.MaxFileSize {
			return data.Bytes(), err
		}
	}
	return nil, fmt.Errorf("the file is past the size limit of %d bytes", ir.MaxFileSize)
}

// Decode reads text IR or SPIR-V, whatever the name ends in.
func Decode(name string, data []byte) (*Input, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &ir.Error{File: name, Msg: err.Error()}
	}
	m, err := ir.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Input{Name: name, Module: m}, nil
}
