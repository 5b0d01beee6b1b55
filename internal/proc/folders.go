package proc

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// installFolders lists where installers put programs. A pattern whose variable is unset is dropped,
// and a * stands for a version, newest first.
func installFolders(getenv func(string) string) []string {
	patterns := []string{
		"$GOBIN", "$GOPATH/bin", "$GOROOT/bin", "$CARGO_HOME/bin", "$PNPM_HOME", "$PNPM_HOME/bin", "$NVM_BIN",
		"$BUN_INSTALL/bin", "$VOLTA_HOME/bin", "$UV_TOOL_BIN_DIR", "$PIPX_BIN_DIR", "$XDG_BIN_HOME",
		"$HOME/go/bin", "$HOME/.cargo/bin", "$HOME/.local/bin", "$HOME/.bun/bin", "$HOME/.dotnet/tools",
	}
	if runtime.GOOS == "windows" {
		patterns = append(patterns,
			"$APPDATA/npm", "$LOCALAPPDATA/pnpm", "$LOCALAPPDATA/pnpm/bin", "$LOCALAPPDATA/Yarn/bin", "$LOCALAPPDATA/Volta/bin",
			"$LOCALAPPDATA/Microsoft/WinGet/Links", "$HOME/scoop/shims",
			"$ProgramFiles/Go/bin", "$ProgramFiles/nodejs", "$ProgramFiles/LLVM/bin", "$ProgramFiles/Git/cmd",
			"$LOCALAPPDATA/Programs/Python/*/Scripts", "$LOCALAPPDATA/Programs/Python/*", "$SystemRoot/System32")
	} else {
		patterns = append(patterns,
			"$HOME/.npm-global/bin", "$HOME/.local/share/pnpm", "$HOME/.local/share/pnpm/bin", "$HOME/Library/pnpm", "$HOME/Library/pnpm/bin",
			"$HOME/.yarn/bin", "$HOME/.config/yarn/global/node_modules/.bin", "$HOME/.volta/bin", "$HOME/.ghcup/bin",
			"$HOME/.nvm/versions/node/*/bin", "$HOME/.local/share/fnm/aliases/default/bin",
			"$HOME/.local/share/mise/installs/go/*/bin", "$HOME/.local/share/mise/installs/node/*/bin",
			"$HOME/.asdf/installs/golang/*/go/bin", "$HOME/.asdf/installs/golang/*/bin", "$HOME/.asdf/installs/nodejs/*/bin",
			"$HOME/.nix-profile/bin", "$HOME/.local/share/nvim/mason/bin",
			"/opt/homebrew/bin", "/opt/homebrew/opt/llvm/bin", "/home/linuxbrew/.linuxbrew/bin",
			"/usr/local/go/bin", "/usr/local/bin", "/usr/bin", "/bin", "/snap/bin")
	}
	var folders []string
	for _, pattern := range patterns {
		set := true
		expand := func(part string) string {
			return filepath.FromSlash(os.Expand(part, func(name string) string {
				if name == "HOME" && runtime.GOOS == "windows" {
					name = "USERPROFILE"
				}
				value, _, _ := strings.Cut(getenv(name), string(filepath.ListSeparator))
				set = set && value != ""
				return value
			}))
		}
		above, below, versioned := strings.Cut(pattern, "*")
		above = expand(above)
		switch {
		case !set:
		case versioned:
			for _, version := range ListInstalled(above) {
				folders = append(folders, filepath.Join(above, version, below))
			}
		default:
			folders = append(folders, above)
		}
	}
	return folders
}

// ListInstalled gives the names in a folder of installed programs, newest version first.
func ListInstalled(folder string) []string {
	entries, _ := os.ReadDir(folder)
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Name()
	}
	slices.SortStableFunc(versions, func(a, b string) int { return slices.Compare(numbersIn(b), numbersIn(a)) })
	return versions
}

func numbersIn(version string) []int {
	var numbers []int
	for digits := range strings.FieldsFuncSeq(version, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}
