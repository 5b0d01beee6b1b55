package mask

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strconv"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// Vault holds the secrets of the files that one call has read, so that its writes can put them
// back. It is safe for concurrent use, and the nil Vault keeps nothing.
type Vault struct {
	mu      sync.Mutex
	secrets map[int]Secret
	// literals are texts of a placeholder's form that a file really holds, as a manual may.
	literals map[string]bool
}

// Keep adds the secrets of a file.
func (v *Vault) Keep(set Set) {
	if v == nil || len(set) == 0 {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.secrets == nil {
		v.secrets = map[int]Secret{}
	}
	for _, s := range set {
		v.secrets[s.number] = s
	}
}

// KeepLiterals notes what only looks like a placeholder in a text that was read, so that it may be
// written again. Call it after Keep.
func (v *Vault) KeepLiterals(shown []byte) {
	if v == nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, in := range layoutsIn(shown) {
		for _, literal := range placeholder().FindAll(in.narrow(shown), -1) {
			if v.literals == nil {
				v.literals = map[string]bool{}
			}
			v.literals[string(literal)] = true
		}
	}
}

// carried is a placeholder in text that is to be written.
type carried struct {
	start, end int
	layout     layout
	secret     Secret
}

// Restore gives the bytes to store for text that a client wrote in place of before. It fails rather
// than store a placeholder, or store a secret where it would no longer be masked.
func (v *Vault) Restore(m *Masker, name string, before, after []byte) ([]byte, error) {
	if m == nil {
		return after, nil
	}
	raw, restored, err := v.fill(before, after)
	if err != nil || restored == nil {
		return raw, err
	}
	if exposed, is := restored.Exposed(m.Find(name, raw)); is {
		return nil, ErrExposed(exposed)
	}
	return raw, nil
}

func (v *Vault) fill(before, after []byte) (raw []byte, restored Set, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var all []carried
	for _, in := range layoutsIn(after) {
		found, err := v.find(in, before, after)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, found...)
	}
	if shifted := v.findShifted(after); len(shifted) > 0 {
		// One byte off, each byte order reads as the other.
		all = append(shifted, slices.DeleteFunc(all, func(c carried) bool { return c.layout != c.secret.layout && overlapsAny(c, shifted) })...)
	}
	if len(all) == 0 {
		return after, nil, nil
	}
	slices.SortFunc(all, byStart)
	return fillIn(after, all)
}

// HasSecrets reports whether any has been kept.
func (v *Vault) HasSecrets() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(v.secrets) > 0
}

// Reveal gives text as a program in the sandbox needs it, with the kept secrets in their places. It
// fails for a placeholder that is unknown or cut.
func (v *Vault) Reveal(shown []byte) ([]byte, error) {
	raw, _, err := v.fill(shown, shown)
	return raw, err
}

// ErrExposed is the error for a change after which a secret would be readable.
func ErrExposed(s Secret) error {
	return fault.New(fault.Denied, "%s would no longer be masked", s.Placeholder).
		WithHint("keep it a whole value under a name that says it is secret, with a key's BEGIN line; or remove it, or ask the user to make this change")
}

func (v *Vault) find(in layout, before, after []byte) (found []carried, err error) {
	narrow := in.narrow(after)
	if len(v.secrets) == 0 && !bytes.Contains(narrow, []byte(Prefix)) {
		return nil, nil
	}
	for _, at := range numbered().FindAllSubmatchIndex(narrow, -1) {
		number, _ := strconv.Atoi(string(narrow[at[2]:at[3]])) // one that is too long names nothing
		whole := string(narrow[at[0]:at[1]])
		if s, known := v.secrets[number]; known {
			found = append(found, carried{at[0] * in.width(), at[1] * in.width(), in, s})
		} else if placeholder().MatchString(whole) && !v.literals[whole] {
			return nil, fault.New(fault.Stale, "%s stands for no secret that this file now holds", text.Clip(whole, 80)).
				WithHint("read the file again and use its own placeholders; to carry a secret to another file, use cp, mv or a pipe in one sh script")
		}
	}
	if len(v.secrets) > 0 && v.remnants(narrow) > v.remnants(in.narrow(before)) {
		return nil, fault.New(fault.InvalidArgument, "the new text has part of a secret's placeholder, which cannot be put back").
			WithHint("keep each %sKIND:N> whole, or remove all of it", Prefix)
	}
	return found, nil
}

// findShifted gives, in order, the wide placeholders that do not start on a code unit's border. In a text
// that mixes layouts, a narrower placeholder before them has moved them there.
func (v *Vault) findShifted(shown []byte) (found []carried) {
	kept := map[layout]bool{}
	for _, s := range v.secrets {
		kept[s.layout] = true
	}
	for in := range kept {
		for shift := 1; len(kept) > 1 && shift < min(in.width(), len(shown)); shift++ {
			narrow := in.narrow(shown[shift:])
			for _, at := range numbered().FindAllSubmatchIndex(narrow, -1) {
				number, _ := strconv.Atoi(string(narrow[at[2]:at[3]])) // one that is too long names nothing
				if s, known := v.secrets[number]; known && s.layout == in {
					found = append(found, carried{shift + at[0]*in.width(), shift + at[1]*in.width(), in, s})
				}
			}
		}
	}
	slices.SortFunc(found, byStart)
	return found
}

func byStart(a, b carried) int { return cmp.Compare(a.start, b.start) }

func overlapsAny(c carried, sorted []carried) bool {
	next := sort.Search(len(sorted), func(i int) bool { return sorted[i].end > c.start })
	return next < len(sorted) && sorted[next].start < c.end
}

// remnants counts the pieces of placeholders outside whole ones.
func (v *Vault) remnants(narrow []byte) (count int) {
	for _, piece := range remnant().FindAll(numbered().ReplaceAll(narrow, []byte{' '}), -1) {
		number, err := strconv.Atoi(string(piece))
		if _, known := v.secrets[number]; err == nil && known || piece[0] == '<' {
			count++
		}
	}
	return count
}

// fillIn replaces each placeholder, and gives the secrets where they then stand.
func fillIn(shown []byte, all []carried) (raw []byte, restored Set, err error) {
	// open is a secret of which some lines are still to come.
	var open Secret
	next, at := 0, 0
	for _, c := range all {
		if next > 0 && c.secret.number != open.number || c.start < at {
			break
		}
		raw = append(raw, shown[at:c.start]...)
		if next == 0 {
			open = c.secret
			open.Start = int64(len(raw))
		}
		stored := open.lines[next].stored
		if c.layout != open.layout {
			stored = c.layout.encode(open.lines[next].value)
		}
		raw, at = append(raw, stored...), c.end
		next = (next + 1) % len(open.lines)
		if next == 0 {
			open.End = int64(len(raw))
			restored = append(restored, open)
		}
	}
	if next > 0 || at != all[len(all)-1].end {
		return nil, nil, fault.New(fault.InvalidArgument, "%s has %d lines, and the new text has only some", open.Placeholder, len(open.lines)).
			WithHint("keep all of its lines, or remove all")
	}
	return append(raw, shown[at:]...), restored, nil
}

// SameSecret reports whether a placeholder stands for a kept secret that equals another.
func (v *Vault) SameSecret(other string, s Secret) bool {
	found := numbered().FindStringSubmatch(other)
	if found == nil {
		return false
	}
	number, _ := strconv.Atoi(found[1]) // one that is too long names nothing
	v.mu.Lock()
	defer v.mu.Unlock()
	kept, known := v.secrets[number]
	return known && slices.EqualFunc(kept.lines, s.lines, func(a, b line) bool { return bytes.Equal(a.value, b.value) })
}
