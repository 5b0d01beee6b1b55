package filters

import (
	"bytes"
	"regexp"
	"strings"

	"paddock/internal/shell/command"
)

func tr(c *command.Call) error {
	deletes, squeezes := c.Has("d"), c.Has("s")
	if count := len(c.Args); count == 0 || count > 2 || count == 1 && deletes == squeezes || count == 2 && deletes && !squeezes {
		return command.Failf("missing or extra operand")
	}
	from, err := parseSet(c.Args[0], 0)
	if err != nil {
		return err
	}
	if c.Has("c") {
		from = bytesWhere(func(b byte) bool { return bytes.IndexByte(from, b) < 0 })
	}
	last := from
	if len(c.Args) == 2 {
		last, err = parseSet(c.Args[1], len(from))
		if err != nil {
			return err
		}
	}
	var mapped [256]byte
	var deleted, squeezed [256]bool
	copy(mapped[:], bytesWhere(func(byte) bool { return true }))
	for i, b := range from {
		switch {
		case deletes:
			deleted[b] = true
		case i >= len(last) && c.Has("t"):
		case len(last) == 0:
			return command.Failf("when not truncating set1, string2 must be non-empty")
		default:
			mapped[b] = last[min(i, len(last)-1)]
		}
	}
	for _, b := range last {
		squeezed[b] = squeezes
	}
	previous := -1
	for chunk := range c.Input().Chunks() {
		kept := chunk[:0]
		for _, b := range chunk {
			if out := mapped[b]; !deleted[b] && (!squeezed[out] || int(out) != previous) {
				kept, previous = append(kept, out), int(out)
			}
		}
		c.Out.Bytes(kept)
	}
	return nil
}

func bytesWhere(holds func(byte) bool) (set []byte) {
	for b := range 256 {
		if holds(byte(b)) {
			set = append(set, byte(b))
		}
	}
	return set
}

// parseSet spells a set out. A [c*] in it is repeated to reach the length fill.
func parseSet(spec string, fill int) (set []byte, err error) {
	const longest = 4096
	for spec != "" {
		if len(set) > longest {
			return nil, command.Failf("the set is too long")
		}
		if end := strings.Index(spec, ":]"); strings.HasPrefix(spec, "[:") && end > 1 {
			class, err := regexp.Compile("[" + spec[:end+2] + "]")
			if err != nil {
				return nil, command.Failf("invalid character class '%s'", spec[2:end])
			}
			set, spec = append(set, bytesWhere(func(b byte) bool { return class.Match([]byte{b}) })...), spec[end+2:]
			continue
		}
		if len(spec) > 3 && spec[0] == '[' {
			if b, rest := setByte(spec[1:]); strings.HasPrefix(rest, "*]") {
				set, spec = append(set, bytes.Repeat([]byte{b}, max(fill-len(set), 0))...), rest[2:]
				continue
			}
		}
		first, rest := setByte(spec)
		last := first
		spec = rest
		if len(rest) > 1 && rest[0] == '-' {
			last, spec = setByte(rest[1:])
			if last < first {
				return nil, command.Failf("range-endpoints of '%c-%c' are in reverse collating sequence order", first, last)
			}
		}
		for b := int(first); b <= int(last); b++ {
			set = append(set, byte(b))
		}
	}
	return set, nil
}

func setByte(spec string) (b byte, rest string) {
	if spec[0] != '\\' || len(spec) == 1 {
		return spec[0], spec[1:]
	}
	end := 1
	for ; end < min(4, len(spec)) && spec[end]-'0' < 8; end++ {
		b = b<<3 | (spec[end] - '0')
	}
	if end > 1 {
		return b, spec[end:]
	}
	if named := strings.IndexByte("abfnrtv", spec[1]); named >= 0 {
		return "\a\b\f\n\r\t\v"[named], spec[2:]
	}
	return spec[1], spec[2:]
}
