package command

import (
	"errors"
	"path"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// The functions here stage writes. An error that is a Failure has only the system's reason for its
// message, and any other is a refusal, which ends the script with nothing committed.

// target is what a name holds before it is written.
type target struct {
	name, rel string
	kind      workspace.Kind
	hash      text.Hash
	expected  text.HashPrefix
	// known says that nothing would be lost that the client has not seen.
	known bool
}

// target stats and hashes a name. It ignores a refusal by policy, which the transaction reports.
func (c *Call) target(name string, follow bool) (target, error) {
	t := target{name: c.Locate(name), known: true}
	entry, err := c.Stat(name, follow)
	switch {
	case errors.Is(err, ErrNotFolder) || name == "":
		return t, &Failure{Message: err.Error()}
	case err != nil:
		return t, nil
	}
	t.rel, t.kind = entry.Path.String(), entry.Kind
	if t.kind != workspace.Regular {
		return t, nil
	}
	file, err := c.View.Open(entry.Path)
	if err != nil {
		return t, err
	}
	defer file.Close()
	hash, _, err := file.Digest(c.Ctx)
	seen, _ := c.Host.Session.Seen(t.rel)
	// What a program or Git has written, no reply can have shown. The checkpoint has what was there.
	t.hash, t.expected, t.known = hash, hash.Prefix(), hash == seen || hash == c.own[t.rel] || c.landed.irrevocable
	if !t.known && c.Outside != nil {
		t.known = isIgnored(c.Script, t.rel) // as are the logs and databases of earlier runs, which no receipt names
	}
	return t, err
}

func isIgnored(s *Script, rel string) bool {
	ws := s.Host.Workspace
	if p, err := ws.ResolveEntry(rel); err != nil || !exists(ws, p) {
		return false // the script has moved it here
	}
	tree, err := ws.Snapshot(s.Ctx, workspace.WalkOptions{})
	if err != nil {
		return false
	}
	entry := tree.Find(rel) // an ignored folder is not entered
	return entry == nil || entry.Ignored
}

func exists(ws *workspace.Workspace, p workspace.Path) bool {
	info, err := ws.Stat(p)
	return err == nil && info.Kind != workspace.Absent
}

func (c *Call) unseen(t target) error {
	problem := fault.New(fault.Stale, "%s: no earlier reply has shown %s as it is now", c.Name, text.QuotePath(t.rel))
	return problem.WithHint("read it first, with cat or fs_read in a call of its own; sed -i, >> and mv to a new name need no read")
}

// checkParent fails as the system would for a name whose folder is not there.
func (c *Call) checkParent(name string) error {
	folder := path.Dir(strings.TrimRight(name, "/")) + "/"
	paths := c.use.paths
	_, err := c.Stat(folder, true)
	c.use.paths = paths
	if errors.Is(err, ErrMissing) || errors.Is(err, ErrNotFolder) {
		if _, refusal := c.View.Locate(c.Locate(name)); refusal != nil {
			return refusal
		}
		return &Failure{Message: err.Error()}
	}
	return nil
}

// Own records a version that the script may replace, since it holds nothing unseen.
func (s *Script) Own(rel string, version text.Hash) { s.own[rel] = version }

// WriteMode is how a write treats a file that exists.
type WriteMode uint8

const (
	// Replace needs the client to have seen the file.
	Replace WriteMode = iota
	// Append keeps what is there, and so needs no earlier read.
	Append
)

// WriteFile stages content for a name, with the grant of fs_write.
func (c *Call) WriteFile(name string, content []byte, mode WriteMode) error {
	if err := c.Use("fs_write"); err != nil {
		return err
	}
	if tmp := (tmpFiles{c}); tmp.holds(name) {
		c.acted = true
		return tmp.write(name, content, mode)
	}
	t, err := c.target(name, true)
	switch {
	case err != nil:
		return err
	case t.kind == workspace.Folder || strings.HasSuffix(name, "/"):
		return &Failure{Message: ErrFolder.Error()}
	case t.kind == workspace.Absent:
		if err := c.checkParent(name); err != nil {
			return err
		}
	}
	err = c.Tx.Write(t.name, t.expected, func(current []byte) ([]byte, error) {
		var err error
		if mode == Append {
			content, err = text.Append(current, content)
		}
		return content, err
	})
	if err != nil {
		return err
	}
	if mode == Replace && !t.known {
		return c.unseen(t)
	}
	c.staged(t, content)
	return nil
}

// staged notes a write. What came from unseen content stays unseen, so that an append or an edit
// cannot clear the way for an overwrite.
func (c *Call) staged(t target, content []byte) {
	c.Wrote, c.acted = true, true
	if p, err := c.View.Resolve(t.name); err == nil && t.known {
		c.Own(p.String(), text.Sum(content))
	}
}

// Copy stages a file's content under another name, which if it is new gets the same permissions.
func (c *Call) Copy(from workspace.Path, to string) error {
	content, err := c.View.ReadFile(from)
	if err != nil {
		return err
	}
	if err := c.WriteFile(to, content, Replace); err != nil {
		return err
	}
	info, err := c.View.Stat(from)
	if err != nil {
		return err
	}
	return c.Tx.CreateWithMode(c.spell(to), info.Mode)
}

// EditFile stages what edit makes of a file's text, with the grant of fs_patch and by its rules for
// encodings. edit gets a binary file's bytes, and with KeepBytes UTF-8's byte-order mark.
func (c *Call) EditFile(name string, edit func(in *Reader) []byte) error {
	if err := c.Use("fs_patch"); err != nil {
		return err
	}
	t, err := c.target(name, true)
	if err != nil {
		return err
	}
	change := func(before []byte) ([]byte, error) {
		in := TextReader(string(before))
		defer in.Close()
		in.Name, in.call = name, c
		after := edit(in)
		return after, c.Err()
	}
	var content []byte
	err = c.Tx.Edit(t.name, t.expected, func(raw []byte) (_ []byte, err error) {
		if format := text.FormatOf(raw); c.KeepBytes && format.Codec == nil && format.Mark != "" || format.IsBinary(raw) && !text.IsUTF32(raw) {
			content, err = change(raw)
		} else {
			content, err = format.Edit(raw, change)
		}
		return content, err
	})
	switch {
	case fault.Is(err, fault.NotFound):
		return &Failure{Message: ErrMissing.Error()}
	case t.kind == workspace.Folder:
		return &Failure{Message: ErrFolder.Error()}
	case err == nil:
		c.staged(t, content)
	}
	return err
}

// MakeFolder stages a folder, with the grant of fs_write. Without parents, its own folder must exist.
func (c *Call) MakeFolder(name string, parents bool) error {
	if err := c.Use("fs_write"); err != nil {
		return err
	}
	if !parents {
		if err := c.checkParent(name); err != nil {
			return err
		}
	}
	err := c.Tx.MakeFolder(c.Locate(name))
	if fault.Is(err, fault.Conflict) {
		return &Failure{Message: ErrNotFolder.Error()}
	}
	c.Wrote, c.acted = true, true
	return err
}

// Remove stages a deletion, with the grant of fs_delete. A file must have been seen.
func (c *Call) Remove(name string, recursive bool) error {
	if err := c.Use("fs_delete"); err != nil {
		return err
	}
	t, err := c.target(name, false)
	if err != nil {
		return err
	}
	switch err := c.Tx.Delete(t.name, t.expected, recursive); {
	case fault.Is(err, fault.NotFound):
		return &Failure{Message: ErrMissing.Error()}
	case fault.Is(err, fault.Conflict) && !recursive:
		return &Failure{Message: "Directory not empty"}
	case err != nil:
		return err
	case !t.known:
		return c.unseen(t)
	}
	c.Wrote, c.acted = true, true
	return nil
}

// Move stages a rename to a name that is free, with the grant of fs_move.
func (c *Call) Move(from, to string) error {
	if err := c.Use("fs_move"); err != nil {
		return err
	}
	t, err := c.target(from, false)
	if err == nil {
		err = c.checkParent(to)
	}
	if err != nil {
		return err
	}
	switch err := c.Tx.Move(t.name, c.Locate(to), t.expected); {
	case fault.Is(err, fault.NotFound):
		return &Failure{Message: ErrMissing.Error()}
	case fault.Is(err, fault.InvalidArgument) && t.kind == workspace.Folder:
		return &Failure{Message: "Invalid argument"}
	case err != nil:
		return err
	}
	c.Wrote, c.acted = true, true
	if moved, err := c.View.ResolveEntry(c.Locate(to)); err == nil && t.known {
		c.Own(moved.String(), t.hash)
	}
	return nil
}

// WarnOfFailure prints a Failure of a write after what was being done, and passes any other error on.
func (c *Call) WarnOfFailure(err error, format string, args ...any) error {
	if failure, ok := errors.AsType[*Failure](err); ok {
		c.Warn(format+": %s", append(args, failure.Message)...)
		return nil
	}
	return err
}
