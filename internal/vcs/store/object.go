package store

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/fault"
)

// rawObject is an object's type and inflated content.
type rawObject struct {
	kind plumbing.ObjectType
	data []byte
}

// isWhole reports whether a type is an object's own, and not that of a delta.
func isWhole(kind plumbing.ObjectType) bool {
	return kind >= plumbing.CommitObject && kind <= plumbing.TagObject
}

// encoded hands content to go-git's decoders, with the ID that MemoryObject would compute again.
type encoded struct {
	plumbing.MemoryObject
	id plumbing.Hash
}

func (e *encoded) Hash() plumbing.Hash { return e.id }

func encode(kind plumbing.ObjectType, id plumbing.Hash, data []byte) *encoded {
	e := &encoded{id: id}
	e.SetType(kind)
	_, _ = e.Write(data) // it only appends
	return e
}

func (s *Store) readAs(want plumbing.ObjectType, id plumbing.Hash) ([]byte, error) {
	kind, data, err := s.Read(id)
	if err == nil && kind != want {
		return nil, fault.New(fault.InvalidArgument, "object %.7s is a %s, not a %s", id, kind, want)
	}
	return data, err
}

// Blob returns a file's content.
func (s *Store) Blob(id plumbing.Hash) ([]byte, error) { return s.readAs(plumbing.BlobObject, id) }

// BlobWithin is Blob for a caller with a lower limit than MaxObjectSize. A larger file is not read.
func (s *Store) BlobWithin(id plumbing.Hash, limit int64) ([]byte, error) {
	if size, err := s.Size(id); err == nil && size > limit {
		return nil, fault.New(fault.TooLarge, "the file is over %d MiB", limit>>20)
	}
	return s.Blob(id)
}

// Peel follows annotated tags, and returns the first object that is not one.
func (s *Store) Peel(id plumbing.Hash) (plumbing.Hash, plumbing.ObjectType, error) {
	const maxTagChain = 32
	for range maxTagChain {
		kind, data, err := s.Read(id)
		if err != nil || kind != plumbing.TagObject {
			return id, kind, err
		}
		header, _, _ := bytes.Cut(data, []byte("\n\n"))
		var tag object.Tag
		if tag.Decode(encode(kind, id, header)) != nil {
			break
		}
		id = tag.Target
	}
	return plumbing.ZeroHash, plumbing.InvalidObject, Malformed(id)
}

// Commit reads a commit, with its message masked and without its signature and extra headers. At a
// shallow clone's boundary it has no parents, as in git. It has no storer, so only its fields may be used.
func (s *Store) Commit(id plumbing.Hash) (*object.Commit, error) {
	raw, err := s.readAs(plumbing.CommitObject, id)
	if err != nil {
		return nil, err
	}
	commit, err := decodeCommit(id, raw)
	if err != nil {
		return nil, Malformed(id)
	}
	commit.Message = s.masker.Load().Text(commit.Message)
	if s.state.Load().shallow[id] {
		commit.ParentHashes = nil
	}
	return commit, nil
}

// decodeCommit gives go-git only the headers that are used. It joins the lines of any other, such as
// gpgsig, in quadratic time, and a hostile commit can have millions.
func decodeCommit(id plumbing.Hash, raw []byte) (*object.Commit, error) {
	header, message, _ := bytes.Cut(raw, []byte("\n\n"))
	used := make([]byte, 0, 512)
	for line := range bytes.Lines(header) {
		if !bytes.HasPrefix(line, []byte("tree ")) && !bytes.HasPrefix(line, []byte("parent ")) {
			break
		}
		used = append(used, line...)
	}
	for _, label := range []string{"author ", "committer ", "encoding "} {
		if line := headerLine(header, label); line != nil {
			used = append(append(used, line...), '\n')
		}
	}
	commit := &object.Commit{}
	if err := commit.Decode(encode(plumbing.CommitObject, id, used)); err != nil {
		return nil, err
	}
	commit.Message = string(message)
	mendSignature(&commit.Author)
	mendSignature(&commit.Committer)
	return commit, nil
}

// mendSignature makes a malformed ident read as it does in git. split_ident_line (ident.c) ends the
// name at the first "<" where go-git takes the last, and git shows a missing date as the epoch.
func mendSignature(who *object.Signature) {
	name, rest, repeated := strings.Cut(who.Name, "<")
	if repeated {
		who.Email, _, _ = strings.Cut(rest+"<"+who.Email, ">")
	}
	who.Name = strings.TrimSpace(name)
	if who.When.IsZero() {
		who.When = time.Unix(0, 0).UTC()
	}
}

// Node is what a history walk needs of a commit.
type Node struct {
	ID, Tree plumbing.Hash
	// Parents is empty at a shallow clone's boundary, as in git.
	Parents []plumbing.Hash
	// Time is the committer's, in Unix seconds.
	Time int64
	// Shallow is set if the commit has parents that the clone left out.
	Shallow bool
}

// Node reads a commit from the commit-graph if that is in use and has it, and else from its object.
func (s *Store) Node(id plumbing.Hash) (*Node, error) {
	now := s.state.Load()
	if node, err := now.graph.node(id); node != nil || err != nil {
		return node, err
	}
	raw, err := s.readAs(plumbing.CommitObject, id)
	if err != nil {
		return nil, err
	}
	node, ok := scanNode(id, raw)
	if !ok {
		return nil, Malformed(id)
	}
	if len(node.Parents) > 0 && now.shallow[id] {
		node.Parents, node.Shallow = nil, true
	}
	return node, nil
}

// scanNode picks out the fields that parse_commit_buffer (commit.c) does. A walk reads every commit
// and shows few, so it skips the full decoder: see BenchmarkCommit. go-git is its oracle in FuzzObjects.
func scanNode(id plumbing.Hash, raw []byte) (*Node, bool) {
	tree, rest, ok := cutIDLine(raw, "tree ")
	if !ok {
		return nil, false
	}
	node := &Node{ID: id, Tree: tree}
	for bytes.HasPrefix(rest, []byte("parent ")) {
		var parent plumbing.Hash
		parent, rest, ok = cutIDLine(rest, "parent ")
		if !ok {
			return nil, false
		}
		node.Parents = append(node.Parents, parent)
	}
	line := headerLine(rest, "committer ")
	digits, _, _ := bytes.Cut(bytes.TrimSpace(line[bytes.LastIndexByte(line, '>')+1:]), []byte{' '})
	node.Time, _ = strconv.ParseInt(string(digits), 10, 64)
	return node, true
}

// headerLine returns the first line before the message that starts with label, or nil.
func headerLine(raw []byte, label string) []byte {
	for len(raw) > 0 && raw[0] != '\n' {
		var line []byte
		line, raw, _ = bytes.Cut(raw, []byte{'\n'})
		if bytes.HasPrefix(line, []byte(label)) {
			return line
		}
	}
	return nil
}

func cutIDLine(data []byte, label string) (id plumbing.Hash, rest []byte, ok bool) {
	line, rest, _ := bytes.Cut(data, []byte{'\n'})
	digits, labelled := bytes.CutPrefix(line, []byte(label))
	id, ok = ParseID(digits)
	return id, rest, ok && labelled
}
