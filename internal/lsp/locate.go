package lsp

import (
	"os"
	"path/filepath"

	"paddock/internal/lsp/servers"

	"paddock/internal/fault"
	"paddock/internal/proc"
)

// Availability says whether a language's server could run, without starting it.
type Availability struct {
	Language  string `json:"language"`
	Server    string `json:"server"`
	Available bool   `json:"available"`
	// Program is where the server was found.
	Program string `json:"program,omitempty"`
	// Missing means that it was looked for in vain.
	Missing bool `json:"missing,omitempty"`
	// Sandboxed means that it runs in the kernel sandbox.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// Reason and Remedy say why it cannot run, and what the operator can do.
	Reason string `json:"reason,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// Availability describes every language. It starts no server.
func (p *Pool) Availability() []Availability {
	var all []Availability
	for _, server := range p.servers() {
		one := Availability{Language: server.Name, Server: server.Program(), Available: true}
		var err error
		one.Program, err = p.locate(server)
		if err != nil {
			refusal := fault.From(err)
			one.Available, one.Reason, one.Remedy = false, refusal.Message, refusal.Hint
			_, found := p.find(server)
			one.Missing = !found && !server.Off
		}
		one.Sandboxed = one.Available && p.sandboxed()
		all = append(all, one)
	}
	return all
}

// Folders lists where servers are looked for.
func (p *Pool) Folders() []string { return p.finder.Folders() }

// Granted fails unless the profile lets servers run.
func (p *Pool) Granted() error {
	if p.launcher == nil {
		return fault.New(fault.Unavailable, "the read-only profile starts no language server").WithHint("the operator can pass --security-profile trusted")
	}
	return nil
}

// find looks for the server's program. An absolute path is the operator's own word, and so may lie
// in the workspace.
func (p *Pool) find(server *servers.Definition) (program string, found bool) {
	if filepath.IsAbs(server.Command[0]) {
		return proc.Executable(server.Command[0])
	}
	return p.finder.Find(server.Command[0])
}

// locate finds the server's program, or says why it may not run.
func (p *Pool) locate(server *servers.Definition) (string, error) {
	refuse := func(reason, remedy string) (string, error) {
		return "", fault.New(fault.Unavailable, "%s", reason).WithHint("%s", remedy)
	}
	table := "[lsp." + server.Name + "]"
	if err := p.Granted(); err != nil {
		return "", err
	}
	if server.Off {
		return refuse("the operator has turned "+table+" off", "the operator can remove enabled = false")
	}
	program, found := p.find(server)
	if !found {
		return refuse(server.Program()+" was not found", server.Install)
	}
	if !server.OptedIn {
		risk := server.Risk
		if home, err := os.UserHomeDir(); err == nil && p.finder.InWorkspace(home) {
			risk = "the workspace holds the home folder, whose settings can make " + server.Program() + " run any program"
		}
		if risk != "" && !p.sandboxed() {
			return refuse(risk+", and no sandbox is in force", "the operator can accept that with enabled = true under "+table)
		}
	}
	if _, _, err := server.SetUp(servers.Launch{Finder: p.finder, Program: program}); err != nil {
		return "", err
	}
	return program, nil
}
