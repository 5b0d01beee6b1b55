package mask

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"paddock/internal/testkit"
)

// FuzzMaskedTextComesBack holds any text, in any layout, to what a read and a write rely on.
func FuzzMaskedTextComesBack(f *testing.F) {
	password := testkit.Password(1)
	for i, text := range []string{
		sample(),
		"url: postgres://app:" + password + "@db/app\r\nwas: " + Prefix + "password:123456> <a:1>\r\n",
		"kind: Secret\nda" + "ta:\n  a: |\n    " + password + "\n    " + password + "\n",
		`{"cells":[{"source":["pass` + `word = \"` + password + `\"\n"]}]}`,
		"<pass" + "word>" + password + "</password>\ncurl -u me:" + password,
	} {
		f.Add([]byte(text), uint8(oneByte), i == 3)
		f.Add([]byte(text), uint8(i), false)
	}
	for pad := range 4 {
		// NULs in a key of UTF-16, and wide text after narrow, whose placeholder moves it off its border.
		key, narrow := strings.Replace(testkit.KeyBlock(1), "ecMd", "ecMd\x00\x00\x00", 1), "pass"+"word: "+password+"xyz"[:pad]+"\n"
		f.Add([]byte(narrow+key[:len(key)-40-pad/2]), uint8(bigEndian), false)
		for in := range layout(len(units)) {
			f.Add(fmt.Appendf(nil, "%-40s%s", narrow, in.encode([]byte("\npass"+"word: é中"+password+"\n"))), uint8(oneByte), false)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, in uint8, notebook bool) {
		m, name, raw := newMasker(), "a", layout(int(in)%len(units)).encode(text)
		if notebook {
			name = "a.ipynb"
		}
		set := m.Find(name, raw)
		shown := set.Apply(raw)
		if !bytes.Contains(raw, []byte{0}) && bytes.Count(shown, []byte("\n")) != bytes.Count(raw, []byte("\n")) {
			t.Errorf("%q has other lines than %q", shown, raw)
		}

		streamed, err := m.FindIn(name, bytes.NewReader(raw), int64(len(raw)))
		testkit.Must(t, err)
		if got, err := io.ReadAll(iotest.HalfReader(streamed.Reader(bytes.NewReader(raw), int64(len(raw))))); err != nil || !bytes.Equal(got, shown) {
			t.Errorf("streamed it is %q, %v, and whole %q", got, err, shown)
		}

		var vault Vault
		vault.Keep(set)
		vault.KeepLiterals(shown)
		if back, err := vault.Restore(m, name, shown, shown); err != nil || !bytes.Equal(back, raw) {
			t.Errorf("%q is shown as %q, and comes back as %q, %v", raw, shown, back, err)
		}
	})
}

// FuzzOutputNeverShowsAKnownValue prints a file's password between any two texts, and shows any part of that.
func FuzzOutputNeverShowsAKnownValue(f *testing.F) {
	m, password := newMasker(), testkit.Password(1)
	known := m.Knowing([]Set{m.Find("a", []byte("password: "+password+"\n"))})
	f.Add("got ", " back", uint8(0), uint8(0))
	f.Add("token="+testkit.Token(1), "\n"+testkit.KeyBlock(1), uint8(50), uint8(9))
	f.Fuzz(func(t *testing.T, before, after string, head, tail uint8) {
		output := []byte(before + password + after)
		from := min(int(head), len(output))
		shown := string(known.Mask(output, from, max(from, len(output)-int(tail))))
		for at := range len(password) - 7 {
			if part := password[at : at+8]; strings.Contains(shown, part) && bytes.Count(output, []byte(part)) == 1 {
				t.Fatalf("%q is shown as %q", output, shown)
			}
		}
	})
}
