package update

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"io"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/index"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
	"paddock/internal/workspace/scratch"
)

const standInFolder = "work"

// copiedAt is the time of every copy, so that one which git has written stands out.
var copiedAt = time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)

// standIn is the working tree of one attempt at a command.
type standIn struct {
	*commanding
	sealed *hardened.Git
	tree   scratch.Tree
	stats  *checkout.Stats
	// copies has each path that git sees as it is, though it be absent. hidden are the entries that it does not.
	copies map[string]copied
	hidden map[string]bool
	// folders are those whose settings files have been copied.
	folders   map[string]bool
	untracked []string // sorted
	// grown counts what git would have missed without a copy.
	grown int
}

// copied is a real file at the time of its copy.
type copied struct {
	checkout.FileStat
	hash   text.Hash
	target string
	// shown is the masked text, where that is what was copied.
	shown []byte
}

func newStandIn(c *commanding) (*standIn, error) {
	sealed, err := hardened.New(c.ctx, c.runner.Launcher, c.runner.Finder, c.Store.Repo())
	if err != nil {
		return nil, err
	}
	s := &standIn{commanding: c, sealed: sealed, copies: map[string]copied{}, hidden: map[string]bool{}, folders: map[string]bool{}}
	s.tree, err = sealed.Folder.Tree(standInFolder)
	if err != nil {
		sealed.Close()
		return nil, err
	}
	err = s.tree.MakeFolder(cmp.Or(c.Scope, "."))
	if err == nil {
		err = c.beginDraft(sealed.InFolder(standInFolder), c.Logs...)
	}
	if err != nil {
		s.tree.Close()
		sealed.Close()
		return nil, err
	}
	s.stats = c.Files().Stats()
	for _, file := range c.Untracked {
		s.untracked = append(s.untracked, file.New.Path)
	}
	sort.Strings(s.untracked)
	return s, nil
}

func (s *standIn) close() {
	s.stats.Close()
	s.draft.Close()
	s.tree.Close()
	s.sealed.Close()
}

// layOut copies what is wanted, and hides every other entry.
func (s *standIn) layOut() error {
	if s.Reach == Refs {
		return nil
	}
	for _, name := range s.forced {
		if err := s.addNamed(name); err != nil {
			return err
		}
	}
	for _, name := range s.wanted {
		if err := s.add(name); err != nil {
			return err
		}
	}
	var hidden []string
	for _, entry := range s.Index.Entries {
		if _, seen := s.copies[entry.Path]; !seen && entry.Stage == 0 && !entry.SkipWorktree {
			hidden, s.hidden[entry.Path] = append(hidden, entry.Path), true
		}
	}
	return cmp.Or(s.git.SetEntries(s.movedSubmodules()), s.git.Hide(hidden))
}

// movedSubmodules are staged for git, which is never shown a submodule: each has a config of its own.
func (s *standIn) movedSubmodules() []change.Change {
	if s.Adds == 0 || s.Reach != Index {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Unstaged), func(file change.Change) bool {
		_, seen := s.copies[file.New.Path]
		return !seen || file.New.Mode != filemode.Submodule || file.New == file.Old
	})
}

// addNamed copies a file whether or not it is ignored. Of a folder it makes only the name.
func (s *standIn) addNamed(name string) error {
	for at := name; at != "." && at != ""; at = path.Dir(at) {
		if _, inside := s.Visible(at); inside && s.stats.Lstat(at).Kind == workspace.Folder {
			if err := cmp.Or(s.tree.MakeFolder(at), s.addSettings(at)); err != nil || at == name {
				return err
			}
			break
		}
	}
	if name == "" {
		return nil
	}
	return s.copy(name, true)
}

// add copies a path as Git knows it, with whatever stands in its way above or below.
func (s *standIn) add(name string) error {
	if _, seen := s.copies[name]; seen {
		return nil
	}
	if err := cmp.Or(s.ctx.Err(), s.copy(name, false)); err != nil {
		return err
	}
	var others []string
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		others = append(others, folder)
	}
	others = slices.DeleteFunc(others, func(folder string) bool { return !s.isKnown(folder) })
	for _, entry := range index.Below(s.Index.Entries, name) {
		others = append(others, entry.Path)
	}
	others = append(others, s.untracked[sort.SearchStrings(s.untracked, name+"/"):sort.SearchStrings(s.untracked, name+"0")]...)
	for _, other := range others {
		if err := s.copy(other, false); err != nil {
			return err
		}
	}
	return nil
}

func (s *standIn) isKnown(name string) bool {
	_, untracked := slices.BinarySearch(s.untracked, name)
	return untracked || s.Index.Find(name) != nil
}

// addSettings copies the ignore rules and attributes of a folder and those above it.
func (s *standIn) addSettings(folder string) error {
	for ; !s.folders[folder]; folder = path.Dir(folder) {
		s.folders[folder] = true
		for _, name := range []string{path.Join(folder, ".gitignore"), path.Join(folder, ".gitattributes")} {
			if s.stats.Lstat(name).Kind != workspace.Regular {
				continue
			}
			if err := s.copy(name, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// copy passes over what is closed, and an ignored file unless forced. git would overwrite one without a
// word, whereas the harvest refuses to.
func (s *standIn) copy(name string, forced bool) error {
	if _, seen := s.copies[name]; seen || !forced && !s.isKnown(name) || s.closed(name) != nil {
		return nil
	}
	file, entry := copied{FileStat: s.stats.Lstat(name)}, s.Index.Find(name)
	// git rm follows a link that has taken a folder's place.
	if file.Kind == workspace.Link && (s.Removes || s.Renames) && len(index.Below(s.Index.Entries, name)) > 0 {
		return nil
	}
	if file.Unreadable || file.Kind == workspace.Special || file.Kind == workspace.Folder && entry == nil {
		return nil
	}
	s.copies[name] = file
	s.grown++
	err := s.addSettings(path.Dir(name))
	switch {
	case err != nil:
	case file.Kind == workspace.Folder:
		err = s.tree.MakeFolder(name)
	case file.Kind == workspace.Link:
		file.target, err = s.Files().Readlink(name)
		if err == nil {
			err = s.tree.Link(name, file.target)
		}
	case file.Kind == workspace.Regular:
		err = s.copyContent(name, &file)
	}
	s.copies[name] = file
	return err
}

func (s *standIn) copyContent(name string, file *copied) error {
	opened, err := s.Files().Open(name)
	if err != nil {
		return err
	}
	defer opened.Close()
	var content io.Reader = opened
	if s.Patch != nil {
		file.shown, err = patching{s}.mask(name, opened)
		if err != nil {
			return err
		}
		content = bytes.NewReader(file.shown)
	}
	digest := sha256.New()
	err = s.tree.Write(name, io.TeeReader(content, digest), file.Mode&0o100 != 0, copiedAt)
	file.hash = text.Hash(digest.Sum(nil))
	return err
}

// withoutNamesBeyond drops the lines in which git sums a commit's files up, since some may lie beyond the workspace.
func (s *standIn) withoutNamesBeyond(output string) string {
	if s.Prefix == "" {
		return output
	}
	var lines strings.Builder
	for line := range strings.Lines(output) {
		_, name, isLocalChange := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if _, inside := s.Visible(name); !summaryLine.MatchString(line) && (!isLocalChange || inside) {
			lines.WriteString(line)
		}
	}
	return lines.String()
}
