// Command paddock is an MCP server that gives a coding agent a repository without a shell.
package main

import (
	"os"

	"paddock/internal/cli"
	"paddock/internal/lsp/standin"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/sandbox/gocache"
	"paddock/internal/shell/jq"
	"paddock/internal/syntax/query"
)

func main() {
	sandbox.Main()
	gocache.Main()
	standin.Main()
	proc.WorkerMain(query.Job, jq.Job)
	os.Exit(cli.Main(os.Args[1:]))
}
