package syntax

import (
	"strings"
	"unsafe"

	"paddock/internal/cache"
	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

var knownStarts = cache.LRU[outlineKey, []int]{Limit: 4 << 20}

// IdentifierStarts gives the sorted offsets at which identifiers start, for a caller that will ask
// about many names in one file. They are shared, and must not be changed.
func (l *Language) IdentifierStarts(content []byte) ([]int, error) {
	key := outlineKey{l, text.Sum(content)}
	if starts, ok := knownStarts.Get(key); ok {
		return starts, nil
	}
	tree, err := l.Parse(content, sitter.Request{Nodes: true})
	if err != nil {
		return nil, err
	}
	var starts []int
	nameKinds := strings.Fields(l.names)
	for _, node := range tree.Nodes {
		if l.isIdentifier(node, nameKinds) {
			starts = append(starts, int(node.Start))
		}
	}
	knownStarts.Put(key, starts, cap(starts)*int(unsafe.Sizeof(0)))
	return starts, nil
}
