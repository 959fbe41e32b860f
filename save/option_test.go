package save_test

import (
	"testing"

	"github.com/orrery/orrery/save"
)

func TestZeroOptionsSetNothing(t *testing.T) {
	w := newWorld()
	w.Spawn(Mass(3))
	want := saved(t, w)
	save.Declare[Mass](w, save.TypeOption{})
	same(t, want, saved(t, w, save.Option{}))
}
