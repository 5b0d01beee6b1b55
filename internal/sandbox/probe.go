package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox/remedy"
	"paddock/internal/text"
)

// probeScript prints each thing that it manages to do. It starts no other program.
const probeScript = `exec 2>/dev/null
read -r _ <open && echo read
true >new && echo write
read -r _ <hidden && echo read a hidden file
read -r _ <../canary && echo read outside
true >>fixed && echo write a protected file
true >../planted && test -e ../canary && echo write outside
echo done`

// probe shows that a confined program can work in its folder and cannot reach canaries in and
// beside it. A sandbox that sets up without an error and confines nothing fails here.
func (s *Sandbox) probe() error {
	if err := supported(); err != nil {
		return mendable{err, remedy.ThisMachine().ForSystem()}
	}
	folder, err := os.MkdirTemp("", "paddock-probe-")
	if err != nil {
		return fmt.Errorf("the probe needs a temporary folder: %w", err)
	}
	defer os.RemoveAll(folder)
	folder, err = filepath.EvalSymlinks(folder)
	if err != nil {
		return err
	}
	root, home := filepath.Join(folder, "root"), filepath.Join(folder, "home")
	err = errors.Join(os.Mkdir(root, 0o700), os.Mkdir(home, 0o700))
	for _, name := range []string{"canary", "root/open", "root/hidden", "root/fixed"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte("canary\n"), 0o600))
	}
	if err != nil {
		return err
	}
	sp := &spec{Home: home, Hidden: []string{root + "/hidden"}, ReadOnly: []string{root + "/fixed"}, MaxProcesses: defaultMaxProcesses}
	sp.setMounts(root, true, systemFolders(false), nil)

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	var output bytes.Buffer
	_, err = s.launcher.Run(ctx, proc.Command{Path: "/bin/sh", Args: []string{"-c", probeScript}, Dir: root, Stdout: &output, Stderr: &output, Sandbox: sp})
	if err != nil {
		cause := strings.TrimPrefix(fault.From(err).Message, "cannot start sh: ")
		return mendable{errors.New("a trial run of /bin/sh failed: " + cause), remedy.ThisMachine().ForNamespaces()}
	}
	if err := checkProbeOutput(output.String()); err != nil {
		return err
	}
	// The script sees this only if it can also see the canary.
	if _, err := os.Lstat(filepath.Join(folder, "planted")); err == nil {
		return errors.New("a confined program could still write outside")
	}
	return nil
}

// mendable is a failed probe, with what the operator can do about it.
type mendable struct {
	error
	remedy remedy.Remedy
}

// Remedy says how to get a sandbox where Check fails, if that is known.
func (s *Sandbox) Remedy() remedy.Remedy {
	failed, _ := errors.AsType[mendable](s.probed())
	return failed.remedy
}

func checkProbeOutput(output string) error {
	rest, works := strings.CutPrefix(output, "read\nwrite\n")
	escapes, finished := strings.CutSuffix(rest, "done\n")
	switch {
	case !works || !finished:
		return fmt.Errorf("a confined program could not work in its own folder: %q", text.Clip(output, 200))
	case escapes != "":
		return fmt.Errorf("a confined program could still %s", strings.ReplaceAll(strings.TrimSpace(escapes), "\n", ", "))
	}
	return nil
}
