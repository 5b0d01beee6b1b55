package servers

import (
	"path/filepath"
	"strconv"
	"strings"

	"paddock/internal/proc"
)

func rustServer() *Definition {
	options := Options{
		"cargo":       Options{"buildScripts": Options{"enable": false}},
		"procMacro":   Options{"enable": false},
		"checkOnSave": false,
		"diagnostics": Options{"disabled": []string{"proc-macro-disabled"}},
		"workspace":   Options{"symbol": Options{"search": Options{"kind": "all_symbols"}}},
	}
	return &Definition{
		Name: "rust", merges: true,
		languageIDs:      ids("rust", ".rs"),
		WorkspaceMarkers: []string{"Cargo.toml"},
		manifests:        []string{"Cargo.toml", "Cargo.lock"},
		LocalDependency:  "path",
		candidates: []Server{{
			Command: []string{"rust-analyzer"},
			Install: "install it with: rustup component add rust-analyzer rust-src",
			pass:    []string{"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUST_SRC_PATH"},
			fixed: []string{
				"CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0",
				// These win over a .cargo/config.toml that names a program of its own.
				"RUSTC=rustc", "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER=",
			},
			Risk:    "rust-analyzer runs programs that the workspace names in rust-toolchain.toml, rust-analyzer.toml or rust-project.json",
			Dialect: Dialect{options: options, settings: Options{"rust-analyzer": options}, configure: asIs, ReportsStatus: true, MissesEdits: true},
		}},
	}
}

func cppServer() *Definition {
	languageIDs := ids("cpp", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")
	languageIDs[".c"] = "c"
	return &Definition{
		Name: "cpp", merges: true,
		languageIDs: languageIDs,
		RootMarkers: []string{"compile_commands.json", "compile_flags.txt"},
		manifests:   []string{"compile_commands.json", "compile_flags.txt"},
		candidates: []Server{{
			// A .clangd file could load compiler plugins.
			Command: []string{"clangd", "--enable-config=false", "--log=error", "--limit-references=0"},
			Install: "install it with: apt install clangd, brew install llvm, or winget install LLVM.LLVM",
			Risk:    "clangd quotes any file that the source includes, denied files too",
			// Each open file costs a compile and a precompiled header.
			Dialect: Dialect{configure: configureClangd, OpensMentions: 24, MissesEdits: true, IndexesOnBuild: true},
		}},
	}
}

// configureClangd has a C project's headers read as C. With no compile_commands.json clangd reads
// them as C++, and then takes a function's declaration for another symbol than its definition.
func configureClangd(l Launch, plan *Plan) error {
	if len(l.files(".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")) == 0 {
		plan.Options = Options{"fallbackFlags": []string{"-xc"}}
	}
	// clangd refuses to rename in over 50 files. Before version 15 it also refuses the flag that lifts that.
	const flag = "--rename-file-limit"
	if versions := proc.ListInstalled(filepath.Join(proc.Launched(plan.Path), "..", "..", "lib", "clang")); len(versions) > 0 {
		first, _, _ := strings.Cut(versions[0], ".")
		if major, _ := strconv.Atoi(first); major >= 15 && !strings.Contains(strings.Join(plan.Start.Args, " "), flag) {
			plan.Start.Args = append(plan.Start.Args, flag+"=0")
		}
	}
	return nil
}
