package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"paddock/internal/text"

	"github.com/pelletier/go-toml/v2"
)

// host is how one MCP client wants its servers written down.
type host struct {
	name string
	file string
	// section is the key that holds the servers.
	section string
	// transport is the entry's "type", for a host that asks for one.
	transport string
}

func hosts() []host {
	return []host{
		{"claude-desktop", "claude_desktop_config.json (Settings, Developer, Edit Config)", "mcpServers", ""},
		{"claude-code", ".mcp.json in the project", "mcpServers", "stdio"},
		{"cursor", ".cursor/mcp.json", "mcpServers", "stdio"},
		{"vscode", ".vscode/mcp.json", "servers", "stdio"},
		{"codex", "~/.codex/config.toml", "mcp_servers", ""},
		{"zed", "Zed's settings.json", "context_servers", ""},
	}
}

func hostNames() string {
	var names []string
	for _, h := range hosts() {
		names = append(names, h.name)
	}
	return strings.Join(names, ", ")
}

type hostEntry struct {
	Type    string   `json:"type,omitempty" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
	// Env is empty, but Zed's settings expect the key.
	Env *struct{} `json:"env,omitempty" toml:"-"`
}

// wslDistribution is the variable in which WSL names the distribution.
const wslDistribution = "WSL_DISTRO_NAME"

// windowsDrive matches a path under WSL's default mount of one.
var windowsDrive = text.LazyPattern(`^/mnt/[a-z](/|$)`)

// throughWSL gives the entry as a host on Windows starts it. With --exec no shell reads the arguments,
// and no profile prints into the protocol's stream.
func (e hostEntry) throughWSL(root string) (hostEntry, error) {
	distribution := os.Getenv(wslDistribution)
	if distribution == "" {
		return e, errors.New("--wsl needs " + wslDistribution + "; run Paddock's Linux binary in the WSL distribution that has the repository, without sudo")
	}
	if windowsDrive().MatchString(root) {
		return e, fmt.Errorf("%s is on a Windows drive, where a file has other names that the sandbox may not hide; clone the repository into the distribution, as under ~", root)
	}
	args := []string{"--distribution", distribution}
	if user := os.Getenv("USER"); user != "" { // it need not be the distribution's default
		args = append(args, "--user", user)
	}
	e.Command, e.Args = "wsl.exe", slices.Concat(args, []string{"--exec", e.Command}, e.Args)
	return e, nil
}

// hostConfig prints an entry whose paths are all absolute, since hosts start servers in / or the
// home folder with a short PATH.
func hostConfig(_ context.Context, line *commandLine) error {
	all := hosts()
	at := slices.IndexFunc(all, func(h host) bool { return slices.Contains(line.operands, h.name) })
	if at < 0 {
		return fmt.Errorf("host-config needs one of these hosts: %s", hostNames())
	}
	h := all[at]
	root, _, err := line.root()
	if err != nil {
		return err
	}
	// A mistake shows now, and not later in a host's log.
	settings, err := line.settings()
	if err != nil {
		return err
	}
	settings.AuditLog = "" // printing an entry creates no file
	app, err := open(settings, root)
	if err != nil {
		return err
	}
	app.close()
	executable, err := os.Executable()
	if err != nil {
		return err
	}

	warnAbout(root)
	entry := hostEntry{Type: h.transport, Command: executable, Args: line.serverArgs(root)}
	if line.remote.wsl {
		entry, err = entry.throughWSL(root)
		if err != nil {
			return err
		}
	} else if os.Getenv(wslDistribution) != "" {
		log.Print("this entry is for a host inside WSL; for one on Windows, add --wsl")
	}
	log.Printf("merge this into %s", h.file)
	switch h.name {
	case "codex":
		body, err := toml.Marshal(entry)
		if err != nil {
			return err
		}
		return emit(fmt.Sprintf("[%s.paddock]\n%s", h.section, body))
	case "zed":
		entry.Env = &struct{}{}
	}
	return emitJSON(map[string]map[string]hostEntry{h.section: {"paddock": entry}})
}
