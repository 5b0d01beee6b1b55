package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/draw"
)

// shrink is a box filter: each new pixel is the mean of those that it covers. It holds one row at a
// time, where the kernels of x/image/draw take 32 bytes for each new column of each old row.
func shrink(source image.Image, width, height int) *image.RGBA {
	from := source.Bounds()
	small, row := image.NewRGBA(image.Rect(0, 0, width, height)), image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	sums := make([]int, len(row.Pix))
	for y := range height {
		top, bottom := y*from.Dy()/height, (y+1)*from.Dy()/height
		clear(sums)
		for line := top; line < bottom; line++ {
			draw.Draw(row, row.Rect, source, from.Min.Add(image.Pt(0, line)), draw.Src)
			for i, value := range row.Pix {
				sums[i] += int(value)
			}
		}
		for x := range width {
			left, right := x*from.Dx()/width, (x+1)*from.Dx()/width
			for channel := range 4 {
				sum := 0
				for column := left; column < right; column++ {
					sum += sums[4*column+channel]
				}
				small.Pix[y*small.Stride+4*x+channel] = uint8(sum / ((right - left) * (bottom - top)))
			}
		}
	}
	return small
}

// orientationOf reads Exif's Orientation (tag 0x0112), by which a camera says how it was held.
// Encoding anew drops the tag. It is 1 for an image that is upright as stored.
func orientationOf(file []byte) int {
	const tag, entryBytes = 0x0112, 12
	_, tiff, _ := bytes.Cut(file[:min(len(file), 128<<10)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(uint64(order.Uint32(tiff[4:])), uint64(len(tiff)-2)):]
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entryBytes; left-- {
		if order.Uint16(entries) == tag {
			return int(order.Uint16(entries[8:]))
		}
		entries = entries[entryBytes:]
	}
	return 1
}

// upright mirrors and turns pixels as an Exif orientation says.
func upright(pixels *image.RGBA, orientation int) *image.RGBA {
	if orientation < 2 || orientation > 8 {
		return pixels
	}
	mirrorsX, mirrorsY := orientation == 2 || orientation == 3 || orientation >= 7, orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7
	size := pixels.Rect.Size()
	place := func(x, y int) image.Point {
		if orientation >= 5 {
			return image.Pt(y, x)
		}
		return image.Pt(x, y)
	}
	turned := image.NewRGBA(image.Rectangle{Max: place(size.X, size.Y)})
	for y := range size.Y {
		for x := range size.X {
			from, to := image.Pt(x, y), place(x, y)
			if mirrorsX {
				from.X = size.X - 1 - x
			}
			if mirrorsY {
				from.Y = size.Y - 1 - y
			}
			turned.SetRGBA(to.X, to.Y, pixels.RGBAAt(from.X, from.Y))
		}
	}
	return turned
}
