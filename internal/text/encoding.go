package text

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"paddock/internal/fault"
)

// SniffBytes is how much of a file's start decides whether it is binary. It is git's figure.
const SniffBytes = 8000

// Format is how a file's text is stored. The zero Format is UTF-8 with no byte-order mark.
type Format struct {
	// Name is the encoding's name, or empty for UTF-8.
	Name string
	// Mark is the byte-order mark that the file starts with, if any.
	Mark string
	// Codec converts what follows the mark. It is nil for UTF-8, whose bytes pass as they are.
	Codec encoding.Encoding

	// named is set if the client named the encoding.
	named bool
}

var markedFormats = []Format{
	{Mark: "\xEF\xBB\xBF"},
	{Name: "utf-16le", Mark: "\xFF\xFE", Codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{Name: "utf-16be", Mark: "\xFE\xFF", Codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// FormatOf gives the format that a byte-order mark at the start of head declares, else UTF-8.
// UTF-32's mark counts as none, and its NULs make the file binary.
func FormatOf(head []byte) Format {
	for _, format := range markedFormats {
		if len(head) >= len(format.Mark) && string(head[:len(format.Mark)]) == format.Mark && !IsUTF32(head) {
			return format
		}
	}
	return Format{}
}

// NamedFormat is FormatOf for a file whose encoding the client may have named. A mark still wins.
func NamedFormat(head []byte, name string) (Format, error) {
	marked := FormatOf(head)
	if name == "" {
		return marked, nil
	}
	codec, canonical := codecNamed(name)
	switch {
	case IsUTF32(head) || strings.HasPrefix(strings.ReplaceAll(strings.ToLower(name), "-", ""), "utf32"):
		return Format{}, errUTF32()
	case codec == nil:
		return Format{}, fault.New(fault.InvalidArgument, "unknown encoding %q", Clip(name, 40)).
			WithHint("use a name such as utf-8, windows-1252, latin1, shift_jis, gbk, euc-kr, cp850 or utf-16le")
	case marked.Mark != "" || codec == unicode.UTF8:
		marked.named = true
		return marked, nil
	}
	return Format{Name: canonical, Codec: codec, named: true}, nil
}

// IsUTF32 reports whether head starts with a byte-order mark of UTF-32, which is never decoded.
func IsUTF32(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xFF\xFE\x00\x00")) || bytes.HasPrefix(head, []byte("\x00\x00\xFE\xFF"))
}

func errUTF32() *fault.Error {
	return fault.New(fault.NotText, "UTF-32 is not supported").WithHint("ask the user to save the file as UTF-8")
}

// NotText is the error for a file that starts with head and that IsBinary.
func NotText(head []byte) *fault.Error {
	if IsUTF32(head) {
		return errUTF32()
	}
	return fault.New(fault.NotText, "the file is binary: it has a NUL byte").
		WithHint("if it is text, give fs_read or fs_patch encoding=utf-8, or utf-16le for UTF-16 with no byte-order mark; fs_stat gives its hash")
}

// IsBinary reports whether a file in this format that starts with head is not text. A client that
// names the encoding has said that it is.
func (f Format) IsBinary(head []byte) bool {
	return !f.named && f.Codec == nil && bytes.IndexByte(head[:min(len(head), SniffBytes)], 0) >= 0
}

// Decode gives a whole file's text without its mark. For UTF-8 it is a slice of raw, invalid bytes
// and all.
func (f Format) Decode(raw []byte) []byte {
	raw = raw[len(f.Mark):]
	if f.Codec == nil {
		return raw
	}
	decoded, _ := f.Codec.NewDecoder().Bytes(raw) // decoders replace what they cannot read
	return decoded
}

// Encode gives the file that holds content in this format.
func (f Format) Encode(content []byte) ([]byte, error) {
	if f.Codec != nil {
		var err error
		content, err = f.Codec.NewEncoder().Bytes(content)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, "the new text has a character that %s cannot hold", f.Name).
				WithHint("write that character as an escape, or leave it out")
		}
	}
	if f.Mark == "" {
		return content, nil
	}
	return append([]byte(f.Mark), content...), nil
}

// Decode gives the text of a whole file in the format that its mark declares. ok is false for a
// binary file.
func Decode(raw []byte) (content []byte, ok bool) {
	format := FormatOf(raw)
	if format.IsBinary(raw) {
		return nil, false
	}
	return format.Decode(raw), true
}

// NewFormat gives the format of a new file in a named encoding. With marked, UTF-16 gets the mark
// without which it could not be read back.
func NewFormat(name string, marked bool) (Format, error) {
	format, err := NamedFormat(nil, name)
	for _, known := range markedFormats {
		if marked && format.Codec != nil && known.Name == format.Name {
			return known, nil
		}
	}
	return format, err
}
