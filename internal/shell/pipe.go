package shell

import (
	"io"
	"iter"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
)

// pipe joins two stages of a pipeline. The writing stage is a coroutine that runs only while the
// reading one waits for more, so a script gives the same bytes every time, and needs no lock.
type pipe struct {
	flow command.Null
	// yield hands a write to the reader, and resume asks the writer for the next. An empty one says
	// that the writer is waiting for a program.
	yield   func([]byte) bool
	resume  func() ([]byte, bool)
	pending []byte
	carried *command.Version
	// droppedWrites counts the writes since the reader ended.
	droppedWrites int
	// wantsBytes is set if the reading stage measures or hashes what it gets.
	wantsBytes bool
	// ended is set once the writer has.
	ended   bool
	session *session
}

// WantsBytes is asked by command.WantsBytes.
func (p *pipe) WantsBytes() bool { return p.wantsBytes }

// measuresBytes goes by a stage's words, since the stage before it starts to write before it runs.
func (s *session) measuresBytes(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	name, last := call.Args[0].Lit(), call.Args[len(call.Args)-1].Lit()
	return s.IsProgram(name) || name == "sha256sum" || name == "wc" && len(call.Args) == 2 && (last == "-c" || last == "--bytes")
}

// Write implements command.Sink.
func (p *pipe) Write(data []byte) (int, error) {
	if _, err := p.flow.Write(data); err != nil || len(data) == 0 {
		return 0, err
	}
	if p.droppedWrites > 0 || !p.yield(data) {
		p.droppedWrites++
		return 0, command.ErrClosed
	}
	return len(data), nil
}

// BrokenPipe stands in for SIGPIPE: it reports whether a stage should end because its reader has. A
// single command stops at its first dropped write. A loop, which may have files to change, goes on for
// 4,096 of them, about as long as a kernel's pipe buffer would let it.
func (sh *shell) BrokenPipe() bool { return sh.outPipe != nil && sh.outPipe.droppedWrites > 4096 }

// Carry implements command.Sink.
func (p *pipe) Carry(version *command.Version) { p.carried = version }

// Carried implements command.Source.
func (p *pipe) Carried() *command.Version { return p.carried }

// Read implements command.Source.
func (p *pipe) Read(into []byte) (int, error) {
	for len(p.pending) == 0 && !p.ended {
		if wakeUp := p.session.nextActivity(); p.WouldWait() {
			p.session.idle(wakeUp)
		}
	}
	if len(p.pending) == 0 {
		return 0, io.EOF
	}
	n := copy(into, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

// WouldWait gives the writer a turn if nothing is at hand, and reports whether that brought nothing.
func (p *pipe) WouldWait() bool {
	if len(p.pending) == 0 && !p.ended {
		p.takeTurn(func() {
			data, open := p.resume()
			p.pending, p.ended = data, !open
		})
	}
	return len(p.pending) == 0 && !p.ended
}

// takeTurn runs what resumes the writer.
func (p *pipe) takeTurn(resume func()) {
	defer func(reader *pipe) { p.session.stage = reader }(p.session.stage)
	p.session.stage = p
	resume()
}

func (s *session) nextActivity() <-chan struct{} {
	if s.programs == nil {
		return nil
	}
	return s.programs.Activity.Next()
}

// idle is for a command that is waiting for a program. The stage that reads it gets a turn, and the
// last stage sleeps.
func (s *session) idle(wakeUp <-chan struct{}) {
	if s.stage != nil && s.stage.yield(nil) {
		return
	}
	select {
	case <-wakeUp:
	case <-s.Ctx.Done():
	}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

type stage struct {
	stmt *syntax.Stmt
	// withStderr is |&.
	withStderr bool
}

func stagesOf(stmt *syntax.Stmt, withStderr bool, into []stage) []stage {
	if cmd, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && isPipe(cmd) && !stmt.Negated && len(stmt.Redirs) == 0 {
		return stagesOf(cmd.Y, withStderr, stagesOf(cmd.X, cmd.Op == syntax.PipeAll, into))
	}
	return append(into, stage{stmt, withStderr})
}

// pipeline runs each stage in a subshell. Its status is the last stage's, or with pipefail that of the
// last one that failed (bash manual, "Pipelines").
func (sh *shell) pipeline(cmd *syntax.BinaryCmd) error {
	stages := stagesOf(&syntax.Stmt{Cmd: cmd}, false, nil)
	statuses := make([]int, len(stages))
	sh.runStages(stages, statuses, sh.streams.Stdin)

	words := make([]string, len(statuses))
	for i, status := range statuses {
		words[i] = strconv.Itoa(status)
	}
	sh.stageStatuses = words
	for _, sh.status = range slices.Backward(statuses) {
		if sh.status != 0 || !sh.pipefail {
			break
		}
	}
	return sh.Err()
}

// runStages runs the first stage up to its first write, then the others, then what is left of it.
func (sh *shell) runStages(stages []stage, statuses []int, stdin *command.Reader) {
	const stageBytes = 128 << 10
	defer sh.Release(stageBytes)
	if !sh.Hold(stageBytes) {
		return
	}
	child := sh.subshell()
	child.streams.Stdin = stdin
	run := func() {
		_ = child.finish(child.stmt(stages[0].stmt)) // the script keeps the error
		statuses[0] = child.status
	}
	if len(stages) == 1 {
		run()
		return
	}
	p := &pipe{flow: command.Null{Script: sh.Script}, wantsBytes: sh.measuresBytes(stages[1].stmt), session: sh.session}
	child.streams.Stdout, child.outPipe = p, p
	if stages[0].withStderr {
		child.streams.Stderr = p
	}
	resume, stop := iter.Pull(func(yield func([]byte) bool) {
		p.yield = yield
		run()
	})
	defer p.takeTurn(stop)
	p.resume = resume
	p.WouldWait()
	reader := command.NewReader(p)
	defer reader.Close()
	sh.runStages(stages[1:], statuses[1:], reader)
}
