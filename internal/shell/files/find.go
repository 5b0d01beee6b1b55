package files

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/workspace"
)

const findUsage = "find takes -name -iname -path -ipath -regex -iregex -regextype -type -size -empty -newer -mtime -mmin -perm -executable " +
	"-maxdepth -mindepth -depth -prune -print -print0 -printf -exec -delete -quit -true -false, ! -not -a -o ( )"

// found is the entry that an expression is asked about.
type found struct {
	workspace.Entry
	// name is its path as find prints it, and start the operand that led to it.
	name, start string
	depth       int
	pruned      bool
	info        *workspace.Info
}

type finder struct {
	*command.Call
	expression         predicate
	minDepth, maxDepth int
	contentFirst, quit bool
	// batches are the commands of -exec … +, which run at the end.
	batches []*batch

	// byFolder is set if the expression may pass folders over, or change them on its way.
	byFolder bool
	// top is the current operand, foldersRead counts the folders under it, and walked has the rest of them.
	top         workspace.Path
	foldersRead int
	walked      workspace.Folders
}

func find(c *command.Call) error {
	args := c.Args
	if len(args) > 0 && args[0] == "-P" {
		args = args[1:]
	}
	first := slices.IndexFunc(args, func(arg string) bool { return len(arg) > 1 && arg[0] == '-' || arg == "(" || arg == "!" })
	if first < 0 {
		first = len(args)
	}
	f, starts := &finder{Call: c, maxDepth: math.MaxInt}, args[:first]
	if err := f.parse(args[first:]); err != nil {
		return err
	}
	if len(starts) == 0 {
		starts = []string{"."}
	}
	for _, start := range starts {
		entry, err := c.Stat(start, false)
		if err != nil {
			c.Warn("'%s': %s", start, c.Reason(err))
			continue
		}
		f.top, f.foldersRead, f.walked = entry.Path, 0, workspace.Folders{}
		f.visit(&found{Entry: workspace.Entry{Path: entry.Path, Kind: entry.Kind}, name: start, start: start})
	}
	for _, b := range f.batches {
		if len(b.names) > 0 && !f.succeeds(b.argv, b.names...) {
			c.Status = 1
		}
	}
	return nil
}

func (f *finder) visit(entry *found) {
	if f.quit || f.Stopped() {
		return
	}
	if !f.contentFirst && entry.depth >= f.minDepth {
		f.expression(entry)
	}
	switch {
	case entry.pruned && !f.contentFirst || entry.depth >= f.maxDepth || entry.Kind != workspace.Folder:
	case entry.Denied:
		if entry.Path.Name() != ".git" { // not worth reporting: every search would meet it
			f.Footer.Skip("denied", 1)
		}
	default:
		for _, inner := range f.entries(entry) {
			f.visit(&found{Entry: inner, name: command.Join(entry.name, inner.Path.Name()), start: entry.start, depth: entry.depth + 1})
		}
	}
	if f.contentFirst && entry.depth >= f.minDepth && !f.quit {
		f.expression(entry)
	}
}

// smallTree is how many folders are read one by one, before a walk of the whole tree pays.
const smallTree = 32

func (f *finder) entries(folder *found) []workspace.Entry {
	f.foldersRead++
	if f.foldersRead == smallTree && !f.byFolder && f.maxDepth == math.MaxInt {
		f.walked, _ = f.View.Folders(f.Ctx, f.top) // without it, each folder is read and reports its own failure
	}
	if entries, ok := f.walked.ReadDir(folder.Path); ok {
		return entries
	}
	return entriesOf(f.Call, folder.name, folder.Path, folder.Kind)
}

// stat is nil for a denied entry, of which no test may tell more than the name and kind.
func (f *finder) stat(entry *found) *workspace.Info {
	if entry.info == nil && !entry.Denied {
		if info, err := f.View.Stat(entry.Path); err == nil {
			entry.info = &info
		}
	}
	return entry.info
}

// batch is a command of -exec … +, and the names found for it.
type batch struct{ argv, names []string }

func (f *finder) succeeds(argv []string, names ...string) bool {
	status, err := f.SpawnBatch(argv, names)
	f.Abort(err)
	return status == 0
}

func (f *finder) printf(format string) predicate {
	format, _ = command.Unescape(format, command.FormatEscapes)
	return func(entry *found) bool {
		folder, base := splitName(entry.name)
		values := map[string]string{
			"p": entry.name, "f": base, "h": folder, "P": strings.TrimPrefix(entry.name[len(entry.start):], "/"),
			"d": fmt.Sprint(entry.depth), "y": "?fdlp"[entry.Kind : entry.Kind+1],
		}
		info := f.stat(entry)
		if info == nil {
			info = &workspace.Info{}
		}
		fraction := fmt.Sprintf(".%09d0", info.ModTime.Nanosecond())
		for key, value := range map[string]string{
			"s": fmt.Sprint(info.Size), "k": sizeText(diskBytes(*info), false, 1024), "l": info.Target,
			"m": fmt.Sprintf("%o", info.Mode.Perm()), "M": modeText(info.Kind, info.Mode),
			"T@": fmt.Sprint(info.ModTime.Unix()) + fraction, "T+": info.ModTime.Format("2006-01-02+15:04:05") + fraction,
			"TY": info.ModTime.Format("2006"), "Tm": info.ModTime.Format("01"), "Td": info.ModTime.Format("02"),
			"TH": info.ModTime.Format("15"), "TM": info.ModTime.Format("04"),
		} {
			values[key] = value
			if entry.info == nil {
				values[key] = "?"
			}
		}
		f.Abort(expandDirectives(f.Call, format, values))
		return true
	}
}
