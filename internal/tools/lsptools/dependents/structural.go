package dependents

import (
	"bytes"
	"context"
	"maps"
	"path"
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
				if relied, err := s.isReliedOn(ctx, f, owner, member); err != nil {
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

func (s *search) isReliedOn(ctx context.Context, f *file, owner, member string) (bool, error) {
	if f.dialect == (golang{}) {
		return s.hasEmbedding(ctx, f, owner)
	}
	if err := s.readProtocols(ctx); err != nil || s.protocols[member] || !f.changed || owner == everything {
		return s.protocols[member], err
	}
	// A method may clash with a second base class's.
	definition := "def " + member + "("
	files, err := s.Matching(ctx, regexp.QuoteMeta(definition))
	isShared := bytes.Count(f.text, []byte(definition)) > 1 || slices.ContainsFunc(files, func(other workspace.Path) bool { return other.String() != f.name })
	if err != nil || !isShared || f.added[owner+"."+member] {
		return isShared, err
	}
	base := regexp.QuoteMeta(owner)
	files, err = s.Matching(ctx, `class .*(?:,.*\b`+base+`\b|[(.]`+base+`\b.*,)`)
	return len(files) > 0, err
}

// hasEmbedding reports whether a Go type may embed another, or be embedded. Only then can a new method
// hide one that was promoted, or make it ambiguous.
func (s *search) hasEmbedding(ctx context.Context, f *file, owner string) (bool, error) {
	name := regexp.QuoteMeta(owner)
	embedders, err := s.Matching(ctx, `(?m)(?:^|[{;=])[ \t]*\*?(?:\w+\.)?`+name+`(?:\[.*\])?[ \t]*(?:[;}/"\x60\r]|$)`)
	if err != nil || len(embedders) > 0 {
		return true, err
	}
	isBare := func(in *declarations) bool {
		return slices.ContainsFunc(in.list, func(one declaration) bool { return one.isBare && one.names[0] == owner })
	}
	if isBare(f.declarations()) {
		return false, nil
	}
	declaring, err := s.Matching(ctx, `\b`+name+`\b.* struct\b`)
	return !slices.ContainsFunc(declaring, func(other workspace.Path) bool {
		return path.Dir(other.String()) == path.Dir(f.name) && isBare(golang{}.parse(nil, s.read(other)))
	}), err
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
