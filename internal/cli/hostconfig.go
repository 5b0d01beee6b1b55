package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/cli/hostfile"
	"paddock/internal/text"
)

func hostNames() string {
	var names []string
	for _, h := range hostfile.All() {
		names = append(names, h.Name)
	}
	return strings.Join(names, ", ")
}

// wslDistribution is the variable in which WSL names the distribution.
const wslDistribution = "WSL_DISTRO_NAME"

// windowsDrive matches a path under WSL's default mount of one.
var windowsDrive = text.LazyPattern(`^/mnt/[a-z](/|$)`)

// throughWSL gives a command line as a host on Windows starts it. With --exec no shell reads the
// arguments, and no profile prints into the protocol's stream.
func throughWSL(words []string, root string) ([]string, error) {
	distribution := os.Getenv(wslDistribution)
	if distribution == "" {
		return nil, errors.New("--wsl needs " + wslDistribution + "; run Paddock's Linux binary in the WSL distribution that has the repository, without sudo")
	}
	if windowsDrive().MatchString(root) {
		return nil, fmt.Errorf("%s is on a Windows drive, where a file has other names that the sandbox may not hide; clone the repository into the distribution, as under ~", root)
	}
	start := []string{"wsl.exe", "--distribution", distribution}
	if user := os.Getenv("USER"); user != "" { // it need not be the distribution's default
		start = append(start, "--user", user)
	}
	return slices.Concat(start, []string{"--exec"}, words), nil
}

// hostConfig prints or writes an entry whose paths are all absolute, since hosts start servers in / or
// the home folder with a short PATH.
func hostConfig(_ context.Context, line *commandLine) error {
	all := hostfile.All()
	at := slices.IndexFunc(all, func(h hostfile.Host) bool { return slices.Contains(line.operands, h.Name) })
	if at < 0 {
		return fmt.Errorf("host-config needs one of these hosts: %s", hostNames())
	}
	host := all[at]
	root, _, err := line.root()
	if err != nil {
		return err
	}
	// A mistake shows now, and not later in a host's log.
	settings, err := line.settings()
	if err != nil {
		return err
	}
	settings.AuditLog = "" // making an entry creates no log
	app, err := open(settings, root)
	if err != nil {
		return err
	}
	app.close()
	warnAbout(root)
	if settings.OutputLimit == 0 {
		line.outputLimit = host.OutputLimit
	}
	words, err := line.serverCommand(root)
	if err != nil {
		return err
	}

	machine := hostfile.Machine{OS: runtime.GOOS, Getenv: os.Getenv, Workspace: root}
	file, err := host.File(machine)
	if line.remote.wsl && !host.InProject() {
		err = errors.New("the host's file is on the Windows side; leave out --write, and merge the entry there")
	}
	if !line.remote.write {
		if err != nil {
			log.Printf("merge this into the settings of %s", host.Name)
		} else {
			log.Printf("merge this into %s, or add --write", file)
		}
		entry, err := host.Merge(nil, words, root)
		if err != nil {
			return err
		}
		return emit(string(entry.Content))
	}
	if err != nil {
		return err
	}
	if settings.StateDir == "" {
		return errors.New("there is no home folder to keep a backup in; name a folder with --state-dir")
	}
	written, err := host.Write(machine, words, filepath.Join(settings.StateDir, "host-backups"))
	if err != nil {
		log.Print(err, "; mend that, or leave out --write to print the entry")
		return exit(statusFailed)
	}
	return emit(describeWritten(host, written, words))
}

// serverCommand is the command line that a host starts.
func (line *commandLine) serverCommand(root string) ([]string, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	words := append([]string{executable}, line.serverArgs(root)...)
	if line.remote.wsl {
		return throughWSL(words, root)
	}
	if os.Getenv(wslDistribution) != "" {
		log.Print("this entry is for a host inside WSL; for one on Windows, add --wsl")
	}
	return words, nil
}

func describeWritten(host hostfile.Host, written hostfile.Written, words []string) string {
	off := ""
	if written.OffBy != "" {
		off = fmt.Sprintf("The entry is turned off: remove its key %q.\n", written.OffBy)
	}
	if !written.Changed {
		return written.File + " has this entry already\n" + off
	}
	verb := "added the entry to "
	if len(written.Earlier) > 0 {
		verb = "replaced the entry in "
	}
	lines := []string{verb + written.File}
	list := func(label, separator string, items []string) {
		for i, item := range items {
			items[i] = text.QuotePath(item)
		}
		if len(items) > 0 {
			lines = append(lines, "  "+label+": "+strings.Join(items, separator))
		}
	}
	if !slices.Equal(written.Earlier, words) {
		list("it ran", " ", written.Earlier)
	}
	list("it runs", " ", words)
	list("kept", ", ", written.Kept)
	list("dropped", ", ", written.Dropped)
	lines = append(lines, "  backup: "+cmp.Or(written.Backup, "none, as the file is new"))
	if host.InProject() {
		lines = append(lines, "The entry's paths are this machine's, so keep it out of commits.")
	}
	return strings.Join(append(lines, off+"Restart "+host.Name+" to use it.\n"), "\n")
}
