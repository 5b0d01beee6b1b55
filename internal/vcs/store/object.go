package store

import (
	"bytes"
	"strconv"
	"time"

	"paddock/internal/fault"
)

// Kind is an object's type.
type Kind uint8

// The kinds, numbered as packs number them.
const (
	KindCommit Kind = 1 + iota
	KindTree
	KindBlob
	KindTag
)

var kindNames = [...]string{KindCommit: "commit", KindTree: "tree", KindBlob: "blob", KindTag: "tag"}

func (k Kind) String() string { return kindNames[k] }

func (s *Store) readAs(want Kind, id ID) ([]byte, error) {
	kind, data, err := s.Read(id)
	if err == nil && kind != want {
		return nil, fault.New(fault.InvalidArgument, "object %.7s is a %s, not a %s", id, kind, want)
	}
	return data, err
}

// Blob returns a file's content.
func (s *Store) Blob(id ID) ([]byte, error) { return s.readAs(KindBlob, id) }

// BlobWithin is Blob for a caller with a lower limit than MaxObjectSize. A larger file is not read.
func (s *Store) BlobWithin(id ID, limit int64) ([]byte, error) {
	if size, err := s.Size(id); err == nil && size > limit {
		return nil, fault.New(fault.TooLarge, "the file is over %d MiB", limit>>20)
	}
	return s.Blob(id)
}

// Peel follows annotated tags, and returns the first object that is not one.
func (s *Store) Peel(id ID) (ID, Kind, error) {
	const maxTagChain = 32
	for range maxTagChain {
		kind, data, err := s.Read(id)
		if err != nil || kind != KindTag {
			return id, kind, err
		}
		target, ok := ParseID(Header(data, "object"))
		if !ok {
			break
		}
		id = target
	}
	return ID{}, 0, unreadable(id, errCorrupt)
}

// Commit is what a walk needs of a commit. The rest is parsed from Raw on demand.
type Commit struct {
	ID, Tree ID
	// Parents is empty at a shallow clone's edge, as it is to git.
	Parents []ID
	// Time is the committer's, in Unix seconds.
	Time int64
	// Shallow is set if the commit has parents that the clone left out.
	Shallow bool
	Raw     []byte

	onlyParent [1]ID // spares most commits a second allocation
}

// Commit reads a commit.
func (s *Store) Commit(id ID) (*Commit, error) {
	raw, err := s.readAs(KindCommit, id)
	if err != nil {
		return nil, err
	}
	commit, ok := parseCommit(id, raw)
	if !ok {
		return nil, unreadable(id, errCorrupt)
	}
	if len(commit.Parents) > 0 && s.state.Load().shallow[id] {
		commit.Parents, commit.Shallow = nil, true
	}
	return commit, nil
}

func parseCommit(id ID, raw []byte) (*Commit, bool) {
	commit := &Commit{ID: id, Raw: raw}
	commit.Parents = commit.onlyParent[:0]
	tree, rest, ok := cutIDLine(raw, "tree ")
	if !ok {
		return nil, false
	}
	commit.Tree = tree
	for bytes.HasPrefix(rest, []byte("parent ")) {
		var parent ID
		parent, rest, ok = cutIDLine(rest, "parent ")
		if !ok {
			return nil, false
		}
		commit.Parents = append(commit.Parents, parent)
	}
	commit.Time, _ = signatureTime(Header(rest, "committer"))
	return commit, true
}

func cutIDLine(data []byte, label string) (id ID, rest []byte, ok bool) {
	line, rest, _ := bytes.Cut(data, []byte{'\n'})
	digits, labelled := bytes.CutPrefix(line, []byte(label))
	id, ok = ParseID(digits)
	return id, rest, ok && labelled
}

// Author is who wrote the change.
func (c *Commit) Author() Signature { return ParseSignature(Header(c.Raw, "author")) }

// Committer is who made the commit.
func (c *Commit) Committer() Signature { return ParseSignature(Header(c.Raw, "committer")) }

// Message is the subject and body, in the encoding that the commit's "encoding" header names.
func (c *Commit) Message() []byte {
	_, message, _ := bytes.Cut(c.Raw, []byte("\n\n"))
	return message
}

// Header returns the first line of a raw commit's or tag's header, or nil.
func Header(raw []byte, name string) []byte {
	for len(raw) > 0 && raw[0] != '\n' {
		var line []byte
		line, raw, _ = bytes.Cut(raw, []byte{'\n'})
		if len(line) > len(name) && line[len(name)] == ' ' && string(line[:len(name)]) == name {
			return line[len(name)+1:]
		}
	}
	return nil
}

// Signature is a person and a time in that person's zone.
type Signature struct {
	Name, Email string
	When        time.Time
}

// ParseSignature reads "Name <email> seconds +hhmm". What is malformed is left zero.
func ParseSignature(line []byte) Signature {
	name, rest, _ := bytes.Cut(line, []byte{'<'})
	email, _, _ := bytes.Cut(rest, []byte{'>'})
	seconds, zone := signatureTime(line)
	hhmm, _ := strconv.Atoi(string(zone))
	return Signature{
		Name:  string(bytes.TrimSpace(name)),
		Email: string(email),
		When:  time.Unix(seconds, 0).In(time.FixedZone("", hhmm/100*3600+hhmm%100*60)),
	}
}

func signatureTime(line []byte) (seconds int64, zone []byte) {
	digits, zone, _ := bytes.Cut(bytes.TrimSpace(line[bytes.LastIndexByte(line, '>')+1:]), []byte{' '})
	seconds, _ = strconv.ParseInt(string(digits), 10, 64)
	return seconds, zone
}
