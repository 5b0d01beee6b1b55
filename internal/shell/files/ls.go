package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"paddock/internal/shell/command"
	"paddock/internal/shell/filters"
	"paddock/internal/shell/regex"
	"paddock/internal/workspace"
)

// listed is one line of ls. Of a denied entry only the name and kind are known.
type listed struct {
	name string
	command.Entry
	denied bool
}

type lister struct {
	*command.Call
	long, detailed bool
	ignored        []func(string) bool
	// gap goes before the next heading.
	gap string
}

func ls(c *command.Call) error {
	l := lister{Call: c, long: c.Has("l", "g", "o", "n")}
	l.detailed = l.long || c.Has("t", "S", "F")
	for _, wildcard := range c.Values("I") {
		l.ignored = append(l.ignored, regex.Wildcard(c.Script, wildcard, false))
	}
	names := c.Args
	if len(names) == 0 {
		names = []string{"."}
	}
	var files, folders []listed
	for _, name := range names {
		switch item, err := l.operand(name); {
		case err != nil:
			c.Warn("cannot access '%s': %s", name, c.Reason(err))
		case item.Kind == workspace.Folder && !c.Has("d"):
			folders = append(folders, item)
		default:
			files, l.gap = append(files, item), "\n"
		}
	}
	l.print(l.sorted(files))
	for _, folder := range l.sorted(folders) {
		l.folder(folder, len(names) > 1 || c.Has("R"))
	}
	return nil
}

func (l *lister) operand(name string) (listed, error) {
	entry, err := l.Stat(name, false)
	if err == nil && entry.Kind == workspace.Link && !l.long && !l.Has("d", "F") {
		if target, err := l.Stat(name, true); err == nil && target.Kind == workspace.Folder {
			entry = target
		}
	}
	if denied, ok := l.Listed(name, err); ok && (denied.Kind != workspace.Folder || l.Has("d")) {
		return listed{name: name, Entry: command.Entry{Info: workspace.Info{Kind: denied.Kind}}, denied: true}, nil
	}
	return listed{name: name, Entry: entry}, err
}

func (l *lister) folder(folder listed, heading bool) {
	if !l.Step() || l.Stopped() {
		return
	}
	entries, err := l.View.ReadDir(folder.Path)
	if err != nil {
		l.Warn("cannot open directory '%s': %s", folder.name, l.Reason(err))
		return
	}
	if heading {
		l.Out.Line(l.gap + folder.name + ":")
		l.gap = "\n"
	}
	var items []listed
	if l.Last("a", "A").Name == "a" {
		parent, _ := l.Stat(command.Join(folder.name, ".."), true)
		if folder.Path.IsRoot() {
			parent = folder.Entry // as at the root of a file system
		}
		items = []listed{{name: ".", Entry: folder.Entry}, {name: "..", Entry: parent}}
	}
	hidesDots := !l.Has("a", "A")
	for _, entry := range entries {
		item := listed{name: entry.Path.Name(), denied: entry.Denied}
		if hidesDots && item.name[0] == '.' || slices.ContainsFunc(l.ignored, func(matches func(string) bool) bool { return matches(item.name) }) {
			continue
		}
		if l.detailed && !entry.Denied {
			item.Info, _ = l.View.Stat(entry.Path) // one that has just gone shows as empty
		}
		item.Path, item.Kind = entry.Path, entry.Kind
		items = append(items, item)
	}
	if l.long {
		var total int64
		for _, item := range items {
			total += diskBytes(item.Info)
		}
		l.Out.Line("total " + sizeText(total, l.Has("h"), 1024))
	}
	l.print(l.sorted(items))
	for _, item := range items {
		switch {
		case !l.Has("R") || item.Kind != workspace.Folder || item.name == "." || item.name == "..":
		case item.denied:
			l.Footer.Skip("denied", 1)
		default:
			item.name = command.Join(folder.name, item.name)
			l.folder(item, true)
		}
	}
}

func (l *lister) sorted(items []listed) []listed {
	by, sign, foldersFirst := l.Last("t", "S", "v", "X").Name, 1, l.Has("group-directories-first")
	if l.Has("r") {
		sign = -1
	}
	slices.SortFunc(items, func(a, b listed) int {
		order := 0
		switch isFolder := a.Kind == workspace.Folder; {
		case foldersFirst && isFolder != (b.Kind == workspace.Folder):
			return map[bool]int{true: -1, false: 1}[isFolder]
		case by == "t":
			order = b.ModTime.Compare(a.ModTime)
		case by == "S":
			order = cmp.Compare(b.Size, a.Size)
		case by == "v":
			order = filters.CompareVersions([]byte(a.name), []byte(b.name))
		case by == "X":
			order = cmp.Compare(path.Ext(a.name), path.Ext(b.name))
		}
		return sign * cmp.Or(order, cmp.Compare(a.name, b.name))
	})
	return items
}

// print keeps the columns of ls -l in their places, with 1 and - for the links and owners.
func (l *lister) print(items []listed) {
	sizes, width := make([]string, len(items)), 0
	for i := 0; l.long && i < len(items); i++ {
		sizes[i] = sizeText(items[i].Size, l.Has("h"), 1)
		if items[i].denied {
			sizes[i] = "?"
		}
		width = max(width, len(sizes[i]))
	}
	owners := "- - "
	for _, flag := range []string{"g", "o"} {
		if l.Has(flag) {
			owners = owners[2:]
		}
	}
	for i, item := range items {
		name := item.name + l.indicator(item)
		if !l.long {
			l.Out.Line(name)
			continue
		}
		mode, stamp := modeText(item.Kind, item.Mode), item.ModTime.Format("Jan _2 15:04")
		if age := time.Since(item.ModTime); item.denied {
			mode, stamp = mode[:1]+"?????????", "  ?  ?     ?"
		} else if age > 183*24*time.Hour || age < -time.Minute {
			stamp = item.ModTime.Format("Jan _2  2006")
		}
		if item.Target != "" {
			name = item.name + " -> " + item.Target
		}
		l.Out.Printf("%s 1 %s%*s %s %s\n", mode, owners, width, sizes[i], stamp, name)
	}
}

func (l *lister) indicator(item listed) string {
	switch classifies := l.Has("F"); {
	case item.Kind == workspace.Folder && (classifies || l.Has("p")):
		return "/"
	case item.Kind == workspace.Link && classifies:
		return "@"
	case item.Kind == workspace.Regular && classifies && item.Mode&0o111 != 0:
		return "*"
	}
	return ""
}

func modeText(kind workspace.Kind, mode fs.FileMode) string {
	return "?-dlp"[kind:kind+1] + mode.Perm().String()[1:]
}

// diskBytes is the room that an entry would take in blocks of 4 KiB.
func diskBytes(info workspace.Info) int64 {
	if info.Kind == workspace.Link {
		return 0
	}
	return (info.Size + 4095) &^ 4095
}

// sizeText gives bytes in a unit, or for people in the unit that fits. Both round up.
func sizeText(bytes int64, human bool, unit int64) string {
	if !human {
		return strconv.FormatInt((bytes+unit-1)/unit, 10)
	}
	size, power := float64(bytes), 0
	for ; math.Ceil(size) >= 1024; power++ {
		size /= 1024
	}
	if tenths := math.Ceil(size * 10); power > 0 && tenths < 100 {
		return fmt.Sprintf("%.1f%c", tenths/10, " KMGTPE"[power])
	}
	return strings.TrimSpace(fmt.Sprintf("%.0f%c", math.Ceil(size), " KMGTPE"[power]))
}
