package gitwrite

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs/sequencer"
)

// draftKnows matches the revisions with a reflog or an upstream that git can read in a draft.
var draftKnows = regexp.MustCompile(`^((HEAD|stash|refs/stash)?@\{|[^@]*@\{u)`)

// resolve makes sure that a revision is a commit, since a tree or a blob would bring a denied file out under
// another name. It gives the word for git too.
func (l *line) resolve(revision string) (id plumbing.Hash, word string, err error) {
	word = revision
	if revision == "-" {
		revision = "@{-1}"
	}
	id, err = l.History.Resolve(l.Ctx, revision)
	if strings.Contains(word, "@{") && !draftKnows.MatchString(word) || strings.HasPrefix(word, "FETCH_HEAD") {
		word = id.String()
	}
	return id, word, err
}

// takeRevision passes a revision on as an operand.
func (l *line) takeRevision(revision string) (plumbing.Hash, error) {
	id, word, err := l.resolve(revision)
	l.revisions = append(l.revisions, word)
	return id, err
}

// takeTarget is takeRevision for a commit whose files may be brought.
func (l *line) takeTarget(revision string) error {
	if head, err := l.Store.Head(); err == nil && revision == "HEAD" && head.ID.IsZero() {
		l.revisions = append(l.revisions, revision) // what it means before the first commit is for git to say
		return nil
	}
	id, err := l.takeRevision(revision)
	l.Targets = append(l.Targets, id)
	return err
}

// resolveFlags resolves the values of some flags.
func (l *line) resolveFlags(names ...string) (ids []plumbing.Hash, err error) {
	for i, flag := range l.Flags {
		if slices.Contains(names, flag.Name) {
			var id plumbing.Hash
			id, l.Flags[i].Value, err = l.resolve(flag.Value)
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// takeNames passes on the names of branches or tags, which git does not read as revisions.
func (l *line) takeNames(names []string) error {
	if at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }); at >= 0 {
		return fault.New(fault.InvalidArgument, "'%s' is not a valid name", text.Clip(names[at], 100))
	}
	l.revisions = append(l.revisions, names...)
	return nil
}

var knownMagic = regexp.MustCompile(`^:([!^/]|\(exclude\))`)

func (l *line) takePathspecs(operands []string) error {
	for _, operand := range operands {
		switch {
		case strings.HasPrefix(operand, ":") && !knownMagic.MatchString(operand):
			return command.Unsupported("the pathspec "+operand, "use a path, a wildcard, or :!PATH to leave one out")
		case strings.HasPrefix(operand, ":"):
		case path.IsAbs(operand) || filepath.IsAbs(operand):
			name, err := l.View.Clean(l.Locate(operand))
			if err != nil {
				return err
			}
			way, _ := filepath.Rel(l.Call.Dir, name) // both start at the root
			operand = "./" + filepath.ToSlash(way)
		default:
			l.Locate(operand)
			operand = filepath.ToSlash(operand)
		}
		l.Pathspecs = append(l.Pathspecs, operand)
	}
	return nil
}

// splitOperands parts a leading revision from the paths. Without a "--" it is one only if it names a commit.
func (l *line) splitOperands() (revisions, paths []string) {
	if at := slices.Index(l.operands, "--"); at >= 0 {
		return l.operands[:at], l.operands[at+1:]
	}
	if len(l.operands) > 0 {
		if _, _, err := l.resolve(l.operands[0]); err == nil || l.operands[0] == "HEAD" {
			return l.operands[:1], l.operands[1:]
		}
	}
	return nil, l.operands
}

// takeMessageFile reads the file of -F itself, since git may open none.
func (l *line) takeMessageFile() error {
	if !l.Has("file") {
		return nil
	}
	message, err := l.ReadAll(l.Value("file"))
	l.Flags = slices.DeleteFunc(l.Flags, func(flag command.Flag) bool { return flag.Name == "file" })
	l.Flags = append(l.Flags, command.Flag{Name: "message", Value: string(message)})
	return err
}

func (l *line) checkStrategy() error {
	for _, flag := range l.Flags {
		if flag.Name == "strategy" && !sequencer.IsBuiltInStrategy(flag.Value) || flag.Name == "strategy-option" && !sequencer.IsPlainStrategyOption(flag.Value) {
			return command.Unsupported(l.Name+" --"+flag.Name+"="+text.Clip(flag.Value, 40), "use -s ort or ours, and -X ours, theirs or one for white space or renames")
		}
	}
	return nil
}

var identityVariable = regexp.MustCompile(`^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)$`)

// isPlaceVariable reports whether NAME=VALUE points git at another repository, tree or index.
func isPlaceVariable(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
}

// readEnvironment passes on who commits. It refuses an editor rather than leave out what that would do.
func (l *line) readEnvironment(settings []string) error {
	noEditor := func(value string) bool {
		return slices.Contains([]string{":", "true", "cat", "/bin/true", "/usr/bin/true"}, value)
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		key = strings.ToLower(key)
		switch {
		case key == "user.name", key == "user.email":
			part := strings.ToUpper(key[len("user."):])
			l.Env = append(l.Env, "GIT_AUTHOR_"+part+"="+value, "GIT_COMMITTER_"+part+"="+value)
		case strings.HasSuffix(key, ".editor") && noEditor(value), strings.HasSuffix(key, ".gpgsign") && value == "false":
		case key == "core.hookspath", key == "core.pager", strings.HasPrefix(key, "color."), strings.HasPrefix(key, "advice."):
		default:
			return command.Unsupported("git -c "+text.Clip(key, 60), "a command that writes takes -c user.name and user.email")
		}
	}
	for _, variable := range l.Shell.Environ() {
		switch name, value, _ := strings.Cut(variable, "="); {
		case identityVariable.MatchString(name):
			l.Env = append(l.Env, variable)
		case isPlaceVariable(variable):
			return command.Unsupported(name, "use cd or git -C")
		case (name == "GIT_SEQUENCE_EDITOR" || name == "GIT_EDITOR") && !noEditor(value):
			return command.Unsupported("an editor for git", "give a message with -m; rewrite history with commit --fixup and rebase --autosquash, or with reset and cherry-pick")
		}
	}
	return nil
}
