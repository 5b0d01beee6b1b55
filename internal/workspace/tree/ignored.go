package tree

import (
	"context"
	"strings"

	"paddock/internal/workspace/internal/rawfs"
)

// FindIgnored maps each path to the outermost name on the way to it that is ignored, or to "" if
// none is. It leaves out a path that is not there, and reads only the folders above the paths.
func FindIgnored(ctx context.Context, view rawfs.View, rels []string) (map[string]string, error) {
	t := &tree{passing: true}
	t.followOuterRules(view)
	pass, found := t.newPass(ctx, view, false), map[string]string{}
	for _, rel := range rels {
		for n := t.root; n != nil; {
			if n.rules.scope == nil {
				if err := pass.run(n, false); err != nil {
					return nil, err
				}
			}
			name, _, deeper := strings.Cut(rel[len(n.prefix()):], "/")
			c := n.find(n.prefix() + name)
			n = nil
			switch {
			case c == nil:
			case c.ignored:
				found[rel] = c.rel
			case !deeper:
				found[rel] = ""
			default:
				n = c.node
			}
		}
	}
	return found, nil
}
