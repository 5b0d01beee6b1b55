package hardened

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"paddock/internal/journal"
	"paddock/internal/text"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/scratch"
)

// DraftIndex is the name of a draft's own index in the scratch folder.
const DraftIndex = "draft/index"

// Draft is a sealed git whose GIT_DIR has a copy of the refs, the index and the state of a stopped
// operation. Whatever it does changes nothing real, but for adding objects.
type Draft struct {
	*Git
	// Before is the state that was copied, and IndexTime the time of the index, or zero if there is none.
	Before    gitstate.State
	IndexTime time.Time

	files    scratch.Tree
	indexWas text.Hash
	// logged has the length of each reflog that was copied. Any other starts empty.
	logged map[string]int
	// sections are the branches' sections as the draft's config has them.
	sections gitstate.State
}

// Draft makes one, in the same scratch folder. It copies HEAD's reflog, and those of refs. Close it after.
func (g *Git) Draft(refs ...string) (*Draft, error) {
	real, err := gitstate.Open(g.repo.GitDir, g.repo.CommonDir)
	if err != nil {
		return nil, err
	}
	defer real.Close()
	d := &Draft{Git: g.OnIndex(DraftIndex), logged: map[string]int{}, sections: gitstate.State{}}
	d.drafted, d.IndexTime = true, g.repo.Private().Stamp("index").ModTime()
	d.files, err = g.Folder.Tree(".")
	if err != nil {
		return nil, err
	}
	d.Before, err = real.State()
	if err == nil {
		err = cmp.Or(d.copyState(), d.copyIndex(real), d.copyLogs(real, append(refs, "HEAD", d.Before.Branch())))
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close releases the draft. The scratch folder stays.
func (d *Draft) Close() { d.files.Close() }

func (d *Draft) write(name, content string) error {
	return d.files.Write(name, strings.NewReader(content), false, time.Time{})
}

func (d *Draft) copyState() error {
	var packed, config strings.Builder
	for i, name := range slices.Sorted(maps.Keys(d.Before)) {
		content := d.Before[name]
		_, isHash := store.ParseID(strings.TrimSpace(content))
		switch branch, isSection := strings.CutPrefix(name, gitstate.BranchConfig); {
		case isSection:
			// The number tells whose section it was, once git has renamed it.
			d.sections[name] = "\t" + originKey + " = " + strconv.Itoa(i) + "\n" + upstreamLines(content, true)
			config.WriteString(gitstate.SectionHeader("branch", branch) + d.sections[name])
		case isHash && strings.HasPrefix(name, "refs/") && store.ValidRefName(name):
			packed.WriteString(strings.TrimSpace(content) + " " + name + "\n")
		default:
			if err := d.write(name, content); err != nil {
				return err
			}
		}
	}
	// Refspecs say which remote branch a new one tracks. No address is copied.
	for _, setting := range d.repo.Config().Settings() {
		if remote := fetchKey.FindStringSubmatch(setting.Key); remote != nil && plainValue.MatchString(setting.Value) {
			config.WriteString(gitstate.SectionHeader("remote", remote[1]) + "\tfetch = " + setting.Value + "\n")
		}
	}
	return cmp.Or(d.write("packed-refs", packed.String()), d.write("config", config.String()))
}

const originKey = "origin"

var (
	fetchKey     = regexp.MustCompile(`^remote\.([\w./-]+)\.fetch$`)
	plainValue   = regexp.MustCompile(`^[\pL\pN_+*^:./-]+$`)
	upstreamLine = regexp.MustCompile(`^\s*(?i:remote|merge)\s*=\s*[^\s\\"\[]+\s*$`)
)

// upstreamLines gives the lines of a branch's section that name its upstream, or else all the others.
// Those may name programs, as mergeOptions does.
func upstreamLines(section string, upstream bool) (lines string) {
	for line := range strings.Lines(section) {
		if upstreamLine.MatchString(line) == upstream {
			lines += line
		}
	}
	return lines
}

func (d *Draft) copyIndex(real *gitstate.Folders) error {
	original, err := real.File("index")
	d.indexWas = text.Sum([]byte(original.Text))
	if err != nil || !original.Exists {
		return cmp.Or(err, d.files.MakeFolder("draft"))
	}
	return d.files.Write(DraftIndex, strings.NewReader(original.Text), false, d.IndexTime)
}

func (d *Draft) copyLogs(real *gitstate.Folders, refs []string) error {
	for _, ref := range refs {
		if _, exists := d.Before[ref]; !exists || "logs/"+ref == gitstate.StashLog {
			continue
		}
		log, err := real.File("logs/" + ref)
		if err == nil && log.Exists {
			d.logged[ref], err = len(log.Text), d.write("logs/"+ref, log.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EndMerge forgets a merge that has been committed.
func (d *Draft) EndMerge() error {
	for _, name := range []string{"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "AUTO_MERGE", "SQUASH_MSG"} {
		if err := d.files.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// Backdate gives an index the original's time. Call it after git has written one without seeing the
// real files: git tells by that time whose stat data cannot be trusted (Documentation/technical/racy-git).
// It is a little earlier, so that no reader takes the two for the same file.
func (d *Draft) Backdate(name string) error {
	if d.IndexTime.IsZero() {
		return nil
	}
	return d.files.SetTime(name, d.IndexTime.Add(-time.Millisecond))
}

// ReadIndex reads an index in the scratch folder.
func (d *Draft) ReadIndex(name string) (*index.Index, error) {
	return index.ReadFile((&gitdir.Repo{GitDir: string(d.Folder)}).Private(), name)
}

// State reads the draft as it is now, with each branch's section as the real config would have it.
func (d *Draft) State() (gitstate.State, error) {
	state, err := gitstate.Read(string(d.Folder), string(d.Folder))
	origins := map[string]string{}
	for name, section := range d.sections {
		first, _, _ := strings.Cut(section, "\n")
		origins[first] = name
	}
	for name, section := range state {
		if !strings.HasPrefix(name, gitstate.BranchConfig) {
			continue
		}
		first, rest, _ := strings.Cut(section, "\n")
		if origin, known := origins[first]; known && section == d.sections[origin] {
			state[name] = d.Before[origin]
		} else if known {
			state[name] = upstreamLines(d.Before[origin], false) + rest
		}
	}
	return state, err
}

// Update gives what must be installed to make the draft real: its state, and the index of a name unless
// that is empty. The caller fills in Top and Index.
func (d *Draft) Update(indexName string) (gitstate.Update, error) {
	update := gitstate.Update{GitChange: journal.GitChange{GitDir: d.repo.GitDir, CommonDir: d.repo.CommonDir}, Logs: map[string]string{}}
	after, err := d.State()
	if err != nil {
		return update, err
	}
	update.Files = gitstate.Diff(d.Before, after)
	logs, err := d.files.Entries("logs")
	for name, entry := range logs {
		ref := strings.TrimPrefix(name, "logs/")
		if copied := d.logged[ref]; err == nil && name != gitstate.StashLog && entry.Size() > int64(copied) {
			var log []byte
			log, err = d.files.Read(name)
			update.Logs[ref] = string(log[min(copied, len(log)):])
		}
	}
	if info, found := d.files.Stat(indexName); found && err == nil {
		update.IndexWas, update.IndexTime = d.indexWas, info.ModTime()
		update.NewIndex, err = d.files.Read(indexName)
	}
	return update, err
}

// LogLine is the reflog's line for a move that is made now. An empty hash stands for none.
func (g *Git) LogLine(from, to, reason string) string {
	who := map[string]string{}
	for _, variable := range g.env {
		name, value, _ := strings.Cut(variable, "=")
		who[name] = strings.Join(strings.Fields(value), " ")
	}
	none, now := strings.Repeat("0", 40), time.Now()
	return cmp.Or(from, none) + " " + cmp.Or(to, none) + " " + who["GIT_COMMITTER_NAME"] + " <" + who["GIT_COMMITTER_EMAIL"] + "> " +
		strconv.FormatInt(now.Unix(), 10) + now.Format(" -0700\t") + reason + "\n"
}
