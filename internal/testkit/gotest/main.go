// Command gotest runs go test once for each argument, and ends with one list of the tests that were
// skipped and why.
//
//	go run ./internal/testkit/gotest '-race ./...' '-tags portable ./internal/e2e'
//
// Plain go test hides skips, and -v buries them. This reads the events of go test -json (see go doc
// cmd/test2json), which cached results replay too, and prints what go test would have printed. It
// fails if any run does.
package main

import (
	"fmt"
	"hash/fnv"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"paddock/internal/testkit"
)

func main() {
	report := newReport(os.Stdout)
	var failed []string
	for _, arguments := range os.Args[1:] {
		words := strings.Fields(arguments)
		line := "go test " + strings.Join(words, " ")
		fmt.Println(line)
		if err := run(words, report); err != nil {
			failed = append(failed, fmt.Sprintf("FAIL: %s (%v)", line, err))
		}
	}
	report.summarize()
	if len(failed) > 0 {
		fmt.Println("\n" + strings.Join(failed, "\n"))
		os.Exit(1)
	}
}

func run(arguments []string, report *report) error {
	// make lint runs vet, which here would analyse every dependency again for each set of tags.
	// -trimpath lets checkouts share what they compile.
	cmd := exec.Command("go", append([]string{"test", "-json", "-vet=off", "-trimpath", "-timeout=30m"}, arguments...)...)
	cmd.Env = append(os.Environ(), testkit.ProgramsVariable+"="+pathFingerprint())
	cmd.Stdout, cmd.Stderr = report, os.Stderr
	return cmd.Run()
}

// pathFingerprint changes when a program is added to a folder of PATH, or removed.
func pathFingerprint() string {
	hash := fnv.New64a()
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(folder); err == nil {
			fmt.Fprintln(hash, info.ModTime().UnixNano())
		}
	}
	return fmt.Sprint(hash.Sum64())
}
