package main

import "image"

// render runs enough workgroups to cover the picture.
func render(picture *image.RGBA, constants []byte) error {
	size := picture.Rect.Size()
	across, down := (size.X+DrawSizeX-1)/DrawSizeX, (size.Y+DrawSizeY-1)/DrawSizeY
	return DrawDispatch(&DrawInvocation{View: constants, Image: picture.Pix}, uint32(across), uint32(down), 1)
}
