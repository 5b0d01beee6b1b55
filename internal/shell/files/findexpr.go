package files

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

type predicate func(*found) bool

func always(*found) bool { return true }

// findParser reads an expression. After a problem it has nothing left to read.
type findParser struct {
	*finder
	rest []string
	// acts is set by an action, without which find prints what matches.
	acts      bool
	regexType string
	problem   error
}

func (f *finder) parse(args []string) error {
	const mostWords = 4096 // the parser and the expression both recurse
	if len(args) > mostWords {
		return command.Failf("the expression has more than %d words", mostWords)
	}
	p, expression := &findParser{finder: f, rest: args}, predicate(always)
	if len(args) > 0 {
		expression = p.either()
	}
	if len(p.rest) > 0 {
		return command.Failf("invalid expression near '%s'", p.rest[0])
	}
	f.expression = expression
	if !p.acts {
		printer := p.print('\n')
		f.expression = func(e *found) bool { return expression(e) && !f.quit && printer(e) }
	}
	return p.problem
}

func (p *findParser) fail(err error) predicate {
	p.problem, p.rest = cmp.Or(p.problem, err), nil
	return always
}

func (p *findParser) take(words ...string) bool {
	if len(p.rest) == 0 || !slices.Contains(words, p.rest[0]) {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *findParser) next() (word string) {
	if len(p.rest) == 0 {
		p.fail(command.Failf("missing argument at the end of the expression"))
		return ""
	}
	word, p.rest = p.rest[0], p.rest[1:]
	return word
}

func (p *findParser) either() predicate {
	left := p.both()
	if !p.take("-o", "-or") {
		return left
	}
	right := p.either()
	return func(e *found) bool { return left(e) || right(e) }
}

func (p *findParser) both() predicate {
	left := p.term()
	if !p.take("-a", "-and") && (len(p.rest) == 0 || slices.Contains([]string{"-o", "-or", ")"}, p.rest[0])) {
		return left
	}
	right := p.both()
	return func(e *found) bool { return left(e) && !p.quit && right(e) }
}

func (p *findParser) term() predicate {
	switch word := p.next(); word {
	case "!", "-not":
		inner := p.term()
		return func(e *found) bool { return !inner(e) }
	case "(":
		inner := p.either()
		if !p.take(")") {
			return p.fail(command.Failf("invalid expression; I was expecting to find a ')' somewhere"))
		}
		return inner
	case "-name", "-iname":
		matches := regex.Wildcard(p.Script, p.next(), word == "-iname")
		return func(e *found) bool { _, base := splitName(e.name); return matches(base) }
	case "-path", "-ipath", "-wholename", "-iwholename":
		matches := regex.Wildcard(p.Script, p.next(), word[1] == 'i')
		return func(e *found) bool { return matches(e.name) }
	case "-regex", "-iregex":
		return p.regex(p.next(), word == "-iregex")
	case "-type":
		kinds := p.next()
		if kinds == "" || strings.Trim(kinds, "fdlpsbc,") != "" {
			return p.fail(command.Failf("Unknown argument to -type: %s", kinds))
		}
		return func(e *found) bool { return strings.ContainsAny(kinds, []string{"", "f", "d", "l", "psbc"}[e.Kind]) }
	case "-true", "-false":
		return func(*found) bool { return word == "-true" }
	case "-regextype", "-maxdepth", "-mindepth", "-depth":
		return p.option(word)
	case "-print", "-print0", "-printf", "-exec", "-delete", "-prune", "-quit":
		return p.action(word)
	default:
		holds := p.metadataTest(word)
		return func(e *found) bool { return p.stat(e) != nil && holds(e) }
	}
}

func (p *findParser) option(word string) predicate {
	switch word {
	case "-depth":
		p.contentFirst = true
	case "-regextype":
		p.regexType = p.next()
	default:
		depth, err := strconv.ParseUint(p.next(), 10, 31)
		if err != nil {
			return p.fail(command.Failf("Expected a positive decimal integer argument to %s", word))
		}
		*map[string]*int{"-maxdepth": &p.maxDepth, "-mindepth": &p.minDepth}[word] = int(depth)
	}
	return always
}

func (p *findParser) regex(pattern string, ignoreCase bool) predicate {
	if p.regexType == "" || p.regexType == "emacs" { // a basic regex, but for these two
		pattern = strings.NewReplacer(`\\`, `\\`, `\+`, `+`, `\?`, `?`, `+`, `\+`, `?`, `\?`).Replace(pattern)
	}
	extended := strings.HasSuffix(p.regexType, "extended") || strings.HasSuffix(p.regexType, "egrep") || strings.HasSuffix(p.regexType, "awk")
	expr, err := regex.Translate(pattern, regex.Dialect{Extended: extended})
	if err != nil {
		return p.fail(err)
	}
	if ignoreCase {
		expr = "(?i)" + expr
	}
	compiled, err := regex.Compile(p.Script, "^(?:"+expr+")$", false)
	if err != nil {
		return p.fail(err)
	}
	return func(e *found) bool { return compiled.MatchString(e.name) }
}

// metadataTest gives a test that may use the entry's info.
func (p *findParser) metadataTest(word string) predicate {
	now := time.Now()
	switch word {
	case "-empty":
		return func(e *found) bool {
			return e.Kind == workspace.Regular && e.info.Size == 0 || e.Kind == workspace.Folder && len(entriesOf(p.Call, e.name, e.Path, e.Kind)) == 0
		}
	case "-executable":
		return func(e *found) bool { return e.Kind != workspace.Link && e.info.Mode&0o111 != 0 }
	case "-newer":
		name := p.next()
		other, err := p.Stat(name, false)
		if err != nil {
			return p.fail(command.Failf("'%s': %s", name, p.Reason(err)))
		}
		return func(e *found) bool { return e.info.ModTime.After(other.ModTime) }
	case "-mtime":
		return p.numeric(p.next(), func(e *found) int64 { return int64(now.Sub(e.info.ModTime) / (24 * time.Hour)) })
	case "-mmin":
		return p.numeric(p.next(), func(e *found) int64 { return int64(now.Sub(e.info.ModTime) / time.Minute) })
	case "-size":
		amount, unit := p.next(), int64(512)
		if at := strings.IndexAny(amount, "cbkMG"); at > 0 && at == len(amount)-1 {
			amount, unit = amount[:at], map[byte]int64{'c': 1, 'b': 512, 'k': 1 << 10, 'M': 1 << 20, 'G': 1 << 30}[amount[at]]
		}
		return p.numeric(amount, func(e *found) int64 { return (e.info.Size + unit - 1) / unit })
	case "-perm":
		return p.permission(p.next())
	}
	if !strings.HasPrefix(word, "-") {
		return p.fail(command.Failf("paths must precede expression: `%s'", word))
	}
	return p.fail(command.Unsupported("find "+text.QuotePath(text.Clip(word, 60)), findUsage))
}

// numeric reads N, +N for more, or -N for less.
func (p *findParser) numeric(amount string, measure func(*found) int64) predicate {
	digits := strings.TrimLeft(amount, "+-")
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return p.fail(command.Failf("invalid argument `%s'", amount))
	}
	want := map[string]int{"+": 1, "-": -1}[amount[:len(amount)-len(digits)]]
	return func(e *found) bool { return cmp.Compare(measure(e), n) == want }
}

func (p *findParser) permission(spec string) predicate {
	bits, err := strconv.ParseUint(strings.TrimLeft(spec, "-/"), 8, 12)
	if err != nil {
		return p.fail(command.Unsupported("find -perm with a symbolic mode", "use an octal one, or -executable"))
	}
	return func(e *found) bool {
		switch has, wanted := e.info.Mode.Perm(), fs.FileMode(bits); spec[0] {
		case '-':
			return has&wanted == wanted
		case '/':
			return has&wanted != 0 || wanted == 0
		default:
			return has == wanted
		}
	}
}

func (p *findParser) print(ending byte) predicate {
	return func(e *found) bool {
		p.Out.String(e.name)
		p.Out.Byte(ending)
		return true
	}
}

func (p *findParser) action(word string) predicate {
	p.acts = p.acts || word != "-prune" && word != "-quit"
	p.byFolder = p.byFolder || word == "-prune" || word == "-quit" || word == "-delete"
	switch word {
	case "-prune":
		return func(e *found) bool { e.pruned = true; return true }
	case "-quit":
		return func(*found) bool { p.quit = true; return true }
	case "-print":
		return p.print('\n')
	case "-print0":
		return p.print(0)
	case "-printf":
		return p.printf(p.next())
	case "-delete":
		if err := p.Use("fs_delete"); err != nil {
			return p.fail(err)
		}
		p.contentFirst = true
		return func(e *found) bool {
			if e.name == "." {
				return true
			}
			err := p.Remove(e.name, false)
			p.Abort(p.WarnOfFailure(err, "cannot delete '%s'", e.name))
			return err == nil
		}
	}
	return p.exec()
}

func (p *findParser) exec() predicate {
	for i, word := range p.rest {
		argv := p.rest[:i]
		switch {
		case word == ";" && i > 0:
			p.rest, p.byFolder = p.rest[i+1:], true
			return func(e *found) bool { return p.succeeds(p.Substitute(argv, "{}", e.name)) }
		case word == "+" && i > 1 && argv[i-1] == "{}":
			b := &batch{argv: argv[:i-1]}
			p.rest, p.batches = p.rest[i+1:], append(p.batches, b)
			return func(e *found) bool {
				b.names = append(b.names, e.name)
				return p.Hold(len(e.name) + 16)
			}
		}
	}
	return p.fail(command.Failf("missing argument to `-exec'"))
}
