package bugreport

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

// FuzzParse holds a report to what ranking relies on: bounded lists, weights that can be added up, and one order.
func FuzzParse(f *testing.F) {
	for _, source := range []string{
		"Which tests cover `Pager.next()`?",
		"Crash in a/b.py\n### Steps\n- [x] read\n<!-- c -->\n```\n  File \"/x/a/b.py\", line 3, in go\nValueError: bad size\n```\nnumpy: 1.26.0",
		"É\r\n\tat com.a.B.c(B.java:12)\r\n    at async f (C:\\a\\b.js:1:2)\r\nsee https://a.test/b/c.go#L4-L5, a::b and x->y",
		"0http:///00",
		strings.Repeat("long ", 50) + "\xff",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		source = source[:min(len(source), MaxBytes)]
		report := Parse(source)
		if len(report.Terms) > maxTerms || len(report.Names) > maxNames || len(report.Places) > 2*maxPlaces {
			t.Errorf("%d terms, %d names and %d places", len(report.Terms), len(report.Names), len(report.Places))
		}
		check := func(what any, sound bool, weight, most float64) float64 {
			if !sound || !(weight > 0 && weight <= most) {
				t.Errorf("%+v is unsound, or weighs more than %v", what, most)
			}
			return weight
		}
		last := math.MaxFloat64
		for _, term := range report.Terms {
			last = check(term, true, term.Weight, last)
		}
		last = math.MaxFloat64
		for _, name := range report.Names {
			last = check(name, name.Text != "" && strings.Contains(source, name.Text), name.Weight, last)
		}
		for _, place := range report.Places {
			check(place, place.Path != "" && place.Line >= 0, place.Weight, inTitle)
		}
		if !reflect.DeepEqual(report, Parse(source)) {
			t.Error("two reports differ")
		}
	})
}
