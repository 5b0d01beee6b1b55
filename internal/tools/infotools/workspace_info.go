package infotools

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/tools/capability"
	"paddock/internal/workspace"
)

type workspaceInfo struct {
	Root    string `json:"root"`
	Profile string `json:"profile" enum:"read-only,trusted"`
	// Branch is empty outside a repository.
	Branch       string              `json:"branch,omitempty"`
	Files        int                 `json:"files"`
	Projects     []project           `json:"projects,omitempty"`
	Tools        []string            `json:"tools,omitempty"`
	Languages    []tally             `json:"languages,omitempty"`
	Folders      []tally             `json:"folders,omitempty"`
	Capabilities []capability.Report `json:"capabilities,omitempty"`
	registry.Footer
}

// project is one kind of build, with its build file that lies nearest to the root.
type project struct {
	Type      string `json:"type"`
	BuildFile string `json:"build_file"`
	Others    int    `json:"others,omitempty"`
}

type tally struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
}

const (
	maxInfoBytes     = 3000
	maxInfoNameBytes = 60
)

func workspaceInfoTool(finder *proc.Finder, probes []capability.Probe) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "workspace_info", Title: "Describe the workspace", SelfCheck: true,
		InScript:    registry.OnStagedView,
		Description: "Start here: root, profile, branch, project types, languages, top folders, and what works on this machine.",
	}, func(ctx context.Context, call *registry.Call, _ struct{}) (workspaceInfo, error) {
		ws := call.Workspace
		listing, err := ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{})
		if err != nil {
			return workspaceInfo{}, err
		}
		info := workspaceInfo{Root: ws.Root(), Profile: "read-only", Branch: ws.Branch(), Tools: developmentTools(finder)}
		writes := capability.Report{Name: "edits", Detail: "the profile is read-only"}
		if ws.Writable() {
			info.Profile, writes = "trusted", capability.Report{Name: "edits", Available: true}
		}
		info.Capabilities = []capability.Report{writes}
		for _, probe := range probes {
			info.Capabilities = append(info.Capabilities, probe(ctx, call)...)
		}
		info.survey(listing)
		info.Skip("unreadable", len(listing.Unreadable))
		info.fit(min(call.Budget, maxInfoBytes-200))
		return info, nil
	})
}

func developmentTools(finder *proc.Finder) []string {
	return slices.DeleteFunc([]string{
		"git", "go", "node", "npm", "pnpm", "yarn", "bun", "python3", "python", "uv", "cargo", "java", "mvn", "gradle",
		"dotnet", "gcc", "clang", "cmake", "make", "docker",
	}, func(name string) bool {
		_, found := finder.Find(name)
		return !found
	})
}

func projectType(name string) string {
	switch name {
	case "go.mod", "go.work":
		return "Go"
	case "package.json":
		return "Node"
	case "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile":
		return "Python"
	case "Cargo.toml":
		return "Rust"
	case "pom.xml":
		return "Maven"
	case "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts":
		return "Gradle"
	case "CMakeLists.txt":
		return "CMake"
	case "Makefile", "makefile", "GNUmakefile":
		return "Make"
	case "Dockerfile", "Containerfile", "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml":
		return "Docker"
	}
	switch path.Ext(name) {
	case ".sln", ".slnx", ".csproj", ".fsproj", ".vbproj":
		return ".NET"
	}
	return ""
}

func (info *workspaceInfo) survey(listing *workspace.Listing) {
	languages, folders := map[string]int{}, map[string]int{}
	depth := func(rel string) int { return strings.Count(rel, "/") }
	for _, entry := range listing.Entries {
		if entry.Kind != workspace.Regular {
			continue
		}
		rel := entry.Path.String()
		info.Files++
		if top, _, nested := strings.Cut(rel, "/"); nested {
			folders[top]++
		}
		if language := syntax.ForPath(rel); language != nil {
			languages[language.Name]++
		}
		kind := projectType(entry.Path.Name())
		if kind == "" {
			continue
		}
		at := slices.IndexFunc(info.Projects, func(p project) bool { return p.Type == kind })
		if at < 0 {
			info.Projects = append(info.Projects, project{Type: kind, BuildFile: rel})
			continue
		}
		info.Projects[at].Others++
		if depth(rel) < depth(info.Projects[at].BuildFile) {
			info.Projects[at].BuildFile = rel
		}
	}
	slices.SortStableFunc(info.Projects, func(a, b project) int { return depth(a.BuildFile) - depth(b.BuildFile) })
	info.Languages, info.Folders = largestFirst(languages), largestFirst(folders)
}

func largestFirst(counts map[string]int) []tally {
	var tallies []tally
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		tallies = append(tallies, tally{name, counts[name]})
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return b.Files - a.Files })
	return tallies
}

// fit drops the smallest folders until the text is within room.
func (info *workspaceInfo) fit(room int) {
	const mostFolders = 24
	all := len(info.Folders)
	for info.Folders = info.Folders[:min(all, mostFolders)]; len(info.Folders) > 0 && len(info.Text()) > room; {
		info.Folders = info.Folders[:len(info.Folders)-1]
	}
	if len(info.Folders) < all {
		info.Cut = fmt.Sprintf("the largest %d of %d folders shown; fs_list has all", len(info.Folders), all)
	}
}

func (info workspaceInfo) Text() string {
	var out strings.Builder
	line := func(label string, items ...string) {
		if len(items) > 0 && items[0] != "" {
			out.WriteString(label + ": " + strings.Join(items, ", ") + "\n")
		}
	}
	short := func(name string) string {
		if len(name) > maxInfoNameBytes {
			name = text.Clip(name, maxInfoNameBytes) + "…"
		}
		return text.QuotePath(name)
	}
	counted := func(tallies []tally, suffix string) (items []string) {
		for _, t := range tallies {
			items = append(items, short(t.Name)+suffix+" "+strconv.Itoa(t.Files))
		}
		return items
	}
	var projects, available []string
	for _, p := range info.Projects {
		where := short(p.BuildFile)
		if p.Others > 0 {
			where += fmt.Sprintf(" and %d more", p.Others)
		}
		projects = append(projects, p.Type+" ("+where+")")
	}
	line("root", info.Root)
	line("profile", info.Profile)
	line("branch", short(info.Branch))
	line("projects", projects...)
	line("files", strconv.Itoa(info.Files))
	line("languages", counted(info.Languages, "")...)
	line("folders", counted(info.Folders, "/")...)
	line("installed", info.Tools...)
	for _, c := range info.Capabilities {
		if c.Available && c.Detail != "" {
			available = append(available, c.Name+" ("+c.Detail+")")
		} else if c.Available {
			available = append(available, c.Name)
		}
	}
	line("available", available...)
	for _, c := range info.Capabilities {
		if !c.Available {
			line("unavailable", c.Name+": "+c.Detail)
		}
	}
	return out.String()
}
