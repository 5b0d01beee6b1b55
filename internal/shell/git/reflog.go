package git

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/secret"
	"paddock/internal/shell/command"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
)

// reflogEntry is the move of a ref that led to a commit.
type reflogEntry struct {
	// ref is the log's name as git prints it, and position the N of ref@{N}.
	ref      string
	position int
	who      object.Signature
	message  string
}

func reflog(r *repository) error {
	if len(r.Args) > 0 && slices.Contains([]string{"expire", "delete", "drop", "exists", "list", "write"}, r.Args[0]) {
		return command.Unsupported("git reflog "+r.Args[0], "use git reflog [show] [REF]")
	}
	if len(r.Args) > 0 && r.Args[0] == "show" {
		r.Args = r.Args[1:]
	}
	r.Flags = append(command.Flags{{Name: "g"}, {Name: "oneline"}}, r.Flags...)
	return log(r)
}

func stashList(r *repository) error {
	const name = "refs/stash"
	if top, err := r.Store.Ref(name); err != nil || top.ID.IsZero() {
		return err
	}
	r.Flags = append(command.Flags{{Name: "g"}, {Name: "first-parent"}, {Name: "format", Value: "%gd: %gs"}}, r.Flags...)
	r.Args = append([]string{name}, r.Args...)
	return log(r)
}

// walkReflog yields the commits that one ref has been at, newest first, as reflog-walk.c does.
func (r logWalker) walkReflog(revisions []string, since time.Time, yield func(logged) (bool, error)) error {
	if len(revisions) > 1 || r.Has("all", "branches", "tags", "remotes", "reverse", "follow") {
		return command.Unsupported("a walk of several reflogs, or with --reverse or --follow,", "name one ref, and use tac to turn its log round")
	}
	revision := append(revisions, "HEAD")[0]
	if _, err := r.History.Resolve(r.Ctx, revision); err != nil {
		return err
	}
	name, selector, _ := strings.Cut(revision, "@{")
	first, err := strconv.Atoi(cmp.Or(strings.TrimSuffix(selector, "}"), "0"))
	if err != nil || first < 0 {
		return command.Unsupported("the reflog of "+history.Printable(revision), "name a ref, or REF@{N} to start at its Nth entry")
	}
	if err := r.Use("vcs_refs"); err != nil {
		return err
	}
	name, moves, err := r.findReflog(name)
	scope := r.Checkout.Scope
	for position, more := first, true; position < len(moves) && more && err == nil; position++ {
		move := moves[position]
		// Like git, pass over an entry whose commit has been pruned.
		if commit, missing := r.Store.Commit(move.New); missing == nil && !move.Who.When.Before(since) {
			entry := &reflogEntry{name, position, move.Who, r.reflogMessage(move.Message)}
			more, err = yield(logged{Commit: commit, scope: scope, reflog: entry})
		}
		err = cmp.Or(err, r.Err())
	}
	return err
}

// findReflog reads a ref's log. Git keeps the name as it was typed, unless it is a remote's or a tag's.
func (r logWalker) findReflog(typed string) (name string, _ []store.LogEntry, _ error) {
	ref, err := r.History.FindRef(cmp.Or(typed, "HEAD"))
	moves := r.Store.Reflog(ref.Name)
	if ref.Target != "" && (typed == "" || len(moves) == 0) {
		ref.Name, moves = ref.Target, r.Store.Reflog(ref.Target)
	}
	if ref.Name == "refs/"+typed || ref.Name == "refs/heads/"+typed {
		return history.Printable(typed), moves, err
	}
	return history.Printable(ref.Name), moves, err
}

// reflogMessage drops the credentials of any URL, which git pull records as they were typed.
func (r logWalker) reflogMessage(message string) string {
	if r.Prefix != "" {
		r.Note("%s leaves out subjects, since the workspace is only a part of the repository", r.Name)
		message, _, _ = strings.Cut(message, ": ")
	}
	words := strings.Split(message, " ")
	for i, word := range words {
		if address, isURL := strings.TrimSuffix(word, ":"), strings.Contains(word, "://"); isURL {
			words[i] = secret.ScrubRemote(address) + word[len(address):]
		}
	}
	return history.Printable(strings.Join(words, " "))
}

// selector is ref@{N}, or with --date the time of the move in place of N.
func (p *printer) selector(entry *reflogEntry, short bool) string {
	ref, place := entry.ref, strconv.Itoa(entry.position)
	if short {
		ref = strings.TrimPrefix(history.ShortName(ref), "refs/")
	}
	if p.Has("date") {
		place = p.date(entry.who.When)
	}
	return ref + "@{" + place + "}"
}

// reflogPlaceholder reads the letter after %g. Outside a reflog they are all empty.
func (p *printer) reflogPlaceholder(commit logged, letter byte) (value string, length int) {
	switch entry := commit.reflog; {
	case !strings.ContainsRune("dDsnNeE", rune(letter)):
		return "", 0
	case entry == nil:
		return "", 2
	case letter == 's':
		return entry.message, 2
	case letter == 'd' || letter == 'D':
		return p.selector(entry, letter == 'd'), 2
	default:
		return p.signature(commit.Commit, entry.who, letter)
	}
}
