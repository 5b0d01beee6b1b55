package external

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/proc"
	"paddock/internal/run"
	"paddock/internal/shell/command"
)

// Redirection is one of a background program's, which it must hold itself, as it outlives the script.
type Redirection struct{ Operator, Target string }

// Background gives the command that starts a program and does not wait. Its output goes to the job.
func (p *Programs) Background(name string, changed Variables, redirections []Redirection) *command.Command {
	return &command.Command{Name: name, Needs: command.RunTool, Run: func(c *command.Call) error {
		program, err := p.prepare(c, changed)
		if err != nil {
			return err
		}
		program.Stdout, program.Stderr = &p.group.Job.Output, &p.group.Job.Output
		process, err := p.start(p.group, p.redirected(program, redirections))
		if errors.Is(err, errNoInterpreter) {
			process, err = p.start(p.group, underShell(program))
		}
		if err == nil {
			p.watch(process)
			p.background = append(p.background, process)
		}
		return err
	}}
}

// redirected has the system's shell open the files. Their names stay arguments, and never become code.
func (p *Programs) redirected(program proc.Command, redirections []Redirection) proc.Command {
	if len(redirections) == 0 {
		return program
	}
	code, args := "", []string{"sh"}
	for i, each := range redirections {
		code += fmt.Sprintf(`exec %s"${%d}" && `, each.Operator, i+1)
		args = append(args, p.forProgram(each.Target))
	}
	code += fmt.Sprintf(`shift %d && exec "$@"`, len(redirections))
	program.Name, program.Path, program.Args = "", "/bin/sh", slices.Concat([]string{"-c", code}, args, []string{program.Path}, program.Args)
	return program
}

// LastPID is $!, or "" if nothing was started with &.
func (p *Programs) LastPID() string {
	if len(p.background) == 0 {
		return ""
	}
	return strconv.Itoa(p.background[len(p.background)-1].PID())
}

// HadBackground reports whether the job has output that is not the script's own.
func (p *Programs) HadBackground() bool { return len(p.background) > 0 }

// named finds a background program by its process id, or as %N, %% or %+.
func (p *Programs) named(word string) *proc.Process {
	for i, process := range slices.Backward(p.background) {
		if word == "%%" || word == "%+" || word == "%"+strconv.Itoa(i+1) || word == strconv.Itoa(process.PID()) {
			return process
		}
	}
	return nil
}

// Wait is the built-in command wait.
func (p *Programs) Wait(c *command.Call) error {
	await := func(process *proc.Process) {
		for wakeUp := p.Activity.Next(); c.Err() == nil && !process.Ended(); wakeUp = p.Activity.Next() {
			p.Idle(wakeUp)
		}
	}
	defer c.Refresh()
	if len(c.Args) == 0 {
		for _, process := range p.background {
			await(process)
		}
	}
	for _, word := range c.Args {
		process := p.named(word)
		if process == nil {
			return &command.Failure{Status: 127, Message: word + " was not started by this script; run_job waits for an earlier job"}
		}
		await(process)
		if c.Err() == nil {
			c.Status = statusOf(process)
		}
	}
	return nil
}

// Jobs is the built-in command jobs.
func (p *Programs) Jobs(c *command.Call) error {
	for i, process := range p.background {
		switch {
		case process.Ended():
		case c.Has("p"):
			c.Out.Printf("%d\n", process.PID())
		default:
			c.Out.Printf("[%d] %d Running\n", i+1, process.PID())
		}
	}
	return nil
}

func controlsProcesses(name string) bool {
	return slices.Contains([]string{"kill", "pkill", "killall", "pgrep", "ps"}, name)
}

// controlProcesses reaches the programs of earlier scripts too. Each job has process ids of its own, so
// the command runs in the sandbox of each job that it may concern.
func (p *Programs) controlProcesses(c *command.Call, changed Variables) error {
	if c.Name == "kill" {
		return p.kill(c)
	}
	program, err := p.prepare(c, changed)
	if err != nil {
		return err
	}
	// The program and its arguments are the client's, so they stay out of a job that may do more.
	groups := slices.DeleteFunc(p.session.Live(), func(other *run.Group) bool { return other.WiderThan(p.group) })
	if len(groups) == 0 || !p.runner.Sandbox().MountsTmp() {
		groups = []*run.Group{p.group}
	}
	best := 1 << 8
	for _, group := range groups {
		if err := p.pump(c, group, program); err != nil {
			return err
		}
		best = min(best, c.Status)
	}
	c.Status = best
	return nil
}

func (p *Programs) kill(c *command.Call) error {
	if err := cmp.Or(p.permit(append([]string{c.Name}, c.Args...), c.Dir), p.runner.Check()); err != nil {
		return err
	}
	if err := p.begin(); err != nil {
		return err
	}
	signal, targets := []string{}, c.Args
	for len(targets) > 1 && (strings.HasPrefix(targets[0], "-") || slices.Equal(signal, []string{"-s"})) {
		signal, targets = append(signal, targets[0]), targets[1:]
	}
	worst := 0
	for _, word := range targets {
		group, process := p.owner(word)
		if process != nil {
			word = strconv.Itoa(process.PID())
		}
		if sent, err := p.signalMember(word, signal); sent {
			c.Status = 0
			if err != nil {
				c.Warn("(%s) - %v", word, err)
			}
		} else {
			args := slices.Concat([]string{"-c", `kill "$@"`, "kill"}, signal, []string{word})
			if err := p.pump(c, group, proc.Command{Path: "/bin/sh", Args: args, Dir: p.script.View.Root()}); err != nil {
				return err
			}
		}
		worst = max(worst, c.Status)
	}
	c.Status = worst
	return nil
}

// signalMember has Paddock signal a process of one of the connection's programs. Without a shared
// sandbox, no other program may.
func (p *Programs) signalMember(word string, options []string) (member bool, err error) {
	pid, err := strconv.Atoi(word)
	if err != nil || p.runner.Sandbox().MountsTmp() {
		return false, nil
	}
	name := "TERM"
	for _, option := range options {
		if option != "-s" && option != "--" {
			name = strings.TrimPrefix(option, "-")
		}
	}
	for _, group := range append(p.session.Live(), p.group) {
		for _, process := range group.Running() {
			if member, err := process.SignalMember(pid, name); member {
				return true, err
			}
		}
	}
	return false, nil
}

// owner finds the job that a process id is from: this script's, or else the newest that started it.
// A descendant's id is looked for in the newest job that is running.
func (p *Programs) owner(word string) (*run.Group, *proc.Process) {
	if process := p.named(word); process != nil {
		return p.group, process
	}
	live := p.session.Live()
	for _, group := range live {
		for i, process := range group.Running() {
			if word == strconv.Itoa(process.PID()) || word == "%"+strconv.Itoa(i+1) || word == "%%" {
				return group, process
			}
		}
	}
	return append(live, p.group)[0], nil
}
