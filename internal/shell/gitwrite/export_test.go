package gitwrite

// FlagsOf gives a subcommand's flags, as command.Call.Parse takes them.
func FlagsOf(name string) string { return subcommands()[name].flags }
