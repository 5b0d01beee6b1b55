//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"os/exec"
	"runtime"

	"paddock/internal/proc"
)

const mechanism = "none"

// Main has nothing to do on this system.
func Main() {}

func supported() error { return errors.New("there is none for " + runtime.GOOS) }

func (sp *spec) Start(*exec.Cmd) (proc.Tree, error) { return nil, supported() }

type loopback struct{}

func (loopback) close() {}

func (sp *spec) openBox(*Shared) (boxStarter, error) { return nil, supported() }
