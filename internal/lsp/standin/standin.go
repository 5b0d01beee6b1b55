// Package standin answers in place of a project's Python interpreter, which is the workspace's code
// and must not run.
//
// pyright learns Python's version and search path only by running an interpreter with -c and one of
// two scripts (its fullAccessHost.ts). It is given Paddock's own executable, which finds the answers in
// an environment variable and runs no script.
package standin

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/proc"
)

// Variable holds an encoded Python.
const Variable = "PADDOCK_PYTHON"

// Python is what the interpreter would say of itself.
type Python struct {
	// Version is as in "3.12".
	Version string   `json:"version"`
	Prefix  string   `json:"prefix"`
	Path    []string `json:"path"`
}

// Encode gives the value for Variable.
func (p Python) Encode() string {
	p.Path = append([]string{}, p.Path...)
	encoded, _ := json.Marshal(p) // strings always marshal
	return string(encoded)
}

// linked is set once Main has run, which shows that this executable can answer.
var linked bool

// Program gives the executable to name as the interpreter.
func Program() (path string, found bool) {
	executable, err := os.Executable()
	if err != nil || !linked {
		return "", false
	}
	return proc.Installed(executable)
}

// Main must be called at the start of main. Run as the interpreter, it answers and never returns.
func Main() {
	linked = true
	var python Python
	if !slices.Contains(os.Args, "-c") || json.Unmarshal([]byte(os.Getenv(Variable)), &python) != nil {
		return
	}
	var answer any = python
	if strings.Contains(os.Args[len(os.Args)-1], "sys.version_info") {
		first, second, _ := strings.Cut(python.Version, ".")
		major, _ := strconv.Atoi(first)
		minor, _ := strconv.Atoi(second)
		answer = []any{major, minor, 0, "final", 0}
	}
	if json.NewEncoder(os.Stdout).Encode(answer) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}
