//go:build !arm64

package main

import (
	"errors"
	"image"
)

func render(*image.RGBA, []byte) error {
	return errors.New("the shader is arm64 code: build with GOARCH=arm64, and run under qemu-aarch64")
}
