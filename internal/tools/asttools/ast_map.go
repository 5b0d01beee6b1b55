package asttools

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"paddock/internal/cache"
	"paddock/internal/fault"
	"paddock/internal/lexical"
	"paddock/internal/parallel"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/asttools/repomap"
	"paddock/internal/tools/symbollist"
	"paddock/internal/workspace"
)

const (
	// defaultMapBytes leaves room for the closing lines in 6 KB.
	defaultMapBytes = 5800
	// These bound what one map reads: how many files, and how much of the start of each.
	maxMapSources, maxSourceBytes = 6000, 256 << 10
	maxMapMinors, maxMinorBytes   = 500, 32 << 10
)

// mapper draws the maps of ast_symbols. A file that may have changed has a new version, and is read again.
type mapper struct {
	summaries cache.LRU[summaryKey, *repomap.Summary]
}

type summaryKey struct {
	path    workspace.Path
	version uint64
	minor   bool
}

func newMapper() *mapper {
	return &mapper{cache.LRU[summaryKey, *repomap.Summary]{Limit: 40 << 20}}
}

// mapInput is a file that is to be read for a map.
type mapInput struct {
	summaryKey
	shown bool
}

// survey is what the listings alone say of a map.
type survey struct {
	tally repomap.Tally
	// inside and outside the mapped folder are its source files, and those that may use them.
	inside, outside, minors []mapInput
	denied                  int
}

func (m *mapper) draw(ctx context.Context, call *registry.Call, args astSymbolsArgs) (list symbollist.List, err error) {
	if args.Name != "" || args.Kind != "" || args.Uses {
		return list, fault.New(fault.InvalidArgument, "a map takes no name, kind or uses")
	}
	found, err := surveyFolder(ctx, call.Workspace, args.Path)
	if err != nil {
		return list, err
	}
	list.Skip("denied", found.denied)
	list.Skip("source files past the limit; map a folder", len(found.inside)-min(len(found.inside), maxMapSources))
	files, unread, err := m.summarise(ctx, call.Workspace, found.inputs())
	if err != nil {
		return list, err
	}
	list.Skip("unreadable", unread)
	ranked, err := repomap.Rank(ctx, files)
	if err != nil {
		return list, err
	}
	budget, total := call.Budget, len(ranked)
	if args.MaxBytes == 0 {
		budget = min(budget, defaultMapBytes)
	}
	ranked = ranked[min(args.Skip, total):]
	ranked = ranked[:min(cmp.Or(args.Limit, total), len(ranked))]
	if args.Skip == 0 {
		list.Folders = found.tally.Folders(budget / 6)
	}
	var taken int
	list.Files, taken = repomap.Fit(ranked, budget-len(list.Text())-1)
	legend := ""
	if len(list.Folders) > 0 {
		legend = "main folders, with their numbers of files; "
	}
	switch {
	case total == 0:
		list.Note("%sno code here defines anything; without output, ast_symbols outlines SQL, HCL, CSS and HTML", legend)
	case args.Skip+taken < total:
		list.Note("%s%d of %d definitions, by use; for more, map a folder or raise max_bytes", legend, taken, total)
	default:
		list.Note("%sdefinitions, by use", legend)
	}
	return list, nil
}

// surveyFolder sorts the workspace's files by their part in the map of one folder.
func surveyFolder(ctx context.Context, ws *workspace.Workspace, name string) (*survey, error) {
	folder, err := ws.Resolve(name)
	if err != nil {
		return nil, err
	}
	own, err := ws.Walk(ctx, folder, workspace.WalkOptions{Versions: true})
	if err != nil {
		return nil, err
	}
	if entry, ok := own.Find(folder.String()); ok && entry.Kind != workspace.Folder {
		return nil, fault.New(fault.InvalidArgument, "a map is of a folder").WithHint("leave output out for a file's outline")
	}
	s := &survey{tally: repomap.Tally{Root: strings.TrimPrefix(folder.String()+"/", "./")}}
	s.add(own, true)
	if s.tally.Root != "" {
		all, err := ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{Versions: true})
		if err != nil {
			return nil, err
		}
		s.add(all, false)
	}
	return s, nil
}

// add takes the files of a listing that lie inside the folder, or those that do not. The role of one
// inside goes by its path from there, so that a folder of tests has a map too.
func (s *survey) add(listing *workspace.Listing, inside bool) {
	for _, entry := range listing.Entries {
		name, isInside := strings.CutPrefix(entry.Path.String(), s.tally.Root)
		if entry.Denied && inside {
			s.denied++
		}
		if entry.Denied || entry.Kind != workspace.Regular || isInside != inside {
			continue
		}
		role := lexical.Support
		if lexical.ForPath(name) != nil {
			role = lexical.RoleOf(name, nil)
		}
		if inside {
			s.tally.Add(entry.Path.String(), role == lexical.Source)
		}
		input := mapInput{summaryKey{entry.Path, entry.Version, role != lexical.Source}, inside}
		if listing.Version == 0 {
			input.version = 0
		}
		switch {
		case role == lexical.Test || role == lexical.Example:
			s.minors = append(s.minors, input)
		case role == lexical.Source && inside:
			s.inside = append(s.inside, input)
		case role == lexical.Source:
			s.outside = append(s.outside, input)
		}
	}
	if inside && len(s.inside) == 0 { // tests or examples are all that there is
		s.inside, s.minors = s.minors, nil
		for i := range s.inside {
			s.inside[i].minor = false
		}
	}
}

// inputs chooses the files to read. Past a limit, those nearest the top are kept of the files that may
// be shown, and an even sample of the others.
func (s *survey) inputs() []mapInput {
	depth := func(input mapInput) int { return strings.Count(input.path.String(), "/") }
	slices.SortStableFunc(s.inside, func(a, b mapInput) int { return depth(a) - depth(b) })
	inside := s.inside[:min(len(s.inside), maxMapSources)]
	return slices.Concat(inside, sample(s.outside, maxMapSources-len(inside)), sample(s.minors, maxMapMinors))
}

func sample(inputs []mapInput, most int) []mapInput {
	chosen := make([]mapInput, min(most, len(inputs)))
	for i := range chosen {
		chosen[i] = inputs[i*len(inputs)/len(chosen)]
	}
	return chosen
}

// summarise reads what is not yet known. unread counts the files that might have been shown and cannot be read.
func (m *mapper) summarise(ctx context.Context, ws *workspace.Workspace, inputs []mapInput) (files []repomap.File, unread int, err error) {
	files = make([]repomap.File, len(inputs))
	err = parallel.Each(ctx, len(inputs), func(i int) error {
		input := inputs[i]
		summary, known := m.summaries.Get(input.summaryKey)
		if !known {
			summary = readSummary(ws, input)
			if summary != nil && input.version != 0 {
				m.summaries.Put(input.summaryKey, summary, summary.Size())
			}
		}
		files[i] = repomap.File{Summary: summary, Shown: input.shown && !input.minor, Minor: input.minor}
		return nil
	})
	for _, file := range files {
		if file.Summary == nil && file.Shown {
			unread++
		}
	}
	return files, unread, err
}

// readSummary gives nil for a file that is gone, or is not text. Secrets are masked before a word is counted.
func readSummary(ws *workspace.Workspace, input mapInput) *repomap.Summary {
	buffer := sourceBuffers.Get().(*[]byte)
	defer sourceBuffers.Put(buffer)
	load := func(file *workspace.File, limit int64) ([]byte, bool) {
		size := int(min(file.Size(), limit))
		*buffer = slices.Grow((*buffer)[:0], size)[:size]
		size, err := file.ReadAt(*buffer, 0)
		content, isText := text.Decode((*buffer)[:size])
		return content, isText && (err == nil || errors.Is(err, io.EOF))
	}
	// Generated files are the largest, and not worth a scan for secrets.
	file, err := ws.OpenIf(input.path, func(raw *workspace.File) bool {
		head, _ := load(raw, 1<<10)
		return !lexical.IsGenerated(head)
	})
	if err != nil {
		return nil
	}
	if file == nil {
		return repomap.Summarise(input.path.String(), nil)
	}
	defer file.Close()
	limit := int64(maxSourceBytes)
	if input.minor {
		limit = maxMinorBytes
	}
	content, isText := load(file, limit)
	if !isText {
		return nil
	}
	return repomap.Summarise(input.path.String(), content)
}
