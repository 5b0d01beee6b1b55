package lsptools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/registry"
	"paddock/internal/text"
)

type lspStatus struct {
	// Unavailable is why no server at all may run.
	Unavailable string             `json:"unavailable,omitempty"`
	Languages   []lsp.Availability `json:"languages,omitempty"`
	Projects    []lsp.ProjectState `json:"projects,omitempty"`
	registry.Footer
}

func lspStatusTool(pool *lsp.Pool) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "lsp_status", Title: "Language server status", SelfCheck: true,
		InScript:    registry.OnDisk,
		Description: "Each language's server and its state, or how to install it.",
	}, func(ctx context.Context, call *registry.Call, _ struct{}) (status lspStatus, err error) {
		if err := pool.Granted(); err != nil {
			status.Unavailable = fault.From(err).Message + "; " + fault.From(err).Hint
			status.Note("ast_symbols finds definitions and uses without a server")
			return status, nil
		}
		status.Languages, err = pool.Availability(ctx, call.Workspace)
		if err != nil {
			return status, err
		}
		status.Projects = pool.Projects()
		if len(status.Languages) == 0 {
			status.Note("no file here is in a language that has a server")
		}
		if slices.ContainsFunc(status.Languages, func(language lsp.Availability) bool { return language.Missing }) {
			var folders []string
			for _, folder := range pool.Folders() {
				folders = append(folders, text.QuotePath(folder))
			}
			status.Note("looked in: %s", strings.Join(folders, ", "))
		}
		return status, nil
	})
}

func (s lspStatus) Text() string {
	if s.Unavailable != "" {
		return "unavailable: " + s.Unavailable + "\n"
	}
	var out strings.Builder
	for _, language := range s.Languages {
		if !language.Available {
			fmt.Fprintf(&out, "%s: unavailable: %s; %s\n", language.Language, language.Reason, language.Remedy)
			continue
		}
		var projects string
		for _, project := range s.Projects {
			if project.Language == language.Language {
				projects += strings.TrimSuffix(fmt.Sprintf("  %s %s: %s", text.QuotePath(project.Root), project.State, project.Cause), ": ") + "\n"
			}
		}
		fmt.Fprintf(&out, "%s: %s", language.Language, text.QuotePath(language.Program))
		if language.Sandboxed {
			out.WriteString(", sandboxed")
		}
		if language.Untested {
			out.WriteString(", not tested with Paddock")
		}
		if projects == "" {
			out.WriteString(", starts on first use")
		}
		if language.Uses != "" {
			out.WriteString("; uses " + language.Uses)
		}
		out.WriteString("\n" + projects)
	}
	return out.String()
}
