package update

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/sequencer"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

var excluding = regexp.MustCompile(`^:([!^]|\(exclude\))`)

func (c *commanding) readPathspecs() error {
	for _, operand := range c.Pathspecs {
		name, fromTop := strings.CutPrefix(operand, ":/")
		if excluding.MatchString(operand) {
			continue
		} else if !fromTop {
			name = path.Join(c.Scope, operand)
		}
		spec := change.NewPathspec(name)
		if _, inside := c.Visible(spec.Path); spec.Path == ".." || strings.HasPrefix(spec.Path, "../") || !inside && spec.Path != "" {
			return fault.New(fault.OutsideWorkspace, "%s is outside the repository or the workspace", text.QuotePath(operand))
		}
		if err := c.checkOperand(spec.Path, strings.HasSuffix(operand, "/") || strings.HasSuffix(operand, "/.")); err != nil {
			return err
		}
		c.specs = append(c.specs, spec)
	}
	if len(c.specs) == 0 && len(c.Pathspecs) > 0 { // exclusions alone start from the current folder
		c.specs = []change.Pathspec{{Path: c.Scope}}
	}
	return nil
}

// checkOperand refuses a denied name, and one that leads through a link or into another repository.
func (c *commanding) checkOperand(name string, asFolder bool) error {
	if _, inside := c.Visible(name); !inside || name == c.Prefix {
		return nil
	}
	stats := c.Files().Stats()
	defer stats.Close()
	for folder := name; folder != "."; folder = path.Dir(folder) {
		if (folder != name || asFolder) && stats.Lstat(folder).Kind == workspace.Link {
			return fault.New(fault.InvalidArgument, "pathspec '%s' is beyond a symbolic link", c.quoted(name))
		}
	}
	found, err := c.runner.Engine.Open(c.ws, c.quoted(name))
	if err == nil && found.Store != c.Store && found.Scope != "" {
		return fault.New(fault.InvalidArgument, "pathspec '%s' is in another repository", c.quoted(name)).WithHint("use git -C, or cd there")
	} else if fault.Is(err, fault.Denied) || fault.Is(err, fault.OutsideWorkspace) {
		return err
	}
	return nil
}

func (c *commanding) matches(name string) bool {
	return len(c.specs) == 0 || slices.ContainsFunc(c.specs, func(spec change.Pathspec) bool { return spec.Match(name) })
}

// closed gives why git may not have a file, or nil.
func (c *commanding) closed(name string) error {
	if _, inside := c.Visible(name); !inside {
		return checkout.ErrBeyond()
	} else if c.Denied(name) {
		return fault.New(fault.Denied, "this would change %s, which is denied", c.quoted(name)).WithHint("ask the user to do it")
	} else if filter := c.filterOf(name); filter != "" {
		return errFilter(c.quoted(name), filter)
	}
	return nil
}

// findWanted guesses which files the command needs.
func (c *commanding) findWanted() (err error) {
	for _, target := range c.Targets {
		changes, err := sequencer.Span{From: c.Head.ID, To: target}.Changes(c.ctx, c.Store)
		if err != nil {
			return err
		}
		c.moved = append(c.moved, changes...)
	}
	if c.Reach == Refs || c.Patch != nil {
		return nil
	}
	for _, file := range slices.Concat(c.Staged, c.moved, c.merged) {
		if c.matches(file.New.Path) {
			c.wanted = append(c.wanted, file.New.Path)
		}
	}
	dirty := c.Unstaged
	if c.Adds >= Untracked {
		dirty = slices.Concat(dirty, c.Untracked)
	}
	for _, file := range dirty {
		if err := c.wantDirty(file); err != nil {
			return err
		}
	}
	for _, spec := range c.specs {
		if err := c.wantNamed(spec); err != nil {
			return err
		}
	}
	return nil
}

func (c *commanding) wantDirty(file change.Change) error {
	name := file.New.Path
	switch closed := c.closed(name); {
	case !c.matches(name):
	case file.New.Mode == filemode.Dir:
		c.skip("nested repository", file)
	case fault.Is(closed, fault.Unsupported) && c.Adds > 0:
		return closed
	case fault.Is(closed, fault.Unsupported):
		c.skip("needs a filter", file)
	case closed != nil && (c.Adds > 0 || c.Reach == Paths || slices.Contains(c.Args, "--hard")):
		c.skip("denied", file)
	case closed != nil:
	case c.Reach == Tree && c.Index.Find(name) == nil && c.permit(name, vcs.KindOf(file.New.Mode)) != nil:
		c.skip("protected", file)
	default:
		c.wanted = append(c.wanted, name)
	}
	return nil
}

// wantNamed adds what git needs to see that a pathspec matches: one entry, or for rm and mv all.
func (c *commanding) wantNamed(spec change.Pathspec) error {
	entries := c.Index.Entries
	if spec.Wildcard == nil && spec.Path != "" {
		entries = entries[index.Search(entries, spec.Path):index.Search(entries, spec.Path+"0")]
	}
	for _, entry := range entries {
		if !spec.Match(entry.Path) || entry.SkipWorktree {
			continue
		}
		closed, whole := c.closed(entry.Path), c.Removes || c.Renames
		switch {
		case whole && entry.Mode == filemode.Submodule:
			return fault.New(fault.Unsupported, "%s is a submodule", c.quoted(entry.Path)).WithHint(askUser)
		case whole && closed != nil:
			return closed
		case closed == nil:
			c.wanted = append(c.wanted, entry.Path)
		}
		if closed == nil && !whole {
			break
		}
	}
	if _, inside := c.Visible(spec.Path); inside && spec.Wildcard == nil && (c.Adds >= Untracked && c.Reach == Index || c.Renames) {
		return c.force(spec.Path)
	}
	return nil
}

// force adds a path even if it is ignored, and for add -f all below it.
func (c *commanding) force(name string) error {
	stats := c.Files().Stats()
	isFolder := stats.Lstat(name).Kind == workspace.Folder
	stats.Close()
	c.forced = append(c.forced, name)
	if !isFolder || c.Adds < Ignored || c.Files().DeniedFolder(name) {
		return nil
	}
	if nested, err := c.Files().Nested(name); nested != nil || err != nil {
		return nil // a repository that is not followed is passed over too
	}
	children, err := c.Files().Children(name)
	for i := 0; i < len(children) && err == nil; i++ {
		err = c.force(children[i])
	}
	return err
}
