// Package lsp answers questions about code from language servers. It writes no file and knows
// nothing of MCP, syntax trees or Git.
//
// A Pool runs one server for each language and project, from first use until it is idle, and
// restarts it with back-off. A call takes its turn with that server as a session, which first tells
// it what has changed on disk, then asks, and waits on the server's own progress reports where it is
// still indexing. Every path in an answer passes the workspace's policy, and a guard keeps denied
// text out of hovers and messages.
//
// Package servers describes each language's server, client speaks the protocol to one, and wire
// decodes what comes back. textdoc converts positions, and tsserver holds TypeScript's own requests.
package lsp
