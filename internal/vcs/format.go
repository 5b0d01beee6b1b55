package vcs

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"

	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
)

// Patch is one file's part of a diff that `git apply` takes. It may be cut after any hunk.
type Patch struct {
	Header []byte
	Hunks  [][]byte
	// Resumed is the header for later hunks, once Header and the earlier ones have been applied.
	Resumed []byte
}

// Bytes is the whole patch.
func (p Patch) Bytes() []byte { return bytes.Join(append([][]byte{p.Header}, p.Hunks...), nil) }

// Patch renders the change as text, whatever Binary and Opaque say. It is empty for a withheld file.
func (l *Loaded) Patch(options patch.Options) Patch {
	return l.render(func(part *Loaded) Patch {
		hunks := patch.Unified(part.Before, part.After, options)
		p := Patch{Header: part.header(l.checkout.Store.Abbrev), Hunks: make([][]byte, len(hunks))}
		for i, hunk := range hunks {
			p.Hunks[i] = options.Render(hunk)
		}
		if len(hunks) > 0 {
			p.Header = append(p.Header, fileLine("--- ", "a/"+l.OldPath, part.Old)+fileLine("+++ ", "b/"+l.Path, part.New)...)
			p.Resumed = []byte(diffLine(l.Path, l.Path) + fileLine("--- ", "a/"+l.Path, part.New) + fileLine("+++ ", "b/"+l.Path, part.New))
		}
		return p
	})
}

// BinaryPatch renders the change in git's encoding for any bytes. It is empty for a withheld file.
func (l *Loaded) BinaryPatch() Patch {
	return l.render(func(part *Loaded) Patch {
		p := Patch{Header: part.header(plumbing.Hash.String)}
		if part.Old.ID != part.New.ID {
			p.Hunks = [][]byte{appendLiteral(appendLiteral([]byte("GIT binary patch\n"), part.After), part.Before)}
		}
		return p
	})
}

// render writes a change of type as git does: a deletion and then an addition, which must not be parted.
func (l *Loaded) render(format func(*Loaded) Patch) Patch {
	if l.Withheld != "" {
		return Patch{}
	}
	if l.Status() != 'T' {
		return format(l)
	}
	deletion, addition := *l, *l
	deletion.New, deletion.After = change.Side{Path: l.New.Path}, nil
	addition.Old, addition.Before = change.Side{Path: l.Old.Path}, nil
	return Patch{Header: append(format(&deletion).Bytes(), format(&addition).Bytes()...)}
}

func (l *Loaded) header(name func(plumbing.Hash) string) []byte {
	out := []byte(diffLine(l.OldPath, l.Path))
	sameMode := ""
	switch {
	case !l.Old.Exists():
		out = fmt.Appendf(out, "new file mode %06o\n", l.New.Mode)
	case !l.New.Exists():
		out = fmt.Appendf(out, "deleted file mode %06o\n", l.Old.Mode)
	case l.Old.Mode != l.New.Mode:
		out = fmt.Appendf(out, "old mode %06o\nnew mode %06o\n", l.Old.Mode, l.New.Mode)
	default:
		sameMode = fmt.Sprintf(" %06o", l.New.Mode)
	}
	if l.Status() == 'R' {
		out = fmt.Appendf(out, "similarity index %d%%\nrename from %s\nrename to %s\n", l.Similarity, text.QuotePath(l.OldPath), text.QuotePath(l.Path))
	}
	if l.Old.ID != l.New.ID {
		out = fmt.Appendf(out, "index %s..%s%s\n", name(l.Old.ID), name(l.New.ID), sameMode)
	}
	return out
}

func diffLine(before, after string) string {
	return "diff --git " + text.QuotePath("a/"+before) + " " + text.QuotePath("b/"+after) + "\n"
}

func fileLine(marker, name string, side change.Side) string {
	switch {
	case !side.Exists():
		return marker + "/dev/null\n"
	case strings.Contains(name, " "):
		return marker + text.QuotePath(name) + "\t\n" // the tab tells patch(1) where the name ends
	}
	return marker + text.QuotePath(name) + "\n"
}

// appendLiteral writes content deflated, in lines of base 85 that each start with their length.
func appendLiteral(out, content []byte) []byte {
	const (
		digits  = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
		perLine = 52
	)
	var deflated bytes.Buffer
	writer := zlib.NewWriter(&deflated)
	_, _ = writer.Write(content) // a bytes.Buffer cannot fail
	_ = writer.Close()
	out = fmt.Appendf(out, "literal %d\n", len(content))
	for deflated.Len() > 0 {
		var line [perLine]byte
		n := copy(line[:], deflated.Next(perLine))
		out = append(out, digits[9+n]) // A to Z, then a to z
		for at := 0; at < n; at += 4 {
			group := uint32(line[at])<<24 | uint32(line[at+1])<<16 | uint32(line[at+2])<<8 | uint32(line[at+3])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out = append(out, digits[group/unit%85])
			}
		}
		out = append(out, '\n')
	}
	return append(out, '\n')
}
