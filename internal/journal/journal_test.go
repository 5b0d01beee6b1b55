package journal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/text"
)

// rig is a store whose clock the test moves.
type rig struct {
	*Store
	t   *testing.T
	now time.Time
}

func newRig(t *testing.T, blocks int64) *rig {
	r := &rig{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	r.Store = New("/work", Options{StateDir: t.TempDir(), MaxBytes: blocks * blockBytes, Now: func() time.Time { return r.now }})
	return r
}

// filler takes this many blocks, with the record round it.
func filler(blocks int, letter string) string { return strings.Repeat(letter, blocks*blockBytes-500) }

func (r *rig) delete(id string, blocks int) error {
	content := filler(blocks, "x")
	before := State{Kind: File, Mode: 0o644, Size: int64(len(content)), Hash: text.Sum([]byte(content))}
	intent, err := r.Begin(&Change{ID: id, Entries: []Entry{{Path: "f", Before: before, Saved: true}}}, func(_ int, out io.Writer) error {
		_, err := io.WriteString(out, content)
		return err
	})
	if err == nil {
		testkit.Must(r.t, intent.Sync())
		testkit.Must(r.t, intent.Arm())
		testkit.Must(r.t, intent.Commit())
	}
	return err
}

// save keeps files, each of which it shares with the last checkpoint if it can.
func (r *rig) save(name string, files testkit.Files) (*Checkpoint, error) {
	saving, err := r.Save(name)
	testkit.Must(r.t, err)
	var items []Item
	var size int64
	base := saving.Base.Items()
	for _, item := range base {
		if _, kept := files[item.Path]; !kept {
			items = append(items, Item{Path: item.Path})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		item, hash := Item{Path: path, State: State{Kind: File, Size: int64(len(files[path]))}}, text.Sum([]byte(files[path]))
		if same := saving.Base.Find(path); same == nil || same.Hash != hash {
			items, size = append(items, item), size+item.Size
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Path, b.Path) })
	if err := saving.Reserve(items, size); err != nil {
		return nil, err
	}
	for i := range items {
		if item := &items[i]; item.Kind == File {
			testkit.Must(r.t, saving.Add(item, io.NewSectionReader(strings.NewReader(files[item.Path]), 0, item.Size)))
		}
	}
	return saving.Finish(items)
}

func (r *rig) mustSave(name string, files testkit.Files) string {
	r.t.Helper()
	saved, err := r.save(name, files)
	testkit.Must(r.t, err)
	return saved.Name
}

func (r *rig) expectChanges(want string) {
	r.t.Helper()
	changes, err := r.Changes()
	testkit.Must(r.t, err)
	var ids []string
	for c := range changes {
		ids = append(ids, c.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		r.t.Errorf("the changes are %q, want %q", got, want)
	}
}

func (r *rig) expectWhole(name string) {
	r.t.Helper()
	saved, err := New(r.root, r.options).Checkpoint(name)
	testkit.Must(r.t, err)
	for item := range saved.From("") {
		testkit.Must(r.t, r.Content(item).CopyTo(io.Discard))
	}
}

func TestCapDropsTheOldestButNothingYoungOrNamed(t *testing.T) {
	r := newRig(t, 64)
	r.mustSave("named", testkit.Files{"a": filler(10, "a")})
	for _, id := range []string{"a1", "a2", "a3", "a4", "a5"} {
		testkit.Must(t, r.delete(id, 10))
		r.now = r.now.Add(time.Hour)
	}
	err := r.delete("b1", 10)
	if !fault.Is(err, fault.TooLarge) || !strings.Contains(fault.From(err).Hint, "max_size_mb") || r.Busy() {
		t.Fatalf("with nothing old to drop: %v", err)
	}
	r.now = r.now.Add(21 * time.Hour) // a1 to a3 are a day old
	if err := r.delete("b1", 40); !fault.Is(err, fault.TooLarge) {
		t.Fatalf("with too little to drop: %v", err)
	}
	r.expectChanges("a5 a4 a3 a2 a1")
	testkit.Must(t, r.delete("b1", 15))
	r.expectChanges("b1 a5 a4 a3")
	r.expectWhole("named")

	testkit.Must(t, r.Drop("named"))
	testkit.Must(t, r.delete("b2", 15))
	r.expectChanges("b2 b1 a5 a4 a3")
}

func TestAutomaticCheckpointsGiveWayAndSharedContentStays(t *testing.T) {
	r := newRig(t, 36)
	shared := filler(10, "s")
	first := r.mustSave("", testkit.Files{"shared": shared})
	if again := r.mustSave("", testkit.Files{"shared": shared}); again != first {
		t.Errorf("an unchanged tree made %s after %s", again, first)
	}
	second := r.mustSave("", testkit.Files{"shared": shared, "own": filler(15, "o")})
	r.mustSave("named", testkit.Files{"shared": shared, "new": filler(15, "n")})
	for _, name := range []string{first, second} {
		if _, err := r.Checkpoint(name); !fault.Is(err, fault.NotFound) {
			t.Errorf("%s: %v", name, err)
		}
	}
	r.expectWhole("named")
	testkit.Must(t, r.Drop("named"))
	if left := r.measure(packsFolder); left != 0 {
		t.Errorf("%d bytes of packs are left", left)
	}
}

func TestOnlySoManyAutomaticCheckpointsAreKept(t *testing.T) {
	r := newRig(t, 1000)
	r.mustSave("named", testkit.Files{"a": "named"})
	for i := range maxAutomatic + 2 {
		r.mustSave("", testkit.Files{"a": strings.Repeat("x", i)})
	}
	all, err := r.Checkpoints()
	if packs, _ := os.ReadDir(r.path(packsFolder)); err != nil || len(all) != maxAutomatic+1 || len(packs) != len(all) {
		t.Errorf("%d checkpoints and %d packs, %v", len(all), len(packs), err)
	}
	r.expectWhole("named")
}

func TestPruningLeavesWhatItCannotRead(t *testing.T) {
	r := newRig(t, 36)
	r.mustSave("", testkit.Files{"a": filler(10, "a")})
	testkit.Must(t, r.delete("a1", 10))
	for _, folder := range []string{changesFolder, checkpointsFolder} {
		names, _ := r.stampedNames(folder)
		content := testkit.Read(t, r.path(folder), names[0])
		testkit.Write(t, r.path(folder), testkit.Files{names[0]: strings.Replace(content, " 1\n", " 3\n", 1)})
	}
	unreadable := testkit.Snapshot(t, r.dir)
	testkit.Must(t, r.delete("a2", 10))
	r.now = r.now.Add(2 * keptFor)
	testkit.Must(t, r.delete("a3", 10))
	r.expectChanges("a3 a1")
	now := testkit.Snapshot(t, r.dir)
	for name, was := range unreadable {
		if now[name] != was && name != tallyFile {
			t.Errorf("%s was touched", name)
		}
	}
}

func TestLostPackDoesNotSpoilTheNextCheckpoint(t *testing.T) {
	r := newRig(t, 100)
	r.mustSave("first", testkit.Files{"a": "content"})
	packs, _ := filepath.Glob(r.path(packsFolder, "*"))
	testkit.Must(t, os.Remove(packs[0]))
	r.expectWhole(r.mustSave("second", testkit.Files{"a": "content"}))
}

func manyFiles() testkit.Files {
	files := testkit.Files{}
	for i := range minListed + 20 {
		files[fmt.Sprint("f", i)] = fmt.Sprint(i)
	}
	return files
}

func TestListOutlivesTheCheckpointThatBroughtItAndGoesWithTheLast(t *testing.T) {
	r, files := newRig(t, 10000), manyFiles()
	saved, lists := map[string]testkit.Files{}, map[string]bool{}
	for i := range maxAutomatic + 30 {
		files[fmt.Sprint("f", i)], files["passing"] = "edited", fmt.Sprint(i)
		if i%3 == 0 {
			delete(files, "passing")
		}
		c, err := r.save("", files)
		testkit.Must(t, err)
		saved[c.Name], lists[c.list.pack] = maps.Clone(files), true
	}
	all, err := r.Checkpoints()
	if err != nil || len(all) != maxAutomatic || len(lists) != 2 {
		t.Fatalf("%d checkpoints on %d lists, %v", len(all), len(lists), err)
	}
	for _, summary := range slices.Backward(all) {
		c, err := New(r.root, r.options).Checkpoint(summary.Name)
		testkit.Must(t, err)
		got := testkit.Files{}
		for item := range c.From("") {
			var content strings.Builder
			testkit.Must(t, r.Content(item).CopyTo(&content))
			got[item.Path] = content.String()
		}
		if !maps.Equal(got, saved[c.Name]) || summary.Files != len(got) {
			t.Fatalf("%s has %d files: %v", c.Name, summary.Files, got)
		}
		testkit.Must(t, r.Drop(c.Name))
	}
	if left := r.measure(packsFolder); left != 0 {
		t.Errorf("%d bytes of packs are left", left)
	}
}

func TestLostListIsReportedAndDoesNotSpoilTheNextCheckpoint(t *testing.T) {
	r, files := newRig(t, 1000), manyFiles()
	first, err := r.save("", files)
	testkit.Must(t, err)
	testkit.Must(t, os.Remove(r.path(packsFolder, first.list.pack)))
	if _, err := New(r.root, r.options).Checkpoint(first.Name); !fault.Is(err, fault.Unavailable) {
		t.Errorf("reading it: %v", err)
	}
	r.expectWhole(r.mustSave("", files))
}

func TestMakingRoomKeepsTheListThatTheNewCheckpointNeeds(t *testing.T) {
	r, files := newRig(t, 48), manyFiles()
	for _, letter := range []string{"a", "b", "c"} {
		files["big"] = filler(20, letter)
		r.expectWhole(r.mustSave("", files))
	}
}

func TestOrderSurvivesTheClockAndALostTally(t *testing.T) {
	r := newRig(t, 100)
	for _, id := range []string{"a1", "a2", "a3"} {
		testkit.Must(t, r.delete(id, 1))
		r.now = r.now.Add(-time.Hour)
		if id == "a2" {
			testkit.Write(t, r.dir, testkit.Files{tallyFile: "\x00\x00", changesFolder + "/.DS_Store": ""})
		}
	}
	r.expectChanges("a3 a2 a1")
}

func TestNoStateFolderIsAnErrorAndNotTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := New("/work", Options{}).Begin(&Change{ID: "a1"}, nil)
	if entries, _ := os.ReadDir("."); !fault.Is(err, fault.Unavailable) || len(entries) > 0 {
		t.Errorf("%v, and %v was made", err, entries)
	}
}

func sampleChange() *Change {
	return &Change{ID: "0a", Time: time.Unix(1, 2), Tool: "sh", Undoes: "0b", Restores: "é", Entries: []Entry{
		{Path: "not\xE9utf8\n", Before: State{Kind: File, Mode: 0o755 | fs.ModeSetgid, UID: 1 << 31, GID: 2, Size: 3, Hash: text.Sum(nil)}, Saved: true},
		{Path: "a/b", Before: State{Kind: Folder, Mode: 0o777 | fs.ModeSticky}, After: State{Kind: Link, Target: "../x"}, From: "c"},
	}}
}

func bodyOf(c *Change) []byte { return c.encode()[len(title("change"))+blockHeader:] }

func TestRecordKeepsAnyNameAndRefusesOneThatLeaves(t *testing.T) {
	var read Change
	d := decoder{rest: bodyOf(sampleChange())}
	read.decode(&d)
	if d.failed || !reflect.DeepEqual(&read, sampleChange()) {
		t.Errorf("read %+v", read)
	}
	for _, path := range []string{"../x", "/x", "a/../../x", ".", ""} {
		d := decoder{rest: bodyOf(&Change{ID: "0a", Entries: []Entry{{Path: path}}})}
		new(Change).decode(&d)
		if !d.failed {
			t.Errorf("%q was taken", path)
		}
	}
}

// FuzzRead gives each block a true checksum, so that the decoders are reached.
func FuzzRead(f *testing.F) {
	f.Add(bodyOf(sampleChange()), []byte{})
	saved := (&Checkpoint{Name: "n", packs: []string{"0a"}}).encode("", "", []Item{{Path: "a", State: State{Kind: File}, pack: "0a"}})
	first := blockHeader + binary.LittleEndian.Uint32(saved)
	f.Add([]byte(saved[blockHeader:first]), []byte(saved[first+blockHeader:]))
	name := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, first, second []byte) {
		content := []byte(title("any"))
		for _, body := range [][]byte{first, second} {
			content = binary.LittleEndian.AppendUint32(content, uint32(len(body)))
			content = append(binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(body)), body...)
		}
		testkit.Must(t, os.WriteFile(name, content, 0o600))
		var c Checkpoint
		items := func(format int) func(*decoder) {
			return func(d *decoder) { d.format = format; c.decodeItems(d) }
		}
		for _, readers := range [][]func(*decoder){{new(Change).decode}, {c.decodeSummary, items(1)}, {c.decodeSummary, items(differentialFormat)}} {
			if _, err := readBlocks(name, "any", readers...); err != nil && !strings.Contains(err.Error(), "damaged") {
				t.Error(err)
			}
		}
	})
}
