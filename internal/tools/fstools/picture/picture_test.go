package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"paddock/internal/fault"
)

func encoded(t *testing.T, kind string, source image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	var err error
	switch kind {
	case "png":
		err = png.Encode(&out, source)
	case "gif":
		err = gif.Encode(&out, source, nil)
	default:
		err = jpeg.Encode(&out, source, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func fitted(t *testing.T, file []byte, room int) (Picture, image.Image) {
	t.Helper()
	picture, err := Fit(t.Context(), file, room)
	if err != nil {
		t.Fatal(err)
	}
	shown, kind, err := image.Decode(bytes.NewReader(picture.Data))
	if err != nil || picture.MIMEType != "image/"+kind || len(picture.Data) > room {
		t.Fatalf("%d bytes of %s decode as %s: %v", len(picture.Data), picture.MIMEType, kind, err)
	}
	return picture, shown
}

// halves is white above and black below.
func halves(width, height int) image.Image {
	source := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(source, image.Rect(0, 0, width, height/2), image.White, image.Point{}, draw.Src)
	return source
}

func isLight(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y > 200 }

func TestATallImageIsScaled(t *testing.T) {
	picture, shown := fitted(t, encoded(t, "png", halves(120, 9000)), MaxBytes)
	if picture.Note != "scaled from 120x9000 to 26x2000 pixels, to fit hosts' limits" || shown.Bounds().Size() != image.Pt(26, 2000) ||
		!isLight(shown.At(25, 999)) || isLight(shown.At(25, 1000)) {
		t.Errorf("%v, %s", shown.Bounds(), picture.Note)
	}
}

func TestAHeavyImageIsMadeToFitItsRoom(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 400, 400))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	file := encoded(t, "png", noise)
	if picture, _ := fitted(t, file, 60_000); picture.Note == "" {
		t.Error("nothing says that it was changed")
	}
	if _, err := Fit(t.Context(), file, 100); !fault.Is(err, fault.TooLarge) {
		t.Errorf("with no room: %v", err)
	}
}

func TestAGIFIsShownStill(t *testing.T) {
	if picture, _ := fitted(t, encoded(t, "gif", halves(4, 4)), MaxBytes); picture.MIMEType != "image/png" {
		t.Errorf("it is sent as %s", picture.MIMEType)
	}
}

func TestAScaledPhotographIsTurnedUpright(t *testing.T) {
	const turnClockwise = "\xFF\xE1\x00\x22Exif\x00\x00MM\x00\x2A\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	_, shown := fitted(t, slices.Insert(encoded(t, "jpeg", halves(4000, 64)), 2, []byte(turnClockwise)...), MaxBytes)
	if shown.Bounds().Size() != image.Pt(32, 2000) || isLight(shown.At(2, 9)) || !isLight(shown.At(29, 9)) {
		t.Errorf("the top is not on the right of %v", shown.Bounds())
	}
}

func TestWhatCannotBeShownIsRefused(t *testing.T) {
	whole, photograph := encoded(t, "png", halves(64, 64)), encoded(t, "jpeg", halves(64, 64))
	for name, c := range map[string]struct {
		file string
		want fault.Code
	}{
		"a PNG cut short":  {string(whole[:len(whole)-20]), fault.NotText},
		"a JPEG cut short": {string(photograph[:len(photograph)-20]), fault.NotText},
		"junk in a PNG":    {string(whole[:8]) + "junk junk junk junk", fault.NotText},
		"junk in a WebP":   {"RIFF\x10\x00\x00\x00WEBPVP8 junk junk", fault.NotText},
		"too many pixels":  {"GIF89a\xFF\xFF\xFF\xFF\x00\x00\x00", fault.TooLarge},
		"too many scans":   {string(photograph) + string(bytes.Repeat([]byte("\xFF\xDA\x00"), maxScans)), fault.TooLarge},
	} {
		if _, err := Fit(t.Context(), []byte(c.file), MaxBytes); !fault.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
