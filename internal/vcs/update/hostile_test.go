//go:build unix

package update_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
)

// trap is a program that notes each time it runs, in a folder that nothing else should touch.
type trap struct {
	t            *testing.T
	dir, program string
	armed        map[string]string
}

func newTrap(t *testing.T) *trap {
	dir := testkit.TempDir(t)
	script := "#!/bin/sh\necho \"$0 $*\" >> '" + dir + "/ran'\nexit 1\n"
	for name := range strings.FieldsSeq(`program pre-commit prepare-commit-msg commit-msg post-commit post-checkout
		post-merge post-index-change reference-transaction pre-auto-gc fsmonitor-watchman`) {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755))
	}
	return &trap{t: t, dir: dir, program: dir + "/program", armed: testkit.Snapshot(t, dir)}
}

// config names the trap wherever a config can name a program.
func (p *trap) config() string {
	return strings.NewReplacer("TRAP", p.program, "DIR", p.dir).Replace(`
[core]
	hooksPath = DIR
	fsmonitor = TRAP
	pager = TRAP
	editor = TRAP
	askPass = TRAP
	sshCommand = TRAP
	alternateRefsCommand = TRAP
	preferSymlinkRefs = true
[pager]
	update-ref = TRAP
	config = TRAP
[hook "a=b"]
	command = TRAP
	event = reference-transaction
	event = post-index-change
	event = post-checkout
	enabled = true
[filter "x"]
	clean = TRAP
	smudge = TRAP
	required = true
[filter "y"]
	process = TRAP
[diff]
	external = TRAP
[diff "x"]
	textconv = TRAP
[merge]
	default = x
[merge "x"]
	driver = TRAP
[commit]
	gpgSign = true
[gpg]
	program = TRAP
[log]
	showSignature = true
[gc]
	auto = 1
	recentObjectsHook = TRAP
[maintenance]
	auto = true
[submodule]
	recurse = true
[submodule "mod"]
	update = !TRAP
[alias]
	update-ref = !TRAP
[trailer "x"]
	command = TRAP
[branch "main"]
	mergeOptions = --abort
[remote "origin"]
	url = DIR
	uploadpack = TRAP
	promisor = true
[protocol]
	allow = always
`)
}

// check requires that nothing ran or was written, and that plain git does spring the trap.
func (p *trap) check(s *served, control ...string) {
	p.t.Helper()
	if ran, _ := os.ReadFile(p.dir + "/ran"); !maps.Equal(p.armed, testkit.Snapshot(p.t, p.dir)) {
		p.t.Fatalf("the trap's folder changed; this ran:\n%s", ran)
	}
	_, _ = s.Try("", control...)
	if _, err := os.Stat(p.dir + "/ran"); err != nil {
		p.t.Fatalf("git %s does not spring the trap either", control)
	}
}

func (s *served) appendTo(name, content string) {
	s.Write(files{name: testkit.Read(s.t, s.Dir, name) + content})
}

var hostile = map[string]func(s *served, p *trap){
	"config": func(s *served, p *trap) {
		s.Write(files{".git/info/attributes": "* diff=x merge=x\n*.x filter=x\n*.y filter=y\n"})
		s.appendTo(".git/config", p.config()+"[core]\nworktree = "+p.dir+"\n")
		s.everyAction("\n")
		s.Write(files{"f.x": "x", "f.y": "y"})
		for _, name := range []string{"f.x", "f.y"} {
			if err := s.try(request{Action: "add", Paths: []string{name}}); !fault.Is(err, fault.Unsupported) {
				s.t.Errorf("adding %s: %v", name, err)
			}
		}
		p.check(s, "status")
	},
	"hooks in their usual place": func(s *served, p *trap) {
		testkit.Must(s.t, os.RemoveAll(s.path(".git/hooks")))
		testkit.Symlink(s.t, s.Dir, ".git/hooks", p.dir)
		s.everyAction("\n")
		p.check(s, "branch", "control")
	},
	"config that a switch brings into force": func(s *served, p *trap) {
		s.run("switch -q topic")
		s.Write(files{"brought.gitconfig": p.config()})
		s.Commit("Config")
		s.run("switch -q main")
		s.Write(files{".git/hostile": p.config()})
		s.appendTo(".git/config", "[includeIf \"onbranch:topic\"]\npath = hostile\n[includeIf \"gitdir:**/worktrees/**\"]\npath = hostile\n")
		s.everyAction("\n")
		s.do(request{Action: "switch", Branch: "main"})
		s.appendTo(".git/config", "[include]\npath = ../brought.gitconfig\n")
		s.refused(request{Action: "switch", Branch: "topic"}, fault.Denied, "Git's config")
		s.Write(files{".git/HEAD": "ref: refs/heads/topic\n"})
		p.check(s, "status")
	},
	"a filter on a file that is only looked at": func(s *served, p *trap) {
		s.Write(files{".git/info/attributes": "stale.x filter=x\n"})
		s.run("switch -q topic")
		s.Write(files{"stale.x": "x"})
		s.run("add stale.x", "commit -qm Topic", "switch -q main", "checkout -q topic stale.x", "commit -qm Main")
		s.appendTo(".git/config", p.config())
		s.Write(files{"stale.x": "x"})
		s.do(request{Action: "switch", Branch: "topic"})
		s.Write(files{"stale.x": "y"})
		p.check(s, "-c", "core.fsmonitor=", "-c", "core.hooksPath=none", "add", "stale.x")
	},
	"a merge driver and merge options": func(s *served, p *trap) {
		s.Write(files{"long": "1\n2\n3\n4\n5\n", ".gitattributes": "* merge=x\n"})
		s.Commit("Long")
		s.Write(files{"long": "one\n2\n3\n4\n5\n"})
		s.run("stash -q")
		s.Write(files{"long": "1\n2\n3\n4\nfive\n"})
		s.run("commit -qam Five", "merge -q --no-commit topic")
		s.appendTo(".git/config", p.config())
		s.do(request{Action: "commit", Message: "Merge"}, request{Action: "stash_pop"})
		s.holds("long", "one\n2\n3\n4\nfive\n")
		p.check(s, "status")
	},
	"a submodule's own config": func(s *served, p *trap) {
		s.Git("submodule", "add", "-q", newServed(s.t).Dir, "mod")
		s.run("commit -qm Add", "branch before", "-C mod switch -q topic")
		s.Write(files{"mod/a.txt": "A\n", ".git/modules/mod/info/attributes": "* filter=x\n", "a.txt": "edited\n"})
		s.appendTo(".git/modules/mod/config", p.config())
		s.appendTo(".git/config", "[submodule]\nrecurse = true\n")
		s.do(request{Action: "add", Paths: []string{"."}}, request{Action: "stash"}, request{Action: "stash_pop"},
			request{Action: "commit", Message: "Move", Paths: []string{"."}}, request{Action: "switch", Branch: "before"})
		p.check(s, "-C", "mod", "status")
	},
	"a promisor remote": func(s *served, p *trap) {
		clone := s.clone("--filter=blob:none")
		clone.Git("config", "remote.origin.uploadpack", p.program)
		// The stash names a commit that the clone lacks.
		clone.Write(files{".git/refs/stash": strings.Repeat("12", 20) + "\n", "a.txt": "edited\n"})
		for _, r := range []request{{Action: "switch", Branch: "topic"}, {Action: "stash_pop"}, {Action: "worktree_add", Branch: "topic"}} {
			if err := clone.try(r); !fault.Is(err, fault.Unavailable) {
				s.t.Errorf("%+v: %v", r, err)
			}
		}
		clone.do(request{Action: "stash"}, request{Action: "stash_pop"})
		p.check(clone, "show", "topic:dir/b.txt")
	},
	"links in the metadata": func(s *served, p *trap) {
		s.Write(files{"a.txt": "edited\n"})
		// The link in objects comes late, as the repository's first use would refuse it for another reason.
		for _, link := range [][2]string{{"logs/HEAD", p.program}, {"logs/refs/heads/main", p.program}, {"objects/00", p.dir}, {"worktrees", p.dir}} {
			name, target := link[0], link[1]
			_ = os.Remove(s.path(".git/" + name))
			testkit.Symlink(s.t, s.Dir, ".git/"+name, target)
			s.refused(request{Action: "commit", Message: "x", Paths: []string{"."}}, fault.Unsupported, name)
			testkit.Must(s.t, os.Remove(s.path(".git/"+name)))
		}
		testkit.Symlink(s.t, s.Dir, ".paddock-worktrees", p.dir)
		s.refused(request{Action: "worktree_add", Branch: "topic"}, fault.Conflict, ".paddock-worktrees")
		testkit.Must(s.t, os.RemoveAll(s.path("dir")))
		testkit.Symlink(s.t, s.Dir, "dir", p.dir)
		s.refused(request{Action: "restore", Paths: []string{"."}}, fault.Conflict, "dir is untracked")
		s.Git("clone", "-q", "--shared", newServed(s.t).Dir, "nested")
		s.refused(request{Action: "switch", Branch: "x", Create: true, Worktree: "nested"}, fault.Unsupported, "borrows objects")
		p.check(s, "-c", "core.hooksPath="+p.dir, "branch", "control")
	},
	"a value that git would quote": func(s *served, _ *trap) {
		s.appendTo(".git/config", "[core]\nabbrev = secret-token\n")
		if err := s.try(request{Action: "worktree_add", Branch: "topic"}); err == nil || strings.Contains(err.Error(), "secret") {
			s.t.Errorf("got %v", err)
		}
		s.holds("dir/b.txt", "b\n")
	},
}

func TestHostileRepositoryRunsNothing(t *testing.T) {
	// A program that is still open for writing in a forked child cannot be run, so all are made first.
	traps := map[string]*trap{}
	for name := range hostile {
		traps[name] = newTrap(t)
	}
	for name, test := range hostile {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			traps[name].t = t
			test(newServed(t), traps[name])
		})
	}
}
