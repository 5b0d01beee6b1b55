// Package remedy says how the operator can get a sandbox on a machine that has none. It only reads the
// machine's settings, and words the change.
package remedy

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// Remedy is one change to the machine. It is zero if none is known.
type Remedy struct {
	// Short goes into errors, and follows "the operator can".
	Short string
	// Steps are for doctor. Each block of commands or settings is ready to paste.
	Steps string
}

// Machine is what decides the remedy.
type Machine struct {
	OS, Executable string
	// Distribution is its name in WSL, if that is where it runs.
	Distribution string
	Container    bool
	Actions      bool
	// The sysctls that refuse user namespaces.
	AppArmor, CloneOff, NoNamespaces bool
}

// ThisMachine looks at the one that Paddock runs on.
func ThisMachine() Machine {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	sysctlIs := func(name, value string) bool {
		content, _ := os.ReadFile("/proc/sys/" + name) // most kernels lack some of them
		return strings.TrimSpace(string(content)) == value
	}
	executable, _ := os.Executable() // Linux always knows it, and resolves its links as AppArmor does
	return Machine{
		OS: runtime.GOOS, Executable: executable, Distribution: os.Getenv("WSL_DISTRO_NAME"),
		Container:    exists("/.dockerenv") || exists("/run/.containerenv") || os.Getenv("container") != "" || os.Getenv("KUBERNETES_SERVICE_HOST") != "",
		Actions:      os.Getenv("GITHUB_ACTIONS") == "true",
		AppArmor:     sysctlIs("kernel/apparmor_restrict_unprivileged_userns", "1"),
		CloneOff:     sysctlIs("kernel/unprivileged_userns_clone", "0"),
		NoNamespaces: sysctlIs("user/max_user_namespaces", "0"),
	}
}

// Sysctl names the setting that refuses user namespaces, with its value, or is "".
func (m Machine) Sysctl() string {
	switch {
	case m.NoNamespaces:
		return "user.max_user_namespaces is 0"
	case m.CloneOff:
		return "kernel.unprivileged_userns_clone is 0"
	case m.AppArmor:
		return "kernel.apparmor_restrict_unprivileged_userns is 1"
	}
	return ""
}

// ForSystem is the remedy where the system lacks the mechanism.
func (m Machine) ForSystem() Remedy {
	switch {
	case m.OS == "windows":
		return Remedy{"run Paddock's Linux binary under WSL 2", "Windows has no sandbox, but WSL 2 does. Install it:\n\nwsl --install\n\n" +
			"Put Paddock's Linux binary and the repository in the distribution, and print the host's entry there:\n\n" +
			"paddock host-config claude-desktop --wsl --workspace ~/app --allow-run\n"}
	case m.OS != "linux":
		return Remedy{}
	case m.Distribution != "":
		return Remedy{"update WSL, and use its version 2", "In Windows, run:\n\nwsl --update\nwsl --set-version " + m.Distribution + " 2\nwsl --shutdown\n"}
	}
	return Remedy{"boot a kernel that has Landlock", "Landlock must be among the security modules that this prints, on the host if this is a container:\n\n" +
		"cat /sys/kernel/security/lsm\n\nIf it is not, boot Linux 5.13 or later with lsm=landlock,LIST on its command line, where LIST is what was printed.\n"}
}

// ForNamespaces is the remedy where user namespaces are refused, or mounts in them.
func (m Machine) ForNamespaces() Remedy {
	switch {
	case m.OS != "linux":
		return Remedy{}
	case m.NoNamespaces:
		return m.setSysctl("user.max_user_namespaces=15000")
	case m.CloneOff:
		return m.setSysctl("kernel.unprivileged_userns_clone=1")
	case m.Container:
		return m.openContainer()
	case m.AppArmor && m.Actions: // a runner is thrown away, and the executable's path may differ each time
		return m.setSysctl("kernel.apparmor_restrict_unprivileged_userns=0")
	case m.AppArmor:
		return Remedy{
			"load an AppArmor profile that lets Paddock make user namespaces",
			"This lets the program at Paddock's path, and what it starts, make user namespaces:\n\n" +
				loadProfile("paddock", " "+quoteForAppArmor(m.Executable)) + "\nRun it again if you move Paddock. Then restart the host that starts Paddock.\n",
		}
	}
	return Remedy{}
}

func (m Machine) setSysctl(setting string) Remedy {
	command := "sudo sysctl -w " + setting
	if m.Actions && !m.Container {
		return Remedy{"add a step to the workflow that runs `" + command + "`",
			"Add this step before the one that starts Paddock:\n\n- name: Allow user namespaces\n  run: " + command + "\n"}
	}
	return Remedy{"set the sysctl " + setting, "Run this, on the host if this is a container. The second line keeps it over a restart:\n\n" +
		command + "\necho " + setting + " | sudo tee /etc/sysctl.d/60-paddock.conf\n"}
}

// openContainer lifts the three defaults of Docker that are in the way. Its seccomp profile refuses
// user namespaces, its AppArmor profile refuses mounts, and the kernel mounts no new /proc while parts
// of the old one are masked.
func (m Machine) openContainer() Remedy {
	profile, steps := "unconfined", ""
	// Such a host refuses user namespaces to what is unconfined, so the container needs a profile.
	if m.AppArmor {
		profile = "paddock-container"
		steps = "On the container's host, run:\n\n" + loadProfile(profile, "") + "\n"
	}
	options := []string{"seccomp=unconfined", "apparmor=" + profile, "systempaths=unconfined"}
	flags := "--security-opt " + strings.Join(options, " --security-opt ")
	switch {
	case m.Actions && m.AppArmor: // no step of the job runs on the host before its container starts
		return Remedy{"run the job outside a container", "Remove `container:` from the job.\n" + Machine{OS: m.OS, Actions: true, AppArmor: true}.ForNamespaces().Steps}
	case m.Actions:
		steps += "Add this under the job's `container:`\n\noptions: " + flags + "\n"
	default:
		steps += "Give `docker run` these options:\n\n" + flags + "\n\nOr in devcontainer.json:\n\n" +
			`"runArgs": ["--security-opt=` + strings.Join(options, `", "--security-opt=`) + `"]` + "\n\nOr for a Compose service:\n\n" +
			`security_opt: ["` + strings.Join(options, `", "`) + `"]` + "\n"
	}
	return Remedy{"start the container with " + flags,
		steps + "\nThey weaken the container's own walls, and root in it can then change the host's kernel settings. Run it as another user, without sudo.\n"}
}

// loadProfile gives the commands that install a profile which confines nothing and grants user
// namespaces, in the form of those that Ubuntu 24.04 ships for browsers and container tools.
func loadProfile(name, attachment string) string {
	return fmt.Sprintf(`sudo tee /etc/apparmor.d/%[1]s >/dev/null <<'PROFILE'
abi <abi/4.0>,
include <tunables/global>
profile %[1]s%[2]s flags=(unconfined) {
  userns,
}
PROFILE
sudo apparmor_parser -r /etc/apparmor.d/%[1]s
`, name, attachment)
}

// quoteForAppArmor gives the pattern that matches one path. See "Globbing" in apparmor.d(5).
func quoteForAppArmor(path string) string {
	var out strings.Builder
	for _, c := range []byte(path) {
		switch {
		case strings.IndexByte(`\"*?[]{}`, c) >= 0:
			out.WriteString(`\` + string(c))
		case c < ' ' || c > '~':
			fmt.Fprintf(&out, `\x%02x`, c)
		default:
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}
