package syntax

import (
	"path"
	"slices"
	"strings"
)

// IsTestFile reports whether a file holds tests or their data, by the conventions for its name.
func IsTestFile(name string) bool {
	for folder := range strings.SplitSeq(strings.ToLower(path.Dir(name)), "/") {
		switch folder {
		case "test", "tests", "__tests__", "spec", "specs", "testdata", "fixtures", "__snapshots__", "e2e":
			return true
		}
	}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return strings.HasPrefix(stem, "test_") || stem == "conftest" ||
		slices.ContainsFunc([]string{"_test", "_spec", ".test", ".spec", "Test", "Tests"}, func(end string) bool { return strings.HasSuffix(stem, end) })
}
