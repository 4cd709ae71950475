// Command mandelbrot draws a PNG with a compute shader that go generate has
// compiled to Go assembly. It needs an arm64 machine, but no GPU and no cgo.
//
//	go generate ./examples/mandelbrot
//	GOARCH=arm64 CGO_ENABLED=0 go build ./examples/mandelbrot
//	qemu-aarch64 mandelbrot > mandelbrot.png
package main

import (
	"encoding/binary"
	"flag"
	"image"
	"image/png"
	"log"
	"os"
)

//go:generate glslangValidator --quiet -V -e draw --source-entrypoint main mandelbrot.comp -o mandelbrot.spv
//go:generate go run github.com/coalesce/coalesce/cmd/coalesce mandelbrot.spv --emit goasm -o shader_arm64.s

// view is the shader's push constants.
type view struct {
	Centre        [2]float32
	Span          float32
	Width, Height uint32
}

func pushConstants(size image.Point) ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, view{[2]float32{-0.7, 0}, 3.4, uint32(size.X), uint32(size.Y)})
}

func main() {
	log.SetFlags(0)
	width := flag.Uint("width", 800, "of the picture, in pixels")
	flag.Parse()
	picture := image.NewRGBA(image.Rect(0, 0, int(*width), int(*width)*3/4))
	constants, err := pushConstants(picture.Rect.Size())
	if err == nil {
		err = render(picture, constants)
	}
	if err == nil {
		err = png.Encode(os.Stdout, picture)
	}
	if err != nil {
		log.Fatal(err)
	}
}
