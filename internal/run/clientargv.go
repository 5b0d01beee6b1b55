package run

import (
	"strings"

	"paddock/internal/fault"
)

// CheckClientArgv is CheckArgv for a client's argv. It also refuses a whole command line in the first
// element, which is how a string sent in place of a list arrives.
func CheckClientArgv(argv []string) error {
	if len(argv) > 0 {
		if program, _, spaced := strings.Cut(argv[0], " "); spaced && !strings.ContainsAny(program, `/\`) {
			return fault.New(fault.InvalidArgument, "argv takes one word in each element, and is never read by a shell").
				WithHint(`split it, as in ["go", "test", "./..."]`)
		}
	}
	return CheckArgv(argv)
}
