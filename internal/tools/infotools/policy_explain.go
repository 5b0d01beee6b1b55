package infotools

import (
	"context"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
	"paddock/internal/workspace/guard"
)

type policyExplainArgs struct {
	Path string   `json:"path" arg:"path" desc:"Need not exist"`
	Argv []string `json:"argv"`
}

type policyExplanation struct {
	Path string `json:"path"`
	// Verdict is one of the first four for a path, and of the rest for a command.
	Verdict string `json:"verdict" enum:"allowed,protected,denied,outside_workspace,allow,warn,dangerous,block"`
	Read    bool   `json:"read"`
	Write   bool   `json:"write"`
	Rule    string `json:"rule"`
	// Through is the name that the rule matched, if links lead there.
	Through string `json:"through,omitempty"`
	// Category and Runs are set for a command.
	Category string `json:"category,omitempty" enum:"inspect,development,network,destructive,unknown"`
	Runs     bool   `json:"runs,omitempty"`
}

func policyExplainTool(commands *policy.Commands) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "policy_explain", Title: "Explain the policy",
		InScript:    registry.OnStagedView,
		Description: "Say whether a path may be read and written, or a command run, and by which rule.",
	}, func(ctx context.Context, call *registry.Call, args policyExplainArgs) (policyExplanation, error) {
		switch {
		case (args.Path == "") == (len(args.Argv) == 0):
			return policyExplanation{}, fault.New(fault.InvalidArgument, "path is required, or else argv")
		case args.Path != "":
			return explainPath(ctx, call, args)
		}
		if err := run.CheckClientArgv(args.Argv); err != nil {
			return policyExplanation{}, err
		}
		verdict := commands.Check(args.Argv)
		return policyExplanation{Verdict: verdict.Verdict, Rule: verdict.Rule, Category: verdict.Category, Runs: verdict.Runs}, nil
	})
}

func explainPath(ctx context.Context, call *registry.Call, args policyExplainArgs) (policyExplanation, error) {
	decision, err := guard.Explain(ctx, call.Workspace, args.Path)
	if fault.Is(err, fault.OutsideWorkspace) {
		return policyExplanation{Path: args.Path, Verdict: "outside_workspace", Rule: fault.From(err).Message}, nil
	} else if err != nil {
		return policyExplanation{}, err
	}
	verdict := policyExplanation{Path: decision.Path, Rule: decision.Rule}
	if decision.Through != decision.Path {
		verdict.Through = decision.Through
	}
	switch decision.Level {
	case policy.Denied:
		verdict.Verdict = "denied"
	case policy.Protected:
		verdict.Verdict, verdict.Read = "protected", true
	case policy.Open:
		verdict.Verdict, verdict.Read, verdict.Write = "allowed", true, call.Workspace.Writable()
		if verdict.Rule == "" {
			verdict.Rule = "none applies"
		}
	}
	return verdict, nil
}

func (v policyExplanation) Text() string {
	if v.Category != "" {
		return v.Verdict + " (" + v.Category + "; " + map[bool]string{true: "it would run", false: "refused"}[v.Runs] + ")\nrule: " + v.Rule + "\n"
	}
	access := "neither read nor written"
	switch {
	case v.Write:
		access = "read and written"
	case v.Verdict == "protected":
		access = "read, never written"
	case v.Read:
		access = "read; the read-only profile writes nothing"
	}
	out := text.QuotePath(v.Path) + " " + v.Verdict + " (" + access + ")\nrule: " + v.Rule + "\n"
	if v.Through != "" {
		out += "it leads to " + text.QuotePath(v.Through) + "\n"
	}
	return out
}
