// Package hostfile knows each MCP host's settings file, and merges Paddock's entry into it. It grants
// nothing and starts nothing: the caller supplies the command line.
//
// Host.Merge changes text in place, so that comments and layout stay. It then parses the result, and
// refuses unless that means what the file meant before, with only the entry changed. Host.Write copies
// the file to a private folder first, since it may hold other servers' tokens, and then replaces it
// by a rename.
package hostfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Host is how one MCP client wants its servers written down.
type Host struct {
	Name string
	// OutputLimit is the largest reply that it shows the model whole, or 0 if a default reply is far below that.
	OutputLimit int

	// inProject lists the file's names in the workspace. The first that exists is taken, or else the last.
	inProject []string
	// ofUser locates the file of a host that has only one.
	ofUser func(Machine) (string, error)
	// section is the key that holds the servers.
	section string
	// subsection holds them instead, in a file that already has it.
	subsection string
	// transport is the entry's "type", for a host that asks for one.
	transport string
	isTOML    bool
	// oneList means that "command" holds the arguments too.
	oneList  bool
	needsEnv bool
	// variable matches what the host would expand in an argument.
	variable string
}

// All lists the hosts.
func All() []Host {
	const braced = `\$\{[^}]*\}`
	return []Host{
		{Name: "claude-desktop", ofUser: Machine.claudeDesktopFile, section: "mcpServers"},
		{Name: "claude-code", inProject: []string{".mcp.json"}, section: "mcpServers", transport: "stdio", variable: braced},
		{Name: "cursor", inProject: []string{".cursor/mcp.json"}, section: "mcpServers", transport: "stdio", variable: braced},
		// Copilot puts a longer reply in a file, and shows the model its name: chat.agent.largeToolResultsToDisk.thresholdBytes.
		{Name: "vscode", OutputLimit: 8192, inProject: []string{".vscode/mcp.json"}, section: "servers", transport: "stdio", variable: braced},
		// Codex cuts at 10,000 bytes for some models, and adds a heading and JSON's escapes first: McpToolOutput::response_payload.
		{Name: "codex", OutputLimit: 9000, ofUser: Machine.codexFile, section: "mcp_servers", isTOML: true},
		{Name: "zed", ofUser: Machine.zedFile, section: "context_servers", needsEnv: true},
		{Name: "gemini", inProject: []string{".gemini/settings.json"}, section: "mcpServers", variable: braced + `|\$\w+`},
		{Name: "windsurf", ofUser: Machine.windsurfFile, section: "mcpServers", variable: braced},
		// OpenCode 2 has its servers in mcp.servers, and still reads those of OpenCode 1.
		{Name: "opencode", inProject: []string{"opencode.jsonc", "opencode.json"}, section: "mcp", subsection: "servers", transport: "local", oneList: true, variable: `\{(env|file):[^}]*\}`},
	}
}

// InProject reports whether the host's file is in the workspace, where a stranger may have written it.
func (h Host) InProject() bool { return h.ofUser == nil }

// Machine is what decides where a file is.
type Machine struct {
	// OS is as runtime.GOOS.
	OS        string
	Getenv    func(string) string
	Workspace string
}

// File gives the path of the host's file, which need not exist.
func (h Host) File(m Machine) (path string, err error) {
	for _, name := range h.inProject {
		path = filepath.Join(m.Workspace, filepath.FromSlash(name))
		if exists(path) {
			break
		}
	}
	if !h.InProject() {
		path, err = h.ofUser(m)
	}
	if err == nil && !filepath.IsAbs(path) {
		return "", fmt.Errorf("cannot find the settings of %s, as the environment names no home folder", h.Name)
	}
	return path, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (m Machine) home(names ...string) string {
	variable := "HOME"
	if m.OS == "windows" {
		variable = "USERPROFILE"
	}
	return filepath.Join(m.Getenv(variable), filepath.Join(names...))
}

// configDir is as os.UserConfigDir.
func (m Machine) configDir() string {
	if m.OS == "darwin" {
		return m.home("Library", "Application Support")
	}
	return m.xdgConfigDir()
}

// xdgConfigDir is configDir for a program that treats macOS as it does Linux.
func (m Machine) xdgConfigDir() string {
	if m.OS == "windows" {
		return m.Getenv("APPDATA")
	}
	return cmp.Or(m.Getenv("XDG_CONFIG_HOME"), m.home(".config"))
}

func (m Machine) codexFile() (string, error) {
	return filepath.Join(cmp.Or(m.Getenv("CODEX_HOME"), m.home(".codex")), "config.toml"), nil
}

// windsurfFile prefers the folder that Windsurf has used since it was renamed Devin Desktop.
func (m Machine) windsurfFile() (string, error) {
	if devin := filepath.Join(m.xdgConfigDir(), "devin"); exists(devin) {
		return filepath.Join(devin, "mcp_config.json"), nil
	}
	return m.home(".codeium", "windsurf", "mcp_config.json"), nil
}

// zedFile follows config_dir in Zed's crates/paths.
func (m Machine) zedFile() (string, error) {
	switch m.OS {
	case "windows":
		return filepath.Join(m.configDir(), "Zed", "settings.json"), nil
	case "darwin":
		return m.home(".config", "zed", "settings.json"), nil
	}
	return filepath.Join(m.configDir(), "zed", "settings.json"), nil
}

// claudeDesktopFile allows for the MSIX package on Windows, which has a private copy of %APPDATA%.
// The app reads the file there if there is one, and else the documented one.
func (m Machine) claudeDesktopFile() (string, error) {
	name := filepath.Join("Claude", "claude_desktop_config.json")
	var copies []string
	if packages := filepath.Join(m.Getenv("LOCALAPPDATA"), "Packages"); m.OS == "windows" && filepath.IsAbs(packages) {
		entries, _ := os.ReadDir(packages) // with none, it is not installed that way
		for _, entry := range entries {
			if private := filepath.Join(packages, entry.Name(), "LocalCache", "Roaming", name); strings.HasPrefix(entry.Name(), "Claude_") && exists(private) {
				copies = append(copies, private)
			}
		}
	}
	if len(copies) > 1 {
		return "", errors.New("it is not clear which file Claude Desktop reads: " + strings.Join(copies, " or "))
	}
	return append(copies, filepath.Join(m.configDir(), name))[0], nil
}

// checkWords refuses a command line that the host would not pass on as it is written.
func (h Host) checkWords(words []string) error {
	if h.variable == "" {
		return nil
	}
	variable := regexp.MustCompile(h.variable)
	if at := slices.IndexFunc(words, variable.MatchString); at >= 0 {
		return fmt.Errorf("%s would take the %s in %s for a variable; rename that, or name it through a link", h.Name, variable.FindString(words[at]), words[at])
	}
	return nil
}
