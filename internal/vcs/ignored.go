package vcs

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/ignore"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// IgnoreMatch is the rule that decides whether a path is ignored.
type IgnoreMatch struct {
	// Source is the rule's file as the workspace names it, or what stands for one beyond it.
	Source string
	Line   int
	// Pattern is empty if the client may not read the file.
	Pattern string
	Negated bool
}

// ignoreFile is one file of rules.
type ignoreFile struct {
	// folder is empty, or ends in a slash.
	folder, source string
	// rules are in lower case where case is ignored. written are as they stand, or nil if they are withheld.
	rules, written ignore.Rules
}

// IgnoreRules explains a checkout's ignore rules, whatever is tracked. It reads each file once.
type IgnoreRules struct {
	checkout *Checkout
	fold     func(string) string
	excludes []ignoreFile
	folders  map[string]ignoreFile
}

// IgnoreRules reads the rules as they are now.
func (c *Checkout) IgnoreRules() *IgnoreRules {
	r := &IgnoreRules{checkout: c, fold: func(s string) string { return s }, folders: map[string]ignoreFile{}}
	if c.Store.Config().Bool("core.ignorecase", false) {
		r.fold = strings.ToLower
	}
	for i, content := range c.Store.Repo().Excludes() {
		source := [...]string{"core.excludesFile", ".git/info/exclude"}[i]
		r.excludes = append(r.excludes, ignoreFile{source: source, rules: ignore.Parse(r.fold(string(content)))})
	}
	return r
}

// Match finds the rule for a path, which need not exist, as last_matching_pattern (dir.c) does: an ignored
// folder decides for all in it. It gives nil if there is none. It looks at nothing in a denied folder.
func (r *IgnoreRules) Match(name string, isFolder bool) (*IgnoreMatch, error) {
	c, files, folder := r.checkout, slices.Clone(r.excludes), ""
	stats := c.files.Stats()
	defer stats.Close()
	var match *IgnoreMatch
	for rest, deeper := name, name != ""; deeper; {
		var next string
		next, rest, deeper = strings.Cut(rest, "/")
		kind := workspace.Absent
		if r.mayEnter(folder) {
			files, kind = append(files, r.in(folder)), stats.Lstat(folder+next).Kind
		}
		if deeper && kind == workspace.Link {
			return nil, fault.New(fault.InvalidArgument, "%s is beyond a symbolic link", text.QuotePath(c.name(name)))
		}
		if match == nil || match.Negated {
			match = r.last(files, folder+next, deeper || isFolder || kind == workspace.Folder)
		}
		folder += next + "/"
	}
	return match, nil
}

func (r *IgnoreRules) mayEnter(folder string) bool {
	folder = strings.TrimSuffix(folder, "/")
	name, inside := r.checkout.Visible(folder)
	return !inside || name == "." || !r.checkout.files.DeniedFolder(folder)
}

func (r *IgnoreRules) last(files []ignoreFile, name string, isFolder bool) *IgnoreMatch {
	for _, file := range slices.Backward(files) {
		rule := file.rules.Match(r.fold(name[len(file.folder):]), isFolder)
		if rule == nil {
			continue
		}
		match := &IgnoreMatch{Source: file.source, Line: rule.Line, Negated: rule.Negated}
		if at := slices.IndexFunc(file.written, func(written ignore.Rule) bool { return written.Line == rule.Line }); at >= 0 {
			match.Pattern = file.written[at].Text
		}
		return match
	}
	return nil
}

// in reads a folder's .gitignore. One that may be shown is matched as it is shown, with its secrets masked.
func (r *IgnoreRules) in(folder string) ignoreFile {
	file, known := r.folders[folder]
	if known {
		return file
	}
	c, name := r.checkout, path.Join(folder, ".gitignore")
	content, _ := c.files.RulesFile(name)
	source, inside := c.Visible(name)
	if !inside {
		source = strings.Repeat("../", strings.Count(c.Prefix[len(folder):], "/")+1) + ".gitignore"
	}
	file = ignoreFile{folder: folder, source: source}
	if !c.Denied(name) {
		content, _ = c.files.Mask(name, name, content)
		file.written = ignore.Parse(string(content))
	}
	file.rules = ignore.Parse(r.fold(string(content)))
	r.folders[folder] = file
	return file
}
