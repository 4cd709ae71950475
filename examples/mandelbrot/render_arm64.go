package main

import (
	"fmt"
	"image"

	"golang.org/x/sync/errgroup"
)

// render runs the shader for each pixel, with a goroutine and an invocation struct for each row.
func render(picture *image.RGBA, constants []byte) error {
	var rows errgroup.Group
	for y := range int32(picture.Rect.Dy()) {
		rows.Go(func() error {
			invocation := DrawInvocation{View: constants, Image: picture.Pix}
			for x := range int32(picture.Rect.Dx()) {
				invocation.GlGlobalInvocationID = [3]int32{x, y, 0}
				if status := Draw(&invocation); status != 0 {
					return fmt.Errorf("the shader returned status %d", status)
				}
			}
			return nil
		})
	}
	return rows.Wait()
}
