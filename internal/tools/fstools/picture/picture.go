// Package picture makes an image file fit to show to a model. A model's API rejects the whole
// conversation over one image that is damaged or too large, so each is decoded first, and scaled if
// need be.
package picture

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"

	"golang.org/x/image/webp"

	"paddock/internal/fault"
)

// What hosts take. Anthropic's API has the lowest limits: 5 MB of base64 for an image, and 2,000 pixels
// a side once a conversation holds more than 20.
const (
	MaxBytes = 5_000_000 / 4 * 3
	maxSide  = 2000
)

// What is worth decoding. A small file can declare any size, and each scan of a progressive JPEG
// goes over all of its pixels.
const (
	MaxFileBytes  = 32 << 20
	maxPixels     = 1 << 25
	maxSourceSide = 1 << 16
	maxScans      = 100
)

type codec struct {
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
}

var codecs = map[string]codec{
	"image/png":  {png.DecodeConfig, png.Decode},
	"image/jpeg": {jpeg.DecodeConfig, jpeg.Decode},
	"image/gif":  {gif.DecodeConfig, gif.Decode},
	"image/webp": {webp.DecodeConfig, webp.Decode},
}

// decoding admits one image at a time, which bounds memory however many calls run.
var decoding = make(chan struct{}, 1)

// Picture is an image that hosts accept.
type Picture struct {
	MIMEType string
	Data     []byte
	// Note says how it differs from the file, if it does.
	Note string
}

// Is reports whether a file that starts with head has the signature of a format that Fit reads.
func Is(head []byte) bool {
	_, ok := codecs[http.DetectContentType(head)]
	return ok
}

// Fit gives a file that Is a picture in at most room bytes: as it stands if it can, else encoded anew.
func Fit(ctx context.Context, file []byte, room int) (Picture, error) {
	select {
	case decoding <- struct{}{}:
		defer func() { <-decoding }()
	case <-ctx.Done():
		return Picture{}, ctx.Err()
	}
	kind := http.DetectContentType(file)
	source, err := decode(ctx, kind, file)
	if err != nil {
		return Picture{}, err
	}
	size := source.Bounds().Size()
	longest := max(size.X, size.Y)
	// OpenAI's API takes no animated GIF, and only the first frame has been checked.
	if longest <= maxSide && len(file) <= room && kind != "image/gif" {
		return Picture{MIMEType: kind, Data: file}, nil
	}
	const leastSide = 200
	orientation := orientationOf(file)
	for side := min(longest, maxSide); side >= min(longest, leastSide) && side > 0 && ctx.Err() == nil; side = side * 2 / 3 {
		small := shrink(source, max(size.X*side/longest, 1), max(size.Y*side/longest, 1))
		picture, err := encode(upright(small, orientation), kind != "image/jpeg", room)
		switch {
		case err != nil:
			return Picture{}, err
		case len(picture.Data) > room:
			continue
		case side < longest:
			picture.Note = fmt.Sprintf("scaled from %dx%d to %dx%d pixels, to fit hosts' limits", size.X, size.Y, small.Rect.Dx(), small.Rect.Dy())
		case kind == "image/gif":
			picture.Note = "the first frame of a GIF"
		default:
			picture.Note = "compressed anew, to fit hosts' limits"
		}
		return picture, nil
	}
	if err := ctx.Err(); err != nil {
		return Picture{}, err
	}
	return Picture{}, fault.New(fault.TooLarge, "the reply has no room for this image").WithHint("read it in a call of its own")
}

func decode(ctx context.Context, kind string, file []byte) (image.Image, error) {
	config, err := codecs[kind].config(bytes.NewReader(file))
	var source image.Image
	switch {
	case err != nil:
	case max(config.Width, config.Height) > maxSourceSide || int64(config.Width)*int64(config.Height) > maxPixels:
		return nil, fault.New(fault.TooLarge, "the image has %dx%d pixels; the limits are %d a side and %d in all", config.Width, config.Height, maxSourceSide, maxPixels).
			WithHint("ask the user for a smaller copy")
	case kind == "image/jpeg" && bytes.Count(file, []byte("\xFF\xDA\x00")) > maxScans:
		return nil, fault.New(fault.TooLarge, "the JPEG has over %d scans", maxScans).WithHint("ask the user to save it again")
	default:
		source, err = codecs[kind].decode(cancellable{ctx, bytes.NewReader(file)})
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fault.New(fault.NotText, "it starts as %s, but cannot be decoded: %v", kind, err).
			WithHint("the file may be damaged or still being written; fs_stat gives its size and hash")
	case source.Bounds().Empty():
		return nil, fault.New(fault.NotText, "the image has no pixels")
	}
	return source, nil
}

// cancellable ends a decoder's work with the call.
type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}

// encode prefers PNG for what was lossless, which keeps a screenshot's text sharp.
func encode(pixels *image.RGBA, lossless bool, room int) (Picture, error) {
	var out bytes.Buffer
	if lossless {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, pixels); err != nil || out.Len() <= room {
			return Picture{MIMEType: "image/png", Data: out.Bytes()}, err
		}
		out.Reset()
	}
	opaque := image.NewRGBA(pixels.Rect)
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, pixels, image.Point{}, draw.Over)
	err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: 85})
	return Picture{MIMEType: "image/jpeg", Data: out.Bytes()}, err
}
