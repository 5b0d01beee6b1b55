package txn

import (
	"cmp"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/rawfs"
)

// A client edits masked text, and knows a file by that text's hash. So each staged state has two
// forms: Data and Hash for the disk and the journal, Shown and Version for the client.
//
// Until the commit, a file shows exactly what the client wrote. Were it masked anew, a script could
// try thousands of guesses at a password, and see which gets the same placeholder.

// stage fills in what the client is to see of each change, and stages them all.
func (tx *Tx) stage(changes ...rawfs.Change) error {
	if err := parallel.Each(tx.ctx, len(changes), func(i int) error {
		c := &changes[i]
		if c.Before.Loaded {
			tx.show(c.Rel, &c.Before)
		}
		return tx.identify(c.Rel, &c.After)
	}); err != nil {
		return err
	}
	return tx.view.Staged.Stage(changes)
}

// show masks a loaded file, unless that has been done.
func (tx *Tx) show(rel string, s *rawfs.State) {
	if s.Shown != nil {
		return
	}
	shown, secrets := tx.view.MaskBytes(s.MaskedAs(rel), s.Data)
	s.Shown, s.Version = shown, s.Hash
	if secrets != nil {
		s.Version = text.Sum(shown)
	}
}

// identify gives a file its Version.
func (tx *Tx) identify(rel string, s *rawfs.State) (err error) {
	switch {
	case s.Kind != rawfs.Regular:
	case s.Loaded:
		tx.show(rel, s)
	case s.Version == text.Hash{}:
		s.Version, _, err = tx.masked(s.MaskedAs(rel), *s)
	}
	return err
}

// masked gives the hash that a client would see of a file under a name, and its secrets there.
func (tx *Tx) masked(name string, s rawfs.State) (text.Hash, mask.Set, error) {
	if !tx.view.Secrets.Masker.Covers(name) {
		return s.Hash, nil, nil
	}
	file, err := tx.view.OpenState(s)
	if err == nil {
		file, err = tx.view.Mask(name, file, nil)
	}
	if err != nil {
		return text.Hash{}, nil, rawfs.Explain(cmp.Or(s.Origin, name), err)
	}
	defer file.Close()
	secrets := rawfs.SecretsOf(file)
	if secrets == nil {
		return s.Hash, nil, nil
	}
	version, _, err := file.Digest(tx.ctx)
	return version, secrets, err
}

// checkStillMasked refuses to move a file to a name under which a secret of it would show, as in a
// lock file or an exempt folder.
func (tx *Tx) checkStillMasked(from, to string, s rawfs.State) error {
	if s.Kind != rawfs.Regular {
		return nil
	}
	_, before, err := tx.masked(from, s)
	if before == nil {
		return err
	}
	_, after, err := tx.masked(to, s)
	if exposed, is := before.Exposed(after); is && err == nil {
		return fault.From(mask.ErrExposed(exposed)).About(rawfs.Quote(from) + " cannot become " + rawfs.Quote(to)).
			WithHint("choose another name, or ask the user to move it")
	}
	return err
}

// receipt is Commit's. If the change goes to the disk, it has the hashes that a read will give there.
func (tx *Tx) receipt() (*Receipt, error) {
	if tx.base.Staged != nil {
		return tx.Preview(), nil
	}
	changes := tx.view.Staged.All()
	err := parallel.Each(tx.ctx, len(changes), func(i int) (err error) {
		c := &changes[i]
		if c.After.Kind == rawfs.Regular {
			c.After.Version, _, err = tx.masked(c.Rel, c.After)
		}
		if c.IsEmpty() {
			c.After.Shown = c.Before.Shown
		}
		return err
	})
	return tx.receiptOf(changes), err
}
