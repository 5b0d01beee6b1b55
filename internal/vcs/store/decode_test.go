package store

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/fault"
	"paddock/internal/testkit"
)

var signedCommit = "tree " + EmptyTree.String() + "\nparent " + EmptyBlob.String() +
	"\nauthor Ada <ada@example.com> 1700000000 +0130\ncommitter Bob <bob@example.com> 1700000001 -0800\ngpgsig x\n" +
	strings.Repeat(" "+strings.Repeat("s", 64)+"\n", 14) + "\nSubject\n\nBody\n"

// FuzzObjects holds the scanners of trees and commits to go-git's decoders.
func FuzzObjects(f *testing.F) {
	f.Add([]byte("base text"), []byte("\x09\x06\x91\x05\x04\x02ab"))
	f.Add([]byte("100664 a\x00aaaaaaaaaaaaaaaaaaaa40000 b\x00bbbbbbbbbbbbbbbbbbbb"), []byte(signedCommit))
	f.Add([]byte("100644 a\x00aaaaaaaaaaaaaaaaaaaa"), []byte("tree "+EmptyTree.String()+"\ncommitter A <a> 1 +0130\n\nx"))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		if out, err := applyDelta(a, b); err == nil {
			if size, _ := deltaResultSize(b); size != int64(len(out)) {
				t.Errorf("a delta for %d bytes made %d", size, len(out))
			}
		}
		var entries []object.TreeEntry
		for entry := range Tree(a).All() {
			if len(entry.Name) == 0 || entry.Mode == 0 {
				t.Errorf("read the entry %+v", entry)
			}
			entries = append(entries, object.TreeEntry{Name: string(entry.Name), Mode: entry.Mode, Hash: entry.ID})
		}
		var tree object.Tree
		if tree.Decode(encode(plumbing.TreeObject, plumbing.ZeroHash, a)) == nil && !slices.Equal(entries, tree.Entries) {
			t.Errorf("scanned %v, go-git has %v", entries, tree.Entries)
		}
		commit, err := decodeCommit(plumbing.ZeroHash, b)
		if err != nil {
			return
		}
		node, ok := scanNode(plumbing.ZeroHash, b)
		// go-git drops the date of a malformed ident, or its first digit if no space leads it. git's walks read it all.
		spaced := bytes.Count(b, []byte(">")) == bytes.Count(b, []byte("> "))
		if when := commit.Committer.When.Unix(); !ok || node.Tree != commit.TreeHash || !slices.Equal(node.Parents, commit.ParentHashes) || spaced && when != 0 && when != node.Time {
			t.Errorf("scanned %+v, go-git has %v", node, commit)
		}
	})
}

func BenchmarkCommit(b *testing.B) {
	raw := []byte(signedCommit)
	b.Run("scanNode", func(b *testing.B) {
		for b.Loop() {
			scanNode(plumbing.ZeroHash, raw)
		}
	})
	b.Run("decodeCommit", func(b *testing.B) {
		for b.Loop() {
			_, _ = decodeCommit(plumbing.ZeroHash, raw)
		}
	})
}

func TestPagedIndexEqualsTheWholeOne(t *testing.T) {
	var writer idxfile.Writer
	const count = 2000
	testkit.Must(t, writer.OnHeader(count))
	for i := range uint64(count) {
		writer.Add(plumbing.ComputeHash(plumbing.BlobObject, fmt.Append(nil, i)), 12+i<<21, 0) // half lie past 2 GiB
	}
	testkit.Must(t, writer.OnFooter(plumbing.ZeroHash))
	whole, err := writer.Index()
	testkit.Must(t, err)
	var file bytes.Buffer
	_, err = idxfile.NewEncoder(&file).Encode(whole)
	testkit.Must(t, err)
	git := testkit.NewRepo(t, nil)
	git.Write(files{".git/big.idx": file.String()})
	p, err := openPack(open(t, git).repo.Common(), "big")
	testkit.Must(t, err)
	for i := range count + 50 {
		id := plumbing.ComputeHash(plumbing.BlobObject, fmt.Append(nil, i))
		want, _ := whole.FindOffset(id)
		if got, err := p.index.find(id); got != want || err != nil || (got == 0) != (i >= count) {
			t.Fatalf("object %d is at %d, %v; want %d", i, got, err, want)
		}
	}
}

func TestOddIdentsReadAsInGit(t *testing.T) {
	git := testkit.NewRepo(t, nil)
	for _, ident := range []string{"Ada <a@b> 1700000000 +0130", "Ada <a@b> <c@d> 1700000000 -0800", "Ada <<a@b> 1700000000 +0000", "<> 1700000000 +0000", "Zoë  <a b> 1700000000 +1400"} {
		digits, err := git.Try(fmt.Sprintf("tree %s\nauthor %s\ncommitter %[2]s\n\nx\n", EmptyTree, ident), "hash-object", "-w", "-t", "commit", "--literally", "--stdin")
		testkit.Must(t, err)
		commit, err := open(t, git).Commit(plumbing.NewHash(digits[:40]))
		testkit.Must(t, err)
		got := fmt.Sprintf("%s|%s|%s\n", commit.Author.Name, commit.Author.Email, commit.Author.When.Format("2006-01-02 15:04:05 -0700"))
		if want := git.Git("log", "--format=%an|%ae|%ai", digits[:40]); got != want {
			t.Errorf("%q: got %q, want %q", ident, got, want)
		}
	}
}

func TestDeltasAreCheckedBeforeTheyAreApplied(t *testing.T) {
	if out, err := applyDelta(nil, []byte("\x00\x02\x02ab")); string(out) != "ab" || err != nil {
		t.Errorf("a delta on an empty base gave %q, %v", out, err)
	}
	// Each 0x80 copies the 64 KiB base.
	bomb := append(binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), 1<<27), bytes.Repeat([]byte{0x80}, 1<<11)...)
	if out, err := applyDelta(make([]byte, 1<<16), bomb); out != nil || !errors.Is(err, errTooLarge) {
		t.Errorf("a delta for 128 MiB gave %d bytes, %v", len(out), err)
	}
}

func TestHostileLooseObjectsCostLittle(t *testing.T) {
	git := testkit.NewRepo(t, nil)
	signed := "tree " + EmptyTree.String() + "\ngpgsig x\n" + strings.Repeat(" x\n", 100_000) + "\nx"
	bomb := strings.Repeat("a", 16<<20)
	for name, test := range map[string]struct {
		content string
		want    fault.Code
	}{
		"endless header":   {bomb, fault.Unavailable},
		"understated size": {"commit 1\x00" + bomb, fault.Unavailable},
		"overstated size":  {"commit 99999999999\x00a", fault.TooLarge},
		"negative size":    {"commit -1\x00", fault.Unavailable},
		"delta type":       {"ofs-delta 1\x00a", fault.Unavailable},
		"long signature":   {content: fmt.Sprintf("commit %d\x00%s", len(signed), signed)},
	} {
		var packed bytes.Buffer
		writer := zlib.NewWriter(&packed)
		_, _ = writer.Write([]byte(test.content))
		testkit.Must(t, writer.Close())
		id := plumbing.ComputeHash(plumbing.BlobObject, []byte(name))
		path := filepath.Join(git.Dir, ".git/objects", id.String()[:2], id.String()[2:])
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.Must(t, os.WriteFile(path, packed.Bytes(), 0o644))
		s := open(t, git)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := s.Commit(id)
		runtime.ReadMemStats(&after)
		var none fault.Code
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 12<<20 || (err == nil) != (test.want == none) || err != nil && !fault.Is(err, test.want) {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, spent)
		}
	}
}

func TestUpstreamFollowsRefspecsAsGitDoes(t *testing.T) {
	git := testkit.NewRepo(t, files{"a": "a"})
	git.Git("config", "remote.r.url", ".")
	git.Git("config", "branch.main.remote", "r")
	git.Git("config", "branch.main.merge", "refs/heads/topic-x")
	for _, spec := range []string{"refs/heads/other", "^refs/heads/no", "refs/heads/topic:refs/remotes/r/no", "+refs/heads/t*-x:refs/remotes/r/a*b", "refs/heads/*:refs/remotes/r/*"} {
		git.Git("config", "--add", "remote.r.fetch", spec)
		if got, want := open(t, git).Upstream("main")+"\n", git.Git("for-each-ref", "--format=%(upstream)", "refs/heads/main"); got != want {
			t.Errorf("with %s: got %q, want %q", spec, got, want)
		}
	}
}
