package command

import (
	"fmt"
	"testing"

	"paddock/internal/fault"
)

func TestParse(t *testing.T) {
	const spec = "q|quiet v n|lines= color=? #"
	for _, c := range []struct {
		spec string
		args []string
		want string
	}{
		{spec, []string{"-qv", "a", "--quiet"}, "[{q } {v } {q }] [a]"},
		{spec, []string{"-qn5", "-n", "-6", "--lines=7", "--lines", "8"}, "[{q } {n 5} {n -6} {n 7} {n 8}] []"},
		{spec, []string{"--color", "a", "--color=never"}, "[{color } {color never}] [a]"},
		{spec, []string{"-12q", "-"}, "[{# 12} {q }] [-]"},
		{spec, []string{"--", "-q"}, "[] [-q]"},
		{"q --", []string{"a", "--", "-q"}, "[] [a -- -q]"},
		{"+ q", []string{"-q", "a", "-q"}, "[{q }] [a -q]"},
		{spec, []string{"-n"}, "option requires an argument -- 'n'"},
		{spec, []string{"--lines"}, "option '--lines' requires an argument"},
		{spec, []string{"-qx"}, "unsupported"},
		{spec, []string{"--qui"}, "unsupported"},
		{spec, []string{"--quiet=1"}, "unsupported"},
	} {
		call := &Call{Script: &Script{Ctx: t.Context()}, Args: c.args}
		err := call.Parse(c.spec)
		got := fmt.Sprint(call.Flags, call.Args)
		if fault.Is(err, fault.Unsupported) {
			got = "unsupported"
		} else if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.args, got, c.want)
		}
	}
}

func TestUnescape(t *testing.T) {
	for _, c := range []struct {
		dialect  Escapes
		in, want string
		stop     bool
	}{
		{FormatEscapes, `\t\x41\u00e9\q\`, "\tAé\\q\\", false},
		{FormatEscapes, `\101\0101\"\c`, "A\b1\"\\c", false},
		{EchoEscapes, `\101\0101\"`, `\101A\"`, false},
		{ArgumentEscapes, `\101\0101`, "AA", false},
		{EchoEscapes, `a\cb`, "a", true},
	} {
		if got, stop := Unescape(c.in, c.dialect); got != c.want || stop != c.stop {
			t.Errorf("%s in dialect %d: got %q and %t, want %q and %t", c.in, c.dialect, got, stop, c.want, c.stop)
		}
	}
}

func TestEachLimitAbortsTheScriptJustPastItsValue(t *testing.T) {
	for name, limit := range map[string]struct {
		most int
		use  func(s *Script, amount int) bool
	}{
		"memory": {MaxMemory, (*Script).Hold},
		"text":   {MaxText, func(s *Script, size int) bool { return s.Fits("a line", size) }},
		"steps": {MaxSteps, func(s *Script, steps int) bool {
			for range steps - 1 {
				s.Step()
			}
			return s.Step()
		}},
	} {
		if !limit.use(&Script{Ctx: t.Context()}, limit.most) {
			t.Errorf("%s: the limit itself is refused", name)
		}
		if over := (&Script{Ctx: t.Context()}); limit.use(over, limit.most+1) || !fault.Is(over.Err(), fault.TooLarge) {
			t.Errorf("%s: past the limit the error is %v", name, over.Err())
		}
	}
}
