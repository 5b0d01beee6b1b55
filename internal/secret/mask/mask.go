// Package mask puts placeholders where package secret finds secrets, and takes them out again.
//
// A placeholder is <secret:KIND:N>. N is a keyed hash of the file's name and the value, so it is the
// same in every reply and process until the value changes, and a placeholder that has outlived its
// value names nothing. A secret of several lines has its placeholder on each, so lines keep their
// numbers.
//
// The hash's key is private to the installation. In a program's output the values of the workspace's files
// are masked too, but not those in ignored folders, nor one under 6 bytes or a lower-case word under 16,
// since to mask that would give it away.
package mask

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"

	"paddock/internal/secret"
)

// Masker finds and numbers secrets. The nil Masker finds none.
type Masker struct {
	key    func() []byte
	exempt func(name string) bool
	// known are values that Find takes for secrets wherever they stand.
	known map[string]knownValue
}

// New makes a masker. key must be unknown to clients, or a number would confirm a guess at a
// password. It is asked for only once a secret is found.
func New(key func() []byte, exempt func(name string) bool) *Masker {
	return &Masker{key: key, exempt: exempt}
}

// Covers reports whether a file by this name is masked. The empty name is text that is no file.
func (m *Masker) Covers(name string) bool { return m != nil && (name == "" || !m.exempt(name)) }

// Secret is one secret of a text.
type Secret struct {
	secret.Span
	// Placeholder stands for it.
	Placeholder string

	number int
	layout layout
	lines  []line
}

// line is the part of a secret that one placeholder stands for.
type line struct {
	start, end int64
	// stored is its bytes, which need not be valid in their encoding, and value is those as UTF-8.
	stored, value []byte
}

// Find gives the secrets of a whole text.
func (m *Masker) Find(name string, raw []byte) Set {
	if !m.Covers(name) {
		return nil
	}
	spans := secret.Find(name, raw)
	if len(m.known) > 0 {
		spans = secret.Merge(append(spans, m.findKnown(raw)...))
	}
	if len(spans) == 0 {
		return nil
	}
	set, _ := m.describe(name, spans, bytes.NewReader(raw), int64(len(raw))) // memory does not fail
	return set
}

// FindIn is Find for a text that is too large to hold.
func (m *Masker) FindIn(name string, raw io.ReaderAt, size int64) (Set, error) {
	if !m.Covers(name) {
		return nil, nil
	}
	spans, err := secret.FindIn(name, raw, size)
	if err != nil || len(spans) == 0 {
		return nil, err
	}
	return m.describe(name, spans, raw, size)
}

// Text masks text that is no file, such as a commit message.
func (m *Masker) Text(text string) string {
	raw := []byte(text)
	if set := m.Find("", raw); set != nil {
		return string(set.Apply(raw))
	}
	return text
}

func (m *Masker) describe(name string, spans []secret.Span, raw io.ReaderAt, size int64) (Set, error) {
	set := make(Set, len(spans))
	values := map[int][]byte{}
	for i, span := range spans {
		from := max(span.Start-2, 0)
		around := make([]byte, min(span.End+2, size)-from)
		if _, err := io.ReadFull(io.NewSectionReader(raw, from, int64(len(around))), around); err != nil {
			return nil, err
		}
		value := around[span.Start-from : span.End-from]
		s := Secret{Span: span, number: m.number(name, i, value), layout: layoutOf(span, value, around)}
		for other, taken := values[s.number]; taken && !bytes.Equal(other, value); other, taken = values[s.number] {
			s.number++
		}
		values[s.number] = value
		s.Placeholder = fmt.Sprintf("%s%s:%d>", Prefix, span.Kind, s.number)
		s.lines = splitLines(value, span.Start, s.layout)
		set[i] = s
	}
	return set, nil
}

// number has six digits. Equal values share one only within a run of secrets in one file, or a
// client could write a whole dictionary beside a password and see which word gets its number.
func (m *Masker) number(name string, index int, value []byte) int {
	const run = 32
	digest := hmac.New(sha256.New, m.key())
	fmt.Fprintf(digest, "%s\x00%d\x00", name, index/run)
	digest.Write(value)
	return 100_000 + int(binary.BigEndian.Uint64(digest.Sum(nil))%900_000)
}

// splitLines leaves out the indentation and the quotes between a secret's lines, so that YAML and
// source code still parse with it masked.
func splitLines(value []byte, start int64, in layout) (lines []line) {
	narrow := in.narrow(value)
	for at := 0; at < len(narrow); {
		length := bytes.IndexAny(narrow[at:], "\r\n")
		if length < 0 {
			length = len(narrow) - at
		}
		from, to := at, at+length
		if from > 0 {
			from += len(lineOpening().Find(narrow[from:to]))
		}
		if to < len(narrow) {
			to -= len(lineClosing().Find(narrow[from:to]))
		}
		if from < to {
			from, to = from*in.width(), to*in.width()
			lines = append(lines, line{start + int64(from), start + int64(to), value[from:to], in.decode(value[from:to])})
		}
		at += length + 1
	}
	return lines
}
