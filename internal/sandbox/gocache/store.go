// Package gocache starts a run's Go builds from the user's build cache, which the run can neither
// read nor write.
//
// In the sandbox, the go command starts Paddock as its GOCACHEPROG (see cmd/go/internal/cacheprog),
// which serves the sandbox's own cache. On a miss it names the action to a Lender outside, through a
// FIFO in the home folder, and that copies the entry in. An action's ID is a hash of all its inputs,
// so a run gets only what it has the sources to build.
//
// A first "go test ./git" in cli/cli (commit 44ee177, Go 1.26, two cores, one run each by time(1)) takes
// 2.4 s where the user has built that package, and 43 s with an empty cache. The price is about 0.1 s for
// each later go command there, and that "go run" links each time. An empty GOCACHEPROG turns it off.
package gocache

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// id is an action's or an output's SHA-256 hash.
type id [32]byte

// file is where the go command keeps an action ("a") or an output ("d").
func (i id) file(kind string) string {
	digits := hex.EncodeToString(i[:])
	return digits[:2] + "/" + digits + "-" + kind
}

// entry is the result of an action.
type entry struct {
	output id
	size   int64
	made   time.Time
}

// store is a folder in the layout of cmd/go/internal/cache, so a go command that does not know
// GOCACHEPROG can share it.
type store struct{ *os.Root }

// The go command's intervals: see cache.Trim.
const (
	useInterval  = time.Hour
	trimInterval = 24 * time.Hour
	trimAge      = 5 * trimInterval
)

// folder is what a lookup needs of an os.Root.
type folder interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Lstat(name string) (fs.FileInfo, error)
}

// plainFolder is a folder that follows links, for use in the sandbox. A warm build makes thousands of
// lookups, and through an os.Root each takes three times the system calls.
type plainFolder string

func (f plainFolder) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(string(f)+"/"+name, flag, perm)
}

func (f plainFolder) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(string(f) + "/" + name) }

// lookup finds an action whose output is whole, and says whether the two are due to be marked as
// used. A cached executable, which is a folder, is a miss.
func lookup(in folder, action id) (e entry, aged, found bool) {
	file, err := in.OpenFile(action.file("a"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return e, false, false
	}
	defer file.Close()
	var line [256]byte
	n, _ := file.Read(line[:]) // a short line does not parse
	e, parsed := parseEntry(string(line[:n]), action)
	index, err := file.Stat()
	if !parsed || err != nil {
		return e, false, false
	}
	data, err := in.Lstat(e.output.file("d"))
	if err != nil || !data.Mode().IsRegular() || data.Size() != e.size {
		return e, false, false
	}
	return e, max(time.Since(index.ModTime()), time.Since(data.ModTime())) > useInterval, true
}

// parseEntry reads the line that put writes.
func parseEntry(line string, action id) (e entry, ok bool) {
	fields := strings.Fields(line)
	if len(fields) != 5 || fields[0] != "v1" || fields[1] != hex.EncodeToString(action[:]) || !strings.HasSuffix(line, "\n") {
		return e, false
	}
	output, outputErr := hex.DecodeString(fields[2])
	size, sizeErr := strconv.ParseInt(fields[3], 10, 64)
	made, madeErr := strconv.ParseInt(fields[4], 10, 64)
	if errors.Join(outputErr, sizeErr, madeErr) != nil || len(output) != len(id{}) {
		return e, false
	}
	return entry{id(output), size, time.Unix(0, made)}, true
}

// put records an action. It reads the content only if the store lacks that output.
func (s store) put(action id, e entry, content io.Reader) error {
	if info, err := s.Lstat(e.output.file("d")); err != nil || info.Size() != e.size {
		if err := s.write(e.output.file("d"), content, e.size); err != nil {
			return err
		}
	}
	line := fmt.Sprintf("v1 %x %x %20d %20d\n", action[:], e.output[:], e.size, e.made.UnixNano())
	return s.write(action.file("a"), strings.NewReader(line), int64(len(line)))
}

// write makes a file appear whole, as several builds may share the store.
func (s store) write(name string, content io.Reader, size int64) error {
	fresh := name + "." + rand.Text()
	file, err := s.OpenFile(fresh, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	err = errors.Join(err, file.Close())
	if err == nil {
		err = s.Rename(fresh, name)
	}
	if err != nil {
		_ = s.Remove(fresh)
	}
	return err
}

// markUsed keeps files from being trimmed.
func (s store) markUsed(names ...string) {
	now := time.Now()
	for _, name := range names {
		_ = s.Chtimes(name, now, now) // at worst it is built again
	}
}

// trim removes, once a day, what has not been used for five. The go command leaves that to its
// GOCACHEPROG. What cannot be removed is tried again the next day.
func (s store) trim(now time.Time) {
	const record = "trim.txt"
	content, _ := s.ReadFile(record)
	last, _ := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64)
	if now.Sub(time.Unix(last, 0)).Abs() < trimInterval || s.WriteFile(record, fmt.Append(nil, now.Unix()), 0o666) != nil {
		return
	}
	for i := range 256 {
		shard := fmt.Sprintf("%02x", i)
		entries, _ := fs.ReadDir(s.FS(), shard)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > trimAge+useInterval {
				_ = s.RemoveAll(shard + "/" + entry.Name())
			}
		}
	}
}
