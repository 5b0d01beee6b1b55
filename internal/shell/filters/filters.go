// Package filters holds the commands that make or transform text, with the output and exit status
// of GNU's in the C locale. It reaches files only through package command.
//
// The GNU coreutils, diffutils and findutils manuals are the reference, and bash's for echo and printf.
// Most commands stream, and stop once their reader has gone. Those that need all of their input, such
// as sort, count it against the script's memory limit.
package filters

import "paddock/internal/shell/command"

// Commands lists them.
func Commands() []*command.Command {
	const headFlags = "n|lines= c|bytes= q|quiet|silent v|verbose z|zero-terminated #"
	return []*command.Command{
		{Name: "echo", Usage: "echo [-n] [-e] [-E] WORD…", Run: echo},
		{Name: "yes", Run: yes},
		{Name: "seq", Usage: "seq [-w] [-s SEPARATOR] [-f FORMAT] [FIRST [STEP]] LAST", Run: seq},
		{Name: "cat", Shows: true, Run: cat,
			Flags: "n|number b|number-nonblank s|squeeze-blank A|show-all E|show-ends T|show-tabs v|show-nonprinting e t u"},
		{Name: "head", Flags: headFlags, Shows: true, Run: head},
		{Name: "tail", Flags: headFlags, Shows: true, Run: tail},
		{Name: "tac", Flags: " ", Shows: true, Run: tac},
		{Name: "rev", Flags: " ", Run: rev},
		{Name: "nl", Shows: true, Run: nl,
			Flags: "b|body-numbering= w|number-width= s|number-separator= n|number-format= v|starting-line-number= i|line-increment="},
		{Name: "tee", Flags: "a|append", Run: tee},
		{Name: "wc", Flags: "l|lines w|words c|bytes m|chars L|max-line-length", Run: wc},
		{Name: "cut", Run: cut,
			Flags: "f|fields= d|delimiter= c|characters|b|bytes= s|only-delimited complement output-delimiter= z|zero-terminated"},
		{Name: "tr", Flags: "+ d|delete s|squeeze-repeats c|C|complement t|truncate-set1", Run: tr},
		{Name: "sort", ErrorStatus: 2, Run: sortLines,
			Flags: "r|reverse n|numeric-sort u|unique k|key= t|field-separator= f|ignore-case h|human-numeric-sort V|version-sort " +
				"g|general-numeric-sort b|ignore-leading-blanks d|dictionary-order s|stable c|check C o|output= z|zero-terminated"},
		{Name: "uniq", Run: uniq,
			Flags: "c|count d|repeated u|unique D i|ignore-case f|skip-fields= s|skip-chars= w|check-chars= z|zero-terminated"},
		{Name: "paste", Flags: "s|serial d|delimiters=", Run: paste},
		{Name: "comm", Flags: "1 2 3 nocheck-order", Run: comm},
		{Name: "sha256sum", Flags: " ", Run: sha256sum},
		{Name: "xargs", Run: xargs,
			Flags: "+ n|max-args= I= i|replace=? 0|null d|delimiter= r|no-run-if-empty L|max-lines= t|verbose P|max-procs="},
		{Name: "diff", ErrorStatus: 2, Run: diff,
			Flags: "u U= unified=? q|brief r|recursive N|new-file s|report-identical-files i|ignore-case w|ignore-all-space " +
				"b|ignore-space-change Z|ignore-trailing-space strip-trailing-cr a|text x|exclude= label= color=?"},
	}
}
