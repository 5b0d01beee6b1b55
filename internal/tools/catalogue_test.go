package tools

import (
	"slices"
	"testing"

	"paddock/internal/registry"
)

func TestListOrderNamesOnlyToolsAndEachOnce(t *testing.T) {
	catalogue := New(Options{})
	defer catalogue.Close()
	var names []string
	for _, tool := range catalogue.Tools {
		names = append(names, tool.Name)
	}
	if len(names) < len(listOrder) || !slices.Equal(names[:len(listOrder)], listOrder) {
		t.Errorf("the catalogue is %v", names)
	}
}

// A script's writes wait for its end, so a command that acted at once could not be rolled back with them.
func TestNoToolThatRunsProgramsClaimsToBeStaged(t *testing.T) {
	catalogue := New(Options{})
	defer catalogue.Close()
	for _, tool := range catalogue.Tools {
		if tool.Runs && (tool.InScript == registry.OnStagedView || tool.InScript == registry.OnDisk) {
			t.Errorf("a script would count %s among its own writes", tool.Name)
		}
	}
}
