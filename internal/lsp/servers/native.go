package servers

import (
	"path"
	"slices"

	"paddock/internal/policy"
	"paddock/internal/workspace"
)

func rustServer() *Definition {
	return &Definition{
		Name:             "rust",
		Command:          []string{"rust-analyzer"},
		Install:          "install it with: rustup component add rust-analyzer rust-src",
		languageIDs:      map[string]string{".rs": "rust"},
		WorkspaceMarkers: []string{"Cargo.toml"},
		manifests:        []string{"Cargo.toml", "Cargo.lock"},
		LocalDependency:  "path",
		pass:             []string{"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUST_SRC_PATH"},
		fixed: []string{
			"CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0",
			// These win over a .cargo/config.toml that names a program of its own.
			"RUSTC=rustc", "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER=",
		},
		Risk:    "rust-analyzer runs programs that the workspace names in rust-toolchain.toml, rust-analyzer.toml or rust-project.json",
		Dialect: Dialect{configure: configureRustAnalyzer, ReportsStatus: true, MissesEdits: true},
	}
}

func configureRustAnalyzer(Launch) (options, settings Options, err error) {
	options = Options{
		"cargo":       Options{"buildScripts": Options{"enable": false}},
		"procMacro":   Options{"enable": false},
		"checkOnSave": false,
		"diagnostics": Options{"disabled": []string{"proc-macro-disabled"}},
		"workspace":   Options{"symbol": Options{"search": Options{"kind": "all_symbols"}}},
	}
	return options, Options{"rust-analyzer": options}, nil
}

func cppServer() *Definition {
	return &Definition{
		Name: "cpp",
		// A .clangd file could load compiler plugins.
		Command: []string{"clangd", "--enable-config=false", "--log=error", "--limit-references=0", "--rename-file-limit=0"},
		Install: "install clangd from LLVM or the system's packages",
		languageIDs: map[string]string{
			".c": "c", ".h": "cpp", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp", ".hxx": "cpp",
		},
		RootMarkers: []string{"compile_commands.json", "compile_flags.txt"},
		manifests:   []string{"compile_commands.json", "compile_flags.txt"},
		Risk:        "clangd quotes any file that the source includes, denied files too",
		// Each open file costs a compile and a precompiled header.
		Dialect: Dialect{configure: configureClangd, OpensMentions: 24, MissesEdits: true, IndexesOnBuild: true},
	}
}

// configureClangd has a C project's headers read as C. With no compile_commands.json clangd reads
// them as C++, and then takes a function's declaration for another symbol than its definition.
func configureClangd(l Launch) (options, settings Options, err error) {
	if slices.ContainsFunc(l.Entries, func(entry workspace.Entry) bool {
		name := entry.Path.String()
		return policy.Within(l.Root, name) && slices.Contains([]string{".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}, path.Ext(name))
	}) {
		return nil, nil, nil
	}
	return Options{"fallbackFlags": []string{"-xc"}}, nil, nil
}
