package git

import (
	"cmp"
	"strconv"

	"paddock/internal/patch"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/attributes"
)

const whitespaceFlags = "w|ignore-all-space b|ignore-space-change ignore-space-at-eol ignore-cr-at-eol check word-diff=? word-diff-regex="

// ignoredSpace is the most that any flag asks to ignore.
func (r diffPrinter) ignoredSpace() patch.Ignore {
	switch {
	case r.Has("w"):
		return patch.IgnoreAllSpace
	case r.Has("b"):
		return patch.IgnoreSpaceChange
	case r.Has("ignore-space-at-eol"):
		return patch.IgnoreSpaceAtEOL
	case r.Has("ignore-cr-at-eol"):
		return patch.IgnoreCRAtEOL
	}
	return patch.IgnoreNothing
}

// onlyIgnoredSpace reports whether a file has no change but in white space that is ignored.
func (r diffPrinter) onlyIgnoredSpace(file *vcs.Loaded) bool {
	ignore := r.ignoredSpace()
	return ignore != patch.IgnoreNothing && file.Status() == 'M' && file.Old.Mode == file.New.Mode &&
		file.Withheld == "" && !file.Binary && !file.Opaque && ignore.Equal(file.Before, file.After)
}

// anyDiffers is what --exit-code tells.
func (r diffPrinter) anyDiffers(files []*vcs.File) (bool, error) {
	if r.ignoredSpace() == patch.IgnoreNothing {
		return len(files) > 0, nil
	}
	for _, file := range files {
		if loaded, err := r.load(file); err != nil || !r.onlyIgnoredSpace(loaded) {
			return true, err
		}
	}
	return false, nil
}

// wordDiff is nil for a diff by lines.
func (r diffPrinter) wordDiff() (*patch.WordDiff, error) {
	mode := r.Value("word-diff")
	switch {
	case !r.Has("word-diff", "word-diff-regex") || mode == "none":
		return nil, nil
	case mode != "" && mode != "plain" && mode != "porcelain":
		return nil, command.Unsupported("--word-diff="+text.Clip(mode, 20), "use plain or porcelain; there is no colour")
	}
	words := &patch.WordDiff{Porcelain: mode == "porcelain"}
	if pattern := cmp.Or(r.Value("word-diff-regex"), r.Store.Config().String("diff.wordregex")); pattern != "" {
		compiled, err := r.walker().extendedPattern(pattern, false)
		if err != nil {
			return nil, err
		}
		words.Words = compiled.All
	}
	return words, nil
}

// writeProblems is --check.
func (r diffPrinter) writeProblems(files []*vcs.File) error {
	const foundProblems = 2 // a bit of git's exit status
	for i := 0; i < len(files) && !r.Stopped(); i++ {
		file, err := r.load(files[i])
		if err != nil {
			return err
		}
		if file.Binary || file.Opaque {
			continue
		}
		for problem := range patch.Check(file.Before, file.After, r.checkRules(file.Attributes())) {
			r.Call.Status |= foundProblems
			r.Out.Printf("%s:%d: %s\n", text.QuotePath(file.Path), problem.Line, problem.Message)
			if problem.Text != nil {
				r.Out.Printf("+%s\n", problem.Text)
			}
		}
	}
	return nil
}

// checkRules reads the whitespace and conflict-marker-size attributes, as gitattributes(5) gives them.
func (r diffPrinter) checkRules(set attributes.Set) patch.CheckRules {
	rules := patch.ParseCheckRules(r.Store.Config().String("core.whitespace"))
	switch value := set["whitespace"]; value {
	case "":
	case attributes.Off:
		rules = patch.CheckRules{MarkerSize: rules.MarkerSize}
	case attributes.On:
		rules = patch.ParseCheckRules("indent-with-non-tab,tabwidth=" + strconv.Itoa(rules.TabWidth))
	default:
		rules = patch.ParseCheckRules(value)
	}
	if size, _ := strconv.Atoi(set["conflict-marker-size"]); size > 0 {
		rules.MarkerSize = size
	}
	return rules
}
