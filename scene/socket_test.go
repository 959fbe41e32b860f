package scene_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

func TestASocketInTheWorldIsCheckedAtEachSpawn(t *testing.T) {
	for _, entity := range []string{
		`{"socket": "hand"}`,
		`{"socket": "hand", "relations": {"transform.AttachedTo": "#knight"}}`,
	} {
		w := register(newWorld(t))
		knight := w.Spawn(transform.At(5, 0, 0), transform.Sockets{"hand": transform.At(1, 0, 0)})
		must(t, w.SetKey(knight, "knight"))
		_, err := files{"a.json": list(strings.Replace(entity, "hand", "hnad", 1))}.mustLoad(t, scene.SkipUnknown()).Spawn(w, knight)
		if !errors.Is(err, transform.ErrNoSocket) || !strings.HasPrefix(err.Error(), "a.json:2:12: ") ||
			!strings.Contains(err.Error(), `did you mean "hand"?`) || w.Len() != 1 {
			t.Errorf("%s: got %v with %d entities", entity, err, w.Len())
		}
		sword := files{"a.json": list(entity)}.mustLoad(t)
		if pose, err := transform.Of(w).Pose(spawn(t, sword, w, knight)[0]); err != nil || pose.Translation().X != 6 {
			t.Errorf("%s: got %v, %v", entity, pose, err)
		}
		clear(get[transform.Sockets](t, w, knight))
		if _, err := sword.Spawn(w, knight); !errors.Is(err, transform.ErrNoSocket) {
			t.Errorf("%s: once the socket is gone, got %v", entity, err)
		}
	}
}

func TestOnlySkipUnknownAcceptsAStandInForACarrier(t *testing.T) {
	sword, w := files{"a.json": list(`{"socket": ‸"hand"}`)}, newWorld(t)
	sword.refuse(t, "no parent", transform.ErrNoSocket)
	if _, err := sword.mustLoad(t).Spawn(w, w.Spawn()); !errors.Is(err, transform.ErrNoSocket) {
		t.Errorf("got %v", err)
	}
	spawn(t, sword.mustLoad(t, scene.SkipUnknown()), w, w.Spawn())
}
