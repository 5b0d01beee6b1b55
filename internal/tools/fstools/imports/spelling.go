package imports

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/lsp/textdoc"
	"paddock/internal/policy"
	"paddock/internal/text"
)

// spelling knows the ways in which code and documents write the path that moves.
type spelling struct {
	from, to string
	folder   bool
	// exists tells of a path as it will be after the move.
	exists func(name string) bool
}

// name is a path as an import has it, before and after the move: without a file's extension.
type name struct {
	old, new string
	// byFolder marks the name of a file that is imported by its folder, as index.ts is.
	byFolder bool
}

func (s spelling) extension() string {
	if s.folder || path.Ext(s.from) == path.Base(s.from) {
		return ""
	}
	return path.Ext(s.from)
}

func (s spelling) names() []name {
	own := name{old: strings.TrimSuffix(s.from, s.extension()), new: s.to}
	if s.extension() != "" {
		own.new = strings.TrimSuffix(s.to, path.Ext(s.to))
	}
	if folder := path.Dir(s.from); !s.folder && folder != "." && slices.Contains([]string{"index", "__init__", "mod"}, path.Base(own.old)) {
		return []name{own, {old: folder, new: path.Dir(s.to), byFolder: true}}
	}
	return []name{own}
}

// firstMention gives the first line of a file that spells the old path, or 0.
func (s spelling) firstMention(file, content string) int {
	first := len(content)
	for _, name := range s.names() {
		stem := path.Base(name.old)
		for at := 0; at < first; at += len(stem) {
			next := strings.Index(content[at:], stem)
			if next < 0 {
				break
			}
			at += next
			// No path is longer, and a minified file is one long word.
			const reach = 300
			before, after := content[max(at-reach, 0):at], content[at+len(stem):min(at+len(stem)+reach, len(content))]
			head := before[len(strings.TrimRightFunc(before, inPath)):]
			tail := after[:len(after)-len(strings.TrimLeftFunc(after, inPath))]
			tail, _, _ = strings.Cut(tail, "#")
			tail = strings.TrimRight(tail, ".:")
			if s.isPath(name, file, head, tail) || s.isDotted(name, head, tail) || s.isRustModule(name, file, before, after) {
				first = min(first, at)
			}
		}
		if path.Ext(file) == ".py" || path.Ext(file) == ".pyi" {
			first = min(first, s.firstPythonImport(name, file, content))
		}
	}
	if first == len(content) {
		return 0
	}
	return strings.Count(content[:first], "\n") + 1
}

func inPath(r rune) bool { return textdoc.IsNameCharacter(r) || strings.ContainsRune("./-@~#:", r) }

// sharedEnd counts the names at the end of a written path that are those of a real one.
func sharedEnd(written []string, actual string) (count int) {
	names := strings.Split(actual, "/")
	for count < min(len(written), len(names)) && written[len(written)-1-count] == names[len(names)-1-count] {
		count++
	}
	return count
}

// isPath decides on the word that is head, the name's last part and tail, read as a path with slashes.
func (s spelling) isPath(n name, file, head, tail string) bool {
	head = head[strings.LastIndexByte(head, ':')+1:]
	tail, _, _ = strings.Cut(tail, ":")
	// TypeScript imports a.ts as a.js.
	withExtension := tail != "" && !n.byFolder && (tail == s.extension() || tail == strings.Replace(strings.TrimSuffix(s.extension(), "x"), "ts", "js", 1))
	switch {
	case head != "" && !strings.HasSuffix(head, "/"):
		return false
	case withExtension && n.old == n.new:
		if tail != s.extension() {
			return false
		}
		n.new = "" // only the extension has changed
	case withExtension, s.folder && strings.HasPrefix(tail, "/"):
	case tail != "", head == "", n.old == n.new, !s.folder && !n.byFolder && s.exists(n.old):
		return false
	}
	written := head + path.Base(n.old)
	if path.Join(path.Dir(file), written) == n.old {
		return true
	}
	if strings.HasPrefix(written, "../") || strings.HasPrefix(written, "./") && isScript(file) {
		return false
	}
	names := strings.Split(strings.TrimPrefix(path.Clean(written), "/"), "/")
	shared, whole := sharedEnd(names, n.old), strings.Count(n.old, "/")+1
	switch {
	case shared <= sharedEnd(names, n.new):
		return false
	case shared == len(names):
		// The end of the path, as from an include folder, unless it names something that is there.
		return shared == whole || (shared > 1 || withExtension) && !s.exists(written+tail) && !s.exists(path.Join(path.Dir(file), written+tail))
	default:
		// It starts with what stands for a folder: an alias, a variable, or a Go module's path.
		return strings.ContainsAny(names[0], ".@~#$") && (shared == whole || shared > 1 || len(names) == 2 && len(names[0]) == 1)
	}
}

// isScript reports whether "./" starts at the file's own folder. In a manifest or a document it may start at the root.
func isScript(file string) bool {
	return slices.Contains(strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"), path.Ext(file))
}

// isDotted decides on a module's name, such as shop.cart.total or crate::cart.
func (s spelling) isDotted(n name, head, tail string) bool {
	if !s.folder && !slices.Contains(strings.Fields(".py .pyi .java .kt .scala .lua .rs"), s.extension()) ||
		strings.Contains(head+tail, "/") || tail != "" && tail[0] != '.' && tail[0] != ':' {
		return false
	}
	head, inCrate := strings.CutPrefix(head, "crate::")
	names := strings.Split(strings.ReplaceAll(head, "::", ".")+path.Base(n.old), ".")
	return (len(names) > 1 || inCrate) && sharedEnd(names, n.old) == len(names) && sharedEnd(names, n.new) < len(names)
}

func (s spelling) isRustModule(n name, file, before, after string) bool {
	beside := path.Dir(n.old) == path.Dir(file) || path.Dir(n.old)+".rs" == file
	return path.Ext(file) == ".rs" && beside && strings.HasSuffix(before, "mod ") && strings.HasPrefix(after, ";")
}

var pythonImport = text.LazyPattern(`(?m)^[ \t]*(?:from[ \t]+(\.*)([\pL\pN_.]*)[ \t]+)?import[ \t]*(\([^)]*\)|[ \t][^#\n]*)`)

// firstPythonImport gives the offset of the first statement that imports the old name, or else the text's length.
func (s spelling) firstPythonImport(n name, file, content string) int {
	if !s.folder && !strings.HasPrefix(s.extension(), ".py") || n.old == n.new {
		return len(content)
	}
	for _, at := range pythonImport().FindAllStringSubmatchIndex(content, -1) {
		group := func(i int) string { return content[max(at[2*i], 0):max(at[2*i+1], 0)] }
		for item := range strings.SplitSeq(strings.Trim(group(3), "()"), ",") {
			imported, _, _ := strings.Cut(strings.TrimSpace(item), " ")
			module := strings.Trim(strings.ReplaceAll(group(2)+"."+imported, ".", "/"), "/")
			if dots := len(group(1)); dots > 0 {
				if policy.Within(n.old, path.Join(file, strings.Repeat("../", dots), module)) {
					return at[0]
				}
			} else if s.isPythonModule(n, module) {
				return at[0]
			}
		}
	}
	return len(content)
}

// isPythonModule tries each folder above the old name as the start of an absolute import. A package is
// none: in shop/cart.py, "import json" does not mean shop/json.py.
func (s spelling) isPythonModule(n name, module string) bool {
	for top := n.old; top != "."; {
		top = path.Dir(top)
		if policy.Within(n.old, path.Join(top, module)) && !s.exists(path.Join(top, "__init__.py")) {
			return true
		}
	}
	return false
}

var relativeImport = text.LazyPattern(`(?m)(?:from|import|require|include)[ (]*["']((?:\.\.?/)+)|^[ \t]*from[ \t]+(\.+)`)

// importsFromAbove reports whether a relative import in a text climbs at least this many folders.
func importsFromAbove(content string, folders int) bool {
	return slices.ContainsFunc(relativeImport().FindAllStringSubmatch(content, -1), func(found []string) bool {
		return max(strings.Count(found[1], "../"), len(found[2])-1) >= folders
	})
}
