package secret

// blockScalar finds a secret that is written on the lines after YAML's | or >, which is just before i.
func (s *scanner) blockScalar(n name, i int) {
	line := s.nextLine(s.blanks(s.skip(i, dash|plusSlash|digit, 2)))
	if line < 0 {
		return
	}
	start := s.blanks(line)
	end := s.skip(start, visible, glance)
	if start == line || end-start < glance && !lineBreak.has(s.at(end)) || !isSecret(s.cut(start, end), n.need) {
		return
	}
	end = s.skip(end, visible, ahead)
	for indent := start - line; ; {
		line = s.nextLine(end)
		if line < 0 || s.blanks(line)-line < indent || !visible.has(s.at(s.blanks(line))) {
			break
		}
		end = s.skip(line, inLine, ahead)
	}
	s.add(start, end, n.kind)
	s.resume[ruleName] = end
}

// sequence finds the secrets in a list whose items start on the line after the one that ends at i.
func (s *scanner) sequence(n name, i int) {
	n.need = max(n.need, needRandom) // Compose lists the names of secrets in this way
	for line := s.nextLine(i); line >= 0 && s.has(s.blanks(line), "- "); line = s.nextLine(s.skip(line, inLine, ahead)) {
		start, end := s.argument(s.blanks(line) + 2)
		if !token68.all(s.cut(start, end)) || !s.accept(n, start, end) {
			return
		}
	}
}

// secretData finds the values under the data or stringData of a Kubernetes Secret, whatever their
// keys. "data:" is at [key, i).
func (s *scanner) secretData(key, i int) {
	line := s.nextLine(s.blanks(i))
	plain := s.has(key-6, "stringD")
	if plain {
		key -= 6
	}
	if line < 0 || !s.startsLine(key) {
		return
	}
	depth := key - s.back(key, blank, 80)
	end := line
	for end >= 0 && end < len(s.b) && (s.blanks(end)-end > depth || lineBreak.has(s.at(end))) {
		next := s.nextLine(s.skip(end, inLine, ahead))
		if next < 0 {
			end = s.skip(end, inLine, ahead)
			break
		}
		end = next
	}
	// Pass over nested keys of the same name, and so read each line once.
	s.resume[ruleSecretData] = end
	if end == line || !s.inSecretManifest(key, end) {
		return
	}
	for indent := s.blanks(line) - line; line >= 0 && line < end; line = s.nextLine(s.skip(line, inLine, ahead)) {
		colon := s.skip(line+indent, dotted|quote, glance)
		if s.blanks(line)-line == indent && s.at(colon) == ':' {
			s.secretEntry(s.blanks(colon+1), plain)
		}
	}
}

// inSecretManifest looks for the kind before and after the block [start, end), within its document.
func (w *view) inSecretManifest(start, end int) bool {
	// A manifest's kind may lie beyond its metadata, but follows its data at once when keys are sorted.
	const before, after = 2 << 10, glance
	isSecretKind := func(at int) bool {
		value := w.skip(at+len("kind:"), blank|quote, 4)
		return at >= 0 && w.has(value, "Secret") && !word.has(w.at(value+len("Secret")))
	}
	depth := start - w.back(start, blank, 80)
	from, to := max(0, start-before), end+after
	for at := from; at >= 0; at = w.find(from+1, start, "\n---") {
		from = at
	}
	if at := w.find(end-1, to, "\n---"); at >= 0 {
		to = at
	}
	for _, part := range [...][2]int{{from, start}, {end, to}} {
		for at := w.find(part[0], part[1], "kind:"); at >= 0; at = w.find(at+1, part[1], "kind:") {
			if at-w.back(at, blank|dash, 80) == depth && isSecretKind(at) {
				return true
			}
		}
	}
	return false
}

func (s *scanner) secretEntry(i int, plain bool) {
	n := name{meaning: meaning{roleSecret, needPassword, kindSecret}}
	if oneOf(s.at(i), "|>") {
		s.blockScalar(n, i+1)
		return
	}
	start, end := s.argument(i)
	if v := s.cut(start, end); !plain && len(v)%4 == 0 && base64Std.all(v) {
		n.need = needAnything
	}
	s.accept(n, start, end)
}
