package servers

import "strings"

// documentedServers are the rows that no test runs. Most of these servers run the project's build,
// and none is known not to, so all start only in the sandbox.
func documentedServers() []*Definition {
	rows := []struct {
		name, extensions, markers, command, install string
		Dialect
		manifests []string
	}{
		{name: "clojure", extensions: ".clj .cljs .cljc", markers: "deps.edn project.clj shadow-cljs.edn bb.edn", command: "clojure-lsp", install: "brew install clojure-lsp/brew/clojure-lsp-native"},
		{name: "csharp", extensions: ".cs", command: "csharp-ls", install: "dotnet tool install --global csharp-ls"},
		{name: "dart", extensions: ".dart", markers: "pubspec.yaml", command: "dart language-server --client-id paddock", install: "brew install dart-lang/dart/dart",
			Dialect: Dialect{beside: []string{"version"}, packages: []string{".pub-cache/hosted", ".pub-cache/git"}}},
		// Its launcher runs Mix.install at each start, which may need the network.
		{name: "elixir", extensions: ".ex .exs", markers: "mix.exs", command: "elixir-ls", install: "brew install elixir-ls"},
		{name: "erlang", extensions: ".erl .hrl", markers: "rebar.config erlang.mk", command: "elp server", install: "brew install erlang-language-platform"},
		{name: "fsharp", extensions: ".fs .fsi .fsx", command: "fsautocomplete", install: "dotnet tool install --global fsautocomplete", Dialect: Dialect{options: Options{"AutomaticWorkspaceInit": true}}},
		{name: "haskell", extensions: ".hs .lhs", markers: "hie.yaml stack.yaml cabal.project package.yaml", command: "haskell-language-server-wrapper --lsp", install: "ghcup install hls"},
		{name: "nix", extensions: ".nix", markers: "flake.nix", command: "nixd", install: "nix profile install nixpkgs#nixd"},
		{name: "ocaml", extensions: ".ml .mli", markers: "dune-project dune-workspace", command: "ocamllsp", install: "opam install ocaml-lsp-server"},
		{name: "perl", extensions: ".pl .pm", command: "perlnavigator --stdio", install: "npm install -g perlnavigator-server"},
		{name: "r", extensions: ".r", markers: "DESCRIPTION", command: "R --no-echo -e languageserver::run()", install: `R -e 'install.packages("languageserver")'`},
		// ruby-lsp must write a bundle into the project, which is read-only to a server. By default
		// solargraph neither publishes diagnostics nor formats.
		{name: "ruby", extensions: ".rb .rake", markers: "Gemfile", command: "solargraph stdio", install: "gem install solargraph",
			Dialect: Dialect{options: Options{"diagnostics": true, "formatting": true}}},
		{name: "scala", extensions: ".scala", markers: "build.sbt build.sc build.mill", command: "metals", install: "cs install metals"},
		{name: "swift", extensions: ".swift", markers: "Package.swift", command: "sourcekit-lsp", install: "Xcode or a Swift toolchain"},
		// terraform-ls must hear of no other files (its docs/language-clients.md, "Watched Files").
		{name: "terraform", extensions: ".tf", manifests: []string{"*.tfvars"}, command: "terraform-ls serve", install: "brew install hashicorp/tap/terraform-ls"},
		{name: "zig", extensions: ".zig", markers: "build.zig", command: "zls", install: "brew install zls"},
	}
	definitions := make([]*Definition, len(rows))
	for i, row := range rows {
		command := strings.Fields(row.command)
		// Nothing says when these have indexed a file, so those that matter are opened.
		row.MissesEdits, row.OpensMentions = true, 24
		definitions[i] = &Definition{
			Name: row.name, languageIDs: ids(row.name, strings.Fields(row.extensions)...), WorkspaceMarkers: strings.Fields(row.markers), manifests: row.manifests,
			candidates: []Server{{
				Command: command, Install: "install it with: " + row.install, pass: []string{"DOTNET_ROOT", "JAVA_HOME"},
				Risk: command[0] + " may run the project's code", NotRun: true, Dialect: row.Dialect,
			}},
		}
	}
	return definitions
}
