package servers

import (
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/proc"
	"paddock/internal/workspace"
)

// Launch is what a server's set-up may depend on.
type Launch struct {
	Finder  *proc.Finder
	Program string
	// The rest is unset when only availability is asked about.
	Workspace *workspace.Workspace
	Root      string
	Entries   []workspace.Entry
}

// SetUp gives the initializationOptions and the settings for a launch, or why the server cannot run
// safely.
func (d *Definition) SetUp(l Launch) (options, settings Options, err error) {
	if d.configure != nil {
		options, settings, err = d.configure(l)
		if err != nil {
			return nil, nil, err
		}
	}
	return overlay(options, d.operatorOptions), overlay(settings, d.operatorSettings), nil
}

// Environment is the server's environment. It leaves out a toolchain variable that points into the
// workspace, as a GOROOT there would run the client's files.
func (d *Definition) Environment(finder *proc.Finder) []string {
	pass := slices.DeleteFunc(slices.Clone(d.pass), func(name string) bool {
		return slices.ContainsFunc(filepath.SplitList(finder.Getenv(name)), func(folder string) bool {
			return filepath.IsAbs(folder) && finder.InWorkspace(folder)
		})
	})
	environment := finder.Environment(append(pass, d.operatorEnv...)...)
	for _, variable := range d.fixed {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(d.operatorEnv, name) {
			environment = append(environment, variable)
		}
	}
	return environment
}
