package store_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/store"
)

func ExampleNewMemory() {
	ctx := context.Background()
	s := store.NewMemory()

	fmt.Println("first:", s.Append(ctx, "sol", 1, []byte("launch")))
	fmt.Println("repeat:", s.Append(ctx, "sol", 1, []byte("launch")))
	fmt.Println("conflict:", errors.Is(s.Append(ctx, "sol", 1, []byte("dock")), store.ErrConflict))
	for record, err := range s.Read(ctx, "sol", 1) {
		fmt.Println(record.Sequence, string(record.Data), err)
	}
	// Output:
	// first: <nil>
	// repeat: <nil>
	// conflict: true
	// 1 launch <nil>
}
