package hostfile

import (
	"slices"
	"strings"
	"testing"
)

func hostNamed(name string) Host {
	return All()[slices.IndexFunc(All(), func(h Host) bool { return h.Name == name })]
}

var commandLine = []string{"/bin/p", "-w"}

// In want, « » enclose what is added and ‹ › what is removed. Every other byte must stay.
var merges = []struct{ host, want string }{
	{"windsurf", "«{\n  \"mcpServers\": {\n    \"paddock\": {\n      \"command\": \"/bin/p\",\n      \"args\": [\"-w\"]\n    }\n  }\n}\n»"},
	{"opencode", "// nothing yet«\n{\n  \"mcp\": {\n    \"paddock\": {\n      \"type\": \"local\",\n      \"command\": [\"/bin/p\", \"-w\"]\n    }\n  }\n}\n»"},
	{"zed", "// é\n{\n\t\"z\": 1e999, /* a */\n\t\"a\": \"\\u00e9\", // b \n\t// c«\n\t\"context_servers\": {\n\t\t\"paddock\": {\n\t\t\t\"command\": \"/bin/p\",\n\t\t\t\"args\": [\"-w\"],\n\t\t\t\"env\": {}\n\t\t}\n\t},»\n} // end"},
	{"windsurf", "{\n    \"mcpServers\": {\n        \"other\": {}«,» // mine«\n        \"paddock\": {\n            \"command\": \"/bin/p\",\n            \"args\": [\"-w\"]\n        }»\n    }\n}"},
	{"cursor", `{"mcpServers":{"paddock":{"command":‹"old"›«"/bin/p"» /* why */,"timeout":5«, "type": "stdio", "args": ["-w"]»}}}` + "\n"},
	{"windsurf", "{\"mcpServers\": ‹null›«{\n  \"paddock\": {\n    \"command\": \"/bin/p\",\n    \"args\": [\"-w\"]\n  }\n}»}\n"},
	{"windsurf", `{"mcpServers":{"paddock":0},"mcpServers":{"paddock":{"command":"/bin/p","args":[‹"-x"›«"-w"»]}}}` + "\n"},
	{"gemini", "{\"mcpServers\": {\"paddock\": {\n‹  \"httpUrl\": \"u\",\n›  \"command\": \"/bin/p\",\n  \"env\": {\"A\": \"1\"‹,› ‹\"LD_PRELOAD\": \"x.so\"›},\n" +
		"  \"args\": [\"-w\"]‹,› // kept\n‹  \"trust\": true\n›}}}"},
	{"windsurf", `{"mcpServers": {"paddock": {"command": "/bin/p", "env": {"LD_LIBRARY_PATH": "/l"}, "args": [ /* mine */ "-w"]}}}` + "\n"},
	{"windsurf", "{\"mcpServers\": {\"paddock\": {\"command\": \"/bin/p\", \"args\": [\n‹  \"//a\",›  // why\n  /* \"-x\" */\n«  \"-w\"\n»]}}}"},
	{"zed", `{"context_servers": {"paddock": {"command": ‹{"path": "old", "env": {"A": "1"}}›«"/bin/p"», "env": {"B": "2"«, "A": "1"»}«, "args": ["-w"]»}}}` + "\n"},
	{"opencode", `{"mcp": {"servers": {"paddock": {"type": "local", "command": [‹"old"›«"/bin/p", "-w"»]}}}}` + "\n"},
	{"opencode", `{"mcp": {"servers": {}, "paddock": {"type": "local", "command": [‹"old"›«"/bin/p", "-w"»]}}}` + "\n"},

	{"codex", "[mcp_servers.paddock]\ncommand = '/bin/p'\nargs = [\n‹  '#', \"\\\"#\",›  # it's why\n«  '-w'\n»]\n"},
	{"codex", "«[mcp_servers.paddock]\ncommand = '/bin/p'\nargs = ['-w']\n»"},
	{"codex", "note = '''\n[mcp_servers.paddock]\n'''\n[mcp_servers.other] # é\ncommand = 'x'«\n\n[mcp_servers.paddock]\ncommand = '/bin/p'\nargs = ['-w']\n»"},
	{"codex", "[ mcp_servers . \"paddock\" ]\ncommand = ‹\"old\"›«'/bin/p'» # why\nargs = ‹[\n  \"a\",\n]›«['-w']»\ntool_timeout_sec = 90\n\n[mcp_servers.paddock.env]\nA = '1'\n"},
	{"codex", "[mcp_servers.paddock] # mine\n‹url = 'u'\n›enabled = true«\ncommand = '/bin/p'\nargs = ['-w']»\n‹[mcp_servers.paddock.http_headers]\nA = '1'\nB = '2'\n›[other]\nA = 1\n"},
	{"codex", "[mcp_servers]\npaddock.command = '/bin/p'«\npaddock.args = ['-w']»\nother.command = 'x'\n"},
	{"codex", "[mcp_servers]\npaddock = {« args = ['-w'],» command = ‹'old'›«'/bin/p'»‹, url = 'u'› }\n"},
	{"codex", "mcp_servers = {« paddock.args = ['-w'], paddock.command = '/bin/p',» other = { command = 'x' } }\n"},
	{"codex", "[mcp_servers.paddock.env]\nA = '1'\n«\n[mcp_servers.paddock]\ncommand = '/bin/p'\nargs = ['-w']\n»"},
}

// without gives marked text less what one pair of marks encloses.
func without(marked, opening, closing string) string {
	for {
		before, rest, found := strings.Cut(marked, opening)
		if !found {
			return strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace(marked)
		}
		_, after, _ := strings.Cut(rest, closing)
		marked = before + after
	}
}

func TestMergeChangesOnlyTheEntry(t *testing.T) {
	for _, c := range merges {
		variants := []string{c.want, "\uFEFF" + c.want}
		if strings.Contains(without(c.want, "«", "»"), "\n") {
			variants = append(variants, strings.ReplaceAll(c.want, "\n", "\r\n"))
		}
		for _, marked := range variants {
			before, want := without(marked, "«", "»"), without(marked, "‹", "›")
			for _, content := range []string{before, want} {
				if got, err := hostNamed(c.host).Merge([]byte(content), commandLine, "/repo"); err != nil || string(got.Content) != want {
					t.Errorf("%s: %v\nfrom %q\n got %q\nwant %q", c.host, err, content, got.Content, want)
				}
			}
		}
	}
}

func TestOnlyAnEntryOfThisMachineMayNamePlaces(t *testing.T) {
	const env = `"env": {"HOME": "h", "JAVA_HOME": "${HOME}", "LEVEL": "1", "npm_config_registry": "https://example.test"}, "disabled": true`
	places := []string{"env.HOME", "env.JAVA_HOME", "env.npm_config_registry"}
	for _, c := range []struct {
		host, workspace string
		dropped         []string
	}{{"claude-code", ".", places}, {"claude-code", "/repo", nil}, {"windsurf", ".", nil}} {
		content := `{"mcpServers": {"paddock": {"command": "p", "args": ["--workspace", "` + c.workspace + `"], ` + env + `}}}`
		got, err := hostNamed(c.host).Merge([]byte(content), commandLine, "/repo")
		if err != nil || !slices.Equal(got.Dropped, c.dropped) || !slices.Contains(got.Kept, "env.LEVEL") || got.OffBy != "disabled" {
			t.Errorf("%+v: %+v, %v", c, got, err)
		}
	}
}

func TestMergeRefusals(t *testing.T) {
	for _, c := range []struct{ host, content, word, want string }{
		{"zed", "{\n\"a\": 1 \"b\": 2}", "", "line 2"},
		{"zed", `{"a": [`, "", "not valid JSON"},
		{"zed", `{"a":`, "", "not valid JSON"},
		{"zed", "[]", "", "not a JSON object"},
		{"zed", "{}\x00", "", "not_text"},
		{"zed", strings.Repeat("[", 1<<20), "", "too many brackets"},
		{"zed", `{"context_servers": []}`, "", "context_servers is not a table"},
		{"codex", "a = 1\nb = ", "", "line 2"},
		{"codex", "[[mcp_servers]]\n", "", "not a table"},
		{"codex", "[mcp_servers.paddock.command]\n", "", "cannot be edited"},
		{"codex", "", "/\xff", "not valid UTF-8"},
		{"gemini", "", "/src/$dir", "$dir"},
		{"vscode", "", "/src/${a}", "${a}"},
	} {
		if _, err := hostNamed(c.host).Merge([]byte(c.content), []string{"p", c.word}, "/repo"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %.40q: %v", c.host, c.content, err)
		}
	}
}

// Whatever Merge takes, a second merge finds the same command line there and changes nothing.
func FuzzMerge(f *testing.F) {
	for _, c := range merges {
		f.Add(without(c.want, "«", "»"), "C:\\it's \"é\"\n", uint8(slices.IndexFunc(All(), func(h Host) bool { return h.Name == c.host })))
	}
	f.Fuzz(func(t *testing.T, content, word string, choice uint8) {
		host, words := All()[int(choice)%len(All())], []string{"p", word}
		first, err := host.Merge([]byte(content), words, "/repo")
		if err != nil {
			return
		}
		second, err := host.Merge(first.Content, words, "/repo")
		if err != nil || string(second.Content) != string(first.Content) || !slices.Equal(second.Earlier, words) {
			t.Errorf("%q became %q, then %+v: %v", content, first.Content, second, err)
		}
	})
}
