package dependents

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

// tellOwners settles the news of the form Type.member. A file may rely on a member that it never spells, by
// passing the type for an interface or embedding it. If that can be, the type has changed too.
func (s *search) tellOwners(ctx context.Context) error {
	for again := true; again; {
		again = false
		for _, f := range slices.Collect(maps.Keys(s.news)) {
			for _, name := range slices.Collect(maps.Keys(s.news[f])) {
				owner, member, isMember := strings.Cut(name, ".")
				if !isMember || owner == "" {
					continue
				}
				delete(s.news[f], name)
				if relied, err := s.isReliedOn(ctx, f, member); err != nil {
					return err
				} else if relied {
					changed := names{owner: true}
					s.tell(f, changed)
					s.tell(f, f.declarations().affected(changed))
					again = true
				}
			}
		}
	}
	return nil
}

func (s *search) isReliedOn(ctx context.Context, f *file, member string) (bool, error) {
	if f.dialect == (golang{}) {
		// The method is new, and can only clash with another of its name that an embedded type brings.
		files, err := s.Matching(ctx, `\b`+regexp.QuoteMeta(member)+`\b`)
		return slices.ContainsFunc(files, func(other workspace.Path) bool { return other.String() != f.name }), err
	}
	err := s.readProtocols(ctx)
	return s.protocols[member], err
}

// libraryProtocols are the members of the protocols that the standard library's functions take.
const libraryProtocols = `read readline readlines readinto write writelines flush close aclose seek tell truncate fileno keys items`

var protocolMember = text.LazyPattern(`(?m)^[ \t]+(?:(?:async )?def (\w+)|(\w+):)`)

// readProtocols notes the members that a Python protocol may ask for.
func (s *search) readProtocols(ctx context.Context) error {
	if s.protocols != nil {
		return nil
	}
	s.protocols = names{}
	for name := range strings.FieldsSeq(libraryProtocols) {
		s.protocols[name] = true
	}
	files, err := s.Matching(ctx, `\bProtocol\b`)
	for _, file := range files {
		for _, member := range protocolMember().FindAllSubmatch(s.read(file), -1) {
			s.protocols[string(member[1])+string(member[2])] = true
		}
	}
	return err
}
