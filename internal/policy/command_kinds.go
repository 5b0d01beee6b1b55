package policy

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/text"
)

// kind is what a command does, from harmless to grave.
type kind uint8

const (
	inspect kind = iota
	development
	network
	inline // runs code that stands in its arguments
	unknown
	opaque // the operator's allow list does not lift it
	destructive
)

func (k kind) category() string {
	return [...]string{"inspect", "development", "network", "development", "unknown", "unknown", "destructive"}[k]
}

// needs gives the first mode that runs the kind.
func (k kind) needs() string {
	return [...]string{CommandsSafe, CommandsSafe, CommandsTrusted, CommandsTrusted, CommandsFull, CommandsFull, CommandsFull}[k]
}

const (
	inspectors = `ls cat head tail wc grep egrep fgrep rg fd find file stat du df tree pwd echo printf true false test [ which date uname
		id whoami hostname printenv env basename dirname realpath readlink sort uniq cut tr nl tac seq comm paste diff cmp jq yq od xxd
		hexdump strings base64 md5sum sha1sum sha256sum shasum ps sleep nproc timeout nice nohup time stdbuf setsid xargs command exec busybox`
	developers = `go gofmt gofumpt goimports golangci-lint staticcheck govulncheck gotestsum
		node npm npx pnpm yarn bun bunx deno tsc tsx ts-node jest vitest mocha ava tap eslint prettier biome vite webpack esbuild next
		turbo nx playwright python pytest tox nox ruff mypy pyright black isort flake8 pylint coverage pip uv poetry pipenv pdm hatch
		cargo rustc rustfmt make gmake cmake ctest ninja meson bazel just task gcc g++ cc c++ clang clang++ clang-format clang-tidy
		java javac mvn mvnw gradle gradlew kotlinc sbt dotnet swift xcodebuild ruby rake rspec rubocop bundle gem rails
		php phpunit composer perl prove mix dart flutter zig protoc buf shellcheck shfmt git
		mkdir rmdir touch cp mv rm ln chmod sed tee patch tar gzip gunzip zip unzip dd`
	networkers = `curl wget ssh scp sftp rsync nc ncat netcat socat telnet ftp ping dig nslookup gh glab uvx pipx rustup corepack
		apt apt-get apk dnf yum brew conda mamba micromamba`
	interpreters = `sh bash dash zsh ksh ash fish csh tcsh pwsh powershell cmd awk gawk mawk eval osascript`
	wreckers     = `fdisk sfdisk parted wipefs shred blkdiscard diskutil mkswap mount umount shutdown reboot halt poweroff sudo su doas`

	packageManagerValues = "--prefix -C --dir --cwd -w --workspace --filter -F"
)

// fetchingVerbs are the sub-commands that install packages or talk to a server.
func fetchingVerbs(name string) string {
	switch name {
	case "go":
		return "get install"
	case "npm", "pnpm", "yarn", "bun", "deno":
		return "install i ci add update up upgrade publish login audit dlx create"
	case "pip", "uv", "poetry", "pipenv", "pdm":
		return "install download add sync lock update publish pip tool"
	case "cargo":
		return "install add fetch update vendor publish login"
	case "bundle", "gem", "composer", "dotnet", "mix":
		return "install update add require restore push deps.get"
	}
	return ""
}

var versionSuffix = text.LazyPattern(`^(python|pip|gcc|g\+\+|clang|clang\+\+)-?[0-9.]+$`)

// programName is what the rules call a program, however it is spelt.
func programName(word string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/")))
	if extension := path.Ext(name); among(extension, ".exe .cmd .bat .com") {
		name = strings.TrimSuffix(name, extension)
	}
	return versionSuffix().ReplaceAllString(name, "$1")
}

func classify(argv []string) (kind, string) {
	name, args := programName(argv[0]), argv[1:]
	if why := destruction(name, args); why != "" {
		return destructive, why
	}
	verb, rest := subcommand(args, packageManagerValues)
	inProject := strings.ContainsAny(argv[0], `/\`) && !path.IsAbs(argv[0]) && !strings.Contains(argv[0], ":")
	switch {
	case name == "env" && slices.ContainsFunc(args, setsReserved):
		return opaque, "sets a loader or PATH variable, or splits a string"
	case among(name, interpreters):
		return inline, "is a shell or an inline interpreter"
	case hasInlineCode(name, args):
		return inline, "runs inline code"
	case among(name, networkers):
		return network, "uses the network"
	case name == "git":
		return classifyGit(args)
	case among(verb, fetchingVerbs(name)), verb == "" && among(name, "yarn bundle") && len(args) == 0,
		name == "go" && verb == "mod" && slices.Contains(rest, "download"):
		return network, "installs packages or uses the network"
	case among(name, developers), name == "find" && slices.Contains(args, "-delete"):
		return development, "is a development tool"
	case among(name, inspectors) && !inProject:
		return inspect, "only inspects"
	}
	return unknown, "is not a known program"
}

func setsReserved(arg string) bool {
	name, _, assigns := strings.Cut(arg, "=")
	return assigns && ReservedVariable(name) || strings.HasPrefix(arg, "-S") || strings.HasPrefix(arg, "--split")
}

func hasInlineCode(name string, args []string) bool {
	leading := func(valued string) []string { return args[:len(args)-len(afterOptions(args, valued))] }
	switch name {
	case "python":
		module, _ := pythonModule(args)
		return module == "" && hasOption(leading("-W -X"), "c", "") || module == "timeit"
	case "node", "bun", "tsx", "ts-node":
		return hasOption(leading("-r --require --import --loader --input-type -C --conditions"), "ep", "--eval --print")
	case "ruby", "perl":
		return hasOption(slices.DeleteFunc(slices.Clone(leading("-I -r")), func(arg string) bool {
			return len(arg) > 2 && among(arg[:2], "-I -M -r") // the rest is a name, as in -Itest
		}), "eE", "")
	case "php":
		return hasOption(leading("-d -c"), "r", "")
	case "deno":
		return len(args) > 0 && args[0] == "eval"
	case "npx":
		return hasOption(leading("-p --package"), "c", "--call")
	case "npm", "pnpm":
		return slices.Contains(args, "exec") && hasOption(args, "c", "--call --shell-mode")
	}
	return false
}

// pythonModule gives what follows -m, unless a script or -c comes first.
func pythonModule(args []string) (module string, rest []string) {
	for i, arg := range args {
		switch {
		case arg == "-m" && i+1 < len(args):
			return args[i+1], args[i+2:]
		case strings.HasPrefix(arg, "-m"):
			return arg[2:], args[i+1:]
		case hasOption(args[i:i+1], "c", ""), !strings.HasPrefix(arg, "-") && (i == 0 || !among(args[i-1], "-W -X")):
			return "", nil
		}
	}
	return "", nil
}

// hasOption looks before any "--" for one of the letters, alone or bundled, or for a long option,
// which may be abbreviated.
func hasOption(args []string, letters, long string) bool {
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return false
		case strings.HasPrefix(arg, "--"):
			if strings.Contains(" "+long, " "+name) && len(name) > 2 {
				return true
			}
		case strings.HasPrefix(arg, "-") && strings.ContainsAny(name, letters):
			return true
		}
	}
	return false
}

func destruction(name string, args []string) string {
	switch {
	case among(name, wreckers), strings.HasPrefix(name, "mkfs"):
		return "acts on devices or on the whole system"
	case name == "rm" && hasOption(args, "rR", "--recursive") && hasOption(args, "f", "--force"):
		return "is a recursive force delete"
	case among(name, "rm chmod chown") && hasOption(args, "rR", "--recursive") && slices.ContainsFunc(args, isEverything):
		return "acts on a whole tree"
	case among(name, "dd tee cp") && slices.ContainsFunc(args, func(arg string) bool { return isDisk(strings.TrimPrefix(arg, "of=")) }):
		return "writes to a device"
	}
	return ""
}

func isEverything(arg string) bool { return among(path.Clean(arg), "/ /* ~ . .. *") && arg != "" }

func isDisk(name string) bool {
	device, inDev := strings.CutPrefix(path.Clean(name), "/dev/")
	top, _, _ := strings.Cut(device, "/")
	return inDev && !among(top, "null zero random urandom stdin stdout stderr tty fd shm tcp udp")
}

func classifyGit(args []string) (kind, string) {
	verb, rest := subcommand(args, "-C -c --git-dir --work-tree --namespace --config-env")
	forced := hasOption(rest, "f", "--force --force-with-lease")
	refspec := slices.ContainsFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, "+") || strings.HasPrefix(arg, ":") })
	switch {
	case verb == "push" && (forced || refspec || hasOption(rest, "d", "--delete --mirror --prune")):
		return destructive, "force-pushes or deletes on a remote"
	case verb == "reset" && hasOption(rest, "", "--hard"):
		return destructive, "does a hard reset"
	case among(verb, "clean checkout switch") && forced, verb == "filter-branch", verb == "branch" && hasOption(rest, "D", ""),
		verb == "stash" && slices.Contains(rest, "clear"):
		return destructive, "discards work"
	case slices.ContainsFunc(args[:len(args)-len(rest)], func(arg string) bool { return arg == "-c" || strings.HasPrefix(arg, "--config-env") }):
		return inline, "is given settings, which can run inline code"
	case among(verb, "fetch pull push clone ls-remote submodule"):
		return network, "uses the network"
	case verb == "" || among(verb, "status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base"):
		return inspect, "only inspects"
	}
	return development, "is a development tool"
}
