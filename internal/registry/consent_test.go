package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"paddock/internal/fault"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

func confirmingRegistry(t *testing.T) *Registry {
	ws, err := workspace.Open(workspace.Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	return testRegistry(t, Options{Workspace: ws, Confirm: []string{"wait", "echo"}})
}

func neverAnswers(ctx context.Context, _ string) (bool, error) {
	<-ctx.Done()
	return false, ctx.Err()
}

func TestDeadlineStandsStillWhileAPersonIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, started := confirmingRegistry(t), time.Now()
		reply := r.Call(t.Context(), Request{Tool: "wait", Ask: func(context.Context, string) (bool, error) {
			time.Sleep(5 * time.Minute)
			return true, nil
		}})
		if took := time.Since(started); took != 5*time.Minute+DefaultDeadline || !strings.Contains(reply.Text(), "past its deadline") {
			t.Errorf("after %v: %s", took, reply.Text())
		}
		if reply := r.Call(t.Context(), Request{Tool: "wait", Ask: neverAnswers}); !strings.Contains(reply.Text(), "nobody answered") {
			t.Errorf("with no answer: %s", reply.Text())
		}
	})
}

func TestOldestOfTooManyQuestionsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, replies := confirmingRegistry(t), make(chan Reply, maxQuestions+1)
		for range maxQuestions + 1 {
			go func() {
				replies <- r.Call(t.Context(), Request{Tool: "echo", Arguments: json.RawMessage(`{"name":"a"}`), Ask: neverAnswers})
			}()
			synctest.Wait()
		}
		if len(replies) != 1 || (<-replies).Err.Code != fault.Denied {
			t.Errorf("%d calls have ended", len(replies))
		}
	})
}

func TestQuestionIsBoundedAndCountsWhatItLeavesOut(t *testing.T) {
	var change txn.Receipt
	for i := range 500 {
		change.Files = append(change.Files, txn.FileChange{
			Path: fmt.Sprint("f", i), Kind: workspace.Regular, Action: txn.Created, After: []byte(strings.Repeat("line\n", 2000)),
		})
	}
	change.Files = append(change.Files, txn.FileChange{Path: "last", Kind: workspace.Regular, Action: txn.Deleted})
	asked := question("sh", "fs_delete", "/work", describeChange(&change))
	for _, part := range []string{"Allow fs_delete (through sh) in /work?", "1 deleted, 500 created", "[cut: 461 paths more]", "the diff of 40 files"} {
		if !strings.Contains(asked, part) || len(asked) > maxQuestionBytes {
			t.Errorf("%d bytes, without %q", len(asked), part)
		}
	}
}
