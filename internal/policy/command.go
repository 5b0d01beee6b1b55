package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// The modes of [commands], from closed to open.
const (
	CommandsOff     = "off"
	CommandsSafe    = "safe"
	CommandsTrusted = "trusted"
	CommandsFull    = "full"
	// CommandsSandboxed is what --allow-run gives where the operator has chosen no mode. The sandbox is
	// the boundary, so all runs but what is denied or destructive.
	CommandsSandboxed = "sandboxed"
)

// CommandConfig is the operator's [commands] table.
type CommandConfig struct {
	Mode          string   `toml:"mode"`
	Allow         []string `toml:"allow"`
	Deny          []string `toml:"deny"`
	AllowPatterns []string `toml:"allow_patterns"`
	DenyPatterns  []string `toml:"deny_patterns"`
	Network       bool     `toml:"network"`
}

// On reports whether any command may run.
func (c CommandConfig) On() bool { return c.Mode != "" && c.Mode != CommandsOff }

// Sandboxed reports whether a client may choose any program, and any variable that it runs with.
func (c CommandConfig) Sandboxed() bool { return c.Mode == CommandsSandboxed }

// Validate says what is wrong with the table, and under which key.
func (c CommandConfig) Validate() (key string, err error) {
	if !slices.Contains([]string{"", CommandsOff, CommandsSafe, CommandsTrusted, CommandsFull}, c.Mode) {
		return "mode", fmt.Errorf(`must be "off", "safe", "trusted" or "full", not %q`, c.Mode)
	}
	for i, names := range [][]string{c.Allow, c.Deny} {
		key := [...]string{"allow", "deny"}[i]
		for _, name := range names {
			if name == "" || strings.Contains(name, " ") && !strings.ContainsAny(name, `/\`) {
				return key, fmt.Errorf("lists programs, and %q is not one; %s_patterns can match arguments", name, key)
			}
		}
	}
	for i, patterns := range [][]string{c.AllowPatterns, c.DenyPatterns} {
		for _, pattern := range patterns {
			if _, err := regexp.Compile(pattern); err != nil {
				return [...]string{"allow_patterns", "deny_patterns"}[i], fmt.Errorf("has a bad pattern: %w", err)
			}
		}
	}
	return "", nil
}

// The verdicts on a command.
const (
	Allow     = "allow"
	Warn      = "warn"      // it runs, and can do more than its name says
	Dangerous = "dangerous" // it is destructive, and runs only where the operator has said so
	Block     = "block"
)

// CommandVerdict is the decision on an argv.
type CommandVerdict struct {
	Verdict  string
	Runs     bool
	Category string
	Rule     string
}

// Commands checks command lines. It catches mistakes and states the operator's intent, and is no
// boundary: any test can start any program.
type Commands struct {
	config      CommandConfig
	allow, deny []*regexp.Regexp
}

// NewCommands compiles a table that has been validated.
func NewCommands(config CommandConfig) *Commands {
	compile := func(patterns []string) (compiled []*regexp.Regexp) {
		for _, pattern := range patterns {
			compiled = append(compiled, regexp.MustCompile(pattern))
		}
		return compiled
	}
	return &Commands{config, compile(config.AllowPatterns), compile(config.DenyPatterns)}
}

// Check gives the verdict on a non-empty argv, and on the commands that it would start in turn.
func (c *Commands) Check(argv []string) CommandVerdict {
	steps := stepsOf(argv)
	// gravest is the step that needs most, among those that the operator has not allowed outright.
	gravest, allowedBy := step{}, ""
	for _, s := range steps {
		if rule := c.denial(s.argv); rule != "" {
			return CommandVerdict{Verdict: Block, Category: s.kind.category(), Rule: rule}
		}
	}
	worst := slices.MaxFunc(steps, func(a, b step) int { return int(a.kind) - int(b.kind) })
	if !c.config.On() {
		return CommandVerdict{Verdict: Block, Category: worst.kind.category(), Rule: `[commands] mode is "off"`}
	}
	for _, s := range steps {
		if rule := c.allowance(s.argv); rule != "" && s.kind != opaque {
			allowedBy = rule
		} else if gravest.argv == nil || s.kind > gravest.kind {
			gravest = s
		}
	}
	verdict := CommandVerdict{Runs: true, Category: worst.kind.category(), Rule: allowedBy}
	if needs := gravest.kind.needs(); allowedBy == "" || needs != CommandsSafe {
		verdict.Runs = needs == CommandsSafe || needs == c.config.Mode || c.config.Mode == CommandsFull ||
			c.config.Sandboxed() && gravest.kind != destructive
		verdict.Rule = fmt.Sprintf("%s %s, which mode %q %s", text.QuotePath(text.Clip(gravest.argv[0], 80)), gravest.why, c.config.Mode,
			map[bool]string{true: "allows", false: "refuses"}[verdict.Runs])
		verdict.Rule = strings.Replace(verdict.Rule, `mode "`+CommandsSandboxed+`"`, "--allow-run", 1)
	}
	switch {
	case worst.kind == destructive:
		verdict.Verdict = Dangerous
	case !verdict.Runs:
		verdict.Verdict = Block
	case gravest.kind > development:
		verdict.Verdict = Warn
	default:
		verdict.Verdict = Allow
	}
	return verdict
}

// Permit is Check as an error.
func (c *Commands) Permit(argv []string) error {
	if verdict := c.Check(argv); !verdict.Runs {
		return fault.New(fault.Denied, "the command is refused: %s", verdict.Rule).
			WithHint("use another tool or command; only the operator can change [commands]")
	}
	return nil
}

// ProjectFirst reports whether a bare name may mean a program of the project's own. One that the
// operator's allow rules admit must stay the installed program that they meant.
func (c *Commands) ProjectFirst(argv []string) bool {
	return c.config.Sandboxed() || c.allowance(argv) == ""
}

// denial matches however the program is spelt: as a path, in capitals or with ".exe".
func (c *Commands) denial(argv []string) string {
	name := programName(argv[0])
	for _, denied := range c.config.Deny {
		if programName(denied) == name {
			return fmt.Sprintf("the operator's deny rule %q", denied)
		}
	}
	for _, pattern := range c.deny {
		if pattern.MatchString(strings.Join(argv, " ")) || pattern.MatchString(strings.Join(append([]string{name}, argv[1:]...), " ")) {
			return fmt.Sprintf("the operator's deny pattern `%s`", pattern)
		}
	}
	return ""
}

// allowance matches only the operator's own spelling, so that "pandoc" does not admit "./pandoc".
func (c *Commands) allowance(argv []string) string {
	if slices.Contains(c.config.Allow, argv[0]) {
		return fmt.Sprintf("the operator's allow rule %q", argv[0])
	}
	for _, pattern := range c.allow {
		if pattern.MatchString(strings.Join(argv, " ")) {
			return fmt.Sprintf("the operator's allow pattern `%s`", pattern)
		}
	}
	return ""
}

var reservedVariable = text.LazyPattern(`(?i)^(PATH|PATHEXT|COMSPEC|HOME|TMPDIR|LD_.*|DYLD_.*|GCONV_PATH|GLIBC_TUNABLES|` +
	`BASH_ENV|BASH_FUNC_.*|SHELLOPTS|PS4|IFS|NODE_OPTIONS|PERL5OPT|RUBYOPT|PYTHONHOME|PYTHONSTARTUP|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|` +
	`GIT_(CONFIG.*|EXEC_PATH|SSH|SSH_COMMAND|EXTERNAL_DIFF|ASKPASS|EDITOR))$`)

// ReservedVariable reports whether a variable decides which program or library is loaded, so that
// setting it would make the checked command another.
func ReservedVariable(name string) bool { return reservedVariable().MatchString(name) }
