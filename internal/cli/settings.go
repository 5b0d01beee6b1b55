package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"paddock/internal/config"
	"paddock/internal/policy"
)

// settings is the config file with the flags laid over it. Its paths are absolute.
type settings struct {
	config.Config
	configFile string
	// audit, if set, is where calls are logged, in place of a file of the app's own.
	audit io.Writer
	// served are all the roots of `paddock serve`.
	served []string
}

// settings are those that a workspace is opened with.
func (line *commandLine) settings() (settings, error) {
	s, err := line.layered()
	if err != nil {
		return s, err
	}
	return s, s.checkHooks()
}

func (line *commandLine) layered() (settings, error) {
	s := settings{Config: config.Default(), configFile: line.configFile}
	if line.configFile != "" {
		var err error
		s.Config, err = config.Load(line.configFile)
		if err != nil {
			return s, err
		}
	}
	s.Profile = cmp.Or(line.profile, s.Profile)
	s.Toolset = cmp.Or(line.toolset, s.Toolset)
	s.MaxOutput = cmp.Or(line.maxOutput, s.MaxOutput)
	s.OutputLimit = cmp.Or(line.outputLimit, s.OutputLimit)
	s.AuditLog = cmp.Or(line.auditLog, s.AuditLog)
	s.StateDir = cmp.Or(line.stateDir, s.StateDir, config.DefaultStateDir())
	s.GitDirs = append(s.GitDirs, line.gitDirs...)
	s.AllowNetwork = append(s.AllowNetwork, line.hosts...)
	if line.structured != nil {
		s.Structured = *line.structured
	}
	if line.allowRun != nil {
		s.AllowRun = *line.allowRun
	}
	err := s.applyAllowRun()
	return s, err
}

// applyAllowRun settles the profile and the mode of [commands], which --allow-run implies.
func (s *settings) applyAllowRun() error {
	switch {
	case !s.AllowRun:
		s.Profile = cmp.Or(s.Profile, config.ReadOnly)
	case s.Profile == config.ReadOnly:
		return errors.New("--allow-run (allow_run) needs the trusted profile, and the profile is set to read-only; drop one of the two")
	case s.Commands.Mode == policy.CommandsOff:
		return errors.New(`--allow-run (allow_run) contradicts [commands] mode = "off"; drop one of the two`)
	default:
		s.Profile, s.Commands.Mode = config.Trusted, cmp.Or(s.Commands.Mode, policy.CommandsSandboxed)
	}
	return nil
}

func (s settings) trusted() bool { return s.Profile == config.Trusted }

func (s settings) lean() bool { return s.Toolset == config.ToolsetLean }

func rootVariables() []string { return []string{"PADDOCK_WORKSPACE", "MY_PI_WORKSPACE_ROOT"} }

// root gives the folder that the operator granted, and what named it. There is no default: hosts
// start servers in / or the home folder.
func (line *commandLine) root() (dir, source string, err error) {
	dir, source = line.workspace, "--workspace"
	for _, variable := range rootVariables() {
		if dir == "" {
			dir, source = os.Getenv(variable), variable
		}
	}
	if dir == "" && line.allowCwd {
		dir, source = ".", "--allow-cwd"
	}
	if dir == "" {
		return "", "", errors.New("no workspace: name the repository with --workspace DIR or PADDOCK_WORKSPACE, or pass --allow-cwd")
	}
	dir, err = config.Absolute("", dir)
	if err != nil {
		return "", "", err
	}
	switch info, err := os.Stat(dir); {
	case err != nil && strings.Contains(dir, "${"):
		return "", "", fmt.Errorf("the workspace %s (from %s) holds a variable that the host did not expand; write the path out", dir, source)
	case errors.Is(err, fs.ErrNotExist):
		return "", "", fmt.Errorf("the workspace %s (from %s) does not exist", dir, source)
	case err != nil:
		return "", "", fmt.Errorf("cannot use the workspace from %s: %w", source, err)
	case !info.IsDir():
		return "", "", fmt.Errorf("the workspace %s (from %s) is not a folder", dir, source)
	}
	return dir, source, nil
}

// rootWarning is "" unless the root is far wider than a repository.
func rootWarning(root string) string {
	home, _ := os.UserHomeDir() // with no home folder there is nothing to match
	top := filepath.VolumeName(root) + string(filepath.Separator)
	for _, wide := range [][2]string{{top, "the whole file system"}, {home, "your home folder"}} {
		a, errA := os.Stat(root)
		b, errB := os.Stat(wide[0])
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return "the workspace is " + wide[1] + "; name one repository with --workspace"
		}
	}
	return ""
}
