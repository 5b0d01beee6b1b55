package command

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
)

// Outside is what built-in commands know of the sandbox: the connection's /tmp, above all.
type Outside interface {
	// InTmp reports whether a name, from the folder dir, lies there.
	InTmp(dir, name string) bool
	// ReadTmp and CreateTmp follow no link out of it. Their errors are a Failure, or end the script.
	ReadTmp(dir, name string) ([]byte, error)
	CreateTmp(dir, name string, mode WriteMode) (io.WriteCloser, error)
	// BeforeGitWrite cleans up after the programs so far.
	BeforeGitWrite()
}

// tmpFiles is a command's access to the connection's /tmp.
type tmpFiles struct{ *Call }

func (c tmpFiles) holds(name string) bool { return c.Outside != nil && c.Outside.InTmp(c.Dir, name) }

// tmpMasker also knows the workspace's secrets by their values, as a program's log may hold one bare.
func tmpMasker(s *Script) *mask.Masker { return s.View.KnownSecrets(s.Ctx).Masker() }

// open masks as a program's output is masked.
func (c tmpFiles) open(name string) (*Reader, error) {
	raw, err := c.Outside.ReadTmp(c.Dir, name)
	if err != nil {
		return nil, err
	}
	secrets := tmpMasker(c.Script).Find("", raw)
	shown := secrets.Apply(raw)
	c.View.Vault().Keep(secrets)
	c.View.Vault().KeepLiterals(shown)
	return NamedText(c.Call, name, string(shown)), nil
}

// NamedText reads content that is no file of the workspace, under a name.
func NamedText(c *Call, name, content string) *Reader {
	in := TextReader(content)
	in.Name, in.call = name, c
	return in
}

// write puts secrets back, so that a program can copy the file into the workspace again.
func (c tmpFiles) write(name string, content []byte, mode WriteMode) error {
	content, err := Unmasked(c.Script, content)
	if err != nil {
		return err
	}
	file, err := c.Outside.CreateTmp(c.Dir, name, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return &Failure{Message: err.Error()}
	}
	return nil
}

// Unmasked gives what to store in /tmp for text that the script wrote, by the rules of any other write.
func Unmasked(s *Script, shown []byte) ([]byte, error) {
	if !bytes.Contains(shown, []byte(mask.Prefix)) && !s.View.Vault().HasSecrets() {
		return shown, nil
	}
	return s.View.Vault().Restore(tmpMasker(s), "", nil, shown)
}

// Declined reports whether a command has ended as unsupported before it had any effect, so that the
// real program can take its place. The script then goes on.
func (c *Call) Declined(err error) bool {
	if !fault.Is(err, fault.Unsupported) || c.acted || c.Out.used {
		return false
	}
	c.err = nil
	return true
}

// SpawnBatch is Spawn with items after the command's own words. A program gets them in as many runs as
// the system needs, and the status is the last that was not 0.
func (c *Call) SpawnBatch(argv, items []string) (status int, err error) {
	const programBytes = 96 << 10
	size, count := 0, 0
	for limited := c.Shell.IsProgram(argv[0]); count < len(items) && (!limited || size < programBytes); count++ {
		size += len(items[count]) + 9 // its NUL and its pointer
	}
	status, err = c.Spawn(slices.Concat(argv, items[:count]))
	if err != nil || count == len(items) {
		return status, err
	}
	later, err := c.SpawnBatch(argv, items[count:])
	return cmp.Or(later, status), err
}
