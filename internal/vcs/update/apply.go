package update

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace"
)

// patching holds the steps of apply. git gets masked files, so a patch can neither test a guess at a secret
// nor uncover one, and the secrets are put back as in any other write.
type patching struct{ *standIn }

// prepare finds the files that the patch names. ready is false if git cannot read it.
func (p patching) prepare() (ready bool, err error) {
	if p.Patch.ToIndex && bytes.Contains(p.Input, []byte(mask.Prefix)) {
		return false, errSecretToIndex()
	}
	list := append(slices.DeleteFunc(slices.Clone(p.Args), func(arg string) bool {
		return slices.Contains([]string{"--reverse", "--check", "--index", "--cached", "--stat", "--numstat", "--summary", "--apply"}, arg)
	}), "--numstat", "-z")
	// git lists one name for each file, and in reverse the other.
	for _, args := range [][]string{list, append(slices.Clone(list), "--reverse")} {
		p.result.Printed, err = p.git.Porcelain(p.invocation(args))
		if err != nil || p.result.Status != 0 {
			return false, err
		}
		for line := range strings.SplitSeq(p.result.Stdout, "\x00") {
			if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
				if err := p.want(fields[2], fields[0] == "-"); err != nil {
					return false, err
				}
			}
		}
	}
	for _, name := range p.forced {
		if err := p.addNamed(name); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p patching) want(name string, binary bool) error {
	switch {
	case binary: // git takes the result from any blob whose hash the patch gives
		return fault.New(fault.Unsupported, "a binary patch cannot be applied").WithHint("take the file from a commit, with git checkout REV -- PATH")
	case name != path.Clean(name) || path.IsAbs(name) || strings.HasPrefix(name+"/", "../"):
		return fault.New(fault.InvalidArgument, "the patch has an invalid path")
	}
	if err := p.closed(name); err != nil {
		return err
	}
	if entry := p.Index.Find(name); entry != nil && p.Patch.ToIndex {
		staged, err := p.Store.BlobWithin(entry.ID, workspace.MaxFileBytes)
		if _, secrets := p.Files().Mask(name, name, staged); err != nil || secrets != nil {
			return errSecretToIndex()
		}
	}
	p.forced, p.wanted = append(p.forced, name), append(p.wanted, name)
	return nil
}

func errSecretToIndex() error {
	return fault.New(fault.Unsupported, "a patch to a file with secrets cannot be applied to the index").WithHint("leave --index and --cached out, then use git add")
}

var placeholders = regexp.MustCompile(mask.Prefix + `[a-z0-9-]+:\d+>`)

// mask gives a file's text for git. A placeholder depends on its file's name, so those of a patch that has
// been read from a file are respelt as this one has them.
func (p patching) mask(name string, file *workspace.File) ([]byte, error) {
	raw, err := file.ReadAll(p.name(name))
	if err != nil {
		return nil, err
	}
	shown, secrets := p.Files().Mask(name, name, raw)
	vault := p.Patch.Vault
	vault.Keep(secrets)
	vault.KeepLiterals(shown)
	for _, secret := range secrets {
		p.Input = placeholders.ReplaceAllFunc(p.Input, func(other []byte) []byte {
			if bytes.Contains(shown, other) || !vault.SameSecret(string(other), secret) {
				return other
			}
			return []byte(secret.Placeholder)
		})
	}
	return shown, nil
}
