// Package registries finds out where the operator's own Go, npm, pip, uv and Cargo get their packages,
// and writes the same settings again for a run, without credentials.
//
// Go, npm and pip are asked. uv and Cargo have no stable command for it, so their config files are
// read. A client must have no say in the answers, and the tools run unconfined: each starts in the top
// folder of the file system, with no variable that leads into the workspace or loads code.
//
// Nothing is opened for a tool that gives no answer, or whose config lies in the workspace or links into
// it. GOPROXY's "direct" opens nothing. Tokens, and the user, password and query of a URL, are left out; a
// token in a URL's path is not recognised. A project's own config still wins in the run, but opens no host.
package registries

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"paddock/internal/proc"
	"paddock/internal/proxy"
	"paddock/internal/text"
)

// The config files of a run's tools, from its home folder.
const (
	npmFile   = ".npmrc"
	pipFile   = ".config/pip/pip.conf"
	uvFile    = ".config/uv/uv.toml"
	cargoFile = ".cargo/config.toml"
)

// FileNames are all that Settings.Files may have. Each takes comments that start with #.
func FileNames() []string { return []string{npmFile, pipFile, uvFile, cargoFile} }

// Settings is what a run needs to install as the operator does.
type Settings struct {
	Targets []proxy.Target
	// Files go in the run's home folder, where a project's own config still wins over them.
	Files     map[string]string
	Variables []string
	// Bundles maps a variable to the file of CA certificates that a tool's config names.
	Bundles map[string]string
	// Problems name the tools that gave no answer. Nothing is opened for those.
	Problems []string
}

func newSettings() *Settings {
	return &Settings{Files: map[string]string{}, Bundles: map[string]string{}}
}

// open adds the host of a registry's URL, and gives the URL without what may be a credential. It
// gives "" for any but an http or https URL.
func (s *Settings) open(written string) string {
	address, err := url.Parse(written)
	if err != nil {
		return ""
	}
	target, err := proxy.TargetOf(address)
	if err != nil {
		return ""
	}
	if !slices.Contains(s.Targets, target) {
		s.Targets = append(s.Targets, target)
	}
	if target.Host == pypiHost {
		s.open(pypiFiles)
	}
	address.User, address.RawQuery, address.Fragment = nil, "", ""
	return address.String()
}

func (s *Settings) openAll(written []string) (opened []string) {
	for _, one := range written {
		if address := s.open(one); address != "" {
			opened = append(opened, address)
		}
	}
	return opened
}

func (s *Settings) writeTOML(name string, config any) error {
	content, err := toml.Marshal(config)
	s.Files[name] = string(content)
	return err
}

// Find passes over the tools that are not installed. environ is Paddock's own environment.
func Find(launcher *proc.Launcher, finder *proc.Finder, environ []string) *Settings {
	all, operator := newSettings(), newOperator(launcher, finder, environ)
	if home := finder.Getenv("HOME"); home == "" || finder.InWorkspace(home) {
		all.Problems = append(all.Problems, "the tools' settings need a home folder outside the workspace")
		return all
	}
	tools := []struct {
		names []string
		read  func(program string, into *Settings) error
	}{
		{[]string{"go"}, operator.readGo}, {[]string{"npm"}, operator.readNpm}, {[]string{"pip3", "pip"}, operator.readPip},
		{[]string{"uv"}, operator.readUv}, {[]string{"cargo"}, operator.readCargo},
	}
	answers := make([]*Settings, len(tools))
	var asking sync.WaitGroup
	for i, tool := range tools {
		answers[i] = newSettings()
		for _, name := range tool.names {
			if program, found := finder.Find(name); found {
				asking.Go(func() {
					if err := tool.read(program, answers[i]); err != nil {
						answers[i] = &Settings{Problems: []string{name + ": " + err.Error()}}
					}
				})
				break
			}
		}
	}
	asking.Wait()
	for _, answer := range answers {
		for _, target := range answer.Targets {
			if !slices.Contains(all.Targets, target) {
				all.Targets = append(all.Targets, target)
			}
		}
		all.Variables, all.Problems = append(all.Variables, answer.Variables...), append(all.Problems, answer.Problems...)
		maps.Copy(all.Files, answer.Files)
		maps.Copy(all.Bundles, answer.Bundles)
	}
	return all
}

// operator is the operator's account as a package tool sees it, away from the workspace.
type operator struct {
	launcher  *proc.Launcher
	finder    *proc.Finder
	variables map[string]string
}

// settingVariable matches the variables that say where packages come from, or which installation
// of a tool is meant.
var settingVariable = text.LazyPattern(`^(GO(PROXY|SUMDB|ENV|PATH|MODCACHE|ROOT)|(?i:npm_config_.*)|(PIP|UV|CARGO|XDG_CONFIG)_.*|` +
	`PYENV_(ROOT|VERSION)|(ASDF|MISE)_DATA_DIR|VOLTA_HOME)$`)

func newOperator(launcher *proc.Launcher, finder *proc.Finder, environ []string) *operator {
	o := &operator{launcher: launcher, finder: finder, variables: map[string]string{}}
	inWorkspace := func(path string) bool { return filepath.IsAbs(path) && finder.InWorkspace(path) }
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if settingVariable().MatchString(name) && !slices.ContainsFunc(filepath.SplitList(value), inWorkspace) {
			o.variables[name] = value
		}
	}
	return o
}

// checkOwn refuses to ask a tool one of whose config files a client can write, as when the workspace
// holds the operator's dot-files. Such a file could open any host, and pip's could name a program.
func (o *operator) checkOwn(inHome ...string) error {
	for _, name := range inHome {
		path := filepath.Join(o.finder.Getenv("HOME"), name)
		if rest, found := strings.CutPrefix(name, ".config/"); found && o.variables["XDG_CONFIG_HOME"] != "" && !o.finder.InWorkspace(path) {
			path = filepath.Join(o.variables["XDG_CONFIG_HOME"], rest)
		}
		if o.finder.InWorkspace(path) {
			return errInWorkspace(path)
		}
	}
	return nil
}

func errInWorkspace(path string) error {
	return fmt.Errorf("its config %s leads into the workspace", path)
}

// ask gives what a tool prints. Its errors are left out, as they may quote a line with a token.
func (o *operator) ask(program string, args ...string) ([]byte, error) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var out bytes.Buffer
	command := proc.Command{Path: program, Args: args, Dir: "/", Env: append(o.finder.Environment(), "GOTOOLCHAIN=local"), Stdout: &out}
	for name, value := range o.variables {
		command.Env = append(command.Env, name+"="+value)
	}
	status, err := o.launcher.Run(ctx, command)
	switch line := filepath.Base(program) + " " + strings.Join(args, " "); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("`%s` took over %v", line, patience)
	case err == nil && status != 0:
		return nil, fmt.Errorf("`%s` exited with %d", line, status)
	}
	return out.Bytes(), err
}

// readTOML decodes the first of the files that exists, unless a client could have written it.
func (o *operator) readTOML(into any, paths ...string) error {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		if o.finder.InWorkspace(path) {
			return errInWorkspace(path)
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), into) != nil {
			err = fmt.Errorf("%s is not valid", path) // the decoder's message may quote a token
		}
		return err
	}
	return nil
}
