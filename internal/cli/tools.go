package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/mcpserver"
	"paddock/internal/registry"
)

// listTools needs no workspace, as describing a tool takes no authority.
func listTools(_ context.Context, line *commandLine) error {
	settings, err := line.settings()
	if err != nil {
		return err
	}
	settings.AuditLog = ""
	app, err := open(settings, "")
	if err != nil {
		return err
	}
	defer app.close()
	tools := app.registry.Listed()
	if len(line.operands) > 0 {
		tool, err := app.registry.Granted(line.operands[0])
		if tool == nil { // one that is not granted can still be described
			return err
		}
		tools = []*registry.Tool{tool}
	}

	switch {
	case line.format == "json":
		return emitJSON(map[string]any{"tools": mcpserver.Describe(tools, settings.Structured)})
	case line.format == "markdown":
		return emit(manual(tools))
	case len(line.operands) > 0:
		rows := []string{tools[0].Name + ": " + tools[0].Description, ""}
		for _, a := range tools[0].Described() {
			rows = append(rows, strings.TrimRight("  "+a.Name+"\t"+a.Kind+"\t"+a.Meaning, "\t"))
		}
		return emit(table(rows))
	}
	var rows []string
	for _, tool := range tools {
		rows = append(rows, tool.Name+"\t"+effect(tool)+"\t"+tool.Title)
	}
	return emit(table(rows))
}

func effect(tool *registry.Tool) string {
	if tool.Writes {
		return "writes"
	}
	return "reads"
}

// manual is docs/tools.md.
func manual(tools []*registry.Tool) string {
	var out strings.Builder
	plain := strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "$", `\$`, "\n", " ")
	out.WriteString(manualPreface)
	var reading, writing []string
	for _, tool := range tools {
		link := fmt.Sprintf("[`%s`](#%[1]s)", tool.Name)
		if tool.Writes && !tool.AnyProfile {
			writing = append(writing, link)
		} else {
			reading = append(reading, link)
		}
	}
	for _, group := range [][2]string{{"In any profile", strings.Join(reading, ", ")}, {"In the `trusted` profile", strings.Join(writing, ", ")}} {
		if group[1] != "" {
			out.WriteString("\n" + group[0] + ": " + group[1] + ".\n")
		}
	}
	for _, tool := range tools {
		fmt.Fprintf(&out, "\n## %s\n\n%s\n", tool.Name, plain.Replace(tool.Description))
		var lines, others []string
		for _, row := range tool.Described() {
			name := "`" + row.Name + "`"
			if kind := strings.TrimPrefix(row.Kind, "string, "); kind != "string" && !slices.Contains(commonArguments, row.Name) {
				name += " (" + kind + ")"
			}
			if row.Meaning == "" {
				others = append(others, name)
			} else {
				lines = append(lines, name+": "+plain.Replace(row.Meaning))
			}
		}
		if len(others) > 0 {
			lines = append(lines, strings.Join(others, ", "))
		}
		if len(lines) > 0 {
			out.WriteString("\n- " + strings.Join(lines, "\n- ") + "\n")
		}
	}
	return out.String()
}

// commonArguments are described once, in the preface.
var commonArguments = []string{"limit", "skip", "max_bytes"}

const manualPreface = "# Tools\n\n<!-- Generated from the registry by `make docs`. Change the tool, not this page. -->\n\n" +
	"- **Paths** are literal, and relative to the workspace root or absolute within it. Lines and columns count from 1.\n" +
	"- **Replies** are text of a bounded size, which `max_bytes` changes for one call. Lists page with `limit` and `skip`. " +
	"Closing lines in brackets, such as `[cut: 100 shown; continue with skip=100]`, declare what was left out.\n" +
	"- **Errors** read `code: message`, then `hint: the next step`. An empty result is no error.\n" +
	"- **Arguments** are strings unless a type is given. Any may arrive as a string, and `null` means unset.\n" +
	"- **Hashes** are `sha256:` and the digest of a file's raw bytes. `expected_hash` takes 16 to 64 hex digits.\n"
