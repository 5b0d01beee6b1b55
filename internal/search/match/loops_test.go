package match

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// One needle moves through every place of three vectors and the tail, among bytes that nearly fit.
func TestSkipStopsWhereTheProbesFirstFire(t *testing.T) {
	for _, row := range []struct {
		expr, needle string
		isPair       bool
	}{
		{`ErrShortWrite`, "ErrShortWrite", true},
		{`(?i)quiz`, "qUiZ", true},
		{`größe`, "größe", true},
		{`mutex|channel|socket|signal`, "signal", false},
		{`TODO|FIXME|XXX|HACK|BUG|NOTE|WARN|ÜBER|QQQ`, "ÜBER", false},
	} {
		p := mustCompile(t, row.expr, Options{}).prefilter
		if p == nil || p.pair != nil != row.isPair {
			t.Fatalf("%s does not take the loop that it is here for", row.expr)
		}
		r := rand.New(rand.NewPCG(1, 2))
		for place := range 120 {
			buf := make([]byte, 120+len(row.needle))
			for i := range buf {
				buf[i] = byte(r.Uint32())
				if r.IntN(4) == 0 {
					buf[i] = row.needle[r.IntN(len(row.needle))] ^ 1<<r.IntN(9)
				}
			}
			copy(buf[place:], row.needle)
			end := len(buf) - p.offsets[probeCount-1]
			for from := range end {
				want := from
				for want < end && p.probe(buf, want) == 0 {
					want++
				}
				if got := p.skipScalar(buf, from, end); got != want {
					t.Fatalf("%s in %q from %d: skipScalar gives %d, want %d", row.expr, buf, from, got, want)
				}
				// Nibbles take more bytes than the probes do, so that loop may stop early, but only where they fit.
				if got := p.skip(buf, from, end); got != want && (got > want || row.isPair || !nibblesFit(p, buf, got)) {
					t.Fatalf("%s in %q from %d: skip gives %d, want %d", row.expr, buf, from, got, want)
				}
			}
		}
	}
}

func nibblesFit(p *prefilter, buf []byte, at int) bool {
	buckets := ^uint8(0)
	for probe, halves := range p.nibbles {
		b := buf[at+p.offsets[probe]]
		buckets &= halves[0][b&15] & halves[1][b>>4]
	}
	return buckets != 0
}

func TestLanesAgreeWithTheirTwin(t *testing.T) {
	const line = "func handle(w Writer, r *Request) { return ABC123 }\n"
	buf := []byte(strings.Repeat(line, 20) + "ABC1234\n" + strings.Repeat(line, 20))
	m := mustCompile(t, `[A-Z]{3}[0-9]{4}`, Options{}).Matcher(t.Context())
	m.search(buf, 0) // fills the table
	for _, limit := range []int{1, 7, 100, 400} {
		for first := 0; first < 900; first += len(line) {
			starts := [laneCount]int{first, 0, 2 * len(line), 5 * len(line)}
			var got, want [laneCount]state
			steps := runLanes(m.dfa.table, &m.dfa.columns, buf, &starts, &got, limit)
			if wanted := runLanesInGo(m.dfa.table, &m.dfa.columns, buf, &starts, &want, limit); steps != wanted || got != want {
				t.Errorf("from %d, at most %d: %d steps to %v, want %d to %v", first, limit, steps, got, wanted, want)
			}
		}
	}
}
