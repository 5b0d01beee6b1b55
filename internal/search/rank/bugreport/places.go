package bugreport

import (
	"path"
	"strconv"
	"strings"

	"paddock/internal/text"
)

// PlaceKind is how a text pointed at a file.
type PlaceKind uint8

// The kinds of place.
const (
	// File is a path or a link to one.
	File PlaceKind = iota
	// Frame is a line of a stack trace, or a path with a line's number.
	Frame
	// Module is a dotted name, of which some first parts may be a file's path.
	Module
)

// Place is a file as the writer's machine, or language, names it.
type Place struct {
	Kind PlaceKind
	// Path has forward slashes. A Module's has no extension.
	Path string
	// Line and Function may be unset.
	Line     int
	Function string
	// Weight is that of the words round it.
	Weight float64
}

const maxPlaces = 1000

var (
	link = text.LazyPattern(`https?://[^\s)>\]"']+`)
	// filePath takes a path, then a line's number and a function as Python, IPython and pytest print them.
	filePath = text.LazyPattern(`((?:[\w@+~.-]*[/\\])*[\w$+.-]*\w\.[a-zA-Z]\w{0,5})\b(?:(?:", line |:|#L|\()(\d+))?(?:[,:]? in ([\w.<>]+))?`)
	// caller is the start of a frame of Java, Node or .NET.
	caller = text.LazyPattern(`^at (?:async |new |[\w.@]+/+)?([\w.$<>]+) ?\(`)
	dotted = text.LazyPattern(`[A-Za-z_]\w*(?:(?:\.|::|\\)[A-Za-z_]\w*)+`)
	// machineFolders are those of an absolute path on the writer's machine, but for its last two parts.
	machineFolders = text.LazyPattern(`(^|[^\w./-])(?:[A-Za-z]:|~|/(?:home|Users|usr|tmp|var|opt|private|root|mnt))(?:[/\\]+[^\s/\\]+)*((?:[/\\]+[^\s/\\]+){2})`)
	// extensions tell file.ext from object.member.
	extensions = text.LazyPattern(`\.(?:py[ix]?|go|rs|[cm]?[jt]sx?|vue|svelte|java|kt|scala|cs|swift|dart|rb|php|lua|exs?|[ch]|cc|[ch]pp|sh|md|rst|toml|ya?ml|html|s?css|sql|proto)$`)
)

// takePlaces notes the places in a line, and gives the line without the folders of the writer's machine.
func (p *parser) takePlaces(line string, weight float64) string {
	if !strings.ContainsAny(line, `.:\/`) {
		return line
	}
	if strings.Contains(line, "://") {
		line = link().ReplaceAllStringFunc(line, func(url string) string { return " " + p.takeLink(url, weight) + " " })
	}
	framed := false
	line = filePath().ReplaceAllStringFunc(line, func(mention string) string {
		parts := filePath().FindStringSubmatch(mention)
		if parts == nil || !extensions().MatchString(parts[1]) {
			return mention
		}
		place := Place{Path: strings.ReplaceAll(parts[1], `\`, "/"), Function: parts[3], Weight: weight}
		place.Line, _ = strconv.Atoi(parts[2]) // 0 if there is none
		if at := caller().FindStringSubmatch(line); at != nil {
			place.Function = at[1]
			place.Path = inPackage(place.Path, at[1])
		}
		if place.Function != "" && path.IsAbs(strings.TrimPrefix(place.Path, "~")) || place.Line > 0 && weight != inTitle {
			place.Kind, place.Function = Frame, place.Function[strings.LastIndexByte(place.Function, '.')+1:]
			framed = framed || place.Function != ""
			p.addPlace(place)
			return " "
		}
		p.addPlace(place)
		return strings.TrimSuffix(path.Base(place.Path), path.Ext(place.Path)) + mention[len(parts[1]):]
	})
	if framed && weight <= inCode || framed && (strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "File ")) {
		return "" // most frames are other projects', and their words would mislead
	}
	line = machineFolders().ReplaceAllString(line, "$1$2")
	for _, name := range dotted().FindAllString(line, -1) {
		p.addPlace(Place{Kind: Module, Path: separators.Replace(name), Weight: weight})
	}
	return line
}

var separators = strings.NewReplacer(".", "/", "::", "/", `\`, "/")

// inPackage gives the folders of a JVM frame's file, which com.example.Type.method implies.
func inPackage(file, function string) string {
	parts := strings.Split(function, ".")
	if strings.Contains(file, "/") || len(parts) < 3 {
		return file
	}
	return path.Join(path.Join(parts[:len(parts)-2]...), file)
}

// takeLink notes a link to a source file. Of any other it keeps the end, which in a manual names the subject.
func (p *parser) takeLink(url string, weight float64) string {
	address, fragment, _ := strings.Cut(strings.TrimRight(url, ".,;:`"), "#")
	address, _, _ = strings.Cut(address, "?")
	name := path.Base(address)
	switch {
	case strings.Count(strings.TrimSuffix(address, "/"), "/") < 3:
		return " "
	case extensions().MatchString(name) && path.Ext(name) != ".html":
		first, _, _ := strings.Cut(strings.TrimPrefix(fragment, "L"), "-")
		line, _ := strconv.Atoi(first) // 0 if there is none
		p.addPlace(Place{Path: address, Line: line, Weight: weight})
		return strings.TrimSuffix(name, path.Ext(name))
	case strings.Contains(address, "/issues/"), strings.Contains(address, "/pull/"):
		return " "
	}
	return strings.TrimSuffix(name, ".html") + " " + fragment
}

func (p *parser) addPlace(place Place) {
	if len(p.Places) < maxPlaces || place.Kind != Module && len(p.Places) < 2*maxPlaces {
		p.Places = append(p.Places, place)
	}
}
