// Package shtool holds the sh tool. It has package shell run the script on a staged view of the tree,
// settles what the script wrote as one change, and fits both streams and the receipt to the budget. A
// script that starts a program is a job, and may outlast its call.
package shtool

import (
	"context"
	"fmt"
	"slices"

	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/shell"
	"paddock/internal/shell/external"
	"paddock/internal/shell/grammar"
	"paddock/internal/text"
	"paddock/internal/workspace/txn"
)

type shArgs struct {
	Command string `json:"command" arg:"required"`
	registry.Sized
}

// Tools gives the family.
func Tools(options shell.Options, trusted, lean bool) []*registry.Tool {
	tool := shTool(options, trusted)
	if lean {
		tool.Description = leanDescription(options, trusted)
	}
	return []*registry.Tool{tool}
}

// leanDescription also introduces the tools that are not listed. Some hosts cut a description at 1,024 bytes.
func leanDescription(options shell.Options, trusted bool) string {
	const toRead = " Any tool that a reply names is a command here; `help` lists them. Start with `search --mode ranked 'TASK'` " +
		"(the likeliest code) or `ast_symbols . --output map`. Also `ast_symbols FILE` (outline), `ast_search PATTERN`, `vcs_review`"
	const toWrite = ", `lsp_navigate references FILE --symbol S`, `lsp_diagnostics`, `lsp_rename`, `lsp_action`, `fs_history undo`."
	const builtIn = "Run a bash script in a built-in shell, from the root: pipes, loops, $(…); cat, ls, find, grep, rg, sed, sort, xargs, jq, diff, %s. " +
		"No awk or other programs."
	switch {
	case options.Programs != nil:
		return "Run a bash script from the root; edit, test and read in one call. Programs run " + confinement(options.Programs) +
			"; .venv/bin and node_modules/.bin are on PATH. All of everyday git works but push and fetch. /tmp lasts; cd and variables do not. " +
			"A long script becomes a job (`run_job wait --job ID`). Replacing a file needs an earlier read." + toRead + toWrite
	case trusted:
		return fmt.Sprintf(builtIn, "git") + " Writes (>, sed -i, cp, mv, rm) commit together at the end; replacing a file needs an earlier read." + toRead + toWrite
	}
	return fmt.Sprintf(builtIn, "read-only git") + toRead + "."
}

func description(options shell.Options, trusted bool) string {
	const builtIn = "Run a bash script in a built-in shell, from the root: pipes, loops, $(…), globs; cat, ls, find, grep, rg, sed, sort, " +
		"cut, xargs, jq, diff, %s, and each tool as `NAME --arg VALUE`. `help` lists all. No awk or other programs."
	switch {
	case options.Programs != nil:
		return "Run a bash script from the root; edit, test and read in one call. Programs (python, pytest, npm, go, cargo…) run " +
			confinement(options.Programs) + "; .venv/bin and node_modules/.bin are on PATH. " +
			"Here-documents, pipes, & and all of everyday git (no push or fetch) work, and each tool as `NAME --arg VALUE`. " +
			"/tmp lasts for the connection; cd and variables do not. Long output keeps its failures. A long script becomes a job (run_job). " +
			"Each script is one fs_history undo; replacing a file needs an earlier read."
	case trusted:
		return fmt.Sprintf(builtIn, "git") + " Writes (>, sed -i, cp, mv, rm) commit together at the end; replacing a file needs an earlier read."
	}
	return fmt.Sprintf(builtIn, "read-only git")
}

// confinement says what programs can reach.
func confinement(programs *external.Grant) string {
	box := programs.Runner.Sandbox()
	switch {
	case box.Off():
		return "with no sandbox, and the whole network"
	case programs.Config.Network:
		return "in a sandbox with network"
	case len(box.Hosts()) == 0:
		return "in a sandbox with no network"
	}
	hosts := slices.Clone(box.Hosts())
	if at := slices.Index(hosts, sandbox.Packages); at >= 0 {
		hosts = slices.Insert(slices.Delete(hosts, at, at+1), 0, "package registries")
	}
	list, _ := text.ListWithin(hosts, 160)
	return "in a sandbox with network only to " + list
}

func shTool(options shell.Options, trusted bool) *registry.Tool {
	spec := registry.Spec{
		Name: "sh", Title: "Shell", Description: description(options, trusted), InScript: registry.Interpreter,
		Writes: trusted, Destructive: trusted, AnyProfile: true, Previews: true, Runs: options.Programs != nil,
	}
	language := grammar.Language(grammar.WithoutPrograms)
	if options.Programs != nil {
		language = grammar.Bash // which runs what the shell cannot
	}
	return registry.New(spec, func(ctx context.Context, call *registry.Call, args shArgs) (shResult, error) {
		call.LogCommand(args.Command)
		source, err := call.HookScript(ctx, args.Command, language.Commands)
		if err != nil {
			return shResult{}, err
		}
		call.LogCommand(source)
		s := &script{call: call, options: options, source: source, replaced: source != args.Command}
		if options.Programs == nil {
			return s.settle(ctx, shell.Run(ctx, call, options, source), nil)
		}
		return s.runOnLease(ctx)
	})
}

// script is one call of sh.
type script struct {
	call    *registry.Call
	options shell.Options
	source  string
	// replaced is set if the operator's hook wrote the source.
	replaced bool
}

// settle makes the script's change and its reply. job is nil if it started no program.
func (s *script) settle(ctx context.Context, outcome *shell.Outcome, job *run.Job) (shResult, error) {
	wrote := outcome.Wrote
	var planned *txn.Receipt
	if wrote && outcome.Untouched() && outcome.Failure == nil {
		planned = outcome.Tx.Preview()
	}
	check := s.call.Changing(ctx, planned)
	made, err := outcome.Settle(outcome.Failure)
	if err != nil {
		return shResult{}, err
	}
	result := shResult{Exit: outcome.Status, Footer: outcome.Footer}
	if s.replaced {
		result.Note("the operator's hook replaced the script")
	}
	if outcome.Programs != nil && outcome.Programs.TellOfTmp(job != nil) {
		result.Note("/tmp is private to this connection, and is removed when that ends")
	}
	room := s.call.Budget / 4
	if job != nil {
		room = min(room, 2<<10) // a program may write thousands of files, and its output matters more
	}
	if made != nil {
		if err := result.describe(ctx, s.call, made, room, wrote && job == nil); err != nil {
			return shResult{}, err
		}
		result.Notes = append(result.Notes, check(made)...)
	}
	if job != nil {
		return result, nil
	}
	// A script that changed nothing has done no more than read, so its output is what waits for consent.
	if result.Change == "" {
		question := "Show the output of this script, which changes no file:\n"
		if outcome.RanApart() {
			question = "Show the output of this script:\n"
		}
		if err := s.call.Confirm(ctx, question+s.source); err != nil {
			return shResult{}, err
		}
	}
	result.fill(s.call, outcome)
	return result, nil
}
