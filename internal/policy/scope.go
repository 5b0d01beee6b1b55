package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"paddock/internal/ignore"
	"paddock/internal/text"
)

// Scope is the rules in force in one folder. It is immutable: entering a folder or meeting an
// ignore file gives a new one.
type Scope struct {
	policy *policy
	folder string // folded; empty at the root, else ending in a slash
	name   string // the folder's own name, as built-in rules see it
	// inherited is what the folder's own decisions pass on. The two kinds are kept apart so that
	// lifting a built-in denial cannot shed a firm rule that it had outranked.
	inherited struct{ liftable, firm Decision }
	ignores   []ignoreFile
}

type ignoreFile struct {
	label string
	rules ignore.Rules
	// A path from the root becomes one from the file's folder by dropping strip bytes and putting
	// prepend first.
	strip   int
	prepend string
}

// Check gives the decision on an entry of the scope's folder.
func (s *Scope) Check(name string, isDir bool) Decision {
	liftable, firm := s.check(Fold(name), isDir)
	return stricter(liftable, firm)
}

func (s *Scope) check(name string, isDir bool) (liftable, firm Decision) {
	liftable, firm = s.inherited.liftable, s.inherited.firm
	own := s.builtIn(name, isDir)
	if windows := asWindowsOpensIt(name); windows != name {
		own = stricter(own, s.builtIn(windows, isDir))
	}
	if own.liftable {
		liftable = stricter(liftable, own)
	} else {
		firm = stricter(firm, own)
	}
	if liftable.Level != Open {
		if allow := firstMatch(s.policy.allow, s.folder, name); allow != nil {
			liftable = Decision{Rule: allow.rule}
		}
	}
	if firm.Level != Denied {
		firm = stricter(firm, s.denial(name, isDir))
	}
	return liftable, firm
}

func (s *Scope) denial(name string, isDir bool) Decision {
	for _, private := range s.policy.private {
		if rest, inside := strings.CutPrefix(private.Path, s.folder); inside && rest == name {
			return Decision{Level: Denied, Rule: "the rule for " + private.Name}
		}
	}
	if deny := firstMatch(s.policy.deny, s.folder, name); deny != nil {
		return Decision{Level: Denied, Rule: deny.rule}
	}
	if name == IgnoreFile {
		return Decision{} // a reader must be able to see what hides the rest
	}
	// Each file is asked alone, so that a "!" in one cannot reopen what another denies.
	for _, file := range s.ignores {
		if rule := file.rules.Match(file.prepend+s.folder[file.strip:]+name, isDir); rule != nil && !rule.Negated {
			return Decision{Level: Denied, Rule: fmt.Sprintf("line %d of %s", rule.Line, file.label)}
		}
	}
	return Decision{}
}

// Enter gives the scope of a sub-folder.
func (s *Scope) Enter(name string) *Scope {
	name = Fold(name)
	inner := *s
	inner.folder, inner.name = s.folder+name+"/", asWindowsOpensIt(name)
	inner.inherited.liftable, inner.inherited.firm = s.check(name, true)
	return &inner
}

// Inherited gives the firm decision that covers everything in the folder, if there is one.
func (s *Scope) Inherited() Decision { return s.inherited.firm }

// Deny denies everything in the folder, for a reason that only its content shows.
func (s *Scope) Deny(rule string) *Scope {
	denied := *s
	denied.inherited.firm = stricter(s.inherited.firm, Decision{Level: Denied, Rule: rule})
	return &denied
}

// AsGitDir closes a folder that git would take for a repository's metadata. If liftable, the
// operator's allow list opens it for reading. Nothing opens it for writing, since git starts the
// programs that its config and hooks name.
func (s *Scope) AsGitDir(liftable bool) *Scope {
	const rule = "the built-in rule for Git's folders under any name"
	parent, name := path.Split(strings.TrimSuffix(s.folder, "/"))
	if !liftable || name == "" || firstMatch(s.policy.allow, parent, name) == nil {
		return s.Deny(rule)
	}
	protected := *s
	protected.inherited.firm = stricter(s.inherited.firm, Decision{Level: Protected, Rule: rule})
	return &protected
}

// Lifted gives the root's scope as if the operator's allow list matched every name.
func (s *Scope) Lifted() *Scope {
	lifted, rules := *s, *s.policy
	rules.allow = []glob{{pattern: "*", anyDepth: true}}
	lifted.policy = &rules
	return &lifted
}

// WithIgnoreFile adds the denials of an ignore file, which label names in decisions. below is ""
// for a file in the scope's folder. For one higher up, it is the way down from there, as "a/b/".
func (s *Scope) WithIgnoreFile(label, below string, raw []byte) *Scope {
	content, ok := text.Decode(raw)
	if !ok {
		return s.Deny(label + ", which is not text")
	}
	with := *s
	with.ignores = append(slices.Clip(s.ignores), ignoreFile{
		label: label, rules: ignore.Parse(Fold(string(content))), strip: len(s.folder), prepend: Fold(below),
	})
	return &with
}
