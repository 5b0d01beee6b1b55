package sandbox

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"paddock/internal/proc"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// Reader describes a program that only reads the workspace, such as a language server.
type Reader struct {
	// Name chooses its home folder, so that one reader cannot plant anything for another.
	Name string
	// Read lists what it needs besides its own installation.
	Read []string
	// Sees lists the denied files and folders, by absolute path, that it may still read.
	Sees []string
	// Caches names the variables that place its caches. If it sees anything denied, they point into
	// its temporary folder, so that no denied content outlives it.
	Caches []string
	// Forgets gives it a new home folder at each start, so that it can keep nothing for the next.
	Forgets bool
	// Covers has what it is shown in place of the files that hold secrets.
	Covers map[string]confine.Cover
}

// ShowsCopies reports whether a cover's text can stand in for its file. Seatbelt can only hide the file.
const ShowsCopies = runtime.GOOS == "linux"

// ConfineReader returns the command as it runs in the sandbox, where Git's folders are hidden from it
// too. It fails unless Check passes.
func (s *Sandbox) ConfineReader(ctx context.Context, ws *workspace.Workspace, command proc.Command, reader Reader) (proc.Command, error) {
	survey, err := confine.Take(ctx, ws)
	if err != nil {
		return command, err
	}
	hidden := slices.DeleteFunc(slices.Clone(survey.ReadOnly), func(path string) bool { return filepath.Base(path) != ".git" })
	survey.Hidden = slices.DeleteFunc(slices.Concat(hidden, survey.Borrowed, survey.Hidden), func(path string) bool {
		return slices.Contains(reader.Sees, path)
	})
	survey.Substitutes, survey.Kept = nil, nil
	copies := map[string]string{}
	for name, cover := range reader.Covers {
		if path := filepath.Join(survey.Root, name); ShowsCopies && cover.Text != "" {
			copies[path] = cover.Text
		} else {
			survey.Hidden = append(survey.Hidden, path)
		}
	}
	if reader.Forgets {
		reader.Name += "-template" // which no program ever writes
	}
	read := append(s.Installation(command.Path), reader.Read...)
	for _, word := range command.Args {
		if filepath.IsAbs(word) {
			read = append(read, s.Installation(word)...)
		}
	}
	command, err = s.Confine(command, survey, Access{Read: read, reader: reader.Name})
	if err != nil {
		return command, err
	}
	sp := command.Sandbox.(*spec)
	sp.Copies, sp.FreshHome = copies, reader.Forgets
	if !sp.readable(command.Dir) {
		command.Dir = "/"
	}
	if len(reader.Sees) > 0 {
		sp.TempDirVars = reader.Caches
	}
	return command, nil
}

// CountMounts counts the mounts of a sandboxed process on Linux, and is 0 elsewhere. The count falls
// when a hidden file is replaced, as editors do on saving: the kernel detaches a mount whose mount
// point is renamed over from another namespace. See mount_namespaces(7).
func CountMounts(process *proc.Process) int {
	table, _ := os.ReadFile("/proc/" + strconv.Itoa(process.PID()) + "/mountinfo")
	return bytes.Count(table, []byte("\n"))
}
