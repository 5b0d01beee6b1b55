package disk

import (
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestTheBuildTakesJunctionsForLinks(t *testing.T) {
	build, _ := debug.ReadBuildInfo()
	if !slices.ContainsFunc(build.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "DefaultGODEBUG" && strings.Contains(s.Value, "winsymlink=0")
	}) {
		t.Errorf("winsymlink=0 is not among %v", build.Settings)
	}
}
