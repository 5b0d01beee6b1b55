package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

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

// seatbeltTree is a process group with scratch folders that end with it.
type seatbeltTree struct {
	proc.Tree
	scratch []string
}

func (t seatbeltTree) Kill() {
	t.Tree.Kill()
	removeEach(t.scratch)
}

func removeEach(folders []string) {
	for _, folder := range folders {
		_ = os.RemoveAll(folder) // the system cleans up what is left, in time
	}
}

// Start confines a program that is in no box, and so has temporary folders of its own.
func (sp *spec) Start(cmd *exec.Cmd) (proc.Tree, error) { return seatbelt{spec: sp}.Start(cmd) }

func (s seatbelt) Start(cmd *exec.Cmd) (_ proc.Tree, err error) {
	// Short, since a socket's path in it may have 104 bytes.
	folder, err := os.MkdirTemp("/private/tmp", "paddock-")
	if err != nil {
		return nil, err
	}
	scratch := []string{folder}
	defer func() {
		if err != nil {
			removeEach(scratch)
		}
	}()
	if s.temp == "" {
		s.temp = filepath.Join(folder, "tmp")
		s.userDirs, err = makeUserDirs()
		scratch = append(scratch, s.userDirs...)
		if err := errors.Join(err, os.Mkdir(s.temp, 0o700)); err != nil {
			return nil, err
		}
	}
	if s.FreshHome {
		own := *s.spec
		own.Home = filepath.Join(folder, "home")
		if err := os.CopyFS(own.Home, os.DirFS(s.Home)); err != nil {
			return nil, err
		}
		s.spec = &own
	}
	// The profile can be longer than an argument may be. The child cannot reach its file.
	profile := filepath.Join(folder, "profile.sb")
	if err := os.WriteFile(profile, []byte(s.profile()), 0o600); err != nil {
		return nil, err
	}
	cmd.Path, cmd.Args = sandboxExec, slices.Concat([]string{sandboxExec, "-f", profile, cmd.Path}, cmd.Args[1:])
	cmd.Env = withDefaults(cmd.Env, s.variables()...)
	started, err := proc.StartTree(cmd)
	return seatbeltTree{started, scratch}, err
}

// systemOutput runs a program of the system, unconfined and with no environment.
func systemOutput(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	launcher := proc.NewLauncher()
	defer launcher.Close()
	var output strings.Builder
	status, err := launcher.Run(ctx, proc.Command{Path: program, Args: args, Dir: "/", Stdout: &output})
	if err == nil && status != 0 {
		err = fmt.Errorf("%s exited with %d", program, status)
	}
	return output.String(), err
}

// darwinUserDirs are the user's temporary and cache folders under /var/folders. See confstr(3).
var darwinUserDirs = sync.OnceValues(func() (folders []string, err error) {
	for _, name := range []string{"DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"} {
		printed, err := systemOutput("/usr/bin/getconf", name)
		if err != nil {
			return nil, err
		}
		folder, err := filepath.EvalSymlinks(strings.TrimSpace(printed))
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
})

// makeUserDirs makes a folder of one new name in each of those.
func makeUserDirs() (made []string, err error) {
	parents, err := darwinUserDirs()
	if err != nil {
		return nil, fmt.Errorf("cannot find the user's temporary folder: %w", err)
	}
	name := "paddock-" + rand.Text()[:8]
	for _, parent := range parents {
		if err := os.Mkdir(filepath.Join(parent, name), 0o700); err != nil {
			removeEach(made)
			return nil, err
		}
		made = append(made, filepath.Join(parent, name))
	}
	return made, nil
}

// variables point Apple's tools to folders of the sandbox's own. The user's xcrun cache in particular
// says which program /usr/bin/git and /usr/bin/cc start, so a run must not share it.
func (s seatbelt) variables() []string {
	variables := append(s.tempDirEnv(s.temp), "HOME="+s.Home, "TMPDIR="+s.temp, "TMPPREFIX="+s.temp+"/zsh",
		"xcrun_db="+s.Home+"/.xcrun_db", "CLANG_MODULE_CACHE_PATH="+s.temp+"/clang-modules")
	if len(s.userDirs) > 0 {
		// confstr(3) adds this to the per-user folders, which Foundation, Java and mktemp prefer to TMPDIR.
		variables = append(variables, "DIRHELPER_USER_DIR_SUFFIX="+path.Base(s.userDirs[0]))
	}
	return variables
}
