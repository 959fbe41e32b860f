package core

import (
	"iter"
	"testing"

	"github.com/orrery/orrery/internal/world/mem"
)

func TestAnAbandonedLoopCannotWriteATableThatHasMoved(t *testing.T) {
	w, entities := populate(3)
	numbers := ComponentOf[number](w)
	numbers.Expose()
	q := w.NewQuery(QuerySpec{Fields: []*Component{numbers}})
	next, stop := iter.Pull(func(yield func(*number) bool) {
		c := q.Open(ByRow)
		c.Next()
		yield(mem.As[number](c.Base[0]))
	})
	defer stop()
	kept, _ := next()
	if err := ComponentOf[text](w).RemoveAll(q); err != nil {
		t.Fatal(err)
	}
	if err := w.CloseOpenLoops(); err != nil {
		t.Fatal(err)
	}
	*kept = 7
	if got := *Find[number](numbers, entities[0]); got != 0 {
		t.Errorf("the value is %d: a write that nobody will notice has reached the world", got)
	}
}
