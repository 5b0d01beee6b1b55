// Package runtools holds the run_ tools. run_script and run_command plan a run, ask for consent, save
// a checkpoint and start a job in the sandbox. A job that outlasts its call belongs to the session,
// where run_job finds it. Each tool is granted only if the operator's config gives it work to do.
package runtools

import (
	"cmp"
	"context"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/text"
	"paddock/internal/tools/capability"
)

// Config is what the operator lets a client run.
type Config struct {
	Scripts  map[string]run.Script
	Commands policy.CommandConfig
}

// needsCommands is the Spec.Needs of the tools that serve free-form commands.
func needsCommands(config policy.CommandConfig) string {
	if config.On() {
		return ""
	}
	return "a [commands] mode"
}

// Tools gives the family.
func Tools(runner *run.Runner, rules *policy.Commands, config Config) []*registry.Tool {
	jobs := &jobStarter{runner: runner}
	return []*registry.Tool{
		runScriptTool(jobs, config.Scripts), runCommandTool(jobs, rules, config.Commands), runEnvTool(config.Commands), runJobTool(config),
	}
}

// Probe reports what can be run, and in what sandbox.
func Probe(runner *run.Runner, box *sandbox.Sandbox, config Config, trusted bool) capability.Probe {
	return func(context.Context, *registry.Call) []capability.Report {
		if !trusted {
			return []capability.Report{{Name: "running", Detail: "the profile is read-only"}}
		}
		confinement := capability.Of("sandbox", box.Mechanism(), box.Check())
		var granted []capability.Report
		if len(config.Scripts) > 0 {
			granted = append(granted, capability.Report{Name: "run_script", Available: true, Detail: text.Count(len(config.Scripts), "script")})
		}
		if config.Commands.Sandboxed() {
			granted = append(granted, capability.Report{Name: "run_command", Available: true, Detail: "any program, in sh too"})
		} else if config.Commands.On() {
			granted = append(granted, capability.Report{Name: "run_command", Available: true, Detail: "mode " + config.Commands.Mode})
		}
		switch {
		case granted == nil:
			granted = []capability.Report{{Name: "running", Detail: "it needs --allow-run, or [scripts] or [commands] in the config"}}
		case runner.Check() != nil:
			granted = []capability.Report{{Name: "running", Detail: `it needs the sandbox, or [sandbox] mode = "off"`}}
		}
		return append(append(granted, confinement), networkReports(box, config)...)
	}
}

// networkReports says what --allow-network has come to, if it was given.
func networkReports(box *sandbox.Sandbox, config Config) []capability.Report {
	switch {
	case len(box.Hosts()) == 0 || len(config.Scripts) == 0 && !config.Commands.On():
		return nil
	case box.Off():
		return []capability.Report{{Name: "network", Available: true, Detail: "every host, as the sandbox is off and --allow-network binds nothing"}}
	}
	rules, problems := box.OpenHosts()
	detail := cmp.Or(strings.Join(rules, ", "), "no host")
	if config.Commands.On() && config.Commands.Network {
		detail += "; every host for commands, by network = true"
	}
	reports := []capability.Report{{Name: "network", Available: len(rules) > 0, Detail: detail}}
	if len(problems) > 0 {
		reports = append(reports, capability.Report{Name: "packages", Detail: strings.Join(problems, "; ")})
	}
	return reports
}
