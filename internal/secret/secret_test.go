package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"paddock/internal/testkit"
)

const (
	hexDigits    = "0123456789abcdef"
	alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	slot         = "{v}"
)

// maker makes up secrets, so that none is committed.
type maker struct{ *rand.Rand }

func newMaker(seed uint64) maker { return maker{rand.New(rand.NewPCG(seed, 14))} }

func (m maker) from(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(b)
}

func (m maker) of(set class, n int) string {
	loadPrefilter()
	var alphabet []byte
	for c := range byte(0x80) {
		if set.has(c) && (set&alnum == 0 || alnum.has(c)) {
			alphabet = append(alphabet, c)
		}
	}
	return m.from(string(alphabet), n)
}

func (m maker) token(f format, mark string) string {
	if f.kind == kindDiscord {
		return mark + m.of(alnum, 23) + "." + m.of(alnum, 6) + "." + m.of(alnum, 38)
	}
	return m.of(f.head, f.headMin) + mark + m.of(f.body, f.min)
}

func (m maker) keyLines() []string {
	der := []byte(m.from(alphanumeric+"\x00\x80\xfe\xff", 200))
	var lines []string
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(der)), 64) {
		lines = append(lines, string(line))
	}
	return lines
}

func (m maker) jwt() string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"sub":"me"}`)) + "." + m.of(alnum, 43)
}

func armored(label, body string) string {
	return "-----BEGIN " + label + "-----" + body + "-----END " + label + "-----"
}

func found(name, content string) (values []string) {
	for _, span := range Find(name, []byte(content)) {
		values = append(values, content[span.Start:span.End])
	}
	return values
}

// expect checks that value, and nothing else, is found in each slot of form, with either line ending.
func expect(t *testing.T, form, value string) {
	t.Helper()
	for _, ending := range []string{"\n", "\r\n"} {
		for _, last := range []string{"", ending} {
			value := strings.ReplaceAll(value, "\n", ending)
			content := strings.ReplaceAll(strings.ReplaceAll(form, "\n", ending), slot, value) + last
			if got := found("", content); !slices.Equal(got, slices.Repeat([]string{value}, strings.Count(form, slot))) {
				t.Errorf("in %q: found %q", content, got)
				return
			}
		}
	}
}

// cases gives the entries of a file in testdata: one a line, with ⏎ for a line break inside it.
func cases(t testing.TB, name string) (list []string) {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && !strings.HasPrefix(line, "## ") {
			list = append(list, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return list
}

func TestProviderTokens(t *testing.T) {
	m, wellFormed := newMaker(1), regexp.MustCompile(`^[a-z0-9-]+$`)
	for _, f := range formats {
		for mark := range strings.FieldsSeq(f.marks) {
			token := m.token(f, mark)
			value := token
			if f.inURL {
				value = token[len(mark):]
			}
			for _, form := range []string{"%s", "see %s.", "\x00\x01%s\x00", `"a\n%s\n"`, "x: '%s' # allow, a test example"} {
				content := fmt.Sprintf(form, token)
				if f.head != 0 && strings.Contains(form, `\n`) || f.head&dot != 0 && form == "see %s." {
					continue
				}
				spans := Find("yarn.lock", []byte(content))
				if len(spans) != 1 || content[spans[0].Start:spans[0].End] != value || spans[0].Kind != f.kind || !wellFormed.MatchString(string(f.kind)) {
					t.Errorf("%s in %q: %v", f.kind, content, spans)
				}
			}
			if f.head == 0 {
				expect(t, mark+strings.Repeat("x", f.min), "")
			}
		}
	}
	expect(t, "jwt {v}.", m.jwt())
	expect(t, "{v}", "glpat-"+m.of(alnum, 20)+"-example")
	expect(t, "{v}", "ghs_"+"1234_"+m.jwt())
	expect(t, "{v} and more", "sk-proj-"+m.of(alnum, 5000))
}

func TestKinds(t *testing.T) {
	m := newMaker(2)
	id, key := "AKIA"+m.of(upper|digit, 16), m.of(alnum, 40)
	for content, want := range map[string]string{
		id + "," + key:                          "aws-access-key aws-secret-key",
		"aws_secret_access_key = " + key:        "aws-secret-key",
		"token: " + "ghp_" + m.of(alnum, 36):    "github-token",
		"Authorization: Bearer " + key:          "authorization",
		"pg://me:" + key + "@db?api_key=" + key: "password key",
	} {
		var kinds []string
		for _, span := range Find("", []byte(content)) {
			kinds = append(kinds, string(span.Kind))
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}

func TestNamedValues(t *testing.T) {
	m := newMaker(3)
	for _, form := range cases(t, "named.txt") {
		h := m.from(hexDigits, 32)
		values := []string{m.of(alnum, 32), h, h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:], m.of(alnum, 20) + "+/" + m.of(alnum, 21) + "=", m.of(alnum, 700)}
		if strings.Contains(strings.ToLower(form), "password") {
			values = append(values, "Tr0ub4dor&3", "S3cr3tP@ssw0rd", "Summer2024!")
		}
		for _, value := range values {
			expect(t, form, value)
		}
	}
}

func TestWeakPasswordsInTheirPlaces(t *testing.T) {
	for _, form := range cases(t, "places.txt") {
		for _, value := range []string{"postgres", "hunter2", "S3cr3tP@ssw0rd", newMaker(4).of(alnum, 24)} {
			expect(t, form, value)
		}
		for _, value := range []string{"password", "${DB_PASSWORD}", "$DB_PASS", "<password>", "{{pw}}", "%s", "xxxx", "****", "changeme", "<secret:password:1>"} {
			expect(t, strings.ReplaceAll(form, slot, value), "")
		}
	}
}

func TestGeneratedKeysWithPunctuation(t *testing.T) {
	m := newMaker(5)
	for range 200 {
		expect(t, "SECRET_KEY = '{v}'", "django-insecure-"+m.from("abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", 50))
		expect(t, "define( 'NONCE_SALT',       '{v}' );", m.from(alphanumeric+"!@#$%^&*()-_ []{}<>~`+=,.;:/?|", 64))
		expect(t, "APP_KEY={v}", "base64:"+m.from(alphanumeric+"+/", 43)+"=")
	}
}

func TestOtherForms(t *testing.T) {
	m := newMaker(6)
	encode := base64.StdEncoding.EncodeToString
	for _, row := range [][2]string{
		{"Authorization: Basic {v}", encode([]byte("me:weak"))},
		{`{"auths":{"r.test":{"auth":"{v}"}}}`, encode([]byte("me:weak"))},
		{"kind: Secret\ndata:\n  a: {v}\n  b: \"{v}\"\n---\nkind: ConfigMap\ndata:\n  c: d2Vhaw==", encode([]byte("weak"))},
		{"data:\n  a: {v}\nkind: Secret", encode([]byte("weak"))},
		{"kind: Secret\nstringData:\n  user: admin\n  db: {v}", "Tr0ub4dor&3"},
		{"token: |\n  {v}\nnext: 1", m.of(alnum, 40) + "\n  " + m.of(alnum, 7)},
		{"https://{v}@o1.ingest.sentry.io/2", m.from(hexDigits, 32)},
		{"https://{v}:x-oauth-basic@h.test/r.git", m.from(hexDigits, 40)},
		{"pg://me:{v}@db/a", "a/b#c@d1"},
		{`new NetworkCredential("me", "{v}")`, "Tr0ub4dor&3"},
		{`{"kty":"EC","x":"` + m.of(alnum, 43) + `","d":"{v}"}`, m.of(alnum, 43)},
		{"\uFEFFpassword={v}", "k9#Lm(2!xQ"},
		{"password=&quot;{v}&quot;", "S3cr3tP@ssw0rd"},
		{"db.password={v}", "wJ4{k9z!Qp"},
		{"password: {v}", "/x9Kq2Lm#z"},
		{"Server=db;Password={v};Encrypt=true", "two words"},
		{"DB_PASSWORD={v}", `k9'Lm\2"xQ`},
		{`API_KEYS = ["{v}", "{v}"]`, m.of(alnum, 32)},
		{"tokens:\n  - {v}\n  - '{v}'\nnext: 1", m.of(alnum, 32)},
		{"password: {v}", "correct-horse-battery-staple"},
	} {
		expect(t, row[0], row[1])
	}
}

func TestKeyBlocks(t *testing.T) {
	lines := newMaker(7).keyLines()
	for _, label := range []string{"PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"} {
		for _, glue := range []string{"\n", "\n    ", "\n-", "\nkey.pem:7:", `\n`, `\\n`, `\r\n`, " ", "\\n\" +\n\t\t\"", "\",\n  \"", "\n# ", "\\n\");\n sb.append(\""} {
			expect(t, armored(label, glue+slot+glue), strings.Join(lines, glue))
		}
	}
	body := strings.Join(lines, "\n")
	expect(t, armored("RSA PRIVATE KEY", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,"+newMaker(7).of(hex, 32)+"\n\n{v}\n"), body)
	expect(t, armored("PGP PRIVATE KEY BLOCK", "\nVersion: 2\n\n{v}\n"), body+"\n=AbC1")
	expect(t, "-----BEGIN PRIVATE KEY-----\n{v}\n\nThe text goes on here.", body)
	expect(t, "Public-Lines: 1\n"+lines[0]+"\nPrivate-Lines: 5\n{v}\nPrivate-MAC: "+newMaker(7).of(hex, 40), body)
	expect(t, "{v}", "MIIEvQ"+"IBADAN"+body)
	for _, pad := range []string{"", "RSA ", "OPENSSH "} {
		expect(t, "client-key-data: {v}\nuser: me", base64.StdEncoding.EncodeToString([]byte(armored(pad+"PRIVATE KEY", "\n"+body+"\n"))))
	}
	expect(t, armored("CERTIFICATE", "\n"+body+"\n")+armored("PUBLIC KEY", "\n"+body+"\n"), "")
	expect(t, armored("PRIVATE KEY", "\n<secret:private-key:1>\n")+armored("PRIVATE KEY", "\n...\n"), "")
}

func TestLeftAlone(t *testing.T) {
	for _, content := range cases(t, "harmless.txt") {
		expect(t, content, "")
	}
}

func TestLockFilesAreSparedOnlyNames(t *testing.T) {
	value := newMaker(8).of(alnum, 32)
	content := `"auth-token": "` + value + `", "resolved": "https://me:` + value + `@h.test"`
	if locked, other := found("web/package-lock.json", content), found("test/example.lock", content); len(locked) != 1 || len(other) != 2 {
		t.Errorf("found %q in a lock file, and %q in another", locked, other)
	}
}

func wide(content string, big bool) (raw []byte) {
	for _, unit := range utf16.Encode([]rune(content)) {
		if big {
			unit = unit<<8 | unit>>8
		}
		raw = append(raw, byte(unit), byte(unit>>8))
	}
	return raw
}

func TestUTF16(t *testing.T) {
	value := newMaker(9).of(alnum, 32)
	for _, big := range []bool{false, true} {
		for _, head := range [][]byte{nil, wide("\uFEFF", big), wide("\uFEFF日本語😀\r\n", big), []byte("# UTF-8\r\n\n")} {
			raw := append(head, wide("token = "+value+"\r\n", big)...)
			if spans := Find("", raw); len(spans) != 1 || !bytes.Equal(raw[spans[0].Start:spans[0].End], wide(value, big)) {
				t.Errorf("big-endian %v, after %q: %v", big, head, spans)
			}
		}
	}
}

// medley joins forms, tokens, keys and fragments of them at random.
func medley(t testing.TB, m maker, size int) []byte {
	forms := slices.Concat(cases(t, "named.txt"), cases(t, "places.txt"), cases(t, "harmless.txt"))
	var b []byte
	for len(b) < size {
		piece := strings.ReplaceAll(forms[m.IntN(len(forms))], slot, m.of(alnum, 8+m.IntN(40)))
		switch f := formats[m.IntN(len(formats))]; m.IntN(40) {
		case 0, 1, 2:
			piece = m.token(f, strings.Fields(f.marks)[0])
		case 3:
			piece = armored("PRIVATE KEY", "\n"+strings.Join(m.keyLines(), "\n")+"\n")
		case 4:
			piece = string(wide(piece, m.IntN(2) == 0))
		case 5:
			piece = "kind: Secret\ndata:\n  a: " + m.jwt() + "\n  b: |\n    " + m.of(alnum, 40)
		case 6:
			piece = `{"kty":"oct","k":"` + m.of(alnum, 43) + `"}`
		}
		if m.IntN(4) == 0 {
			piece = piece[:m.IntN(len(piece))]
		}
		b = append(append(b, piece...), m.from("\n\n\n ", m.IntN(3))...)
	}
	return b
}

// checkSpans checks what Find promises of any content, and that a window gives the same.
func checkSpans(t *testing.T, name string, content []byte, step int) []Span {
	t.Helper()
	spans, end := Find(name, content), int64(0)
	for _, span := range spans {
		if span.Start < end || span.End <= span.Start || span.End > int64(len(content)) {
			t.Fatalf("span %v after %d, in %d bytes", span, end, len(content))
		}
		if v := content[span.Start:span.End]; !bytes.Contains(v, []byte{0}) && (oneOf(v[0], "\r\n") || oneOf(v[len(v)-1], "\r\n")) {
			t.Fatalf("%q has a line break at its edge", v)
		}
		end = span.End
	}
	if windowed, err := findIn(name, bytes.NewReader(content), int64(len(content)), step); err != nil || !slices.Equal(spans, windowed) {
		t.Fatalf("step %d: %d spans and %v, and Find has %d", step, len(windowed), err, len(spans))
	}
	return spans
}

func TestFindInAgreesWithFind(t *testing.T) {
	for seed := range uint64(4) {
		m := newMaker(seed)
		content := medley(t, m, 3*ahead)
		if seed == 0 { // values longer than a rule's reach
			content = slices.Concat(content, []byte("\ntoken="+m.of(alnum, 2*ahead)+"\n"), content)
		}
		if spans := checkSpans(t, "", content, 8*(20+m.IntN(400))); len(spans) < 1000 {
			t.Errorf("seed %d: only %d spans", seed, len(spans))
		}
	}
}

func TestContentMayEndAnywhere(t *testing.T) {
	content := medley(t, newMaker(10), 40<<10)
	for end := range content {
		Find("", content[max(0, end-120):end:end])
	}
	checkSpans(t, "", content, stride)
}

func TestDamagedContent(t *testing.T) {
	m := newMaker(12)
	whole := medley(t, m, 80<<10)
	for range 30000 {
		start := m.IntN(len(whole) - 200)
		content := slices.Clone(whole[start : start+1+m.IntN(200)])
		for range m.IntN(6) {
			at := m.IntN(len(content))
			content = slices.Replace(content, at, at+m.IntN(2), []byte(m.from("\"'\\:=<>{}()[]@/&;,|-$ \r\n", 1+m.IntN(2)))...)
		}
		checkSpans(t, "", slices.Clip(content), 8)
	}
}

func FuzzFind(f *testing.F) {
	for seed := range uint64(20) {
		content := medley(f, newMaker(seed), 200)
		f.Add(content)
		f.Add(strconv.AppendQuote(nil, string(content))) // as a notebook has it
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		checkSpans(t, "", content, 8)
		checkSpans(t, "a.ipynb", content, 8)
		if len(content)%16 > 0 {
			return // what follows takes a hundred times as long
		}
		// The window's first border falls in the middle of the content.
		checkSpans(t, "", slices.Concat(make([]byte, max(0, behind+8-len(content)/2)), content, make([]byte, ahead-min(ahead, len(content)/2)+8)), 8)
	})
}

// endless is one line of any length, with a tail.
type endless struct {
	size int64
	tail string
}

func (e endless) ReadAt(p []byte, at int64) (int, error) {
	for i := 0; i < len(p); i += copy(p[i:], "a line that does not end, and holds nothing of any worth at all; ") {
	}
	if from := e.size - int64(len(e.tail)) - at; from < int64(len(p)) {
		copy(p[max(0, from):], e.tail[max(0, -from):])
	}
	return len(p), nil
}

func TestFindInHoldsLittle(t *testing.T) {
	file := endless{64 << 20, " ghp_" + newMaker(11).of(alnum, 36)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	spans, err := FindIn("", file, file.size)
	runtime.ReadMemStats(&after)
	if grown := after.TotalAlloc - before.TotalAlloc; err != nil || !slices.Equal(spans, []Span{{file.size - 40, file.size, "github-token"}}) || grown > 4<<20 {
		t.Errorf("got %v, %v, with %d bytes allocated", spans, err, grown)
	}
}

func TestFindInReportsAShortRead(t *testing.T) {
	if _, err := FindIn("", strings.NewReader("short"), 100); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestNothingFoundAllocatesNothing(t *testing.T) {
	content := []byte(strings.Join(cases(t, "harmless.txt"), "\n"))
	if n := testing.AllocsPerRun(5, func() { Find("a/b.go", content) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestWorkIsLinear(t *testing.T) {
	units := []string{`token="`, "token=", "password=a;", "://a:", "eyJa.", "eyJa-", "data:\n ", "data:\n a\n", `kty":`, "-----BEGIN PRIVATE KEY-----", "cookie: a=b;", "token: |\n ", `variable "token" {`}
	for _, trigger := range triggers() {
		units = append(units, trigger.text, trigger.text+" ")
	}
	for _, unit := range units {
		work := func(size int) int {
			s, content := newScanner(""), bytes.Repeat([]byte(unit), size/len(unit))
			s.scan(content, 0, len(content))
			return s.work
		}
		if small, large := work(16<<10), work(32<<10); large > small*9/4+1000 || large > 600*32<<10 {
			t.Errorf("%q: %d steps for 16 KiB, and %d for 32 KiB", unit, small, large)
		}
	}
}

func TestPaddockHoldsNoSecret(t *testing.T) {
	tree := os.DirFS(testkit.RepoRoot(t))
	for _, top := range []string{"cmd", "docs", "internal", "testdata", "README.md", "SECURITY.md", "Makefile"} {
		testkit.Must(t, fs.WalkDir(tree, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := fs.ReadFile(tree, name)
			for _, span := range Find(name, content) {
				t.Errorf("%s:%d: %s; put made-up secrets together at run time", name, 1+bytes.Count(content[:span.Start], []byte("\n")), span.Kind)
			}
			return err
		}))
	}
}
