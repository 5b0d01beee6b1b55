package txn

import (
	"context"
)

// Author is on whose behalf changes are made.
type Author struct {
	// Tool is what the journal records.
	Tool string
	// Approve, if set, sees each change before it goes to the disk, and refuses it by returning an
	// error. No lock is held meanwhile, so it may take as long as a person does.
	Approve func(preview *Receipt) error
	// Staged, if set, hears of each change that goes into another one, and not to the disk.
	Staged func()
}

type authorKey struct{}

// WithAuthor names the author of every change that is begun with the context.
func WithAuthor(ctx context.Context, author Author) context.Context {
	return context.WithValue(ctx, authorKey{}, author)
}

// AuthorOf gives the author that a context names, or the zero one.
func AuthorOf(ctx context.Context) Author {
	author, _ := ctx.Value(authorKey{}).(Author)
	return author
}
