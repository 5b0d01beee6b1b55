package checkout

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"paddock/internal/fault"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// IndexDraft lets git work on a copy of the index, which then replaces the real one in one step.
//
// Each copy keeps its source's modification time, as git tells by that which entries' stat data
// cannot be trusted (Documentation/technical/racy-git).
type IndexDraft struct {
	writer   *rawfs.Writer
	index    string
	original []byte
	info     fs.FileInfo // nil if there was no index
}

// DraftIndex copies the index, if there is one, to a file in a scratch folder.
func (c *Checkout) DraftIndex(copied string) (*IndexDraft, error) {
	if err := txn.CheckOnDisk(c.ws); err != nil {
		return nil, err
	}
	d := &IndexDraft{writer: c.view.Writer, index: filepath.Join(c.Repo.GitDir, "index")}
	var err error
	d.original, d.info, err = readWithInfo(d.index)
	if errors.Is(err, fs.ErrNotExist) {
		return d, nil
	}
	if err == nil {
		err = os.WriteFile(copied, d.original, 0o600)
	}
	if err != nil {
		return nil, errIndex(err)
	}
	return d, d.Backdate(copied)
}

// Backdate gives a draft the original's time. Call it after git has written one without seeing the real files.
func (d *IndexDraft) Backdate(draft string) error {
	if d.info == nil {
		return nil
	}
	return errIndex(os.Chtimes(draft, time.Time{}, d.info.ModTime()))
}

// Install makes a draft the index, under git's own lock, unless the index has changed since it was
// copied. last runs when nothing is left but a rename, and can still call it off.
func (d *IndexDraft) Install(draft string, last func() error) error {
	content, info, err := readWithInfo(draft)
	if err != nil {
		return errIndex(err)
	}
	name := d.index + ".lock"
	lock, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Conflict, "another git process holds index.lock").WithHint("call again")
	} else if err != nil {
		return errIndex(err)
	}
	err = errIndex(cmp.Or(d.fill(lock, content), lock.Close(), os.Chtimes(name, time.Time{}, info.ModTime())))
	if now, _ := os.ReadFile(d.index); err == nil && !bytes.Equal(now, d.original) {
		err = fault.New(fault.Stale, "another git process changed the index meanwhile").WithHint("call again")
	}
	if err == nil {
		err = last()
	}
	if err == nil {
		err = errIndex(d.writer.Step("index: rename"))
	}
	if err == nil {
		err = errIndex(os.Rename(name, d.index))
	}
	if err != nil {
		_ = os.Remove(name) // or else the next update names it
	}
	return err
}

func (d *IndexDraft) fill(lock *os.File, content []byte) error {
	if err := d.writer.Step("index: write"); err != nil {
		return err
	}
	if d.info != nil {
		_ = lock.Chmod(d.info.Mode().Perm()) // for core.sharedRepository; not every file system has modes
	}
	_, err := lock.Write(content)
	return cmp.Or(err, lock.Sync())
}

func readWithInfo(name string) ([]byte, fs.FileInfo, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	content, err := io.ReadAll(file)
	return content, info, err
}

func errIndex(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Unavailable, "cannot write Git's index: %v", rawfs.Cause(err)).WithHint("mend the cause and call again")
}
