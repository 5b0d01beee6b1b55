package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
)

// checkRunning fails if programs are granted and cannot start, and gives the steps that mend that.
func (c *doctorReport) checkRunning(s settings, root string) (steps string) {
	launcher := proc.NewLauncher()
	defer launcher.Close()
	box := sandbox.New(launcher, proc.NewFinder(root, os.Getenv), sandboxOptions(s))
	for _, name := range slices.Sorted(maps.Keys(s.Scripts)) {
		script := s.Scripts[name]
		dir := filepath.Join(root, cmp.Or(script.Cwd, "."))
		if err := findProgram(script.Argv[0], dir, box.ProjectEnvironment(root, dir)); err != nil {
			c.check("script "+name, "", err, statusFailed)
		}
	}
	switch err := box.Check(); {
	case err == nil:
		c.note("ok", "sandbox", box.Mechanism())
		return ""
	case box.Off():
		c.note("warn", "sandbox", `off, by [sandbox] mode; programs have all of your rights`)
		return ""
	case s.Commands.On() || len(s.Scripts) > 0:
		c.note("FAIL", "sandbox", fault.From(err).Message+"; no program can run")
		c.status = max(c.status, statusFailed)
		steps = "\nOr accept programs that have all of your rights, with this in the config:\n\n[sandbox]\nmode = \"off\"\n"
	default:
		c.note("warn", "sandbox", fault.From(err).Message+"; language servers have all of your rights")
	}
	if mend := box.Remedy().Steps; mend != "" {
		return "\nTo get a sandbox:\n" + mend + steps
	}
	return strings.Replace(steps, "Or accept", "Mend that, or accept", 1)
}

// findProgram passes a program that a parameter chooses, and a file of the project, which a build may make.
func findProgram(program, dir string, env []string) error {
	found := true
	switch {
	case strings.Contains(program, "{"):
	case filepath.IsAbs(program):
		_, found = proc.Executable(program)
	case !strings.ContainsAny(program, `/\`):
		_, found = proc.LookIn(env, dir, program, nil)
	}
	if !found {
		return fmt.Errorf("%s is not installed, or not on Paddock's PATH; install it, or name it by its full path", program)
	}
	return nil
}
