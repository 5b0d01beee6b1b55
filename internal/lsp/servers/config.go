// Package servers describes each language's server: its command, the files that it reads, the
// settings that keep it from running the workspace's code, and where it departs from the protocol.
//
// A language is a row of data, a Definition, listed in builtIns. All lays the operator's [lsp.NAME]
// tables over the rows. Plan takes a row's first candidate that may run, and fits it to one project:
// its toolchain, its virtual environment, its TypeScript. The project's files may choose among what the
// operator has installed, and never add to what a server may read. Code from the workspace is planned
// only for the sandbox, and then with every denied file hidden. Nothing here starts a server or talks
// to one.
package servers

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Config is one [lsp.NAME] table. For a built-in NAME each key that is set replaces the
// built-in value; any other NAME adds a server.
type Config struct {
	// Enabled false turns a server off. True accepts the risk of a built-in one that needs opting in to.
	Enabled *bool `toml:"enabled"`
	// Command is a bare program name or an absolute path, then its arguments.
	Command []string `toml:"command"`
	// Extensions are the endings of the files that the server reads, such as ".rb".
	Extensions []string `toml:"extensions"`
	// LanguageID is what the protocol calls the language. It defaults to NAME.
	LanguageID string `toml:"language_id"`
	// RootMarkers name the files that mark a project's top folder.
	RootMarkers []string `toml:"root_markers"`
	// Env names further variables that the server may see.
	Env []string `toml:"env"`
	// Libraries are absolute folders outside the workspace whose code a hover may describe.
	Libraries []string `toml:"libraries"`
	// InitializationOptions and Settings go to the server as JSON, laid over the built-in ones.
	InitializationOptions Options `toml:"initialization_options"`
	Settings              Options `toml:"settings"`
}

// Options is a JSON object whose meaning only the language server knows.
type Options = map[string]any

// Validate checks the table called name. The error starts with the key at fault.
func (c Config) Validate(name string) error {
	if err := c.problem(name); err != nil {
		return fmt.Errorf("lsp.%s.%w", name, err)
	}
	return nil
}

func (c Config) problem(name string) error {
	var builtIn []string
	for _, server := range builtIns() {
		builtIn = append(builtIn, server.Name)
	}
	if !slices.Contains(builtIn, name) && (len(c.Command) == 0 || len(c.Extensions) == 0) {
		return fmt.Errorf("command and extensions are both needed, as the built-in servers are only %s", strings.Join(builtIn, ", "))
	}
	if c.Command != nil {
		if len(c.Command) == 0 || c.Command[0] == "" {
			return errors.New("command is empty; write enabled = false to turn the server off")
		}
		if program := c.Command[0]; !filepath.IsAbs(program) && program != filepath.Base(program) {
			return fmt.Errorf("command: %q must be a bare program name or an absolute path", program)
		}
	}
	for _, extension := range c.Extensions {
		if len(extension) < 2 || filepath.Ext(extension) != extension {
			return fmt.Errorf(`extensions: %q must be one dot and an ending, as in ".rb"`, extension)
		}
	}
	for _, marker := range c.RootMarkers {
		if marker == "" || strings.ContainsAny(marker, `/\`) {
			return fmt.Errorf("root_markers: %q must be a file's name, without a folder", marker)
		}
	}
	for _, variable := range c.Env {
		if variable == "" || strings.Contains(variable, "=") {
			return errors.New("env takes the names of variables to pass on, not NAME=value")
		}
	}
	for _, folder := range c.Libraries {
		if !filepath.IsAbs(folder) {
			return fmt.Errorf("libraries: %q must be an absolute path", folder)
		}
	}
	if _, err := json.Marshal(c.InitializationOptions); err != nil {
		return fmt.Errorf("initialization_options: %w", err)
	}
	if _, err := json.Marshal(c.Settings); err != nil {
		return fmt.Errorf("settings: %w", err)
	}
	return nil
}
