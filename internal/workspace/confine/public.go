package confine

import (
	"bytes"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"paddock/internal/policy"
	"paddock/internal/secret"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// What is past these bounds stays hidden, as a run would wait for it to be read.
const (
	maxPublicBytes   = 64 << 20
	maxPackageBytes  = 2 << 20
	maxFolderEntries = 5000
)

// publicity decides which denied paths hold nothing that hiding would keep from a run.
type publicity struct {
	*Survey
	liftable func(rel string, isDir bool) bool
	// checkouts are by folder of the workspace, filled as they are asked for.
	checkouts map[string]stagedTree
	// ownNames are the last names of what is denied outside packages.
	ownNames  map[string]bool
	bytesLeft int64

	stats *rawfs.Stats
	// earlier are the readings of the last survey, and readings those of this one.
	earlier, readings map[question]reading
	// looked has the entries on which the decision under way rests.
	looked map[string]mask
}

// question asks whether a file has what an index holds for it or, with no index, a package's public data.
type question struct {
	rel   string
	index rawfs.Index
}

// reading is the answer for one version of the file. It goes by stat, not by the watcher, which can miss a write.
type reading struct {
	info   disk.Info
	public bool
}

// lastReadings is what a workspace keeps between surveys.
type lastReadings struct {
	atomic.Pointer[map[question]reading]
}

// stagedTree is a checkout. It has an index only if a run can read its objects.
type stagedTree struct {
	repo  *gitdir.Repo
	index rawfs.Index
}

// showPublic stops hiding what is denied for its name alone and is no secret from a run: files that
// Git's objects give it anyway, and the data that installed packages ship.
func (s *Survey) showPublic(ctx context.Context) {
	if len(s.Denied) == 0 {
		return
	}
	p := &publicity{
		Survey: s, liftable: rules.Liftable(s.guards.Checker), checkouts: map[string]stagedTree{},
		ownNames: map[string]bool{}, bytesLeft: maxPublicBytes, stats: s.view.Stats(), readings: map[question]reading{},
	}
	defer p.stats.Close()
	last := workspace.State[lastReadings](s.ws)
	if earlier := last.Load(); earlier != nil {
		p.earlier = *earlier
	}
	defer last.Store(new(p.readings))
	for _, rel := range s.Denied {
		if !isInstalled(rel) {
			p.ownNames[path.Base(rel)] = true
		}
	}
	shown := map[string]bool{}
	s.Denied = slices.DeleteFunc(s.Denied, func(rel string) bool {
		entry := s.snapshot.Find(rel)
		if entry == nil || !entry.Denied || ctx.Err() != nil {
			return false
		}
		p.looked = map[string]mask{}
		if (entry.Ignored || !p.isStaged(rel, entry.Kind)) && (entry.Kind != rawfs.Regular || !p.isPackageData(rel)) {
			return false
		}
		shown[s.view.Abs(rel)] = true
		// No checkpoint has a denied file. An ignored one may go all the same, when its package is replaced.
		if entry.Ignored {
			s.packageData[rel] = true
		} else {
			s.ReadOnly = append(s.ReadOnly, s.view.Abs(rel))
			maps.Copy(s.masks, p.looked)
		}
		return true
	})
	s.Hidden = slices.DeleteFunc(s.Hidden, func(abs string) bool { return shown[abs] })
}

// isStaged reports whether a file, or all that a folder holds, is byte for byte what the index has.
func (p *publicity) isStaged(rel string, kind rawfs.Kind) bool {
	tree, entriesLeft := p.checkoutOf(path.Dir(rel)), maxFolderEntries
	return tree.index != nil && tree.index.Tracks(p.pathIn(tree, rel), kind == rawfs.Folder) && p.matchesIndex(tree, rel, kind, &entriesLeft)
}

func (p *publicity) pathIn(tree stagedTree, rel string) string {
	return strings.TrimPrefix(filepath.ToSlash(p.view.Abs(rel)[len(tree.repo.Top):]), "/")
}

// matchesIndex passes an empty folder, which Git cannot track and a bare repository has.
func (p *publicity) matchesIndex(tree stagedTree, rel string, kind rawfs.Kind, entriesLeft *int) bool {
	if !p.liftable(rel, kind == rawfs.Folder) {
		return false
	}
	switch kind {
	case rawfs.Regular:
		return p.ask(question{rel, tree.index}, rawfs.MaxFileBytes, func(content []byte) bool { return tree.index.Holds(p.pathIn(tree, rel), content) })
	case rawfs.Link:
		p.look(rel)
		target, err := p.view.Readlink(rel)
		return err == nil && tree.index.Holds(p.pathIn(tree, rel), []byte(target))
	case rawfs.Folder:
		p.look(rel)
		entries, err := p.view.List(rel)
		*entriesLeft -= len(entries)
		for _, entry := range entries {
			if *entriesLeft < 0 || !p.matchesIndex(tree, path.Join(rel, entry.Name), rawfs.KindOf(entry.Type), entriesLeft) {
				return false
			}
		}
		return err == nil
	default:
		return false
	}
}

// checkoutOf gives the innermost checkout that holds a folder.
func (p *publicity) checkoutOf(folder string) stagedTree {
	tree, known := p.checkouts[folder]
	if known {
		return tree
	}
	var repo *gitdir.Repo
	if folder == "." {
		repo, _ = p.view.Repository()
	} else {
		tree = p.checkoutOf(path.Dir(folder))
		if entry := p.snapshot.Find(folder); entry != nil && entry.Repository {
			repo, _ = tree.repo.Nested(p.view.Abs(folder))
			tree = stagedTree{}
		}
	}
	if repo != nil {
		tree.repo = repo
		visible := slices.ContainsFunc(p.Kept, func(kept gitdir.Kept) bool { return kept.Folder == repo.CommonDir })
		if visible && p.view.Git != nil && policy.Within(p.Root, repo.Top) {
			tree.index = p.view.Git.Index(repo)
		}
	}
	p.checkouts[folder] = tree
	return tree
}

// isPackageData reports whether a file is text that came with a package, and has no secret that can
// be found. Dot-files never are, nor is a name that the project has denied elsewhere: installing a
// local package copies its author's files, and Prisma has copied .env into node_modules.
func (p *publicity) isPackageData(rel string) bool {
	name := path.Base(rel)
	if !isInstalled(rel) || name[0] == '.' || !p.liftable(rel, false) {
		return false
	}
	if path.Ext(name) == ".pem" {
		return p.ask(question{rel: rel}, maxPackageBytes, isCertificates)
	}
	// A bare key has no format to be found by, so only what a program would import is considered.
	return slices.Contains([]string{".json", ".yaml", ".yml", ".toml"}, path.Ext(name)) && !p.ownNames[name] &&
		p.ask(question{rel: rel}, maxPackageBytes, func(content []byte) bool { return utf8.Valid(content) && len(secret.Find(name, content)) == 0 })
}

func isInstalled(rel string) bool {
	folders := "/" + path.Dir(rel)
	return strings.Contains(folders, "/node_modules/") || strings.Contains(folders, "/site-packages/")
}

// isCertificates reports whether every block of a PEM file (RFC 7468) is a certificate. Bundles
// describe each one in text between the blocks.
func isCertificates(content []byte) bool {
	blocks := bytes.Count(content, []byte("-----BEGIN"))
	return blocks > 0 && blocks == bytes.Count(content, []byte("-----BEGIN CERTIFICATE-----")) && !bytes.Contains(content, []byte("PRIVATE KEY"))
}

func (p *publicity) look(rel string) disk.Info {
	info := p.stats.Lstat(rel).Info
	p.looked[rel] = mask{info: info, denied: true, shown: true}
	return info
}

// ask answers a question by a file's content, which it reads only if the file has changed.
func (p *publicity) ask(q question, limit int64, isPublic func(content []byte) bool) bool {
	started, info := time.Now(), p.look(q.rel)
	if info.Size > min(limit, p.bytesLeft) {
		return false
	}
	p.bytesLeft -= info.Size
	answer, known := p.earlier[q]
	if !known || answer.info != info {
		file, err := p.view.Open(q.rel)
		if err != nil {
			return false
		}
		defer file.Close()
		if file.Size() != info.Size {
			return false
		}
		content, err := file.ReadAll(q.rel)
		if err != nil {
			return false
		}
		answer = reading{file.Info, isPublic(content)}
	}
	if !answer.info.Recent(started) {
		p.readings[q] = answer
	}
	return answer.public
}
