package fstools

import (
	"context"
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

type fsListArgs struct {
	Path           string `json:"path" arg:"path"`
	Depth          int    `json:"depth" desc:"Default: 2, or 1 if that is long"`
	IncludeIgnored bool   `json:"include_ignored"`
	registry.Paged
	registry.Sized
}

type listResult struct {
	Path    string      `json:"path"`
	Entries []listEntry `json:"entries,omitempty"`
	registry.Footer
}

type listEntry struct {
	Path string `json:"path"`
	Kind string `json:"kind" enum:"file,folder,link,special file"`
	// Files counts what a folder past the depth holds, at any depth.
	Files   *int   `json:"files,omitempty"`
	Target  string `json:"target,omitempty"`
	Denied  bool   `json:"denied,omitempty"`
	Ignored bool   `json:"ignored,omitempty"`

	source workspace.Path
}

// briefListing is the most entries that a listing shows two levels deep without being asked to.
const briefListing = 200

func fsListTool() *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_list", Title: "List a folder",
		InScript:    registry.OnStagedView,
		Description: "A folder as an indented tree. Folders past the depth show their number of files. To find files by name use search with mode=glob.",
	}, listFolder)
}

func listFolder(ctx context.Context, call *registry.Call, args fsListArgs) (listResult, error) {
	ws := call.Workspace
	folder, err := ws.Resolve(args.Path)
	if err != nil {
		return listResult{}, err
	}
	listing, err := ws.Walk(ctx, folder, workspace.WalkOptions{IncludeIgnored: args.IncludeIgnored})
	if err != nil {
		return listResult{}, err
	}
	if _, isFile := listing.Find(folder.String()); isFile {
		return listResult{}, fault.New(fault.InvalidArgument, "%s is not a folder", text.QuotePath(folder.String())).
			WithHint("fs_read shows a file, and fs_stat describes it")
	}
	result := listResult{Path: folder.String()}
	depth := args.Depth
	if depth == 0 {
		depth = 2
		if len(treeEntries(listing, result.Path, depth)) > briefListing {
			depth = 1
		}
	}
	entries := treeEntries(listing, result.Path, depth)
	rest := entries[min(args.Skip, len(entries)):]
	room, above := call.Budget, result.Path
	for _, entry := range rest {
		if entry.Kind == workspace.Link.String() && !entry.Denied {
			info, _ := ws.Stat(entry.source) // one that has just gone is listed without a target
			entry.Target = info.Target
		}
		room -= len(result.appendEntry(nil, entry, above))
		if shown := len(result.Entries); shown > 0 && (room < 0 || shown == args.Limit) {
			result.CutList(shown, args.Skip)
			break
		}
		result.Entries, above = append(result.Entries, entry), entry.Path
	}
	switch {
	case len(entries) == 0 && listing.Ignored+len(listing.Unreadable) == 0:
		result.Note("the folder is empty")
	case len(rest) == 0 && len(entries) > 0:
		result.Note("skip=%d is past the end: there are %d in all", args.Skip, len(entries))
	}
	result.Skip("ignored", listing.Ignored)
	result.Skip("unreadable", len(listing.Unreadable))
	return result, nil
}

// treeEntries gives the entries down to a depth, each folder just before what it holds.
func treeEntries(listing *workspace.Listing, top string, depth int) []listEntry {
	start := len(folderPrefix(top))
	var entries []listEntry
	counts := map[string]*int{}
	for _, entry := range listing.Entries {
		rel := entry.Path.String()
		end, level := start, 0
		for ; level < depth && end <= len(rel); level++ {
			name, _, _ := strings.Cut(rel[end:], "/")
			end += len(name) + 1
		}
		if end <= len(rel) {
			if entry.Kind != workspace.Folder {
				*counts[rel[:end-1]]++
			}
			continue
		}
		shown := listEntry{Path: rel, Kind: entry.Kind.String(), Denied: entry.Denied, Ignored: entry.Ignored, source: entry.Path}
		if level == depth && entry.Kind == workspace.Folder && !entry.Denied {
			shown.Files = new(int)
			counts[rel] = shown.Files
		}
		entries = append(entries, shown)
	}
	slices.SortFunc(entries, func(a, b listEntry) int { return compareAsTree(a.Path, b.Path) })
	return entries
}

// compareAsTree orders paths name by name, so that "a/b" comes before "a.go".
func compareAsTree(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

func folderPrefix(folder string) string {
	if folder == "." {
		return ""
	}
	return folder + "/"
}

func (r listResult) Text() string {
	var out []byte
	above := r.Path
	for _, entry := range r.Entries {
		out, above = r.appendEntry(out, entry, above), entry.Path
	}
	return string(out)
}

// appendEntry prints an entry below the one above. A page's first entry brings its folders along.
func (r listResult) appendEntry(out []byte, entry listEntry, above string) []byte {
	if folder := path.Dir(entry.Path); above == r.Path && folder != "." {
		out = r.appendEntry(out, listEntry{Path: folder, Kind: workspace.Folder.String()}, folderOrTop(folder, r.Path))
	}
	name := entry.Path
	if name != r.Path {
		name = path.Base(name)
		depth := strings.Count(entry.Path[len(folderPrefix(r.Path)):], "/")
		if r.Path != "." {
			depth++
		}
		out = append(out, strings.Repeat("  ", depth)...)
	}
	out = append(out, text.QuotePath(name)...)
	if entry.Kind == workspace.Folder.String() {
		out = append(out, '/')
	}
	switch {
	case entry.Denied:
		out = append(out, " (denied)"...)
	case entry.Target != "":
		out = append(out, " -> "+text.QuotePath(entry.Target)...)
	case entry.Kind == workspace.Special.String():
		out = append(out, " (special file)"...)
	case entry.Files != nil:
		out = append(out, " ("+text.Count(*entry.Files, "file")+")"...)
	}
	return append(out, '\n')
}

// folderOrTop is the "above" under which a folder is printed: nothing more is needed above the top.
func folderOrTop(folder, top string) string {
	if folder == top {
		return ""
	}
	return top
}
