//go:build !portable

package txn_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
)

func TestFileThatIsOpenForWritingIsNotReplaced(t *testing.T) {
	s := site.New(t, testkit.Files{"f": "old"})
	file, err := os.OpenFile(filepath.Join(s.Root, "f"), os.O_WRONLY, 0)
	testkit.Must(t, err)
	_, refusal := site.Commit(t, s.Open(nil), contested["edit"])
	_, err = file.WriteString("saved late")
	testkit.Must(t, errors.Join(err, file.Close()))
	if !fault.Is(refusal, fault.Stale) || testkit.Read(t, s.Root, "f") != "saved late" || len(s.History()) != 0 {
		t.Errorf("after %v the tree is %v", refusal, s.Tree())
	}
}

func TestExtendedAttributesSurviveAnEditAndItsUndo(t *testing.T) {
	s := site.New(t, testkit.Files{"f": "old"})
	file := filepath.Join(s.Root, "f")
	const anyone = "\xff\xff\xff\xff"
	attributes := map[string]string{
		"user.tag": "red",
		// Version 2, then tag, rights and id of: the owner, the user 0, the group, the mask, others.
		"system.posix_acl_access": "\x02\x00\x00\x00" + "\x01\x00\x06\x00" + anyone + "\x02\x00\x04\x00\x00\x00\x00\x00" +
			"\x04\x00\x00\x00" + anyone + "\x10\x00\x04\x00" + anyone + "\x20\x00\x00\x00" + anyone,
	}
	for name, value := range attributes {
		err := unix.Setxattr(file, name, []byte(value), 0)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip("the file system has no ", name)
		}
		testkit.Must(t, err)
	}
	for _, change := range []string{"edit", "undo"} {
		site.MustCommit(t, s.Open(nil), contested[change])
		for name, want := range attributes {
			got := make([]byte, 100)
			if n, err := unix.Getxattr(file, name, got); err != nil || string(got[:n]) != want {
				t.Errorf("after the %s, %s is %q, %v", change, name, got, err)
			}
		}
	}
}
