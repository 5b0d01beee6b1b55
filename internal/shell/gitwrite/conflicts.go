package gitwrite

import (
	"bytes"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// showConflicts prints the marked hunks of each file with their line numbers, so that the next call can
// settle them. It reads the files as any command does: masked, and only with the grant of fs_read.
func showConflicts(c *command.Call, names []string) error {
	if len(names) == 0 || !c.Host.Grants("fs_read") {
		return nil
	}
	const mostLines, longestLine = 200, 400
	room := mostLines
	for i, name := range names {
		if room <= 0 {
			c.Note("%s more in conflict: git status lists them", text.Count(len(names)-i, "file"))
			break
		}
		if err := c.Use("fs_read"); err != nil {
			return err
		}
		path, err := c.View.ResolveEntry(text.QuotePath(name))
		if err != nil {
			continue // one side has deleted it
		}
		content, _ := c.View.ReadFile(path) // a link or a folder has no hunks
		number, inHunk, headed := 0, false, false
		for line := range bytes.Lines(content) {
			number++
			inHunk = inHunk || bytes.HasPrefix(line, []byte("<<<<<<<"))
			if inHunk && !headed {
				headed = true
				c.Out.Printf("conflict in %s %s\n", text.QuotePath(name), text.Sum(content))
			}
			if inHunk && room > 0 {
				c.Out.Printf("%d\t%s\n", number, text.Clip(string(text.TrimEOL(line)), longestLine))
			} else if inHunk {
				c.Note("the conflicts of %s go on from line %d", text.QuotePath(name), number)
				break
			}
			if inHunk {
				room--
			}
			inHunk = inHunk && !bytes.HasPrefix(line, []byte(">>>>>>>"))
		}
	}
	return nil
}
