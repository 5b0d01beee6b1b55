package store

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/workspace/gitdir"
)

// Ref is a name and the object that it leads to.
type Ref struct {
	// Name is the full name, such as "refs/heads/main" or "HEAD".
	Name string
	// Target is the ref that a symbolic ref ends at, else empty. A detached HEAD has none.
	Target string
	// ID is zero if the ref does not exist, or is HEAD on a branch with no commit yet.
	ID plumbing.Hash
}

type packedRefs struct {
	stamp gitdir.Stamp
	refs  []Ref // sorted by name
}

// Head reads HEAD.
func (s *Store) Head() (Ref, error) { return s.Ref("HEAD") }

// Ref reads a ref by its full name. One that is absent, or is no valid name, has a zero ID.
func (s *Store) Ref(name string) (Ref, error) {
	const maxSymbolicChain = 5
	ref := Ref{Name: name}
	for range maxSymbolicChain {
		if !ValidRefName(name) {
			return ref, nil
		}
		// Loose before packed, since `git pack-refs` removes the first only after writing the second.
		content, err := s.refHome(name).ReadFile(name)
		if errors.Is(err, fs.ErrPermission) {
			break
		}
		if err != nil {
			packed, err := s.packedRefs()
			if i, found := searchRefs(packed, name); found {
				ref.ID = packed[i].ID
			}
			return ref, err
		}
		if target, symbolic := bytes.CutPrefix(content, []byte("ref:")); symbolic {
			name = string(bytes.TrimSpace(target))
			ref.Target = name
			continue
		}
		if end := bytes.IndexAny(content, " \t\r\n"); end >= 0 {
			content = content[:end]
		}
		var ok bool
		ref.ID, ok = ParseID(content)
		if !ok {
			break
		}
		return ref, nil
	}
	return Ref{}, fault.New(fault.Unavailable, "the ref %s is broken or unreadable", text.QuotePath(ref.Name)).
		WithHint("check the repository with `git fsck`")
}

// ValidRefName follows git-check-ref-format for a full name. Outside refs/ only names like ORIG_HEAD
// pass, so that no other file of the metadata is ever read as a ref.
func ValidRefName(name string) bool {
	if !strings.HasPrefix(name, "refs/") {
		return strings.HasSuffix(name, "HEAD") && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return !strings.Contains(name, "..") && !strings.Contains(name, "@{") && !strings.HasSuffix(name, ".") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", r) })
}

func (s *Store) refHome(name string) gitdir.Dir {
	rest, shared := strings.CutPrefix(name, "refs/")
	if folder, _, _ := strings.Cut(rest, "/"); !shared || folder == "bisect" || folder == "worktree" || folder == "rewritten" {
		return s.repo.Private()
	}
	return s.repo.Common()
}

// Refs lists the refs below a folder such as "refs/heads/", sorted by name. Like git, it leaves out
// broken ones.
func (s *Store) Refs(prefix string) ([]Ref, error) {
	refs := s.looseRefs(nil, strings.TrimSuffix(prefix, "/"))
	packed, err := s.packedRefs()
	if err != nil {
		return nil, err
	}
	first, _ := searchRefs(packed, prefix)
	for _, ref := range packed[first:] {
		if !strings.HasPrefix(ref.Name, prefix) {
			break
		}
		refs = append(refs, ref)
	}
	slices.SortStableFunc(refs, compareRefs)
	return slices.CompactFunc(refs, func(a, b Ref) bool { return a.Name == b.Name }), nil
}

func (s *Store) looseRefs(refs []Ref, folder string) []Ref {
	entries, _ := s.refHome(folder + "/").ReadDir(folder)
	for _, entry := range entries {
		name := folder + "/" + entry.Name()
		if entry.IsDir() {
			refs = s.looseRefs(refs, name)
		} else if ref, err := s.Ref(name); err == nil && !ref.ID.IsZero() {
			refs = append(refs, ref)
		}
	}
	return refs
}

func compareRefs(a, b Ref) int { return strings.Compare(a.Name, b.Name) }

func searchRefs(refs []Ref, name string) (int, bool) {
	return slices.BinarySearchFunc(refs, Ref{Name: name}, compareRefs)
}

func (s *Store) packedRefs() ([]Ref, error) {
	stamp := s.repo.Common().Stamp("packed-refs")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.packed != nil && s.packed.stamp.Holds(stamp) {
		return s.packed.refs, nil
	}
	content, err := s.repo.Common().ReadFile("packed-refs")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Unavailable, "cannot read the packed refs: %v", err)
	}
	var refs []Ref
	for line := range strings.Lines(string(content)) {
		digits, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if id, ok := ParseID(digits); ok && ValidRefName(name) {
			refs = append(refs, Ref{Name: name, ID: id})
		}
	}
	slices.SortFunc(refs, compareRefs)
	s.packed = &packedRefs{stamp, refs}
	return refs, nil
}

// LogEntry is one line of a reflog.
type LogEntry struct {
	Old, New plumbing.Hash
	Who      object.Signature
	Message  string
}

// Reflog returns a ref's moves, newest first. A ref with no log has none.
func (s *Store) Reflog(name string) []LogEntry {
	if !ValidRefName(name) {
		return nil
	}
	content, _ := s.refHome(name).ReadFile("logs/" + name)
	var entries []LogEntry
	for line := range bytes.Lines(content) {
		head, message, _ := bytes.Cut(text.TrimEOL(line), []byte{'\t'})
		fields := bytes.SplitN(head, []byte{' '}, 3)
		if len(fields) < 3 {
			continue
		}
		before, beforeOK := ParseID(fields[0])
		if after, ok := ParseID(fields[1]); ok && beforeOK {
			entry := LogEntry{Old: before, New: after, Message: s.masker.Load().Text(string(message))}
			entry.Who.Decode(fields[2])
			mendSignature(&entry.Who)
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	return entries
}

// Upstream returns the full name of the ref that a branch such as "main" tracks, or "". That ref
// need not exist.
func (s *Store) Upstream(branch string) string {
	settings := s.Config()
	remote, merges := settings.String("branch."+branch+".remote"), settings.Values("branch."+branch+".merge")
	if remote == "" || len(merges) == 0 {
		return ""
	}
	if remote == "." {
		return merges[0]
	}
	merge := plumbing.ReferenceName(merges[0])
	for _, fetch := range settings.Values("remote." + remote + ".fetch") {
		// Match and Dst panic on a refspec that does not validate, such as a negative one.
		if spec := config.RefSpec(fetch); spec.Validate() == nil && spec.Match(merge) {
			return spec.Dst(merge).String()
		}
	}
	return ""
}

// MaxBranchBytes bounds the name of a branch that a client gives.
const MaxBranchBytes = 200

// ValidBranchName reports whether a short name, which is not empty, can be a branch's.
func ValidBranchName(name string) bool {
	return len(name) <= MaxBranchBytes && name[0] != '-' && name != "HEAD" && name != "@" &&
		!strings.HasPrefix(name, "refs/") && ValidRefName("refs/heads/"+name)
}
