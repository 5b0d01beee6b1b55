package review

import (
	"paddock/internal/registry"
	"paddock/internal/vcs/history"
)

// Report is a review at the level of detail that its budget allows.
type Report struct {
	// Alerts come first: changes to what may be read, and the files that are withheld.
	Alerts    []string `json:"alerts,omitempty"`
	Base      End      `json:"base"`
	Head      End      `json:"head"`
	MergeBase string   `json:"merge_base"`

	CommitCount int      `json:"commit_count"`
	Commits     []Commit `json:"commits,omitempty"`

	FileCount int    `json:"file_count"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	Files     []File `json:"files,omitempty"`

	// Users are found by syntax: by name, without types.
	Users []Users `json:"users,omitempty"`
	// Unused names the changed symbols for which no use was found outside the diff.
	Unused []string `json:"unused,omitempty"`
	// Tested has the tests that name a changed or added symbol, and Untested the functions that none names.
	Tested   []Tested `json:"tested,omitempty"`
	Untested []string `json:"untested,omitempty"`
	registry.Footer
}

// Commit is one commit of the branch.
type Commit struct {
	history.Heading
	// Body ends in "…" if it was cut.
	Body string `json:"body,omitempty"`
}

// End is the base or the head.
type End struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
}

// File is one changed path.
type File struct {
	Status  string `json:"status"`
	Path    string `json:"path"`
	From    string `json:"from,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Withheld says why nothing of its content may or can be shown.
	Withheld string `json:"withheld,omitempty"`
	// Notes say what the diff does not, and why it is summarised if it is.
	Notes       []string `json:"notes,omitempty"`
	Symbols     []Symbol `json:"symbols,omitempty"`
	MoreSymbols int      `json:"more_symbols,omitempty"`
	// Diff is the file's hunks, or the first of them. MoreLines counts the changed lines beyond.
	Diff      string `json:"diff,omitempty"`
	MoreLines int    `json:"more_lines,omitempty"`
}

// Symbol is a definition that differs.
type Symbol struct {
	// Change is added, removed, moved, changed (the body) or signature.
	Change string `json:"change"`
	Name   string `json:"name"`
	// Line is that of its name in the head commit.
	Line         int    `json:"line,omitempty"`
	OldSignature string `json:"old_signature,omitempty"`
	NewSignature string `json:"new_signature,omitempty"`
	// From is the file that it moved from.
	From string `json:"from,omitempty"`
}

// Users are the uses of one symbol on lines that the branch did not write, and any call that no
// longer fits its parameters.
type Users struct {
	Symbol string `json:"symbol"`
	Uses   []Use  `json:"uses,omitempty"`
	// Possible are the lines that syntax cannot tell from a use, the likeliest first.
	Possible []Use `json:"possible,omitempty"`
	// More counts uses left out for room, Doubtful all possible uses, listed or not, and Unparsed
	// files that hold the word and were not looked into.
	More     int `json:"more,omitempty"`
	Doubtful int `json:"doubtful,omitempty"`
	Unparsed int `json:"unparsed,omitempty"`
	// NotUpdated counts the uses that have that mark, listed or not, and Broken those with a Problem.
	NotUpdated int `json:"not_updated,omitempty"`
	Broken     int `json:"broken,omitempty"`
}

func (u Users) morePossible() int { return u.Doubtful - len(u.Possible) }

// Use is one line of the head commit. Without Text, only its place is given.
type Use struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Caller string `json:"caller,omitempty"`
	Text   string `json:"text,omitempty"`
	// NotUpdated marks a call that the branch left as it was, though the signature changed or went.
	NotUpdated bool `json:"not_updated,omitempty"`
	// Problem says why its arguments no longer fit.
	Problem string `json:"problem,omitempty"`
}

// Tested lists the tests that name one symbol.
type Tested struct {
	Symbol string `json:"symbol"`
	Tests  []Test `json:"tests,omitempty"`
	More   int    `json:"more,omitempty"`
}

// Test is one test. Without a Name it is the code of a test file that lies outside any.
type Test struct {
	Path string `json:"path"`
	Name string `json:"name,omitempty"`
	Line int    `json:"line"`
	// Changed is whether the branch wrote or changed it, and Possible whether its use is only possible.
	Changed  bool `json:"changed,omitempty"`
	Possible bool `json:"possible,omitempty"`
}
