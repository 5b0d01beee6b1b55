package registry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// What a person can be expected to read in a dialog.
const (
	maxQuestionBytes = 12 << 10
	maxQuestionPaths = 40
	maxQuestionDiff  = 6 << 10
)

// question words what the person is asked. requested is the tool that the client called, and tools
// are those that need consent.
func question(requested, tools, root, summary string) string {
	if tools != requested {
		tools += " (through " + requested + ")"
	}
	summary = visible(strings.TrimRight(summary, "\n"))
	if kept := text.Clip(summary, maxQuestionBytes); kept != summary {
		summary = fmt.Sprintf("%s\n[cut: %d more bytes are not shown]", kept, len(summary)-len(kept))
	}
	return fmt.Sprintf("Allow %s in %s?\n\n%s", tools, text.QuotePath(root), summary)
}

// visible spells out what could hide part of a question: control and bidirectional characters.
func visible(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "\\u%04X", r)
		}
	}
	return out.String()
}

// describeArguments shows those that are set as the tool will see them, not as the client spelt
// them. The shortest come first, so that a long one cannot push another out of sight.
func describeArguments(arguments any) string {
	var lines []string
	all := reflect.ValueOf(arguments).Elem()
	for _, field := range reflect.VisibleFields(all.Type()) {
		value := all.FieldByIndex(field.Index)
		if field.Anonymous || !field.IsExported() || value.IsZero() {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value.Interface()) // it was decoded from JSON
		lines = append(lines, name+": "+line.String())
	}
	slices.SortStableFunc(lines, func(a, b string) int { return len(a) - len(b) })
	return strings.Join(lines, "")
}

// describeChange counts every action first, so that no long list or diff can push one out of sight.
func describeChange(change *txn.Receipt) string {
	counts := map[txn.Action]int{}
	var list, diffs strings.Builder
	listed, withoutDiff := 0, 0
	for _, file := range change.Files {
		if file.Action == txn.Unchanged {
			continue
		}
		counts[file.Action]++
		if listed == maxQuestionPaths {
			continue
		}
		listed++
		list.WriteString(describePath(file) + "\n")
		if diff := diffOf(file); diff != "" {
			shown := text.Clip(diff, max(maxQuestionDiff-diffs.Len(), 0))
			if shown != diff {
				shown = shown[:strings.LastIndexByte(shown, '\n')+1]
				withoutDiff++
			}
			diffs.WriteString(shown)
		}
	}
	var totals []string
	unlisted := -listed
	for _, action := range []txn.Action{txn.Deleted, txn.Modified, txn.Moved, txn.Created} {
		unlisted += counts[action]
		if counts[action] > 0 {
			totals = append(totals, fmt.Sprintf("%d %s", counts[action], action))
		}
	}
	if unlisted > 0 {
		fmt.Fprintf(&list, "[cut: %s more]\n", text.Count(unlisted, "path"))
	}
	if withoutDiff > 0 {
		fmt.Fprintf(&diffs, "[cut: the diff of %s is not shown in full]\n", text.Count(withoutDiff, "file"))
	}
	if len(change.Git) > 0 {
		totals = append(totals, "changed in Git "+text.Clip(strings.Join(change.Git, ", "), 400))
	}
	return "To be " + strings.Join(totals, ", ") + ":\n" + list.String() + diffs.String()
}

func describePath(file txn.FileChange) string {
	name := text.QuotePath(file.Path)
	switch {
	case file.Action == txn.Moved:
		return "move " + text.QuotePath(file.From) + " to " + name
	case file.Action == txn.Modified && file.After != nil && bytes.Equal(file.Before, file.After):
		return "change the mode of " + name
	case file.Action == txn.Modified:
		return "modify " + name
	case file.Kind != workspace.Regular:
		name = "the " + file.Kind.String() + " " + name
	default:
		name += " (" + text.Count(file.Lines, "line") + ")"
	}
	if file.Action == txn.Deleted {
		return "delete " + name
	}
	return "create " + name
}

func diffOf(file txn.FileChange) string {
	before, beforeIsText := text.Decode(file.Before)
	after, afterIsText := text.Decode(file.After)
	if file.After == nil || !beforeIsText || !afterIsText || bytes.Equal(before, after) {
		return ""
	}
	return "\n" + text.QuotePath(file.Path) + ":\n" + string(patch.Format(patch.Unified(before, after, patch.Options{Context: 2})))
}
