package git

import (
	"cmp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
)

// shownObject is an object as a client may see it. It has no ID: that of a file, or of a folder, would
// confirm a guess at a denied file or a masked secret.
type shownObject struct {
	kind plumbing.ObjectType
	// content is masked. A folder has tree in its place.
	content []byte
	tree    store.Tree
}

// object reads REV, REV:PATH, :PATH or :STAGE:PATH.
func (r *repository) object(operand string) (shownObject, error) {
	revision, name, hasPath := strings.Cut(operand, ":")
	if !hasPath {
		return r.commitOrTag(revision)
	}
	stage := uint8(0)
	if revision == "" && strings.HasPrefix(name, "/") {
		return shownObject{}, command.Unsupported("the revision :/TEXT", "use git log --grep")
	} else if revision == "" && len(name) > 1 && name[1] == ':' && '0' <= name[0] && name[0] <= '3' {
		stage, name = name[0]-'0', name[2:]
	}
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		name = strings.Repeat("../", depth(r.folder)) + name
	}
	name = r.Locate(cmp.Or(name, "."))
	if revision != "" {
		return r.committed(revision, name)
	}
	file, err := r.Git.StagedFile(r.Ctx, r.view, name, stage)
	return r.blob(file.Read, err)
}

func (r *repository) blob(read func() ([]byte, error), notFound error) (shownObject, error) {
	if err := cmp.Or(r.Use("fs_read"), notFound); err != nil {
		return shownObject{}, err
	}
	content, err := read()
	return shownObject{kind: plumbing.BlobObject, content: content}, err
}

func (r *repository) committed(revision, name string) (shownObject, error) {
	checkout, err := r.Git.Open(r.view, name)
	if err != nil {
		return shownObject{}, err
	}
	id, err := checkout.History.Resolve(r.Ctx, revision)
	if err != nil {
		return shownObject{}, err
	}
	commit, err := checkout.Store.Commit(id)
	if err != nil {
		return shownObject{}, err
	}
	if entry, _ := checkout.Store.Lookup(commit.TreeHash, checkout.Scope); entry.Mode == filemode.Dir && !checkout.Files().DeniedFolder(checkout.Scope) {
		tree, err := checkout.Store.Tree(entry.ID)
		return shownObject{kind: plumbing.TreeObject, tree: tree}, cmp.Or(r.Use("fs_list"), err)
	}
	file, err := r.Git.FileAt(r.Ctx, r.view, name, revision)
	return r.blob(file.Read, err)
}

func (r *repository) commitOrTag(revision string) (shownObject, error) {
	id, err := r.History.Resolve(r.Ctx, revision)
	if err != nil {
		return shownObject{}, err
	}
	if ref, err := r.History.FindRef(revision); err == nil && !ref.ID.IsZero() {
		id = ref.ID // an annotated tag is itself meant, and Resolve has shown that it leads to a commit
	}
	kind, raw, err := r.Store.Read(id)
	lines := strings.Split(r.Files().Masker().Text(string(raw)), "\n")
	for i, line := range lines {
		lines[i] = history.Printable(line)
	}
	return shownObject{kind: kind, content: []byte(strings.Join(lines, "\n"))}, err
}

// showFiles is git show REV:PATH.
func (r *repository) showFiles() error {
	for _, operand := range r.Args {
		found, err := r.object(operand)
		if err != nil {
			return err
		}
		if found.kind == plumbing.TreeObject {
			r.Out.Line("tree " + operand + "\n")
		}
		for inner := range found.tree.All() {
			r.Out.Line(text.QuotePath(string(inner.Name)) + map[bool]string{true: "/"}[inner.Mode == filemode.Dir])
		}
		r.Out.Bytes(found.content)
	}
	return nil
}

func catFile(r *repository) error {
	if len(r.Flags)+len(r.Args) != 2 || len(r.Args) == 0 {
		return &command.Failure{Status: 129, Message: "usage: git cat-file (-p | -t | -s | -e | TYPE) OBJECT"}
	}
	operand := r.Args[len(r.Args)-1]
	if len(r.Args) == 2 && r.Args[0] == "commit" && !strings.Contains(operand, ":") {
		operand += "^{commit}"
	}
	found, err := r.object(operand)
	_, isID := store.ParseID(operand)
	switch {
	case r.Has("e") && isID && fault.Is(err, fault.NotFound):
		r.Call.Status = 1
	case err != nil:
		return err
	case r.Has("e"):
	case r.Has("t"):
		r.Out.Line(found.kind.String())
	case r.Has("s"):
		r.Out.Printf("%d\n", len(found.content)+len(found.tree))
	case found.kind == plumbing.TreeObject:
		return command.Unsupported("git cat-file of a folder, which is a list of hashes,", "use git show REV:FOLDER, or git ls-tree -r --name-only")
	case len(r.Args) == 2 && r.Args[0] != found.kind.String():
		return command.Failf("fatal: %s is a %s", text.QuotePath(r.Args[1]), found.kind)
	default:
		r.Out.Bytes(found.content)
	}
	return nil
}
