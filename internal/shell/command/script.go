package command

import (
	"context"
	"fmt"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/update"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// The limits of one script.
const (
	// MaxSteps counts commands and turns of loops.
	MaxSteps = 500_000
	// MaxMemory covers variables, and what commands such as sort hold.
	MaxMemory = 128 << 20
	// MaxText bounds a line, a variable, a command's arguments and the output of $(…).
	MaxText = 16 << 20
	// MaxFlow bounds what passes through one pipe, or into /dev/null.
	MaxFlow = 1 << 30
)

// Engines are the resident engines that commands share with the tools.
type Engines struct {
	Search  *search.Engine
	Git     *vcs.Engine
	Updates *update.Runner
}

// Script is what the commands of one script share.
type Script struct {
	Engines
	Ctx context.Context
	// Host is the call of the sh tool. Its Workspace has none of the script's writes.
	Host *registry.Call
	// Tx stages the script's writes, and View sees them.
	Tx   *txn.Tx
	View *workspace.Workspace
	// Footer takes what must be said whatever is redirected.
	Footer registry.Footer
	// Wrote is set while a write is staged.
	Wrote bool
	// Refusal is the first read that policy refused. The script goes on, but commits nothing.
	Refusal error
	// Outside is nil unless the script may start programs.
	Outside Outside
	// Matched has the first few files whose lines grep or rg printed, if TellsHashes. A match does not
	// make a file seen.
	Matched map[string]text.Hash

	landed      landed
	err         error
	steps, held int
	// lookups counts the operands resolved, since the checker of View remembers each one's folders.
	lookups int
	// own has the versions that the script wrote and may overwrite: they hold no content unseen by the client.
	own map[string]text.Hash
}

// NewScript starts a script on the workspace of a call.
func NewScript(ctx context.Context, host *registry.Call, engines Engines, source string) *Script {
	s := &Script{Engines: engines, Ctx: ctx, Host: host, landed: landed{source: source}, own: map[string]text.Hash{}, Matched: map[string]text.Hash{}}
	s.stageOn(host.Workspace)
	return s
}

func (s *Script) stageOn(ws *workspace.Workspace) {
	s.Tx, s.Wrote = txn.Begin(s.Ctx, ws), false
	s.Refresh()
}

// TellsHashes reports whether the reply closes with the hashes of the few files that it shows. In the lean
// toolset, rg and cat lead to fs_patch. In the full one, those who read in sh edit there too, and need none.
func (s *Script) TellsHashes() bool { return s.Host.Lean() && s.View.Writable() }

// Refresh makes View forget what it has learnt of the tree's rules.
func (s *Script) Refresh() { s.View = s.Tx.View().WithOneChecker() }

func (s *Script) countLookup() {
	s.lookups++
	if s.lookups%256 == 0 {
		s.Refresh()
	}
}

// Abort ends the script: every stream reports its end, and the call fails with the first such error.
func (s *Script) Abort(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Err is why the script must end, or nil.
func (s *Script) Err() error {
	if s.err == nil {
		s.err = s.Ctx.Err()
	}
	return s.err
}

// Step counts one step, and reports whether the script may go on.
func (s *Script) Step() bool {
	s.steps++
	if s.steps > MaxSteps {
		s.Abort(fault.New(fault.TooLarge, "the script ran more than %d commands and turns of loops", MaxSteps).
			WithHint("check the loop's condition; one grep, sed or cut over all lines does the work of a loop in one step"))
	}
	return s.Err() == nil
}

// Hold counts memory that is about to be taken, and reports whether it may be.
func (s *Script) Hold(bytes int) bool {
	s.held += bytes
	if s.held > MaxMemory {
		s.Abort(fault.New(fault.TooLarge, "the script needs more than %d MiB of memory", MaxMemory>>20).
			WithHint("narrow the data first, with grep, cut or head"))
	}
	return s.err == nil
}

// Release gives back memory that Hold counted.
func (s *Script) Release(bytes int) { s.held -= bytes }

// Fits reports whether a text of this size is within MaxText. If not, it ends the script.
func (s *Script) Fits(what string, bytes int) bool {
	if bytes > MaxText {
		s.Abort(fault.New(fault.TooLarge, "%s is over %d MiB", what, MaxText>>20).
			WithHint("keep large data in a pipe, and narrow it with grep, cut or head"))
	}
	return s.err == nil
}

// Note adds a closing line to the reply, once.
func (s *Script) Note(format string, args ...any) {
	const longestNote = 200
	s.WholeNote(text.Clip(fmt.Sprintf(format, args...), longestNote))
}

// WholeNote is Note for a line that has been fitted to the reply's budget.
func (s *Script) WholeNote(note string) {
	const mostNotes = 8
	switch {
	case slices.Contains(s.Footer.Notes, note):
	case len(s.Footer.Notes) < mostNotes:
		s.Footer.Note("%s", note)
	default:
		s.Footer.Skip("more notes", 1)
	}
}

// Unsupported is the error for what bash or a real command would do, and this shell does not.
func Unsupported(what, instead string) error {
	return fault.New(fault.Unsupported, "%s is not supported", what).WithHint("%s", instead)
}
