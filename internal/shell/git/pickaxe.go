package git

import (
	"bytes"
	"regexp"
	"slices"

	"paddock/internal/patch"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/vcs"
)

const pickaxeFlags = "S= G= pickaxe-regex pickaxe-all"

// pickaxe is -S or -G, as in diffcore-pickaxe.c. It sees only masked text, and nothing of a denied file,
// so that it cannot confirm a guess at either.
type pickaxe struct {
	// literal is the text of -S. With -G, --pickaxe-regex or -i, pattern is used.
	literal []byte
	pattern *regex.Regexp
	// inChangedLines is -G. Otherwise the number of matches must change.
	inChangedLines bool
}

func (r logWalker) newPickaxe() (*pickaxe, error) {
	given := r.Last("S", "G")
	switch {
	case r.Has("S") && r.Has("G"), r.Has("G") && r.Has("pickaxe-regex"):
		return nil, command.Failf("fatal: -G cannot be used together with -S or --pickaxe-regex")
	case given.Value == "":
		return nil, &command.Failure{Status: 129, Message: "error: -" + given.Name + " requires a non-empty argument"}
	}
	p := &pickaxe{literal: []byte(given.Value), inChangedLines: given.Name == "G"}
	var err error
	if p.inChangedLines || r.Has("pickaxe-regex") {
		p.pattern, err = r.extendedPattern(given.Value, r.Has("i"))
	} else if r.Has("i") {
		p.pattern, err = regex.Compile(r.Script, "(?i)"+regexp.QuoteMeta(given.Value), false)
	}
	return p, err
}

// extendedPattern reads an ERE in which ^ and $ match at each line.
func (r logWalker) extendedPattern(pattern string, ignoreCase bool) (*regex.Regexp, error) {
	expr, err := regex.Translate(pattern, regex.Dialect{Extended: true})
	if err != nil {
		return nil, err
	}
	return regex.Compile(r.Script, map[bool]string{false: "(?m)", true: "(?mi)"}[ignoreCase]+expr, true)
}

// pick keeps the files that -S or -G chooses, or with --pickaxe-all every file if it chooses any.
func (r logWalker) pick(files []*vcs.File) (picked []*vcs.File, err error) {
	if !r.Has("S", "G") {
		return files, nil
	}
	if r.pickaxe == nil {
		r.pickaxe, err = r.newPickaxe()
	}
	for i := 0; i < len(files) && err == nil; i++ {
		var loaded *vcs.Loaded
		loaded, err = r.load(files[i])
		switch {
		case err != nil || !r.pickaxe.picks(loaded):
		case r.Has("pickaxe-all"):
			return files, nil
		default:
			picked = append(picked, files[i])
		}
	}
	return picked, err
}

func (p *pickaxe) picks(file *vcs.Loaded) bool {
	if !p.inChangedLines {
		return p.count(file.Before) != p.count(file.After)
	}
	if file.Binary || file.Opaque {
		return false
	}
	return slices.ContainsFunc(patch.Unified(file.Before, file.After, patch.Options{}), func(hunk patch.UnifiedHunk) bool {
		return slices.ContainsFunc(hunk.Lines, func(line patch.Line) bool { return p.pattern.Match(command.Chomp(line.Text, '\n')) })
	})
}

func (p *pickaxe) count(content []byte) (n int) {
	if p.pattern == nil {
		return bytes.Count(content, p.literal)
	}
	for range p.pattern.All(content) {
		n++
	}
	return n
}
