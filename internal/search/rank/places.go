package rank

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/lexical"
	"paddock/internal/search/rank/bugreport"
)

// segmentsOf gives a file's path as an import or an installed copy would spell it: with no extension,
// no folder such as src or dist, and a package's own file under the package's name.
func segmentsOf(name string) []string {
	segments := slices.DeleteFunc(strings.Split(strings.TrimSuffix(name, path.Ext(name)), "/"), func(segment string) bool {
		return slices.Contains([]string{"", ".", "..", "src", "lib", "dist", "cjs", "esm", "crate"}, segment)
	})
	if len(segments) > 1 && isPackageFile(name) {
		return segments[:len(segments)-1]
	}
	return segments
}

func isPackageFile(name string) bool {
	base := path.Base(name)
	return base == "__init__.py" || base == "mod.rs" || strings.HasPrefix(base, "index.")
}

// locator finds the files that a report's places mean.
type locator struct {
	// byModule has the files whose last segment some place has.
	byModule map[string][]candidate
}

// candidate is a file with its segmentsOf.
type candidate struct {
	*Result
	segments []string
}

func newLocator(places []bugreport.Place, results []Result) locator {
	l := locator{byModule: map[string][]candidate{}}
	for _, place := range places {
		segments := strings.Split(place.Path, "/")
		if place.Kind != bugreport.Module {
			segments = segmentsOf(place.Path)
		}
		for _, segment := range segments {
			l.byModule[segment] = nil
		}
	}
	for i := range results {
		if files, wanted := l.byModule[results[i].module]; wanted {
			l.byModule[results[i].module] = append(files, candidate{&results[i], segmentsOf(results[i].Path)})
		}
	}
	return l
}

// find gives the files whose paths end most like the segments. One name alone is not enough if the
// folders before it differ: most projects have a utils.py. Their case may, as Windows and Composer lower it.
func (l locator) find(segments []string, least int, fits func(*Result) bool) (best []*Result) {
	if len(segments) == 0 {
		return nil
	}
	for _, file := range l.byModule[segments[len(segments)-1]] {
		own, shared := file.segments, 0
		for shared < min(len(own), len(segments)) && strings.EqualFold(own[len(own)-1-shared], segments[len(segments)-1-shared]) {
			shared++
		}
		switch {
		case shared < least || shared == 1 && len(own) > 1 && len(segments) > 1 || !fits(file.Result):
		case shared > least:
			best, least = []*Result{file.Result}, shared
		default:
			best = append(best, file.Result)
		}
	}
	return best
}

func (l locator) findFile(name string) []*Result {
	compiled := strings.HasSuffix(name, "js")
	return l.find(segmentsOf(name), 1, func(file *Result) bool {
		return path.Base(file.Path) == path.Base(name) || compiled && strings.HasPrefix(path.Ext(file.Path), ".ts")
	})
}

// findModule takes the longest start of a dotted name that is a file: a/b.py, for a.b.Class.method.
func (l locator) findModule(name string) []*Result {
	segments := strings.Split(name, "/")
	for end := min(len(segments), 12); end >= 2; end-- {
		if files := l.find(segments[:end], 2, func(file *Result) bool { return file.definitions > 0 }); files != nil {
			return files
		}
	}
	return nil
}

// weighPlaces gives evidence to the files that a report points at. Files that fit one place share it.
func weighPlaces(places []bugreport.Place, results []Result) {
	l := newLocator(places, results)
	seen := map[bugreport.Place]bool{}
	depth := 0
	for _, place := range innermostFirst(places) {
		if seen[place] {
			continue
		}
		seen[place] = true
		files, signal, strength := l.findFile(place.Path), PathNamed, min(place.Weight, 1)
		if place.Kind == bugreport.Module {
			files, signal = l.findModule(place.Path), ModuleNamed
		}
		if place.Kind == bugreport.Frame {
			signal, strength = InStack, 0.25+0.75/float64(1+depth)
			if slices.ContainsFunc(files, func(file *Result) bool { return file.role == lexical.Source && file.Evidence[InStack] == 0 }) {
				depth++
			}
		}
		for _, file := range files {
			share := strength / float64(len(files))
			if place.Kind == bugreport.Module && isPackageFile(file.Path) {
				share /= 3 // it mostly passes on what other files define
			}
			file.Evidence[signal] = max(file.Evidence[signal], float32(share))
			if place.Line > 0 || place.Function != "" {
				place.Weight = strength
				file.places = append(file.places, place)
			}
		}
	}
}

// innermostFirst puts Python's frames, which it prints outermost first, in the order of other languages'.
func innermostFirst(places []bugreport.Place) []bugreport.Place {
	var python, others []bugreport.Place
	for _, place := range places {
		if place.Kind == bugreport.Frame && strings.HasPrefix(path.Ext(place.Path), ".py") {
			python = append(python, place)
		} else {
			others = append(others, place)
		}
	}
	slices.Reverse(python)
	return append(python, others...)
}
