package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"paddock/internal/proc"
)

const (
	mechanism   = "Seatbelt"
	sandboxExec = "/usr/bin/sandbox-exec"
)

// Main has nothing to do on this system.
func Main() {}

func supported() error {
	if _, found := proc.Executable(sandboxExec); !found {
		return errors.New(sandboxExec + " is missing")
	}
	return nil
}

// seatbeltTree is a process group with a scratch folder that ends with it.
type seatbeltTree struct {
	proc.Tree
	scratch string
}

func (t seatbeltTree) Kill() {
	t.Tree.Kill()
	_ = os.RemoveAll(t.scratch)
}

func (sp *spec) Start(cmd *exec.Cmd) (_ proc.Tree, err error) {
	// Short, since a socket's path in it may have 104 bytes.
	scratch, err := os.MkdirTemp("/private/tmp", "paddock-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(scratch)
		}
	}()
	// The profile can be longer than an argument may be. The child cannot reach its file.
	temp, profile := filepath.Join(scratch, "tmp"), filepath.Join(scratch, "profile.sb")
	if sp.Tmp != "" {
		temp = sp.Tmp
	}
	if err := errors.Join(os.MkdirAll(temp, 0o700), os.WriteFile(profile, []byte(sp.seatbeltProfile(temp)), 0o600)); err != nil {
		return nil, err
	}
	cmd.Path, cmd.Args = sandboxExec, slices.Concat([]string{sandboxExec, "-f", profile, cmd.Path}, cmd.Args[1:])
	cmd.Env = withDefaults(cmd.Env, append(sp.tempDirEnv(temp), "HOME="+sp.Home, "TMPDIR="+temp)...)
	started, err := proc.StartTree(cmd)
	return seatbeltTree{started, scratch}, err
}
