package vcs_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/vcs"
)

// work leaves one change of each everyday kind, and checks them.
func (w *twin) work() {
	w.t.Helper()
	w.check()
	w.run("mv dir/b.txt dir/moved.txt")
	w.Write(files{"a.txt": lines("a") + "more\n", "dir/new/file": "new\n"})
	w.expect(" M a.txt", "R  dir/b.txt -> dir/moved.txt", "?? dir/new/")
}

func (w *twin) wantError(err error, code fault.Code, parts ...string) {
	w.t.Helper()
	if !fault.Is(err, code) {
		w.t.Fatalf("got %v, want %s", err, code)
	}
	w.has(fault.From(err).Text(), parts...)
}

var layouts = map[string]func(w *twin){
	"linked worktree": func(w *twin) {
		dir := filepath.Join(testkit.TempDir(w.t), "linked")
		w.Git("worktree", "add", "-q", dir)
		watch(w.t, dir).work()
	},
	"relative worktree": func(w *twin) {
		w.run("worktree add -q linked")
		w.Write(files{"linked/.git": "gitdir: ../.git/worktrees/linked\n", ".git/worktrees/linked/gitdir": "../../../linked/.git\n"})
		watch(w.t, w.path("linked")).work()
		w.has(w.checkStatus(""), "?? linked/")
		w.run("config core.repositoryFormatVersion 1", "config extensions.relativeWorktrees true")
		w.has(w.status("linked"), "## linked", " M linked/a.txt")
	},
	"submodule": func(w *twin) {
		w.Git("submodule", "add", "-q", newTwin(w.t).Dir, "mod")
		w.expect("A  mod")
		w.run("commit -qm Add")
		w.check()
		w.Write(files{"mod/new": "x"})
		w.expect(" M mod")
		w.run("config submodule.mod.ignore untracked")
		w.check()
		w.Write(files{"mod/a.txt": "x"})
		w.has(w.checkStatus("")+w.checkDiff(vcs.Selection{}, "HEAD")+w.status("mod"), " M mod\n", "-dirty", " M mod/a.txt\n?? mod/new")
		w.run("-C mod add -A", "-C mod commit -qm Move")
		w.expect(" M mod")
		w.remove("mod")
		w.expect(" D mod")
	},
	"submodule not cloned": func(w *twin) {
		w.Git("submodule", "add", "-q", newTwin(w.t).Dir, "mod")
		w.run("commit -qm Add")
		clone := w.clone()
		clone.Write(files{"mod/stray": "x"})
		clone.work()
	},
	"nested repository": func(w *twin) {
		w.run("init -q dir/inner", "init -q lone/inner", "init -q other")
		w.Write(files{"dir/inner/f": "x", "dir/inner-x": "x", "other/new": "x", "fake/.git/": "", "fake/f": "x"})
		w.has(w.checkStatus(""), "?? dir/inner/", "?? lone/", "?? other/new", "?? fake/")
		w.has(w.status("dir/inner"), "## No commits yet on main\n?? dir/inner/f\n")
		diff, _ := w.diff("", vcs.Selection{})
		w.has(diff, "b/fake/f", "[dir/inner: nested repository]")
	},
	"shallow clone": func(w *twin) {
		w.run("branch old", "commit -q --allow-empty -m One", "commit -q --allow-empty -m Two")
		clone := w.clone("--depth=1", "--no-single-branch")
		clone.work()
		_, err := clone.diff("", vcs.Selection{Commit: "HEAD"})
		w.wantError(err, fault.Unavailable, "shallow", "git fetch")
		_, err = clone.diff("", vcs.Selection{Base: "origin/old...HEAD"})
		w.has(fault.From(err).Text(), "shallow", "git fetch")
		clone.run("fetch -q --unshallow")
		clone.checkDiff(vcs.Selection{Base: "origin/old...HEAD"}, "origin/old...HEAD")
	},
	"partial clone": func(w *twin) {
		w.Write(files{"other/d.txt": "changed\n"})
		w.Commit("Change")
		clone := w.clone("--filter=blob:none")
		clone.work()
		_, err := clone.diff("", vcs.Selection{Commit: "HEAD"})
		w.wantError(err, fault.Unavailable, "other/d.txt", "partial clone")
	},
	"detached": func(w *twin) {
		w.run("switch -q --detach")
		w.work()
	},
	"unborn": func(w *twin) {
		fresh := watch(w.t, testkit.NewRepo(w.t, nil).Dir)
		fresh.expect("## No commits yet on main")
		fresh.Write(files{"staged": "x\n", "new": "y\n"})
		fresh.run("add staged", "remote add origin .", "config branch.main.remote origin", "config branch.main.merge refs/heads/main")
		fresh.expect("A  staged", "?? new")
	},
	"ahead, behind and gone": func(w *twin) {
		clone := w.clone()
		clone.run("commit -q --allow-empty -m Ours")
		clone.expect("[ahead 1]")
		w.run("commit -q --allow-empty -m One", "commit -q --allow-empty -m Two")
		clone.run("fetch -q")
		clone.expect("[ahead 1, behind 2]")
		clone.run("update-ref -d refs/remotes/origin/main")
		clone.expect("[gone]")
	},
	"conflict": func(w *twin) {
		w.run("switch -qc topic", "rm -q dir/b.txt", "mv other/d.txt theirs")
		w.Write(files{"a.txt": "theirs\n", "both": "theirs\n", "dir/sub/c.txt": "theirs\n"})
		w.Commit("Theirs")
		w.run("switch -q main", "rm -q dir/sub/c.txt", "mv other/d.txt ours")
		w.Write(files{"a.txt": "ours\n", "both": "ours\n", "dir/b.txt": "ours\n"})
		w.Commit("Ours")
		_, _ = w.Try("", "merge", "topic")
		w.expect("UU a.txt", "AA both", "UD dir/b.txt", "DU dir/sub/c.txt", "DD other/d.txt", "AU ours", "UA theirs")
		staged, _ := w.diff("", vcs.Selection{Staged: true})
		w.has(staged, "[a.txt: in conflict]", "[both: in conflict]")
	},
	"intent to add": func(w *twin) {
		w.remove("a.txt")
		w.Write(files{"new": "x\n", "moved": lines("a"), "empty": ""})
		w.run("add -N new moved empty")
		w.expect(" A new", " R a.txt -> moved", " A empty")
	},
	"assume unchanged and skip worktree": func(w *twin) {
		w.run("update-index --assume-unchanged other/d.txt", "update-index --skip-worktree dir/sub/c.txt")
		w.Write(files{"other/d.txt": "hidden\n", "dir/sub/c.txt": "hidden\n"})
		w.work()
	},
	"sparse checkout": func(w *twin) {
		w.run("sparse-checkout set dir")
		w.work()
	},
	"sparse index": func(w *twin) {
		w.Write(files{"other/d.txt": "changed\n"})
		w.Commit("Change")
		w.run("sparse-checkout set --sparse-index dir", "reset -q --soft HEAD~1")
		w.work()
		w.has(w.status("other/d.txt"), "M  other/d.txt") // git itself misses this one
		w.Write(files{"other/d.txt": "back\n", "other/new": "x"})
		w.has(w.checkStatus(""), "MM other/d.txt", "?? other/new")
	},
	"many files": func(w *twin) {
		w.run("config feature.manyFiles true", "update-index --index-version 4", "status")
		w.work()
		// This is what index.skipHash writes, in a git too old to know it.
		index := testkit.Read(w.t, w.Dir, ".git/index")
		w.Write(files{".git/index": index[:len(index)-20] + string(make([]byte, 20))})
		w.has(w.checkStatus(""), "R  dir/b.txt")
	},
	"split index": func(w *twin) {
		w.run("config splitIndex.maxPercentChange 100", "update-index --split-index")
		w.work()
	},
	"alternates": func(w *twin) {
		dir := testkit.TempDir(w.t)
		w.Git("clone", "-q", "--shared", w.Dir, dir)
		watch(w.t, dir, w.Dir).work()
	},
	"gc and maintenance meanwhile": func(w *twin) {
		w.work()
		for _, command := range []string{"maintenance run --task=loose-objects", "pack-refs --all", "gc -q --prune=now", "repack -adfq --depth=1"} {
			w.run(command)
			w.check()
		}
	},
	"autocrlf": func(w *twin) {
		w.Write(files{"committed-so": "one\r\ntwo\r\n"})
		w.Commit("CRLF")
		clone := w.clone("-c", "core.autocrlf=true")
		clone.Write(files{"a.txt": testkit.Read(w.t, clone.Dir, "a.txt"), "committed-so": "one\r\n2\r\n", "other/d.txt": lines("d")})
		clone.Write(files{"dir/b.txt": testkit.Read(w.t, clone.Dir, "dir/b.txt") + "more\r\n"})
		clone.expect(" M dir/b.txt", " M other/d.txt")
	},
	"eol": func(w *twin) {
		w.Write(files{".gitattributes": "*.txt eol=crlf\n"})
		w.Commit("Attributes")
		clone := w.clone()
		clone.Write(files{"a.txt": testkit.Read(w.t, clone.Dir, "a.txt")})
		clone.check()
		clone.Write(files{".gitattributes": "a.txt -text\ndir/** eol=crlf\nother/** eol=crlf\n"})
		clone.has(clone.checkStatus(""), " M a.txt")
	},
	"file modes": func(w *twin) {
		testkit.NeedModes(w.t)
		testkit.Must(w.t, os.Chmod(w.path("other/d.txt"), 0o755))
		w.expect(" M other/d.txt")
		w.run("config core.fileMode false")
		w.work()
	},
	"a change within the index's own timestamp": func(w *twin) {
		w.run("config core.trustctime false")
		tick := time.Now().Add(-time.Hour).Truncate(time.Second)
		stamp := func(name string) { testkit.Must(w.t, os.Chtimes(w.path(name), tick, tick)) }
		stamp("a.txt")
		w.run("add a.txt")
		w.Write(files{"a.txt": lines("A")})
		stamp("a.txt")
		stamp(".git/index")
		w.expect(" M a.txt")
	},
	"tracked but ignored": func(w *twin) {
		w.Write(files{".git/info/exclude": "other/\n", "other/new": "x"})
		w.check()
		w.Write(files{"other/d.txt": lines("D")})
		w.expect(" M other/d.txt")
	},
	"a folder replaced by a link": func(w *twin) {
		testkit.Must(w.t, os.Rename(w.path("dir"), w.path("real")))
		testkit.Symlink(w.t, w.Dir, "dir", "real")
		w.expect(" D dir/b.txt", "?? dir\n")
	},
	"settings for status": func(w *twin) {
		w.work()
		for _, setting := range []string{"status.renames false", "status.showUntrackedFiles all", "status.showUntrackedFiles no"} {
			before := w.status("")
			w.run("config " + setting)
			if w.checkStatus("") == before {
				w.t.Errorf("%s changed nothing", setting)
			}
		}
	},
	"Git LFS": func(w *twin) {
		pointer := func(content string) string {
			return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content))
		}
		large := strings.Repeat("\x00", 2<<20)
		w.Write(files{".gitattributes": "*.bin filter=lfs -text\n", "small.bin": pointer("\x00"), "large.bin": pointer(large)})
		w.Commit("Pointers")
		w.check()
		w.Write(files{"small.bin": "\x00", "large.bin": large})
		if diff, err := w.diff("", vcs.Selection{}); diff != "" || err != nil {
			w.t.Errorf("files that match their pointers gave %q, %v", diff, err)
		}
		w.Write(files{"large.bin": large + "x"})
		diff, _ := w.diff("", vcs.Selection{})
		w.has(diff, "-size 2097152\n", "+size 2097153\n")
	},
	"other formats": func(w *twin) {
		w.run("init -q --object-format=sha256 new")
		_, err := w.engine.Open(w.ws, "new")
		w.wantError(err, fault.Unsupported, "SHA-256")
		w.run("config extensions.refStorage reftable")
		_, err = w.engine.Open(w.ws, "")
		w.wantError(err, fault.Unsupported, "reftable")
		w.has(fault.From(err).Hint, "git refs migrate")
	},
	"corrupt object and index": func(w *twin) {
		id := w.Git("rev-parse", "HEAD:a.txt")
		object := ".git/objects/" + id[:2] + "/" + id[2:40]
		w.remove(object)
		w.Write(files{object: "x\x9c garbage", "a.txt": "changed"})
		_, err := w.diff("", vcs.Selection{})
		w.wantError(err, fault.Unavailable, "a.txt", "corrupt")
		w.Write(files{".git/index": "DIRC garbage"})
		_, err = w.open("").Status(w.t.Context())
		w.wantError(err, fault.Unavailable, "index", "corrupt")
	},
	"cancelled, and nothing written or run": func(w *twin) {
		w.work()
		for _, key := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean", "filter.x.process", "gpg.program"} {
			w.Git("config", key, "touch "+filepath.ToSlash(w.path("ran")))
		}
		w.Write(files{".gitattributes": "* filter=x diff=x\n", "other/d.txt": lines("D")})
		before := testkit.Snapshot(w.t, w.Dir)
		ctx, cancel := context.WithCancel(w.t.Context())
		cancel()
		_, err := w.open("").Status(ctx)
		w.wantError(err, fault.Timeout)
		diff, _ := w.diff("", vcs.Selection{})
		w.has(w.status("")+diff, " M other/d.txt", "+more")
		if !maps.Equal(before, testkit.Snapshot(w.t, w.Dir)) {
			w.t.Error("the checkout changed")
		}
	},
}

func TestRepositoriesAsPeopleHaveThem(t *testing.T) {
	for name, test := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTwin(t))
		})
	}
}
