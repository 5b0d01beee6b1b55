package lexical

import (
	"bytes"
	"iter"
	"path"
	"strings"
)

// maxImport is how long an import that spans lines may be.
const maxImport = 16 << 10

// Imports yields each import statement of a file, as a part of content. Each line of a group in Go is one.
func Imports(name string, content []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := content; len(rest) > 0; {
			statement, after, _ := bytes.Cut(rest, []byte{'\n'})
			from := rest
			statement, rest = bytes.TrimSpace(statement), after
			if !isImport(statement) {
				continue
			}
			if opener := strings.IndexByte("({", statement[len(statement)-1]); opener >= 0 {
				end := closingLineEnd(from[:min(len(from), maxImport)], ")}"[opener])
				statement, rest = bytes.TrimSpace(from[:end]), from[end:]
			}
			if path.Ext(name) != ".go" {
				if !yield(statement) {
					return
				}
				continue
			}
			for line := range bytes.Lines(statement) {
				if bytes.IndexByte(line, '"') >= 0 && !yield(bytes.TrimSpace(line)) {
					return
				}
			}
		}
	}
}

// closingLineEnd gives the end of the first line that starts with closer, or of the text.
func closingLineEnd(text []byte, closer byte) (end int) {
	for line := range bytes.Lines(text) {
		end += len(line)
		if bare := bytes.TrimSpace(line); len(bare) > 0 && bare[0] == closer {
			break
		}
	}
	return end
}

func isImport(line []byte) bool {
	first, rest, _ := bytes.Cut(line, []byte(" "))
	switch string(first) {
	case "import", "use", "using", "alias", "require", "require_relative", "#include", "#import":
		return true
	case "from":
		return bytes.Contains(rest, []byte(" import "))
	case "pub":
		return hasPrefix(rest, "use ")
	case "export":
		return bytes.Contains(rest, []byte(" from "))
	case "const", "var", "let", "local":
		return bytes.Contains(rest, []byte("= require"))
	}
	return false
}

// ModuleOf gives what an import calls a file: its name without the extension, or its folder's if it
// stands for that. A package in Go goes by the last two names of its path, as so many share the last.
func ModuleOf(name string) string {
	folder, stem := path.Dir(name), strings.TrimSuffix(path.Base(name), path.Ext(name))
	switch parent := path.Base(path.Dir(folder)); {
	case path.Ext(name) == ".go" && parent != "." && parent != "src":
		return parent + "/" + path.Base(folder)
	case path.Ext(name) == ".go", stem == "__init__", stem == "index", stem == "mod", stem == "init":
		return path.Base(folder)
	}
	return stem
}
