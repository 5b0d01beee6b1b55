package update

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// cleaning holds the steps of clean. git only lists, on the real files, and a transaction removes.
type cleaning struct{ *commanding }

func (c cleaning) clean() (err error) {
	quiet := slices.Contains(c.Args, "--quiet")
	// With no --force, git passes over nested repositories and does not look into them.
	args := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == "--force" || arg == "--quiet" })
	listed, err := c.git.Porcelain(c.invocation(append(args, "--dry-run")))
	if err != nil || listed.Status != 0 {
		c.result.Stderr, c.result.Status = listed.Stderr, listed.Status
		return err
	}
	tx, verb := txn.Begin(c.ctx, c.ws), "Removing "
	if c.DryRun {
		verb = "Would remove "
	}
	var printed strings.Builder
	for line := range strings.Lines(listed.Stdout) {
		name, removes := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		if !removes {
			continue
		}
		if strings.HasPrefix(name, `"`) {
			name, _ = strconv.Unquote(name) // one that cannot be read stays
		}
		gone, err := c.remove(tx, path.Join(c.Scope, name), name)
		if err != nil {
			return err
		}
		for i := 0; i < len(gone) && !quiet; i++ {
			printed.WriteString(verb + text.QuotePath(gone[i]) + "\n")
		}
	}
	if !c.DryRun {
		receipt, err := tx.CommitLocked()
		if err != nil {
			return err
		}
		for _, file := range receipt.Files {
			c.out.Files = append(c.out.Files, File{"D", file.Path})
		}
		c.out.Change = receipt.ID
	}
	c.result.Stdout = printed.String()
	return nil
}

// remove stages the removal of all at a path that may go. shown is that path from the current folder, and
// gone has it too, or else the parts of it that go, as git lists a folder that it cannot empty.
func (c cleaning) remove(tx *txn.Tx, name, shown string) (gone []string, err error) {
	rel, inside := c.Visible(name)
	if !inside || shown == "" || name == "." || name == c.Prefix || policy.Within(policy.WorktreesFolder, rel) {
		return nil, nil
	}
	stats := c.Files().Stats()
	kind := stats.Lstat(name).Kind
	stats.Close()
	if c.permit(name, kind) != nil || kind == workspace.Special {
		if !c.Files().DeniedFolder(path.Dir(name)) || path.Dir(name) == "." {
			c.skip("denied or protected", change.Change{New: change.Side{Path: name}})
		}
		return nil, nil
	}
	if kind == workspace.Folder {
		shown = strings.TrimSuffix(shown, "/") + "/"
	}
	err = tx.Replace(text.QuotePath(rel), txn.Content{})
	if kind != workspace.Folder || !fault.Is(err, fault.Denied) && !fault.Is(err, fault.Unsupported) {
		return []string{shown}, err
	}
	children, err := c.Files().Children(name)
	for _, child := range slices.Sorted(slices.Values(children)) {
		parts, failure := c.remove(tx, child, shown+path.Base(child))
		gone, err = append(gone, parts...), cmp.Or(err, failure)
	}
	return gone, err
}
