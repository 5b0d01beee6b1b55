package servers

import "go.lsp.dev/protocol"

func luaServer() *Definition {
	return &Definition{
		Name:        "lua",
		languageIDs: ids("lua", ".lua"),
		RootMarkers: []string{".luarc.json", ".luarc.jsonc"},
		manifests:   []string{".luarc.json", ".luarc.jsonc"},
		candidates: []Server{{
			// It would write inside its installation. --preview has it answer textDocument/diagnostic.
			Command: []string{"lua-language-server", "--preview", "--logpath=~/.cache/lua-language-server/log", "--metapath=~/.cache/lua-language-server/meta"},
			Install: "install it with: brew install lua-language-server, or winget install LuaLS.lua-language-server",
			Risk:    "lua-language-server reads any folder that .luarc.json names, and may quote it",
			Dialect: Dialect{
				settings:  Options{"Lua": Options{"workspace": Options{"checkThirdParty": "Disable"}, "diagnostics": Options{"workspaceDelay": -1}}},
				configure: asIs, beside: []string{"bin", "main.lua", "debugger.lua", "script", "meta", "locale", "changelog.md"},
				BlocksUntilLoaded: true, Diagnostics: PullFlushes, MissesEdits: true, MissesRemovals: true, OpensMentions: MaxMentions, LineBreaks: "\r",
				Reserved: "and break do else elseif end false for function goto if in local nil not or repeat return then true until while",
			},
		}},
	}
}

func phpServer() *Definition {
	const paid = "that is a paid feature; the operator can give licenceKey in initialization_options under [lsp.php]"
	return &Definition{
		Name:             "php",
		languageIDs:      ids("php", ".php"),
		WorkspaceMarkers: []string{"composer.json"},
		manifests:        []string{"composer.json"},
		candidates: []Server{{
			Command: []string{"intelephense", "--stdio"},
			Install: "install it with: npm install -g intelephense",
			Risk:    "intelephense is closed source, so what it reads and runs is unknown",
			Dialect: Dialect{
				// An index from an earlier start may hold files that have since been denied.
				options: Options{"clearCache": true}, settings: Options{"intelephense": Options{"telemetry": Options{"enabled": false}}},
				configure: asIs, LoadedWhen: []string{"Indexing finished"}, Diagnostics: PushesUnversioned,
				MissesEdits: true, ParsesLazily: true, OpensMentions: 100, LineBreaks: "\r",
				Lacks: map[string]string{
					protocol.MethodTextDocumentRename: paid, protocol.MethodTextDocumentImplementation: paid, protocol.MethodTextDocumentTypeDefinition: paid,
				},
			},
		}},
	}
}

func bashServer() *Definition {
	return &Definition{
		Name:        "bash",
		languageIDs: ids("shellscript", ".sh", ".bash"),
		manifests:   []string{".shellcheckrc"},
		candidates: []Server{{
			Command: []string{"bash-language-server", "start"},
			Install: "install it with: npm install -g bash-language-server, and ShellCheck from the system's packages",
			Risk:    "bash-language-server quotes any file that a script sources, denied files too",
			Dialect: Dialect{
				configure: configureBash, BlocksUntilLoaded: true, OpensMentions: MaxMentions,
				MissesEdits: true, MissesRemovals: true, ImportsFromDisk: true,
				LoadedWhen: []string{"BackgroundAnalysis: Completed", "BackgroundAnalysis: stopped after", "BackgroundAnalysis: failed"},
				Reserved:   "case coproc do done elif else esac fi for function if in select then time until while",
			},
		}},
	}
}

// configureBash keeps a missing ShellCheck, which finds all of the server's diagnostics, from passing
// for a clean file.
func configureBash(l Launch, plan *Plan) error {
	shellcheck, found := l.Finder.Find("shellcheck")
	plan.Settings = Options{"bashIde": Options{"shellcheckPath": shellcheck}}
	if !found {
		plan.Uses = "no ShellCheck, and so gives no diagnostics"
		plan.Lacks = map[string]string{protocol.MethodTextDocumentDiagnostic: "it needs ShellCheck, which was not found"}
	}
	return nil
}
