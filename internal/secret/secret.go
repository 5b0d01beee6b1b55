// Package secret finds credentials in bytes, by their look and by the names that they are given.
//
// One pass hashes every four bytes into a table of triggers (prefilter.go). A trigger starts a rule
// at its place: a provider's token format (tokens.go), a private key (keys.go), a URL or a command
// line (urls.go), or a secret-like name (names.go), whose value is located by assign.go, read by
// literals.go and weighed by values.go. No rule looks further than a fixed distance from its trigger, so a sliding window
// gives the same spans as the whole content.
package secret

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"path"
	"slices"
)

// Kind says what a secret is. It is short and matches [a-z0-9-]+.
type Kind string

// The kinds that name no provider.
const (
	kindPassword   Kind = "password"
	kindSecret     Kind = "secret"
	kindToken      Kind = "token"
	kindKey        Kind = "key"
	kindAuth       Kind = "authorization"
	kindCookie     Kind = "cookie"
	kindSignature  Kind = "signature"
	kindPrivateKey Kind = "private-key"
)

func (k Kind) generic() bool {
	return k == kindPassword || k == kindSecret || k == kindToken || k == kindKey || k == kindAuth || k == kindCookie || k == kindSignature
}

// Span is the place of one secret's value, in bytes. It may cover several lines, and then neither
// starts nor ends with a line break.
type Span struct {
	Start, End int64
	Kind       Kind
}

const (
	behind = 16 << 10  // how far back from its trigger a rule may look
	ahead  = 256 << 10 // and how far forward
	stride = 1 << 20   // how far FindIn's window moves at a time
)

// Find gives the secrets in content, sorted and not overlapping. name is a slash path, or "" for
// text that is no file; it only tells lock files from others.
func Find(name string, content []byte) []Span {
	s := newScanner(name)
	s.scan(content, 0, len(content))
	spans := s.spans
	if orders := wideOrders(content); orders != 0 {
		wide, _ := findWide(name, bytes.NewReader(content), int64(len(content)), orders, stride) // memory does not fail
		spans = append(spans, wide...)
	}
	return merge(spans)
}

// FindIn is Find for the first size bytes of r. It holds under 4 MiB of them at a time.
func FindIn(name string, r io.ReaderAt, size int64) ([]Span, error) {
	return findIn(name, r, size, stride)
}

// findIn needs a step that is a multiple of 8, for wideOrders.
func findIn(name string, r io.ReaderAt, size int64, step int) ([]Span, error) {
	var orders byteOrder
	spans, err := slide(name, size, step, func(into []byte, at int64) error {
		err := readFull(r, into, at)
		orders |= wideOrders(into)
		return err
	})
	if err != nil {
		return nil, err
	}
	wide, err := findWide(name, r, size, orders, step)
	if err != nil {
		return nil, err
	}
	return merge(append(spans, wide...)), nil
}

func readFull(r io.ReaderAt, into []byte, at int64) error {
	_, err := io.ReadFull(io.NewSectionReader(r, at, int64(len(into))), into)
	return err
}

// slide scans size bytes through a window, which fill supplies in order.
func slide(name string, size int64, step int, fill func(into []byte, at int64) error) ([]Span, error) {
	s := newScanner(name)
	window := make([]byte, 0, max(0, min(size, int64(behind+step+ahead))))
	for from := 0; ; {
		held := len(window)
		window = window[:max(0, min(int64(cap(window)), size-s.base))]
		if err := fill(window[held:], s.base+int64(held)); err != nil {
			return nil, err
		}
		if s.base+int64(len(window)) >= size {
			s.scan(window, from, len(window))
			return s.spans, nil
		}
		s.scan(window, from, behind+step)
		window, from = window[:copy(window, window[step:])], behind
		s.shift(step)
	}
}

// byteOrder is a set of UTF-16's byte orders.
type byteOrder uint8

const (
	littleEndian byteOrder = 1 << iota
	bigEndian
)

// wideOrders gives the orders in which b holds four printable ASCII characters as UTF-16. A mark is
// not asked for: a client can name the encoding, and PowerShell appends UTF-16 to any file.
func wideOrders(b []byte) (orders byteOrder) {
	if bytes.IndexByte(b, 0) < 0 {
		return 0
	}
	printable := func(units uint64) bool {
		return units&0xFF80FF80FF80FF80 == 0 && (units+0x0060006000600060)&0x0080008000800080 == 0x0080008000800080
	}
	for ; len(b) >= 8; b = b[8:] {
		if printable(binary.LittleEndian.Uint64(b)) {
			orders |= littleEndian
		} else if printable(binary.BigEndian.Uint64(b)) {
			orders |= bigEndian
		}
	}
	return orders
}

// findWide scans r as UTF-16, with each code unit narrowed to one byte.
func findWide(name string, r io.ReaderAt, size int64, orders byteOrder, step int) ([]Span, error) {
	var all []Span
	for low, order := range [...]byteOrder{littleEndian, bigEndian} {
		if orders&order == 0 {
			continue
		}
		raw := make([]byte, min(size, 64<<10))
		spans, err := slide(name, size/2, step, func(into []byte, at int64) error {
			for len(into) > 0 {
				n := min(len(into), len(raw)/2)
				if err := readFull(r, raw[:2*n], 2*at); err != nil {
					return err
				}
				for i := range n {
					into[i] = raw[2*i+low]
					if raw[2*i+1-low] != 0 {
						into[i] = 0xFF
					}
				}
				into, at = into[n:], at+int64(n)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, span := range spans {
			all = append(all, Span{2 * span.Start, 2 * span.End, span.Kind})
		}
	}
	return all, nil
}

// merge sorts spans and joins those that overlap. A provider's kind wins over a generic one.
func merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, span := range spans {
		if len(merged) == 0 || span.Start >= merged[len(merged)-1].End {
			merged = append(merged, span)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, span.End)
		if last.Kind.generic() && !span.Kind.generic() {
			last.Kind = span.Kind
		}
	}
	return merged
}

// isLockFile reports whether a package manager writes this file. It pairs the names of packages,
// such as js-tokens, with hashes.
func isLockFile(name string) bool {
	switch path.Base(name) {
	case "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.lock", "go.sum", "go.work.sum",
		"Cargo.lock", "Gemfile.lock", "composer.lock", "poetry.lock", "Pipfile.lock", "uv.lock", "pdm.lock", "pixi.lock", "conda-lock.yml",
		"packages.lock.json", "gradle.lockfile", "mix.lock", "pubspec.lock", "Podfile.lock", "Package.resolved", "flake.lock",
		"Chart.lock", ".terraform.lock.hcl", "MODULE.bazel.lock":
		return true
	}
	return false
}
