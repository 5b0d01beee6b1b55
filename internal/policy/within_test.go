package policy

import "testing"

func TestCutFolder(t *testing.T) {
	for _, c := range []struct {
		folder, name, rest string
		inside             bool
	}{
		{".", "a/b", "a/b", true},
		{"a", "a", "", true},
		{"a", "a/b/c", "b/c", true},
		{"a", "ab", "", false},
		{"a/b", "a", "", false},
		{"/", "/usr", "usr", true},
		{"/usr", "/usr/lib", "lib", true},
		{"/usr", "/usr2", "", false},
	} {
		if rest, inside := CutFolder(c.folder, c.name); rest != c.rest || inside != c.inside {
			t.Errorf("CutFolder(%q, %q) = %q, %v", c.folder, c.name, rest, inside)
		}
	}
}
