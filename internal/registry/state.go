package registry

import (
	"reflect"
	"sync"
)

// sessionState holds what tools keep for a connection, one value of each type.
type sessionState struct {
	mu     sync.Mutex
	values map[reflect.Type]any
	closed bool
}

// State gives the session's one T, which starts as the zero value. If *T has a Close method, that
// is called when the session ends.
func State[T any](session *Session) *T {
	s := &session.state
	s.mu.Lock()
	defer s.mu.Unlock()
	value, known := s.values[reflect.TypeFor[T]()]
	if !known {
		value = new(T)
		if s.values == nil {
			s.values = map[reflect.Type]any{}
		}
		s.values[reflect.TypeFor[T]()] = value
	}
	if s.closed {
		closeState(value)
	}
	return value.(*T)
}

// Close ends what the session has left running. A front calls it when a grant is withdrawn.
func (s *Session) Close() {
	s.state.mu.Lock()
	defer s.state.mu.Unlock()
	s.state.closed = true
	for _, value := range s.state.values {
		closeState(value)
	}
}

func closeState(value any) {
	if closer, ok := value.(interface{ Close() }); ok {
		closer.Close()
	}
}
