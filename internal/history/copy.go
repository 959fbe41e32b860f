package history

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/store"
)

// CopyMark starts the id of a checkpoint of [GameLog] that a store has while a game is being
// copied into it. The rest of the id names the state of the source.
const CopyMark = "copying-"

// ErrUnfinished means that a store holds only part of a game.
var ErrUnfinished = errors.New("the store holds an unfinished copy of a game")

// CopyMarks returns the ids of a store's marks, sorted.
func CopyMarks(ctx context.Context, from store.Reader) (marks []string, err error) {
	ids, err := from.Checkpoints(ctx, GameLog)
	for _, id := range ids {
		if strings.HasPrefix(id, CopyMark) {
			marks = append(marks, id)
		}
	}
	return marks, err
}

// CheckWhole fails with [ErrUnfinished] if a copy into the store has begun and not ended.
func CheckWhole(ctx context.Context, from store.Reader) error {
	marks, err := CopyMarks(ctx, from)
	if err == nil && len(marks) > 0 {
		return fmt.Errorf("%w; let that copy end, or repeat it if it has stopped", ErrUnfinished)
	}
	return err
}
