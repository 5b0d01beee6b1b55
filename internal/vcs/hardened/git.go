// Package hardened runs the git program so that it starts nothing that a repository names, and reaches
// no network. A Draft has git work on a copy of the refs and the index, and gives the difference for
// a transaction to install. The package checks no policy.
package hardened

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/text"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/scratch"
)

// longestRun bounds one command. A cancelled call does not end one: git, when killed, leaves its lock
// behind and a checkout half done.
const longestRun = 3 * time.Minute

// longestConfigRead ends the wait for an included file that is a named pipe.
const longestConfigRead = 15 * time.Second

// Names in the scratch folder.
const (
	indexCopy   = "index-copy"
	emptyFolder = "empty"
	// CheckoutFolder is where MoveInScratch writes files.
	CheckoutFolder = "checkout"
)

// passedSettings describe the file system and the checkout. No other setting reaches a sealed git.
var passedSettings = []string{
	"core.autocrlf", "core.eol", "core.safecrlf", "core.filemode", "core.symlinks", "core.ignorecase",
	"core.precomposeunicode", "core.trustctime", "core.checkstat", "core.longpaths", "core.sharedrepository",
	"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse", "sparse.expectfilesoutsideofpatterns",
}

// Git runs the program on one repository, in two ways.
//
// Whatever touches files, the index or objects runs sealed: its GIT_DIR is an empty repository of
// ours that borrows those three. The real config, with its includes, filters, drivers and remotes,
// and the real hooks are never read, so no list of dangerous keys has to be complete.
//
// The list of worktrees can be reached only through the real GIT_DIR. The few commands that run there
// read no file of the working tree, and all that they could start is a hook or a fetch. Both are switched off.
type Git struct {
	ctx      context.Context
	launcher *proc.Launcher
	program  string
	repo     *gitdir.Repo
	// Folder is the GIT_DIR of a sealed command, and room for other files.
	Folder   scratch.Folder
	env      []string
	settings []string
	// index and top are the index file and the working tree.
	index, top string
	limit      time.Duration
	// HasIdentity is false if the user has no name or e-mail, and a stand-in is used.
	HasIdentity bool
	// identity has the parts of it that the user has set, as variables.
	identity []string
	// drafted means that Folder has a copy of the refs.
	drafted bool
}

// Find finds the program.
func Find(finder *proc.Finder) (string, error) {
	program, found := finder.WithoutShims().Find("git")
	if !found {
		return "", fault.New(fault.Unavailable, "git is not installed, or not on Paddock's PATH").
			WithHint("the user can install it; the other vcs tools work without it")
	}
	return program, nil
}

// New prepares to run git on a repository. Close it after.
func New(ctx context.Context, launcher *proc.Launcher, finder *proc.Finder, repo *gitdir.Repo) (*Git, error) {
	program, err := Find(finder)
	if err != nil {
		return nil, err
	}
	folder, err := scratch.New(sealedFiles(repo))
	if err != nil {
		return nil, err
	}
	g := &Git{ctx: ctx, launcher: launcher, program: program, repo: repo, Folder: folder}
	g.index, g.top, g.limit = filepath.Join(repo.GitDir, "index"), repo.Top, longestRun
	g.env = append(finder.WithoutShims().Environment("TZ", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"),
		"HOME="+string(folder), "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+folder.Path("none"), "GIT_ATTR_NOSYSTEM=1",
		"GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=paddock/none")
	config := repo.Config()
	g.identify(config, finder.Getenv)
	g.settings = []string{
		"core.protecthfs=true", "core.protectntfs=true", "core.splitindex=false", "core.attributesfile=" + folder.Path("attributes"),
		// The objects are the real ones, and this GIT_DIR does not know all that keeps them alive.
		"gc.auto=0", "maintenance.auto=false",
	}
	for _, key := range passedSettings {
		if len(config.Values(key)) > 0 {
			g.settings = append(g.settings, key+"="+config.String(key))
		}
	}
	return g, nil
}

// sealedFiles is the empty repository, with copies of the real one's plain data.
func sealedFiles(repo *gitdir.Repo) map[string][]byte {
	files := map[string][]byte{"HEAD": []byte("ref: refs/heads/none\n"), "refs/.keep": nil}
	files[CheckoutFolder+"/.git"] = nil // the one name that no tree can have
	files["attributes"], files["info/attributes"] = repo.Attributes()
	copyFrom := func(dir gitdir.Dir, name string) {
		if content, err := dir.ReadFile(name); err == nil {
			files[name] = content
		}
	}
	copyFrom(repo.Common(), "shallow")
	if repo.Config().Bool("core.sparsecheckout", false) {
		copyFrom(repo.Private(), "info/sparse-checkout")
		files[indexCopy], _ = repo.Private().ReadFile("index")
		files[emptyFolder+"/.git"] = nil
	}
	entries, _ := repo.Private().ReadDir(".")
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			copyFrom(repo.Private(), entry.Name())
		}
	}
	return files
}

func (g *Git) identify(config *gitdir.Config, getenv func(string) string) {
	g.HasIdentity = true
	for _, role := range []string{"author", "committer"} {
		variable := "GIT_" + strings.ToUpper(role)
		name := cmp.Or(getenv(variable+"_NAME"), config.String(role+".name"), config.String("user.name"))
		email := cmp.Or(getenv(variable+"_EMAIL"), config.String(role+".email"), config.String("user.email"), getenv("EMAIL"))
		g.HasIdentity = g.HasIdentity && name != "" && email != ""
		g.identity = append(g.identity, variable+"_NAME="+name, variable+"_EMAIL="+email)
		g.env = append(g.env, variable+"_NAME="+cmp.Or(name, "Paddock"), variable+"_EMAIL="+cmp.Or(email, "paddock@localhost"))
	}
}

// Close removes the scratch folder.
func (g *Git) Close() { g.Folder.Remove() }

// OnIndex is the same git on an index in the scratch folder.
func (g *Git) OnIndex(name string) *Git {
	other := *g
	other.index = g.Folder.Path(name)
	return &other
}

// Aside is the same git on an index of its own, in which trees are put together.
func (g *Git) Aside() *Git {
	other := g.OnIndex("index")
	other.settings = append(slices.Clone(g.settings), "core.sparsecheckout=false", "index.sparse=false")
	return other
}

// Sealed runs a command on the files, the index and the objects.
func (g *Git) Sealed(input string, args ...string) (string, error) {
	return g.run(g.settings, g.sealedEnv(), input, args)
}

func (g *Git) sealedEnv() []string {
	return []string{"GIT_DIR=" + string(g.Folder), "GIT_INDEX_FILE=" + g.index, "GIT_OBJECT_DIRECTORY=" + filepath.Join(g.repo.CommonDir, "objects")}
}

// InFolder is the same git with a folder in the scratch folder as its working tree.
func (g *Git) InFolder(name string) *Git {
	other := *g
	other.top = g.Folder.Path(name)
	return &other
}

// SparseTrial is the same git on a copy of a sparse checkout's index, and an empty folder.
func (g *Git) SparseTrial() *Git { return g.OnIndex(indexCopy).InFolder(emptyFolder) }

// Object is sealed for a command that prints an object's ID first.
func (g *Git) Object(input string, args ...string) (plumbing.Hash, error) {
	output, err := g.Sealed(input, args...)
	id, ok := store.ParseID(strings.TrimRight(output, "\x00\r\n"))
	if err == nil && !ok {
		err = fault.New(fault.Unavailable, "git %s gave no object", args[0])
	}
	return id, err
}

// Refs runs a command on refs or on the list of worktrees.
func (g *Git) Refs(args ...string) error {
	if g.drafted {
		_, err := g.Sealed("", args...)
		return err
	}
	settings := []string{
		"core.hookspath=" + g.Folder.Path("none"), "hook.reference-transaction.enabled=false",
		"core.fsmonitor=", "core.prefersymlinkrefs=false",
	}
	env := []string{"GIT_DIR=" + g.repo.GitDir}
	// Config can define hooks too. Only git knows for sure what it reads, and it is asked each time
	// because the last command may have changed an included file.
	brief := *g
	brief.limit = longestConfigRead
	keys, err := brief.run(settings, env, "", []string{"config", "--list", "--name-only", "-z"})
	if err != nil {
		return err
	}
	count := 0
	for key := range strings.SplitSeq(keys, "\x00") {
		if hook, found := strings.CutSuffix(key, ".event"); found && strings.HasPrefix(hook, "hook.") {
			// -c would split a name that holds "=".
			env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s.enabled", count, hook), fmt.Sprintf("GIT_CONFIG_VALUE_%d=false", count))
			count++
		}
	}
	_, err = g.run(settings, append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count)), "", args)
	return err
}

func (g *Git) run(settings, env []string, input string, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(g.ctx), g.limit)
	defer cancel()
	var stdout bytes.Buffer
	var stderr lastBytes
	status, err := g.launcher.Run(ctx, proc.Command{
		Path: g.program, Args: argv(settings, args), Dir: g.top, Env: slices.Concat(g.env, env, []string{"GIT_WORK_TREE=" + g.top}),
		Input: []byte(input), Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && status != 0 {
		err = g.failure(args[0], string(stderr))
	}
	return stdout.String(), err
}

func argv(settings, args []string) []string {
	argv := []string{"--no-pager"}
	for _, setting := range settings {
		argv = append(argv, "-c", setting)
	}
	return append(argv, args...)
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	const kept = 8 << 10
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-kept):]
	return len(p), nil
}

var (
	lockedFile = regexp.MustCompile(`Unable to create '(.*\.lock)': File exists`)
	complaint  = regexp.MustCompile(`(?m)^(?:fatal|error): (.*)$`)
)

func (g *Git) failure(command, stderr string) error {
	if locked := lockedFile.FindStringSubmatch(stderr); locked != nil {
		return gitstate.ErrLocked(path.Base(filepath.ToSlash(locked[1])))
	}
	reason := "it gave no reason"
	if found := complaint.FindStringSubmatch(stderr); found != nil {
		reason = strings.NewReplacer(g.repo.CommonDir, ".git", g.repo.Top+string(filepath.Separator), "").Replace(found[1])
	}
	switch {
	case strings.Contains(reason, "not uptodate"), strings.Contains(reason, "would be overwritten"), strings.Contains(reason, "cannot lock ref"):
		return fault.New(fault.Conflict, "git refused: %s", history.Printable(text.Clip(reason, 300))).WithHint("vcs_status and vcs_refs show how things stand")
	case strings.Contains(stderr, "config"), strings.Contains(stderr, "invalid value"):
		reason = "it does not accept the repository's config" // its words would quote a value, which may be a secret
	}
	return fault.New(fault.Unavailable, "git %s failed: %s", command, history.Printable(text.Clip(reason, 300))).
		WithHint("vcs_status shows how things stand; the user may have to do this with git")
}

// OnRealIndex is the same git on the checkout's own index and files.
func (g *Git) OnRealIndex() *Git {
	other := *g
	other.index, other.top = filepath.Join(g.repo.GitDir, "index"), g.repo.Top
	return &other
}

// ListSparse checks a tree out by the sparse patterns, into an empty folder, and gives `ls-files -z -t` there.
func (g *Git) ListSparse(tree string) (string, error) {
	trial := g.SparseTrial()
	if _, err := trial.Sealed("", "read-tree", "-m", "-u", "--no-recurse-submodules", tree, tree); err != nil {
		return "", err
	}
	return trial.Sealed("", "ls-files", "-z", "-t")
}
