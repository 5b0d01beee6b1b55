package mask

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
)

func newMasker() *Masker {
	return New(func() []byte { return []byte("key") }, func(name string) bool { return strings.HasPrefix(name, "fixtures/") })
}

func sample() string {
	quoted := `pem := "` + strings.ReplaceAll(strings.TrimSpace(testkit.KeyBlock(2)), "\n", "\\n\" +\n\t\"") + "\"\n"
	return "name: café\ntoken: " + testkit.Token(1) + "\npassword: \"" + testkit.Password(1) + "\"\n" + testkit.KeyBlock(1) + quoted + "end"
}

func TestMaskedTextKeepsItsLinesAndComesBack(t *testing.T) {
	m := newMasker()
	for _, in := range []layout{oneByte, littleEndian, bigEndian} {
		for _, ending := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(sample(), "\n", ending)
			raw := in.encode([]byte(text))
			set := m.Find("a.go", raw)
			shown := set.Apply(raw)
			decoded := string(in.decode(shown))
			if Count(decoded) != 4 || strings.Count(decoded, ending) != strings.Count(text, ending) || strings.Count(decoded, `"`) != strings.Count(text, `"`) {
				t.Fatalf("layout %d shows\n%s", in, decoded)
			}
			for _, part := range append(strings.Fields(testkit.KeyBlock(1)+testkit.KeyBlock(2)), testkit.Token(1), testkit.Password(1)) {
				if len(part) > 16 && strings.Contains(decoded, part[4:14]) {
					t.Errorf("layout %d shows %s", in, part)
				}
			}
			var vault Vault
			vault.Keep(set)
			if back, err := vault.Restore(m, "a.go", shown, shown); err != nil || !bytes.Equal(back, raw) {
				t.Errorf("layout %d comes back as %q, %v", in, back, err)
			}
		}
	}
}

func TestAnyWindowOfTheReaderIsThatOfTheMaskedText(t *testing.T) {
	raw := []byte(sample())
	set, err := newMasker().FindIn("a", bytes.NewReader(raw), int64(len(raw)))
	testkit.Must(t, err)
	want, reader := newMasker().Find("a", raw).Apply(raw), set.Reader(bytes.NewReader(raw), int64(len(raw)))
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		from := random.IntN(len(want))
		size := random.IntN(200)
		got, err := io.ReadAll(io.NewSectionReader(reader, int64(from), int64(size)))
		if err != nil || !bytes.Equal(got, want[from:min(from+size, len(want))]) {
			t.Fatalf("%d bytes at %d: %q, %v", size, from, got, err)
		}
	}
}

func TestNumbersTellNothingOfAValue(t *testing.T) {
	line := "password: " + testkit.Password(1) + "\n"
	m, raw := newMasker(), []byte(strings.Repeat(line, 40))
	set := m.Find("a", raw)
	otherKey := New(func() []byte { return []byte("other") }, m.exempt)
	for what, other := range map[string]Secret{"another file": m.Find("b", raw)[0], "another key": otherKey.Find("a", raw)[0], "far down the file": set[39]} {
		if other.Placeholder == set[0].Placeholder {
			t.Errorf("the placeholder is the same under %s", what)
		}
	}
	if again := m.Find("a", []byte("# moved down\n"+line)); again[0].Placeholder != set[0].Placeholder {
		t.Error("an edit elsewhere changed the placeholder")
	}
}

func TestRestoreRefusesWhatWouldLoseOrShowASecret(t *testing.T) {
	m, raw := newMasker(), []byte("pass"+"word: "+testkit.Password(1)+"\n"+testkit.KeyBlock(1))
	set := m.Find("a", raw)
	shown, password, key := string(set.Apply(raw)), set[0].Placeholder, set[1].Placeholder
	for name, c := range map[string]struct {
		file, old, with string
		want            fault.Code
	}{
		"a plain name":         {"a", "password: ", "colour: ", fault.Denied},
		"a longer value":       {"a", password, password + "aaaa", fault.Denied},
		"no BEGIN line":        {"a", "BEGIN", "", fault.Denied},
		"an exempt file":       {"fixtures/a", "", "", fault.Denied},
		"one line of a key":    {"a", key + "\n", "", fault.InvalidArgument},
		"half a placeholder":   {"a", password, password[:12], fault.InvalidArgument},
		"only its number":      {"a", password, password[12:], fault.InvalidArgument},
		"an unknown one":       {"a", password, Prefix + "password:1>", fault.Stale},
		"a changed kind":       {"a", ":password:", ":pw:", ""},
		"the secret taken out": {"a", password, "${PASSWORD}", ""},
	} {
		var vault Vault
		vault.Keep(set)
		stored, err := vault.Restore(m, c.file, []byte(shown), []byte(strings.Replace(shown, c.old, c.with, 1)))
		if c.want == "" && err != nil || c.want != "" && !fault.Is(err, c.want) || bytes.Contains(stored, []byte(Prefix)) {
			t.Errorf("%s: stored %q, %v", name, stored, err)
		}
	}
}

func TestMayOverlapMissesNoPartOfAPlaceholder(t *testing.T) {
	raw := []byte(sample())
	set := newMasker().Find("a", raw)
	for _, s := range set {
		text := "x = " + s.Placeholder + ", y"
		for from := range len(text) - len(", y") {
			for to := max(from, len("x = ")) + 1; to <= len(text); to++ {
				if !MayOverlap(strings.ToUpper(text[from:to])) {
					t.Errorf("%q is said not to overlap", text[from:to])
				}
			}
		}
	}
	for _, literal := range []string{"ErrNotFound", "a < b", "x->y", "token = ", "sha256"} {
		if MayOverlap(literal) {
			t.Errorf("%q is said to overlap", literal)
		}
	}
}

func TestOutputIsMaskedByValueEvenWhereItIsCut(t *testing.T) {
	m, password := newMasker(), testkit.Password(1)
	set := m.Find("a", []byte("password: "+password+"\nurl: postgres://app:"+"hunter"+"@db/app\n"))
	known, output := m.Knowing([]Set{set}), []byte("got "+password+" from hunter; "+testkit.Token(1)+".")
	if got := string(known.Mask(output, 0, len(output))); !strings.HasPrefix(got, "got "+set[0].Placeholder+" from hunter; "+Prefix+"github-token:") {
		t.Errorf("the output is %q", got)
	}
	if got := string(known.Mask(output, 8, 12)); got != set[0].Placeholder {
		t.Errorf("a part of the value shows as %q", got)
	}
}

func TestANotebooksLinesKeepTheirIndentWhenMasked(t *testing.T) {
	masker := New(func() []byte { return []byte("k") }, func(string) bool { return false })
	cell := func(value string) string {
		return "[\n \"token: |\\n\",\n \"  " + value + "\\n\",\n \"  " + value + "\\n\",\n \"x: 1\"\n]"
	}
	raw := []byte(cell("aB3dE6gH9" + "Zq8xT4mW1" + "pL2vK7nB5"))
	set := masker.Find("a.ipynb", raw)
	if len(set) != 1 || string(set.Apply(raw)) != cell(set[0].Placeholder) {
		t.Errorf("masked: %s", set.Apply(raw))
	}
}
