package save_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/snapshot"
)

// savedAs returns a save of one entity, 1v0, whose component is named "Hull".
func savedAs[T any](t *testing.T, value T, rules ...save.TypeOption) []byte {
	w := ecs.NewWorld()
	ecs.Of[T](w, ecs.Named("Hull"))
	save.Declare[T](w, rules...)
	w.Spawn(value)
	return saved(t, w)
}

const first = ecs.Entity(1 << 21)

type Armour struct{ Points, Shield int32 }

func (a *Armour) SetDefaults() { a.Shield = 50 }

func TestChangedFieldsAreReported(t *testing.T) {
	type old struct {
		Paint  []string
		Points int8
	}
	w := ecs.NewWorld()
	ecs.Of[Armour](w)
	save.Declare[Armour](w, save.Was("Shell", "Hull"))
	same(t, []string{
		`"Armour": renamed from "Hull" (1 stored)`,
		`"Armour", field "Armour.Points": widened from "int8" (1 stored)`,
		`"Armour", field "Armour.Shield": added (1 stored)`,
		`"Armour", field "Armour.Paint": dropped (1 stored)`,
	}, load(t, w, savedAs(t, old{[]string{"red"}, -3})))
	same(t, Armour{-3, 50}, get[Armour](w, first))
}

func TestTagsGainAndLoseFields(t *testing.T) {
	w := ecs.NewWorld()
	ecs.Of[Armour](w, ecs.Named("Hull"))
	load(t, w, savedAs(t, Docked{}))
	same(t, Armour{0, 50}, get[Armour](w, first))

	w = ecs.NewWorld()
	docked := ecs.Of[Docked](w, ecs.Named("Hull"))
	same(t, 2, len(load(t, w, savedAs(t, Armour{}))))
	same(t, true, docked.Has(first))
}

func TestMigrationsChain(t *testing.T) {
	type v1 struct{ Points string }
	type v2 struct{ Tens int32 }
	steps := []save.TypeOption{
		save.Migrate(1, func(old v1) (v2, error) {
			n, err := strconv.Atoi(old.Points)
			return v2{int32(n)}, err
		}),
		save.Migrate(2, func(old v2) (Armour, error) { return Armour{100 / old.Tens, 1}, nil }),
	}
	today := func(rules ...save.TypeOption) *ecs.World {
		w := ecs.NewWorld()
		ecs.Of[Armour](w, ecs.Named("Hull"))
		save.Declare[Armour](w, rules...)
		return w
	}
	files := [][]byte{savedAs(t, v1{"4"}), savedAs(t, v2{4}, steps[0]), savedAs(t, Armour{25, 1}, steps...)}
	for n, data := range files {
		w := today(steps...)
		var want []string
		if n < 2 {
			want = []string{fmt.Sprintf(`"Hull": migrated from "version %d" (1 stored)`, n+1)}
		}
		same(t, want, load(t, w, data))
		same(t, files[2], saved(t, w))
	}

	refusedLoad(t, today(), files[0], save.ErrMismatch, "Armour.Points is stored as string")
	refusedLoad(t, today(), files[2], save.ErrNewer, "version 3, and this program has version 1")
	refusedLoad(t, today(steps[1]), files[0], save.ErrMismatch, "migrations start at version 2")
	refusedLoad(t, today(steps[0]), files[0], save.ErrMismatch, "its last migration gives save_test.v2")
	refusedLoad(t, today(steps...), savedAs(t, v1{"four"}), strconv.ErrSyntax, "migrating from version 1")
	_, err := opened(t, savedAs(t, v1{"0"})).Load(today(steps...))
	if _, panicked := errors.AsType[*ecs.PanicError](err); !panicked || !strings.Contains(err.Error(), "1v0") {
		t.Errorf("a migration that panics gave %v", err)
	}

	for _, broken := range [][]save.TypeOption{{steps[1], steps[0]}, {steps[0], save.Migrate(2, func(v1) (Armour, error) { return Armour{}, nil })}} {
		func() {
			defer func() { same(t, true, strings.Contains(fmt.Sprint(recover()), "the next must take")) }()
			today(broken...)
		}()
	}
}

func TestEdgesResourcesPoliciesAndPrefabsMigrate(t *testing.T) {
	old := ecs.NewWorld()
	ecs.Of[int8](old, ecs.Named("Voice"))
	a, b := old.Spawn(int8(7)), old.Spawn()
	ok(t, old.SetParent(b, a), ecs.RelationOf[Docked](old, ecs.Named("Likes")).Add(b, a))
	ecs.ResourceOf[bool](old, ecs.Named("Weather")).Set(true)
	today := func() *ecs.World {
		w := newWorld()
		save.Declare[Voice](w, save.Migrate(1, func(n int) (string, error) { return fmt.Sprint("sound ", n), nil }))
		save.Declare[Likes](w, save.Migrate(1, func(struct{}) (Likes, error) { return Likes{Much: 1}, nil }))
		save.Declare[Weather](w, save.Migrate(1, func(bool) (Weather, error) { return Weather{Wind: 9}, nil }))
		return w
	}
	loaded, restored := today(), today()
	load(t, loaded, saved(t, old))
	same(t, 9, ecs.ResourceOf[Weather](loaded).Mut().Wind)
	restore(t, restored, savedPrefab(t, old, a))
	for _, w := range []*ecs.World{loaded, restored} {
		same(t, "sound 7", get[Voice](w, a).Sound.String())
		same(t, []string{"2v0 Likes 1v0 {1 none}"}, edges[Likes](w, b))
	}
}

func TestATypeThatIsGone(t *testing.T) {
	data := savedAs(t, Mass(1))
	w := ecs.NewWorld()
	ecs.Of[Mass](w, ecs.Named("Hulk"))
	refusedLoad(t, w, data, ecs.ErrUnknown, `did you mean "Hulk"?`)
	save.Retire(w, "Hull")
	same(t, []string{`"Hull": dropped (1 stored)`}, load(t, w, data, save.KeepUnknown()))
	same(t, 0, len(must(w.Components(first))))

	w = ecs.NewWorld()
	ecs.RelationOf[Mass](w, ecs.Named("Hull"))
	refusedLoad(t, w, data, save.ErrMismatch, "is no longer one")
}

func TestOneTypeCannotTakeTwoColumns(t *testing.T) {
	old, w := ecs.NewWorld(), newWorld()
	old.Spawn(Mass(1), 2.0)
	save.Declare[Mass](w, save.Was("float64"))
	refusedLoad(t, w, saved(t, old), save.ErrMismatch, `both "Mass" and "float64"`)
}

func TestTransientTypesAreLeftOut(t *testing.T) {
	type Socket struct{ In chan int }
	w := newWorld()
	w.Spawn(Socket{}, Mass(1), Docked{})
	_, err := save.Capture(w)
	fails(t, err, save.ErrUnstorable, "Socket.In")
	save.Declare[Socket](w, save.Transient())
	snapshot.SetPolicy[Docked](w, snapshot.Never)

	loaded := newWorld()
	save.Declare[Mass](loaded, save.Transient())
	same(t, []string{`"Mass": dropped (1 stored)`}, load(t, loaded, saved(t, w)))
	same(t, 0, len(must(loaded.Components(first))))
}

func TestUnknownValuesAreNamed(t *testing.T) {
	w := ecs.NewWorld()
	same(t, "save.Unknown", ecs.Of[save.Unknown](w).Name())
	same(t, []string{`"Hull": carried (1 stored)`}, load(t, w, savedAs(t, Mass(1)), save.KeepUnknown()))
	same(t, []string{"Hull"}, get[save.Unknown](w, first).Names())
}

// A file cannot have two values in one place.
func TestCarriedValuesDoNotMixWithLaterTypes(t *testing.T) {
	old := newWorld()
	a, b := old.Spawn(), old.Spawn(Mass(1))
	ok(t, ecs.RelationOf[Likes](old).Add(b, a))
	ecs.ResourceOf[Weather](old).Set(Weather{})
	for want, spoil := range map[string]func(*ecs.World){
		"Mass":    func(w *ecs.World) { w.Spawn(Mass(2)) },
		"Likes":   func(w *ecs.World) { ok(t, ecs.RelationOf[Likes](w).Add(a, b)) },
		"Weather": func(w *ecs.World) { ecs.ResourceOf[Weather](w).Set(Weather{}) },
		"copied":  func(w *ecs.World) { w.Spawn(*ecs.ResourceOf[save.Unknown](w).Mut()) },
	} {
		w := ecs.NewWorld()
		load(t, w, saved(t, old), save.KeepUnknown())
		spoil(w)
		_, err := save.Capture(w)
		fails(t, err, save.ErrUnstorable, want)
	}
}
