package remedy

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEachMachineGetsItsOwnRemedy(t *testing.T) {
	const docker = "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	const step = "\n- name: Allow user namespaces\n  run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n"
	for _, c := range []struct {
		name               string
		machine            Machine
		short, steps, lack string
	}{
		{"Ubuntu 24.04", Machine{AppArmor: true}, "AppArmor", "\nprofile paddock \"/opt/my tools/paddock\" flags=(unconfined) {\n  userns,\n}\nPROFILE\nsudo apparmor_parser -r /etc/apparmor.d/paddock\n", "sysctl"},
		{"Docker", Machine{Container: true}, docker, "\n" + docker + "\n", "apparmor_parser"},
		{"Docker on Ubuntu 24.04", Machine{Container: true, AppArmor: true}, "apparmor=paddock-container", "\nprofile paddock-container flags=(unconfined) {", "apparmor=unconfined"},
		{"Actions", Machine{Actions: true, AppArmor: true}, "step", step, "apparmor_parser"},
		{"a job's container", Machine{Actions: true, Container: true}, docker, "\noptions: " + docker + "\n", "runArgs"},
		{"a job's container on Ubuntu 24.04", Machine{Actions: true, Container: true, AppArmor: true}, "outside a container", step, "security-opt"},
		{"older Debian", Machine{CloneOff: true}, "userns_clone=1", "\nsudo sysctl -w kernel.unprivileged_userns_clone=1\n", "AppArmor"},
		{"no namespaces at all", Machine{NoNamespaces: true, AppArmor: true, Container: true}, "max_user_namespaces", "\nsudo sysctl -w user.max_user_namespaces=", "security-opt"},
	} {
		c.machine.OS, c.machine.Executable = "linux", "/opt/my tools/paddock"
		got := c.machine.ForNamespaces()
		if !strings.Contains(got.Short, c.short) || strings.Contains(got.Short, "\n") || !strings.Contains(got.Steps, c.steps) || strings.Contains(got.Steps, c.lack) {
			t.Errorf("%s: %s\n%s", c.name, got.Short, got.Steps)
		}
	}
	for _, unknown := range []Remedy{Machine{OS: "linux"}.ForNamespaces(), Machine{OS: "darwin", Container: true}.ForNamespaces(), Machine{OS: "darwin"}.ForSystem()} {
		if unknown != (Remedy{}) {
			t.Errorf("a guess: %+v", unknown)
		}
	}
	for want, machine := range map[string]Machine{
		"host-config claude-desktop --wsl": {OS: "windows"}, "wsl --set-version Debian 2": {OS: "linux", Distribution: "Debian"}, "lsm=landlock": {OS: "linux"},
	} {
		if got := machine.ForSystem(); !strings.Contains(got.Steps, want) {
			t.Errorf("%+v: %s", machine, got.Steps)
		}
	}
}

func TestTheLineForDevContainersIsJSON(t *testing.T) {
	_, line, _ := strings.Cut(Machine{OS: "linux", Container: true}.ForNamespaces().Steps, "devcontainer.json:\n\n")
	line, _, _ = strings.Cut(line, "\n")
	var file struct{ RunArgs []string }
	if err := json.Unmarshal([]byte("{"+line+"}"), &file); err != nil || len(file.RunArgs) != 3 || file.RunArgs[2] != "--security-opt=systempaths=unconfined" {
		t.Errorf("%s: %q, %v", line, file.RunArgs, err)
	}
}

// apparmor_parser 3.0.8 reads each of these as the path and nothing else, by its -D rule-exprs.
func TestAnAppArmorPatternMatchesOnlyItsPath(t *testing.T) {
	for path, want := range map[string]string{
		"/home/a b/paddock": `"/home/a b/paddock"`,
		"/a/**/[x]?/{b,c}":  `"/a/\*\*/\[x\]\?/\{b,c\}"`,
		`/a"\/@{HOME}`:      `"/a\"\\/@\{HOME\}"`,
		"/é\nPROFILE\n":     `"/\xc3\xa9\x0aPROFILE\x0a"`,
	} {
		if got := quoteForAppArmor(path); got != want {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}
