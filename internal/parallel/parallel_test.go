package parallel

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"paddock/internal/fault"
)

func TestEachIndexIsVisitedOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		visits := make([]atomic.Int32, n)
		if err := Each(t.Context(), n, func(i int) error { visits[i].Add(1); return nil }); err != nil {
			t.Fatal(err)
		}
		for i := range visits {
			if got := visits[i].Load(); got != 1 {
				t.Errorf("of %d, index %d was visited %d times", n, i, got)
			}
		}
	}
}

func TestAFailureEndsTheLoop(t *testing.T) {
	const n = 1 << 20
	failure := errors.New("failed")
	var started atomic.Int32
	err := Each(t.Context(), n, func(int) error { started.Add(1); return failure })
	if !errors.Is(err, failure) || started.Load() == n {
		t.Errorf("got %v after %d of %d calls", err, started.Load(), n)
	}
	if err := Each(t.Context(), 8, func(int) error { panic("oops") }); !fault.Is(err, fault.Internal) {
		t.Errorf("a panic gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Each(ctx, 8, func(int) error { return failure }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled loop gave %v", err)
	}
}
