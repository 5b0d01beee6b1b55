// Package files holds the commands that list, test and change files and folders, with the output and
// exit status of GNU's in the C locale. It reaches them only through package command and the
// script's view of the workspace.
//
// A command that changes files only stages the change, which later commands see. Listings are sorted,
// and show no more of a denied entry than its name and kind. find compiles its expression (GNU
// findutils manual, "Finding Files") into closures, and applies them during the walk.
package files

import "paddock/internal/shell/command"

// Test is test, which [[ ]] uses as well.
var Test = &command.Command{Name: "test", Usage: testUsage, ErrorStatus: 2, Run: test}

// Commands lists them.
func Commands() []*command.Command {
	return []*command.Command{
		Test,
		{Name: "[", Usage: testUsage, ErrorStatus: 2, Run: test},
		{Name: "ls", Needs: "fs_list", ErrorStatus: 2, Run: ls,
			Flags: "l a|all A|almost-all 1 R|recursive d|directory h|human-readable t S r|reverse F|classify p v X g o n " +
				"I|ignore= group-directories-first color=?"},
		{Name: "find", Usage: findUsage, Needs: "fs_list", Run: find},
		{Name: "du", Needs: "fs_list", Run: du,
			Flags: "s|summarize h|human-readable a|all c|total d|max-depth= b|bytes k m apparent-size exclude="},
		{Name: "stat", Flags: "c|format= printf= L|dereference", Needs: "fs_stat", Run: stat},
		{Name: "realpath", Flags: "e|canonicalize-existing m|canonicalize-missing relative-to=", Needs: "fs_stat", Run: realpath},
		{Name: "readlink", Flags: "f|canonicalize e|canonicalize-existing m|canonicalize-missing", Needs: "fs_stat", Run: readlink},
		{Name: "basename", Flags: "+ a|multiple s|suffix= z|zero", Run: basename},
		{Name: "dirname", Flags: "z|zero", Run: dirname},
		{Name: "mkdir", Flags: "p|parents v|verbose", Needs: "fs_write", Run: mkdir},
		{Name: "touch", Flags: "c|no-create", Needs: "fs_write", Run: touch},
		{Name: "cp", Needs: "fs_write", Run: cp,
			Flags: "r|R|recursive a|archive p f|force n|no-clobber v|verbose t|target-directory= T|no-target-directory"},
		{Name: "mv", Flags: "f|force n|no-clobber v|verbose t|target-directory= T|no-target-directory", Needs: "fs_move", Run: mv},
		{Name: "rm", Flags: "r|R|recursive f|force d|dir v|verbose", Needs: "fs_delete", Run: rm},
		{Name: "rmdir", Flags: " ", Needs: "fs_delete", Run: rmdir},
	}
}

var errNoOperand = command.Failf("missing operand")
