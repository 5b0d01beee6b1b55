package lsp

import (
	"path"
	"slices"

	"paddock/internal/policy"
	"paddock/internal/workspace"
)

func rustServer() *definition {
	return &definition{
		name:             "rust",
		command:          []string{"rust-analyzer"},
		install:          "install it with: rustup component add rust-analyzer rust-src",
		languageIDs:      map[string]string{".rs": "rust"},
		workspaceMarkers: []string{"Cargo.toml"},
		manifests:        []string{"Cargo.toml", "Cargo.lock"},
		localDependency:  "path",
		pass:             []string{"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUST_SRC_PATH"},
		fixed: []string{
			"CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0",
			// These win over a .cargo/config.toml that names a program of its own.
			"RUSTC=rustc", "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER=",
		},
		risk:    "rust-analyzer runs programs that the workspace names in rust-toolchain.toml, rust-analyzer.toml or rust-project.json",
		dialect: dialect{configure: configureRustAnalyzer, reportsStatus: true, missesEdits: true},
	}
}

func configureRustAnalyzer(launch) (options, settings Options, err error) {
	options = Options{
		"cargo":       Options{"buildScripts": Options{"enable": false}},
		"procMacro":   Options{"enable": false},
		"checkOnSave": false,
		"diagnostics": Options{"disabled": []string{"proc-macro-disabled"}},
		"workspace":   Options{"symbol": Options{"search": Options{"kind": "all_symbols"}}},
	}
	return options, Options{"rust-analyzer": options}, nil
}

func cppServer() *definition {
	return &definition{
		name: "cpp",
		// A .clangd file could load compiler plugins.
		command: []string{"clangd", "--enable-config=false", "--log=error", "--limit-references=0", "--rename-file-limit=0"},
		install: "install clangd from LLVM or the system's packages",
		languageIDs: map[string]string{
			".c": "c", ".h": "cpp", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp", ".hxx": "cpp",
		},
		rootMarkers: []string{"compile_commands.json", "compile_flags.txt"},
		manifests:   []string{"compile_commands.json", "compile_flags.txt"},
		risk:        "clangd quotes any file that the source includes, denied files too",
		// Each open file costs a compile and a precompiled header.
		dialect: dialect{configure: configureClangd, opensMentions: 24, missesEdits: true, indexesOnBuild: true},
	}
}

// configureClangd has a C project's headers read as C. With no compile_commands.json clangd reads
// them as C++, and then takes a function's declaration for another symbol than its definition.
func configureClangd(l launch) (options, settings Options, err error) {
	if slices.ContainsFunc(l.entries, func(entry workspace.Entry) bool {
		name := entry.Path.String()
		return policy.Within(l.root, name) && slices.Contains([]string{".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}, path.Ext(name))
	}) {
		return nil, nil, nil
	}
	return Options{"fallbackFlags": []string{"-xc"}}, nil, nil
}
