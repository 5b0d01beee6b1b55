package store

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	commitgraph "github.com/go-git/go-git/v5/plumbing/format/commitgraph/v2"
	"github.com/go-git/go-git/v5/plumbing/hash"

	"paddock/internal/fault"
	"paddock/internal/workspace/gitdir"
)

// The files and their layout are in gitformat-commit-graph.
const (
	graphFile   = "objects/info/commit-graph"
	graphFolder = "objects/info/commit-graphs/"
	graphChain  = graphFolder + "commit-graph-chain"
	// baseCountAt is the header's byte that counts the layers below this one.
	baseCountAt = 7

	// maxGraphBytes holds about a million commits. A larger graph, or a longer chain, is not used.
	maxGraphBytes  = 64 << 20
	maxGraphLayers = 64
	// maxGraphReads bounds one call of go-git, which follows an EDGE list for as long as the file goes.
	maxGraphReads = 2048
	// graphBytesPerCommit is about how much of a graph is read and hashed in the time that one commit
	// object takes.
	graphBytesPerCommit = 8 << 10
)

// graph is one version of the commit-graph: a single file, or the layers of a split chain.
//
// Loading reads and checksums all of it, which would cost a short walk more than it saves. So it is
// loaded only once walks have spent about as long on commit objects.
type graph struct {
	dir    gitdir.Dir
	stamps [2]gitdir.Stamp // of graphFile and graphChain
	layers []string        // base first
	// serial is 0 until the graph is in use, and then unique to it.
	serial atomic.Uint64

	mu        sync.Mutex
	untilLoad int64
	index     commitgraph.Index // nil until loaded, and if it cannot be used
	readsLeft int
	// recent is indexed by an ID's first byte. A commit is looked up as a parent, and soon again itself.
	recent [256]struct {
		id     plumbing.Hash
		commit *commitgraph.CommitData
	}
}

// findGraph returns the graph that git would use, or nil. It keeps old if the files are unchanged.
func (s *Store) findGraph(now *state, old *graph) *graph {
	dir := s.repo.Common()
	stamps := [2]gitdir.Stamp{dir.Stamp(graphFile), dir.Stamp(graphChain)}
	single, split := !stamps[0].ModTime().IsZero(), !stamps[1].ModTime().IsZero()
	if !single && !split || !s.graphCompatible(now) {
		return nil
	}
	if old != nil && old.stamps[0].Holds(stamps[0]) && old.stamps[1].Holds(stamps[1]) {
		return old
	}
	g := &graph{dir: dir, stamps: stamps, layers: []string{graphFile}}
	if !single {
		g.layers = chainLayers(dir)
	}
	var size int64
	for _, name := range g.layers {
		info, err := dir.Stat(name)
		if err != nil || info.Size() > maxGraphBytes-size {
			return nil
		}
		size += info.Size()
	}
	g.untilLoad = 1 + size/graphBytesPerCommit
	return g
}

// graphCompatible mirrors commit_graph_compatible (commit-graph.c), and reads core.commitGraph.
func (s *Store) graphCompatible(now *state) bool {
	if !now.config.Bool("core.commitgraph", true) || len(now.shallow) > 0 || s.repo.Common().Exists("info/grafts") {
		return false
	}
	replaced, err := s.Refs("refs/replace/")
	return err == nil && len(replaced) == 0
}

func chainLayers(dir gitdir.Dir) (names []string) {
	content, err := readWithin(dir, graphChain, maxGraphLayers*(hash.HexSize+1))
	if err != nil {
		return nil
	}
	checksums, _ := commitgraph.OpenChainFile(bytes.NewReader(content)) // a malformed chain has no layers
	for _, checksum := range checksums {
		names = append(names, graphFolder+"graph-"+checksum+".graph")
	}
	return names
}

func readWithin(dir gitdir.Dir, name string, limit int64) ([]byte, error) {
	file, err := dir.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size() > limit {
		return nil, errTooLarge
	}
	content := make([]byte, file.Size())
	_, err = file.ReadAt(content, 0)
	return content, err
}

// load returns nil if any layer is missing or damaged. Walks then read commit objects, as without a graph.
func (g *graph) load() (index commitgraph.Index) {
	var bases []byte
	room := int64(maxGraphBytes)
	for i, name := range g.layers {
		content, err := readWithin(g.dir, name, room)
		if err != nil || len(content) <= baseCountAt+hash.Size {
			return nil
		}
		room -= int64(len(content))
		body, checksum := content[:len(content)-hash.Size], content[len(content)-hash.Size:]
		digest := hash.New(hash.CryptoType)
		digest.Write(body)
		// Parents are positions in the whole chain, so a layer must lie on the very layers that its
		// closing BASE chunk lists. go-git checks neither that nor the checksum.
		if !bytes.Equal(digest.Sum(nil), checksum) || int(body[baseCountAt]) != i || !bytes.HasSuffix(body, bases) {
			return nil
		}
		bases = append(bases, checksum...)
		g.readsLeft = maxGraphReads
		index, err = commitgraph.OpenFileIndexWithParent(layerReader{bytes.NewReader(body), &g.readsLeft}, index)
		if err != nil {
			return nil
		}
	}
	return index
}

// layerReader serves go-git from memory, for a limited number of reads.
type layerReader struct {
	content *bytes.Reader
	left    *int
}

func (r layerReader) ReadAt(p []byte, offset int64) (int, error) {
	*r.left--
	if *r.left < 0 {
		return 0, errTooLarge
	}
	return r.content.ReadAt(p, offset)
}

func (layerReader) Close() error { return nil }

// node returns nil for a commit that must be read from its object. g may be nil.
func (g *graph) node(id plumbing.Hash) (*Node, error) {
	if g == nil {
		return nil, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.untilLoad--
	if g.untilLoad == 0 {
		g.index = g.load()
		g.serial.Store(serials.Add(1))
	}
	if g.index == nil {
		return nil, nil
	}
	commit, err := g.lookup(id)
	// Git before 2.19 wrote no generation numbers.
	if errors.Is(err, plumbing.ErrObjectNotFound) || err == nil && commit.Generation == 0 {
		return nil, nil
	}
	if err != nil || !g.parentsAreOlder(commit) {
		return nil, fault.New(fault.Unavailable, "the commit-graph's entry for %.7s is corrupt or too large", id).
			WithHint("check it with `git commit-graph verify`; `git config core.commitGraph false` turns it off")
	}
	return &Node{ID: id, Tree: commit.TreeHash, Parents: commit.ParentHashes, Time: commit.When.Unix()}, nil
}

func (g *graph) lookup(id plumbing.Hash) (*commitgraph.CommitData, error) {
	slot := &g.recent[id[0]]
	if slot.commit != nil && slot.id == id {
		return slot.commit, nil
	}
	g.readsLeft = maxGraphReads
	position, err := g.index.GetIndexByHash(id)
	if err != nil {
		return nil, err
	}
	commit, err := g.index.GetCommitDataByIndex(position)
	if err == nil {
		slot.id, slot.commit = id, commit
	}
	return commit, err
}

// parentsAreOlder checks that generation numbers fall along each edge, so that a forged graph cannot
// lead a walk round a cycle. Parents are looked up by ID, as the walk will: an ID may be listed twice.
func (g *graph) parentsAreOlder(commit *commitgraph.CommitData) bool {
	for _, id := range commit.ParentHashes {
		parent, err := g.lookup(id)
		if err != nil || parent.Generation == 0 || parent.Generation >= commit.Generation {
			return false
		}
	}
	return true
}
