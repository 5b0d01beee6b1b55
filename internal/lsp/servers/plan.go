package servers

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Launch is what a server's set-up may depend on.
type Launch struct {
	Finder *proc.Finder
	// Sandboxed means that the server will run in the kernel sandbox.
	Sandboxed bool
	Workspace *workspace.Workspace
	// Root is the project's top folder. Entries may be left out where only availability is asked about.
	Root    string
	Entries []workspace.Entry
}

// Plan is how one project's server is started.
type Plan struct {
	// Definition is a copy of the row, with the chosen Server as it behaves in this project.
	*Definition
	// Path is where the server was found, and Start the command that runs it.
	Path  string
	Start proc.Command
	// Read lists what the sandbox must show besides the installation of Start's program.
	Read              []string
	Options, Settings Options
	// Uses names the project's toolchain or environment, as the server will see it.
	Uses string
	// LeavesProject is set if the project's manifest may lead the server to other folders.
	LeavesProject bool
	// Caveat is what its diagnostics do not cover.
	Caveat string
}

// Plan chooses the first candidate that may run, or says why none may.
func (d *Definition) Plan(l Launch) (*Plan, error) {
	if d.Off {
		return nil, fault.New(fault.Unavailable, "the operator has turned [lsp.%s] off", d.Name).WithHint("the operator can remove enabled = false")
	}
	var firstRefusal error
	for _, candidate := range d.candidates {
		if program, found := candidate.locate(l); found {
			plan, err := d.planFor(candidate, program, l)
			if err == nil {
				return plan, nil
			}
			firstRefusal = cmp.Or(firstRefusal, err)
		}
	}
	return nil, cmp.Or[error](firstRefusal, fault.New(fault.Unavailable, "%s was not found", d.Program()).WithHint("%s", d.Install))
}

// Found reports whether any candidate is installed, whether or not it may run.
func (d *Definition) Found(l Launch) bool {
	return slices.ContainsFunc(d.candidates, func(candidate Server) bool {
		_, found := candidate.locate(l)
		return found
	})
}

// locate looks for the server's program. An absolute path is the operator's own word, and so may lie
// in the workspace.
func (s Server) locate(l Launch) (program string, found bool) {
	switch {
	case s.find != nil:
		return s.find(l)
	case filepath.IsAbs(s.Command[0]):
		return proc.Executable(s.Command[0])
	}
	return l.Finder.Find(s.Command[0])
}

func (d *Definition) planFor(candidate Server, program string, l Launch) (*Plan, error) {
	chosen := *d
	chosen.Server = candidate
	if err := chosen.checkRisk(l); err != nil {
		return nil, err
	}
	plan := &Plan{
		Definition: &chosen, Path: program, Options: candidate.options, Settings: candidate.settings,
		Read: slices.Clone(d.Libraries),
		// The server starts outside the workspace, since launchers such as rustup and Volta choose what
		// to run from files in the working folder.
		Start: proc.Command{Path: program, Args: slices.Clone(candidate.Command[1:]), Dir: filepath.Dir(program), Env: chosen.environment(l.Finder)},
	}
	// One that is not tuned here may expect to start inside, and is confined or the operator's own.
	if !chosen.Configured() {
		plan.Start.Dir = l.top()
	}
	plan.share(l, program)
	if candidate.configure != nil {
		if err := candidate.configure(l, plan); err != nil {
			return nil, err
		}
	}
	plan.Options, plan.Settings = overlay(plan.Options, d.operatorOptions), overlay(plan.Settings, d.operatorSettings)
	return plan, nil
}

func (d *Definition) checkRisk(l Launch) error {
	if d.OptedIn || l.Sandboxed {
		return nil
	}
	risk := d.Risk
	if home, err := os.UserHomeDir(); err == nil && l.Finder.InWorkspace(home) {
		risk = "the workspace holds the home folder, whose settings can make " + d.Program() + " run any program"
	}
	if risk == "" {
		return nil
	}
	return fault.New(fault.Unavailable, "%s, and no sandbox is in force", risk).
		WithHint("the operator can accept that with enabled = true under [lsp.%s]", d.Name)
}

// Same reports whether a server that was started by one plan would do for the other.
func (p *Plan) Same(other *Plan) bool {
	return p.Uses == other.Uses && p.Caveat == other.Caveat && p.LeavesProject == other.LeavesProject && reflect.DeepEqual(p.Start, other.Start) &&
		reflect.DeepEqual(p.Options, other.Options) && reflect.DeepEqual(p.Settings, other.Settings)
}

// share lets the server read what was installed with a program, unless the client could have chosen that.
func (p *Plan) share(l Launch, program string) {
	if !l.Sandboxed || l.Finder.InWorkspace(program) {
		return
	}
	target := proc.Launched(program)
	p.Read = append(p.Read, proc.PackageFolders(target)...)
	for _, name := range p.beside {
		p.Read = append(p.Read, filepath.Join(target, "..", "..", name))
	}
	for _, name := range p.packages {
		p.Read = append(p.Read, filepath.Join(l.Finder.Getenv("HOME"), name))
	}
}

// setenv sets a variable, unless the operator passes it on.
func (p *Plan) setenv(name, value string) {
	if !slices.Contains(p.operatorEnv, name) {
		p.Start.Env = append(slices.DeleteFunc(p.Start.Env, func(variable string) bool { return strings.HasPrefix(variable, name+"=") }), name+"="+value)
	}
}

// environment leaves out a toolchain variable that points into the workspace, as a GOROOT there would
// run the client's files.
func (d *Definition) environment(finder *proc.Finder) []string {
	pass := slices.DeleteFunc(slices.Clone(d.pass), func(name string) bool {
		return slices.ContainsFunc(filepath.SplitList(finder.Getenv(name)), func(folder string) bool {
			return filepath.IsAbs(folder) && finder.InWorkspace(folder)
		})
	})
	environment := finder.Environment(append(pass, d.operatorEnv...)...)
	for _, variable := range d.fixed {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(d.operatorEnv, name) {
			environment = append(environment, variable)
		}
	}
	return environment
}

// asIs is the configure of a server whose row says all.
func asIs(Launch, *Plan) error { return nil }

func (l Launch) top() string { return filepath.Join(l.Workspace.Root(), filepath.FromSlash(l.Root)) }

// read gives a small file of the workspace, through policy, or nothing.
func (l Launch) read(name string) string {
	file, err := l.Workspace.Resolve(name)
	if err != nil {
		return ""
	}
	if info, err := l.Workspace.Stat(file); err != nil || info.Kind != workspace.Regular || info.Size > 1<<20 {
		return ""
	}
	raw, _ := l.Workspace.ReadFile(file)
	content, _ := text.Decode(raw)
	return string(content)
}

// upward lists the project's top folder and those above it in the workspace, nearest first.
func (l Launch) upward() []string {
	folders := []string{l.Root}
	for folder := l.Root; folder != path.Dir(folder); {
		folder = path.Dir(folder)
		folders = append(folders, folder)
	}
	return folders
}

// files lists the project's readable files with one of the extensions, but for ignored ones.
func (l Launch) files(extensions ...string) (names []string) {
	for _, entry := range l.Entries {
		name := entry.Path.String()
		if entry.Kind == workspace.Regular && !entry.Ignored && !entry.Denied && slices.Contains(extensions, path.Ext(name)) && policy.Within(l.Root, name) {
			names = append(names, name)
		}
	}
	return names
}

func exists(path string) bool {
	_, found := proc.Installed(path)
	return found
}

// ids gives each extension the same languageId.
func ids(id string, extensions ...string) map[string]string {
	table := map[string]string{}
	for _, extension := range extensions {
		table[extension] = id
	}
	return table
}
