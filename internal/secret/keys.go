package secret

// armor finds the body of a private key after a BEGIN line (RFC 7468; RFC 9580, section 6.2).
// i is just past "BEG".
func (s *scanner) armor(i int) {
	if !s.has(i, "IN ") {
		return
	}
	end := s.skip(i, alnum|blank, 48)
	if s.at(end) != '-' || !containsAny(s.b[i:end], "PRIVATE KEY", "SECRET KEY", "TESTING KEY", "OpenVPN Static key", "OpenVPN tls-crypt") {
		return
	}
	s.resume[ruleArmor] = s.keyBody(s.skip(end, dash, 8))
}

// bareKey finds a key with no BEGIN line, by how its DER or OpenSSH encoding starts.
func (s *scanner) bareKey(i int) {
	if s.at(i) == 'I' { // version 0, after the length of an RSA key
		i -= 6
		if !s.has(i, "MII") {
			return
		}
	}
	if s.startsWord(i) && s.skip(i, base64Std|backslash, 60) == i+60 {
		s.keyBody(i)
	}
}

// encodedKey finds base64 of a text that holds a key block, as kubeconfig files have.
func (s *scanner) encodedKey(i int) {
	const reach = behind / 2
	start := s.back(i, alnum|plusSlash, reach)
	if s.at(start-1) == '\\' && s.at(start) == 'n' {
		start++
	}
	s.resume[ruleEncodedKey] = s.skip(i, base64Std, 48)
	if s.resume[ruleEncodedKey] == i+48 || s.resume[ruleEncodedKey]-start >= 60 {
		s.resume[ruleEncodedKey] = max(s.keyBody(start), s.skip(i, base64Std, ahead))
	}
}

func (s *scanner) putty(i int) {
	const header = "Private-Lines: "
	if s.has(i, header) {
		s.resume[rulePuTTY] = s.keyBody(s.skip(i+len(header), digit, 4))
	}
}

// keyBody adds the lines of base64 that start near i, and gives where it stopped reading. Between
// lines it passes over a little of anything: escapes, quotes, operators and comment marks.
func (s *scanner) keyBody(i int) int {
	const maxGlue, maxGap = 48, 600
	start, end, tail, glue, last := -1, -1, -1, 0, i
	for i < len(s.b) && glue <= maxGlue && i-last <= maxGap {
		s.work++
		c := s.b[i]
		switch {
		case s.has(i, "--END") || s.has(i, "-- END") || s.has(i, "Private-MAC"):
			end, glue = max(end, tail), maxGlue+1
		case s.has(i, "--BEGIN") || s.has(i, maskPrefix):
			glue = maxGlue + 1
		case c == '\\' && oneOf(s.at(i+1), "nrt"):
			i += 2
		case space.has(c):
			i++
		case !base64Std.has(c):
			i, glue = i+1, glue+1
		case start < 0 && s.armorHeader(i) > i:
			i = s.armorHeader(i)
		default:
			run := s.base64Run(i)
			v := s.cut(i, min(run, i+glance))
			if len(v) >= 16 && noise(v) >= random || len(v) >= 40 && (start >= 0 || !isFiller(v)) && !isWords(v) {
				if start < 0 {
					start = i
				}
				end, glue, last = run, 0, run
			} else if start >= 0 && s.isLastLine(i, run) {
				tail = run
				if glue <= 8 && (s.b[run-1] == '=' || len(v)%4 == 0 && s.startsLine(i) && lineBreak.has(s.at(run)) && !isWords(v)) {
					end = run // it belongs to the key even if no END line comes
				}
				glue += len(v)
			} else {
				glue += len(v)
			}
			i = run
		}
	}
	if start >= 0 && end-start >= 24 {
		s.add(start, end, kindPrivateKey)
		s.resume[ruleBareKey] = max(s.resume[ruleBareKey], end)
	}
	return max(end, last)
}

// base64Run gives the end of base64 in which JSON may have escaped a slash or a plus sign.
func (w *view) base64Run(i int) int {
	for {
		i = w.skip(i, base64Std, ahead)
		if !w.has(i, `\/`) && !w.hasFold(i, `\u002b`) && !w.hasFold(i, `\u003d`) {
			return i
		}
		i++
	}
}

// isLastLine reports whether the short run [i, end) stands alone, as the rest of a key does and a
// word of code between its lines does not.
func (w *view) isLastLine(i, end int) bool {
	return classesIn(w.b[i:end])&alnum != 0 && (space|quote|backslash|dash).has(w.at(end)) &&
		((space|quote).has(w.at(i-1)) || w.at(i-2) == '\\' || oneOf(w.at(i-1), ":-")) && !oneOf(w.at(w.blanks(end)), "+=<.") || w.has(i, "==")
}

// armorHeader gives the end of a header such as DEK-Info at i, or i.
func (w *view) armorHeader(i int) int {
	if !startsWithAny(w.b[i:], "Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:", "Hash:", "Subject:") {
		return i
	}
	value := w.blanks(w.skip(i, letter|dash, 12) + 1)
	if w.at(i) == 'P' || w.at(i) == 'D' { // one word, and the block may be folded into one line
		return w.skip(value, bare, 100)
	}
	return w.skip(value, inLine&^backslash, 200)
}

// jwk finds the private members (RFC 7518, section 6) of the object whose "kty" is at i.
func (s *scanner) jwk(i int) {
	const reach = behind / 2
	if alnum.has(s.at(i - 1)) {
		return
	}
	at := i
	for at > max(i-reach, s.resume[ruleJWK]) && s.b[at-1] != '{' {
		at--
	}
	s.work += i - at
	for ; at < len(s.b) && at < i+reach && (at < i || s.b[at] != '}'); at++ {
		s.work++
		if s.b[at] != ':' {
			continue
		}
		nameEnd := s.back(at, quote|backslash|blank, 4)
		switch string(s.b[s.back(nameEnd, word, 4):nameEnd]) {
		case "d", "p", "q", "dp", "dq", "qi", "k":
			start := s.skip(at+1, quote|backslash|space, 40)
			end := s.skip(start, base64URL|base64Std, reach)
			if v := s.cut(start, min(end, start+glance)); len(v) >= 20 && !isFiller(v) && !isWords(v) {
				s.add(start, end, kindPrivateKey)
			}
		}
	}
	s.resume[ruleJWK] = at
}
