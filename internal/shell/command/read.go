package command

import (
	"cmp"
	"errors"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// RunTool is the tool whose grant, consent and hooks a program needs.
const RunTool = "run_command"

// use is what a command has done with the tools' authority, for the audit log.
type use struct {
	tools   []string
	paths   []string
	refusal error
}

// Use checks that the tool whose work the command is about to do is granted.
func (c *Call) Use(tool string) error {
	if slices.Contains(c.use.tools, tool) {
		return nil
	}
	c.use.tools = append(c.use.tools, tool)
	if err := c.Host.Permit(c.Ctx, registry.Step{Tool: tool, Argv: c.argv, Dir: c.Dir}); err != nil {
		// It is not asked again, so the command must not go on to its next file.
		c.Abort(fault.From(err).About(c.Name))
		return c.Err()
	}
	return nil
}

func (c *Call) audit(err error) {
	if len(c.use.tools) == 0 {
		return
	}
	step := registry.Step{
		Command: c.Name, Tool: c.use.tools[len(c.use.tools)-1], Paths: c.use.paths,
		Started: c.started, Err: cmp.Or(err, c.use.refusal), Argv: c.argv, Dir: c.Dir,
	}
	if step.Tool == RunTool {
		step.Line = run.CommandLine(c.argv)
	}
	c.Host.Record(c.Ctx, step)
}

// File errors in strerror's words: ENOENT, EISDIR and ENOTDIR.
var (
	ErrMissing   = errors.New("No such file or directory")
	ErrFolder    = errors.New("Is a directory")
	ErrNotFolder = errors.New("Not a directory")
)

func (c *Call) spell(name string) string {
	// A bare name in quotes would be taken for one that a reply had quoted.
	if path.IsAbs(name) || filepath.IsAbs(name) || c.Dir == "." && !strings.HasPrefix(name, `"`) {
		return name
	}
	return c.Dir + "/" + name
}

// Locate gives the workspace's name for an operand, and notes it for the audit log.
func (c *Call) Locate(name string) string {
	name = c.spell(name)
	if clean := path.Clean(name); len(c.use.paths) == 0 || c.use.paths[len(c.use.paths)-1] != clean {
		c.use.paths = append(c.use.paths, clean)
	}
	return name
}

// Entry is a file, folder or link that an operand names.
type Entry struct {
	Path workspace.Path
	workspace.Info
}

// Stat finds what an operand names. With follow, that is never a link. Pass its error to Reason.
func (c *Call) Stat(name string, follow bool) (entry Entry, err error) {
	c.countLookup()
	wantsFolder, resolve := strings.HasSuffix(name, "/"), c.View.ResolveEntry
	if follow || wantsFolder {
		resolve = c.View.Resolve
	}
	if name == "" {
		return entry, ErrMissing
	}
	entry.Path, err = resolve(c.Locate(name))
	if err == nil {
		entry.Info, err = c.View.Stat(entry.Path)
	}
	switch {
	case fault.Is(err, fault.NotFound):
		if hint := fault.From(err).Hint; strings.HasPrefix(hint, text.LookalikeIntro) {
			c.Note("%s; a glob can match it", hint)
		}
		err = ErrMissing
	case err == nil && wantsFolder && entry.Kind != workspace.Folder:
		err = ErrNotFolder
	}
	return entry, err
}

// Listed finds a name that Stat refused among its folder's entries, where even a denied one shows.
func (c *Call) Listed(name string, refusal error) (workspace.Entry, bool) {
	if !fault.Is(refusal, fault.Denied) {
		return workspace.Entry{}, false
	}
	folder, base := path.Split(strings.TrimRight(name, "/"))
	var entries []workspace.Entry
	if p, err := c.View.Resolve(c.spell(folder + ".")); err == nil {
		entries, _ = c.View.ReadDir(p) // what cannot be listed is not found
	}
	at := slices.IndexFunc(entries, func(entry workspace.Entry) bool { return entry.Path.Name() == base })
	if at < 0 || strings.HasSuffix(name, "/") && entries[at].Kind != workspace.Folder {
		return workspace.Entry{}, false
	}
	return entries[at], true
}

// IsRefusal reports whether an error is policy's and not the system's.
func IsRefusal(err error) bool {
	return fault.Is(err, fault.Denied) || fault.Is(err, fault.OutsideWorkspace)
}

// Reason words why a file could not be read. A refusal is also declared in the reply, where no
// redirection can make it pass for a missing or empty file.
func (c *Call) Reason(err error) string {
	coded, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok:
		return err.Error()
	case coded.Code == fault.NotFound:
		return ErrMissing.Error()
	case IsRefusal(err):
		c.use.refusal, c.Refusal = err, cmp.Or(c.Refusal, err)
		c.Footer.Skip(string(coded.Code), 1)
	}
	return string(coded.Code) + ": " + coded.Message
}

// Input is standard input. It stays open for the commands that follow.
func (c *Call) Input() *Reader {
	if c.Stdin == nil {
		return &Reader{Name: "-", call: c, ended: true}
	}
	c.Stdin.call = c
	return c.Stdin
}

// Open opens an operand for reading, with the grant of fs_read. Hand the reader to Done after.
func (c *Call) Open(name string) (*Reader, error) {
	switch name {
	case "-", "/dev/stdin":
		return c.Input(), nil
	case "/dev/null":
		return &Reader{Name: name, call: c, ended: true}, nil
	}
	if err := c.Use("fs_read"); err != nil {
		c.Abort(err)
		return nil, err
	}
	if tmp := (tmpFiles{c}); tmp.holds(name) {
		return tmp.open(name)
	}
	if mayNameFile(name) {
		c.countLookup()
		if p, file := c.View.OpenDirect(c.Locate(name)); file != nil {
			return newFileReader(c, name, p, file), nil
		}
	}
	entry, err := c.Stat(name, true)
	if err != nil {
		return nil, err
	}
	if entry.Kind == workspace.Folder {
		return nil, ErrFolder
	}
	return c.OpenPath(name, entry.Path)
}

func mayNameFile(name string) bool { return name != "" && !strings.HasSuffix(name, "/") }

// OpenPath is Open for a file that has been found already, under whichever grant found it.
func (c *Call) OpenPath(name string, p workspace.Path) (*Reader, error) {
	file, err := c.View.Open(p)
	if err != nil {
		return nil, err
	}
	return newFileReader(c, name, p, file), nil
}

func newFileReader(c *Call, name string, p workspace.Path, file *workspace.File) *Reader {
	source := fileSource{Reader: file}
	// The hash is taken before the text is read: a write between the two then makes it stale.
	if c.command.Shows && c.View.Writable() && file.Size() <= 4*workspace.MaxFileBytes {
		if hash, _, err := file.Digest(c.Ctx); err == nil {
			source.version = &Version{Path: p.String(), Hash: hash, Empty: file.Size() == 0}
		}
		if file.Size() == 0 {
			c.Show("", source.version)
		}
	}
	return &Reader{Name: name, File: file, source: source, call: c}
}

// Done ends the reading of what Open gave.
func (c *Call) Done(in *Reader) {
	c.carry(nil)
	if in != c.Stdin {
		in.Close()
	}
}

// Inputs opens each operand in turn, or standard input if there is none, and warns of those
// that cannot be read.
func (c *Call) Inputs(names []string) iter.Seq[*Reader] {
	if len(names) == 0 {
		names = []string{"-"}
	}
	return func(yield func(*Reader) bool) {
		for _, name := range names {
			if c.Stopped() {
				return
			}
			in, err := c.Open(name)
			if err != nil {
				c.Warn("%s: %s", text.QuotePath(name), c.Reason(err))
				continue
			}
			more := yield(in)
			c.Done(in)
			if !more {
				return
			}
		}
	}
}

// ReadAll gives the whole of one operand. Its error is a Failure.
func (c *Call) ReadAll(name string) ([]byte, error) {
	in, err := c.Open(name)
	if err != nil {
		return nil, Failf("%s: %s", text.QuotePath(name), c.Reason(err))
	}
	defer c.Done(in)
	return in.All(), c.Err()
}

// Join names an entry of a folder as the folder's operand was written.
func Join(folder, name string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder + name
	}
	return folder + "/" + name
}
