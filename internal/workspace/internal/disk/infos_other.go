//go:build !darwin || osroot

package disk

// ListsInfos says whether ListInfos gives anything on this system.
const ListsInfos = false

// ListInfos gives nothing. Linux's listing has no sizes or times, and Windows' can be stale.
func (Dir) ListInfos() map[string]Info { return nil }
