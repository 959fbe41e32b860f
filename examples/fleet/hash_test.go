package fleet

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/transform"
)

func TestEqualConfigsGiveEqualHashes(t *testing.T) {
	model := loadModel(t)
	seen := map[string]Config{}
	for _, config := range []Config{
		{Ships: 8, Sectors: 4},
		{Ships: 9, Sectors: 4},
		{Ships: 8, Sectors: 3},
		{Ships: 8, Sectors: 4, Seed: 1},
		{Ships: 8, Sectors: 4, Model: model},
		{Sectors: 4},
	} {
		hash := flown(t, config, 200).census().Hash
		if again := flown(t, config, 200).census().Hash; again != hash {
			t.Errorf("%+v gave %s, then %s", config, hash, again)
		}
		if other, ok := seen[hash]; ok {
			t.Errorf("%+v and %+v both gave %s", config, other, hash)
		}
		seen[hash] = config
	}
}

func TestHashSeesDamage(t *testing.T) {
	for name, damage := range map[string]func(w *ecs.World, root, gunner ecs.Entity) error{
		"a world pose": func(w *ecs.World, _, gunner ecs.Entity) error {
			ecs.Of[transform.Local](w).Mut(gunner).Position.Z += 1e-9
			return nil
		},
		"an entity field": func(w *ecs.World, root, gunner ecs.Entity) error {
			ecs.Of[shared.Crew](w).Mut(gunner).Relief = root
			return nil
		},
		"the captain": func(w *ecs.World, root, _ ecs.Entity) error {
			ecs.Of[shared.Ship](w).Mut(root).Captain = 0
			return nil
		},
		"a relation": func(w *ecs.World, _, gunner ecs.Entity) error {
			return ecs.RelationOf[shared.ReportsTo](w).RemoveAll(gunner)
		},
		"an attachment": func(w *ecs.World, root, gunner ecs.Entity) error {
			return ecs.RelationOf[transform.AttachedTo](w).Add(gunner, root)
		},
		"a lost entity": func(w *ecs.World, _, gunner ecs.Entity) error { return w.Destroy(gunner) },
	} {
		f := flown(t, Config{Ships: 1, Sectors: 1}, 5)
		before := f.census().Hash
		f.eachShip(func(w *ecs.World, root ecs.Entity) {
			if err := damage(w, root, ecs.RelationOf[shared.ReportsTo](w).Sources(get[shared.Ship](w, root).Captain)[0]); err != nil {
				t.Error(err)
			}
		})
		if f.census().Hash == before {
			t.Errorf("the hash missed %s", name)
		}
	}
}

func TestHashIgnoresEntityIDs(t *testing.T) {
	config := Config{Ships: 8, Sectors: 4}
	plain, shifted := flown(t, config, 300), flown(t, config, 0)
	shifted.eachShip(func(w *ecs.World, _ ecs.Entity) {
		if _, err := w.AllocateID(); err != nil {
			t.Error(err)
		}
	})
	if plain.census() != shifted.fly(300).census() {
		t.Error("other ids gave another hash")
	}
}
