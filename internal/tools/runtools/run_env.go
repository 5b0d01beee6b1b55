package runtools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
)

type runEnvArgs struct {
	Action string `json:"action" arg:"required" enum:"set,unset,list"`
	Name   string `json:"name"`
	Value  string `json:"value"`
}

type variableList struct {
	Variables []variable `json:"variables,omitempty"`
	registry.Footer
}

type variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func runEnvTool(config policy.CommandConfig) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "run_env", Title: "Keep variables", Writes: true, Idempotent: true, Runs: true, Needs: needsCommands(config),
		Description: "Environment variables for the programs that this connection runs.",
		InScript:    registry.OnSession,
	}, func(_ context.Context, call *registry.Call, args runEnvArgs) (list variableList, err error) {
		session := registry.State[run.Session](call.Session)
		switch {
		case args.Action == "list":
		case args.Name == "":
			return list, fault.New(fault.InvalidArgument, "%s needs a name", args.Action)
		case args.Action == "set":
			err = session.Set(args.Name, args.Value, config.Sandboxed())
		default:
			session.Unset(args.Name)
		}
		kept := session.Variables()
		longest, cut := call.Budget/max(len(kept), 1)/2, 0
		for _, name := range slices.Sorted(maps.Keys(kept)) {
			if len(kept[name]) > longest {
				cut++
			}
			list.Variables = append(list.Variables, variable{name, text.Clip(kept[name], longest)})
		}
		if cut > 0 {
			list.Cut = fmt.Sprintf("only the first %d bytes of %s", longest, text.Count(cut, "value"))
		}
		return list, err
	})
}

func (l variableList) Text() string {
	if len(l.Variables) == 0 {
		return "no variables are set"
	}
	var out strings.Builder
	for _, v := range l.Variables {
		out.WriteString(v.Name + "=" + text.QuotePath(v.Value) + "\n")
	}
	return out.String()
}
