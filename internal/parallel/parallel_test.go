package parallel

import (
	"context"
	"errors"
	"runtime"
	"slices"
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

// Node n has the children 3n+1 to 3n+3.
func walkNumbers(ctx context.Context, size int, visit func(n int) error) error {
	return Walk(ctx, 0, func(w *Walker[int]) error {
		for n := range w.Nodes() {
			if err := visit(n); err != nil {
				return err
			}
			for child := 3*n + 1; child <= 3*n+3 && child < size; child++ {
				w.Add(child)
			}
		}
		return nil
	})
}

func TestAWalkVisitsEachNodeOnceAfterItsParent(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, size := range []int{1, 2, 5000} {
		visits := make([]int, size)
		err := walkNumbers(t.Context(), size, func(n int) error {
			if n > 0 && visits[(n-1)/3] != 1 {
				t.Errorf("%d came before its parent", n)
			}
			visits[n]++
			runtime.Gosched()
			return nil
		})
		if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("of %d, nodes had %d to %d visits: %v", size, slices.Min(visits), slices.Max(visits), err)
		}
	}
}

func TestAFailureEndsAWalk(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	failure := errors.New("failed")
	if err := walkNumbers(t.Context(), 100, func(int) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("a failure gave %v", err)
	}
	if err := walkNumbers(t.Context(), 100, func(int) error { panic("oops") }); !fault.Is(err, fault.Internal) {
		t.Errorf("a panic gave %v", err)
	}
}
