package registry

import (
	"context"
	"strings"
)

// HookCommand runs one command of a script between the hooks of sh, whatever the command does.
func (c *Call) HookCommand(ctx context.Context, argv []string, dir string, run func() error) error {
	if len(c.registry.options.Hooks.List) == 0 {
		return run()
	}
	event := hookEvent{Tool: c.tool, Argv: argv, Cwd: dir}
	if err := c.beforeTool(ctx, event); err != nil {
		return err
	}
	err := run()
	c.afterTool(ctx, event, err)
	return err
}

// HookScript gives the script to run, once each shell_parse hook has seen what the one before it
// left. parse gives a script's commands, or refuses it.
func (c *Call) HookScript(ctx context.Context, script string, parse func(string) ([][]string, error)) (string, error) {
	for _, hook := range c.registry.options.Hooks.matching(ShellParse, c.tool) {
		commands, err := parse(script)
		if err != nil {
			return "", err
		}
		replacement, err := c.runHook(ctx, hook, hookEvent{Tool: c.tool, Script: script, Commands: commands})
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(replacement) != "" {
			script = replacement
		}
	}
	return script, nil
}
