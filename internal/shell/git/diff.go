package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"paddock/internal/patch"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
)

// changeFlags say how changes are shown. Renames are always found, and there is never colour.
const changeFlags = "p|u|patch s|no-patch U|unified= stat=? numstat shortstat name-only name-status diff-filter= " +
	"M|find-renames no-color color=? no-ext-diff " + whitespaceFlags + " " + pickaxeFlags

func diff(r *repository) error {
	revisions, err := r.revisionsAndPaths()
	if err != nil {
		return err
	}
	if len(revisions) > 2 {
		return command.Unsupported("git diff of more than two revisions", "compare two")
	}
	revisions = append(slices.Clone(revisions), "", "")
	sides, err := r.Select(r.Ctx, vcs.Selection{Base: revisions[0], Head: revisions[1], Staged: r.Has("cached"), MergeBase: r.Has("merge-base")})
	if err != nil {
		return err
	}
	sides.TrackedOnly, sides.FromIndex = true, revisions[0] == "" && !sides.Staged
	files, err := r.changes(sides)
	if err == nil {
		files, err = r.walker().pick(files)
	}
	if err == nil && r.Has("quiet", "exit-code") {
		var differs bool
		differs, err = r.printer().anyDiffers(files)
		if differs {
			r.Call.Status = 1
		}
	}
	if err != nil || r.Has("quiet") {
		return err
	}
	return r.printer().writeChanges(files, true)
}

// changes lists the files that differ, among those that were asked for.
func (r *repository) changes(sides vcs.Comparison) ([]*vcs.File, error) {
	if err := r.Use("vcs_diff"); err != nil {
		return nil, err
	}
	files, err := r.Diff(r.Ctx, sides)
	filter := r.Value("diff-filter")
	return slices.DeleteFunc(files, func(file *vcs.File) bool {
		letter := rune(file.Status())
		return !r.paths.match(file.Path) || strings.ContainsRune(filter, unicode.ToLower(letter)) ||
			filter != strings.ToLower(filter) && !strings.ContainsRune(filter, letter)
	}), err
}

// diffPrinter prints changes in the form that the flags ask for.
type diffPrinter struct{ *repository }

func (r *repository) printer() diffPrinter { return diffPrinter{r} }

func (r diffPrinter) wantsSummary() bool {
	return r.Has("stat", "numstat", "shortstat", "name-only", "name-status", "check")
}

func (r diffPrinter) wantsPatch(byDefault bool) bool {
	return !r.Has("s", "name-only", "name-status", "check") && (r.Has("p", "U") || byDefault && !r.wantsSummary())
}

func (r diffPrinter) writeChanges(files []*vcs.File, patchByDefault bool) error {
	switch {
	case len(files) == 0 || r.Has("s"):
		return nil
	case r.Has("check"):
		return r.writeProblems(files)
	case r.Has("name-only", "name-status"):
		r.writeNames(files)
	case r.wantsSummary():
		if err := r.writeCounts(files); err != nil {
			return err
		}
	}
	if !r.wantsPatch(patchByDefault) {
		return nil
	}
	if r.wantsSummary() {
		r.Out.Byte('\n')
	}
	context, badContext := r.Count(patch.DefaultContext, "U")
	words, badWords := r.wordDiff()
	options, err := patch.Options{Context: min(context, 1<<24), Ignore: r.ignoredSpace(), Words: words}, cmp.Or(badContext, badWords)
	for i := 0; i < len(files) && err == nil && !r.Stopped(); i++ {
		err = r.writePatch(files[i], options)
	}
	return err
}

func (r diffPrinter) writeNames(files []*vcs.File) {
	for _, file := range files {
		switch {
		case !r.Has("name-status"):
		case file.Status() == 'R':
			r.Out.Printf("R%03d\t%s\t", file.Similarity, text.QuotePath(file.OldPath))
		default:
			r.Out.Printf("%c\t", file.Status())
		}
		r.Out.Line(text.QuotePath(file.Path))
	}
}

// load reads a file's two sides, and declares it if they are withheld.
func (r *repository) load(file *vcs.File) (*vcs.Loaded, error) {
	loaded, err := file.Load(r.Ctx)
	switch {
	case err != nil:
	case loaded.Withheld != "":
		r.Note("git: the changes of %s are not shown: %s", text.QuotePath(file.Path), loaded.Withheld)
	case loaded.Filter != "":
		r.Note("git: %s is shown as it is on disk: its clean filter was not run", text.QuotePath(file.Path))
	}
	return loaded, err
}

func (r diffPrinter) writePatch(file *vcs.File, options patch.Options) error {
	loaded, err := r.load(file)
	if err != nil || r.onlyIgnoredSpace(loaded) {
		return err
	}
	if !loaded.Binary && !loaded.Opaque {
		r.Out.Bytes(loaded.Patch(options).Bytes())
		return nil
	}
	sides := [2]string{"/dev/null", "/dev/null"}
	if file.Old.Exists() {
		sides[0] = text.QuotePath("a/" + file.OldPath)
	}
	if file.New.Exists() {
		sides[1] = text.QuotePath("b/" + file.Path)
	}
	loaded.Before, loaded.After = nil, nil
	r.Out.Bytes(loaded.Patch(patch.Options{}).Header)
	r.Out.Printf("Binary files %s and %s differ\n", sides[0], sides[1])
	return nil
}

// fileCount is one line of --stat. For what is not counted in lines, other says what there is to say.
type fileCount struct {
	name, other    string
	added, removed int
}

func (r diffPrinter) writeCounts(files []*vcs.File) error {
	counts, added, removed := make([]fileCount, 0, len(files)), 0, 0
	for _, file := range files {
		loaded, err := r.load(file)
		if err != nil {
			return err
		}
		if r.onlyIgnoredSpace(loaded) {
			continue
		}
		count := fileCount{name: renameName(file.OldPath, file.Path)}
		switch {
		case loaded.Withheld != "":
			count.other = loaded.Withheld
		case loaded.Binary || loaded.Opaque:
			count.other = fmt.Sprintf("Bin %d -> %d bytes", len(loaded.Before), len(loaded.After))
		default:
			count.added, count.removed = r.ignoredSpace().Stat(loaded.Before, loaded.After)
		}
		counts, added, removed = append(counts, count), added+count.added, removed+count.removed
		if r.Has("numstat") && count.other != "" {
			r.Out.Line("-\t-\t" + count.name)
		} else if r.Has("numstat") {
			r.Out.Printf("%d\t%d\t%s\n", count.added, count.removed, count.name)
		}
	}
	if len(counts) == 0 {
		return nil
	}
	if r.Has("stat") {
		r.writeGraph(counts)
	}
	if r.Has("stat", "shortstat") {
		r.Out.String(" " + text.Count(len(counts), "file") + " changed")
		if added > 0 || removed == 0 {
			r.Out.String(", " + text.Count(added, "insertion") + "(+)")
		}
		if removed > 0 || added == 0 {
			r.Out.String(", " + text.Count(removed, "deletion") + "(-)")
		}
		r.Out.Byte('\n')
	}
	return nil
}

// renameName writes the folders that two names share only once, as in src/{a => b}/main.go.
func renameName(from, to string) string {
	if from == to || text.QuotePath(from+to) != from+to {
		return strings.Join(slices.Compact([]string{text.QuotePath(from), text.QuotePath(to)}), " => ")
	}
	a, b := strings.Split(from, "/"), strings.Split(to, "/")
	prefix, suffix := "", ""
	for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
		prefix, a, b = prefix+a[0]+"/", a[1:], b[1:]
	}
	for least := 1 - min(len(prefix), 1); min(len(a), len(b)) > least && a[len(a)-1] == b[len(b)-1]; {
		suffix, a, b = "/"+a[len(a)-1]+suffix, a[:len(a)-1], b[:len(b)-1]
	}
	if prefix+suffix == "" {
		return from + " => " + to
	}
	return prefix + "{" + strings.Join(a, "/") + " => " + strings.Join(b, "/") + "}" + suffix
}

// writeGraph scales the bars to 80 columns as git does, but never shortens a name.
func (r diffPrinter) writeGraph(counts []fileCount) {
	const columns, between = 80, 6
	nameWidth, most, numberWidth := 0, 0, 1
	for _, count := range counts {
		nameWidth, most = max(nameWidth, len([]rune(count.name))), max(most, count.added+count.removed)
		if count.other != "" {
			numberWidth = len("Bin")
		}
	}
	numberWidth = max(numberWidth, len(fmt.Sprint(most)))
	barWidth := max(columns-between-numberWidth-nameWidth, columns*3/8-between-numberWidth)
	scale := func(lines int) int {
		if lines == 0 || barWidth > most {
			return lines
		}
		return 1 + lines*(barWidth-1)/most
	}
	for _, count := range counts {
		if count.other != "" {
			r.Out.Printf(" %-*s | %s\n", nameWidth, count.name, strings.Repeat(" ", numberWidth-len("Bin"))+count.other)
			continue
		}
		total := max(scale(count.added+count.removed), min(count.added, 1)+min(count.removed, 1))
		plus := total - scale(count.removed)
		if count.added < count.removed {
			plus = scale(count.added)
		}
		bar := strings.Repeat("+", plus) + strings.Repeat("-", total-plus)
		r.Out.Line(strings.TrimRight(fmt.Sprintf(" %-*s | %*d %s", nameWidth, count.name, numberWidth, count.added+count.removed, bar), " "))
	}
}
