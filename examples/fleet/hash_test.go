package fleet

import (
	"testing"

	"github.com/orrery/orrery/ecs"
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
		hash := flown(t, config, 200).Hash()
		if again := flown(t, config, 200).Hash(); again != hash {
			t.Errorf("%+v gave %s, then %s", config, hash, again)
		}
		if other, ok := seen[hash]; ok {
			t.Errorf("%+v and %+v both gave %s", config, other, hash)
		}
		seen[hash] = config
	}
}

func TestHashSeesDamage(t *testing.T) {
	for name, damage := range map[string]func(s *sector, root, gunner ecs.Entity) error{
		"a world pose": func(s *sector, _, gunner ecs.Entity) error {
			s.local.Mut(gunner).Position.Z += 1e-9
			transform.Of(s.world).Propagate()
			return nil
		},
		"an entity field": func(s *sector, root, gunner ecs.Entity) error { s.crew.Mut(gunner).Relief = root; return nil },
		"the captain":     func(s *sector, root, _ ecs.Entity) error { s.ship.Mut(root).Captain = 0; return nil },
		"a relation":      func(s *sector, _, gunner ecs.Entity) error { return s.reportsTo.RemoveAll(gunner) },
		"an attachment":   func(s *sector, root, gunner ecs.Entity) error { return s.attachedTo.Add(gunner, root) },
		"a lost entity":   func(s *sector, _, gunner ecs.Entity) error { return s.world.Destroy(gunner) },
	} {
		f := flown(t, Config{Ships: 2, Sectors: 1}, 5)
		s, before := f.sectors[0], f.Hash()
		root := s.rootsByNumber()[1]
		id, _ := s.ship.Get(root)
		if err := damage(s, root, s.reportsTo.Sources(id.Captain)[0]); err != nil {
			t.Fatal(err)
		}
		if f.Hash() == before {
			t.Errorf("the hash missed %s", name)
		}
	}
}

func TestHashIgnoresEntityIDs(t *testing.T) {
	config := Config{Ships: 8, Sectors: 4}
	plain, shifted := flown(t, config, 300), flown(t, config, 0)
	for _, s := range shifted.sectors {
		if _, err := s.world.AllocateID(); err != nil {
			t.Fatal(err)
		}
	}
	for range 300 {
		if err := shifted.Step(); err != nil {
			t.Fatal(err)
		}
	}
	if plain.Hash() != shifted.Hash() {
		t.Error("other ids gave another hash")
	}
}
