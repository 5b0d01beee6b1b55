package registry

import (
	"context"

	"paddock/internal/text"
	"paddock/internal/workspace/txn"
)

// Observer hears what calls read and change, so that language servers can follow the work of tools
// that know nothing of them.
type Observer interface {
	// Read hears that a reply shows a file. It must not block.
	Read(call *Call, path string)
	// Changing hears of a change before its commit; planned is nil where that cannot be foreseen. made
	// hears of it afterwards, with no lock held, and gives closing lines for the receipt.
	Changing(ctx context.Context, call *Call, planned *txn.Receipt) (made func(*txn.Receipt) []string)
}

// Shows records that the reply shows this version of a file.
func (c *Call) Shows(path string, version text.Hash) {
	c.Session.Saw(path, version)
	if c.observer != nil {
		c.observer.Read(c, path)
	}
}

// Changing is Observer.Changing, for a call that may have no observer.
func (c *Call) Changing(ctx context.Context, planned *txn.Receipt) (made func(*txn.Receipt) []string) {
	if c.observer == nil {
		return func(*txn.Receipt) []string { return nil }
	}
	return c.observer.Changing(ctx, c, planned)
}

// GrantsFreely reports whether a tool is granted and needs the consent of no person and no hook, so that
// its work may be done unasked.
func (c *Call) GrantsFreely(tool string) bool {
	return c.Grants(tool) && !c.registry.confirms(tool) && len(c.registry.options.Hooks.matching(BeforeTool, tool)) == 0
}
