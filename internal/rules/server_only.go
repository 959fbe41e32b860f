package rules

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/gotype"
)

// This file finds the events that are for the server only, which the manifest leaves out. An audience is a
// method of the value, so the only way to find out is to ask it about many values. That can miss a rare
// value that is for players. Such an event is still delivered, in a protocol.Envelope.

const (
	// In each of evenTrials all numbers are the trial's own, which finds every case of a small enumeration.
	// In each of mixedTrials every part is drawn by itself, which finds conditions on several fields.
	evenTrials  = 256
	mixedTrials = 256
	// A trial value has at most this many parts filled in, so that a type which holds itself comes to an end.
	maxTrialParts = 256
	// Numbers stay below this, as a method may count up to one.
	maxTrialNumber = 1 << 20
)

// isServerOnly reports whether no trial value of an event has an audience of players.
func (d *Definition) isServerOnly() bool {
	if d.Plugin.Name == Builtin {
		return true
	}
	if d.mayBeForPlayers(reflect.Zero(d.Go)) {
		return false
	}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range evenTrials + mixedTrials {
		t := trial{number: n, parts: maxTrialParts}
		if n >= evenTrials {
			t.random = random
		}
		value := reflect.New(d.Go).Elem()
		t.fill(gotype.Of(d.Go), value)
		if d.mayBeForPlayers(value) {
			return false
		}
	}
	return true
}

// mayBeForPlayers counts a list of players that is empty, as game.Players gives, and a method that panics:
// both show that the audience goes by the value.
func (d *Definition) mayBeForPlayers(event reflect.Value) bool {
	var a record.Audience
	err := persist.Protect(func() error {
		a = d.Audience(event.Interface())
		return nil
	})
	return err != nil || a.Everyone || a.WhoSees != 0 || a.Players != nil || a.Roles != nil
}

// trial makes up one value.
type trial struct {
	// number is what every part is made from, unless there is random.
	number int
	random *rand.Rand
	parts  int // how many may still be filled in
	// small keeps numbers near zero and floats within 1 of it, as those of an input mostly are.
	small bool
}

func (t *trial) next() int {
	if t.random == nil {
		return t.number
	}
	if t.small {
		return [...]int{0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, -1, -1, -2, -4}[t.random.IntN(16)]
	}
	switch t.random.IntN(8) {
	case 0, 1, 2:
		return 0
	case 3, 4:
		return 1
	case 5:
		return t.random.IntN(16)
	case 6:
		return -t.random.IntN(1 << t.random.IntN(16))
	}
	return t.random.IntN(maxTrialNumber)
}

func (t *trial) fill(typ *gotype.Type, v reflect.Value) {
	if t.parts == 0 {
		return
	}
	t.parts--
	n := t.next()
	length := max(n, -n) % 5
	switch {
	case typ.Kind == gotype.Struct:
		for _, f := range typ.Fields {
			t.fill(f.Type, v.Field(f.Index))
		}
	case !v.CanSet():
	case typ.Kind == gotype.Time:
		v.Set(reflect.ValueOf(time.Unix(int64(n)<<12, 0)))
	case v.Kind() == reflect.Bool:
		v.SetBool(n != 0)
	case v.CanInt():
		v.SetInt(int64(n))
	case v.CanUint():
		v.SetUint(uint64(max(n, -n)))
	case v.CanFloat():
		v.SetFloat(float64(n) / 4)
	case v.Kind() == reflect.String:
		v.SetString(strings.Repeat("a", max(n, -n)%evenTrials))
	case typ.Kind == gotype.Pointer && n != 0:
		v.Set(reflect.New(typ.Elem.Go))
		t.fill(typ.Elem, v.Elem())
	case typ.Kind == gotype.Slice && length > 0:
		v.Set(reflect.MakeSlice(typ.Go, length, length))
		t.fillElements(typ.Elem, v)
	case typ.Kind == gotype.Array:
		t.fillElements(typ.Elem, v)
	case typ.Kind == gotype.Map && length > 0:
		key, value := reflect.New(typ.Key.Go).Elem(), reflect.New(typ.Elem.Go).Elem()
		t.fill(typ.Key, key)
		t.fill(typ.Elem, value)
		v.Set(reflect.MakeMap(typ.Go))
		v.SetMapIndex(key, value)
	}
}

// fillElements fills only the first few, so that a long array leaves parts for the fields after it.
func (t *trial) fillElements(elem *gotype.Type, list reflect.Value) {
	for i := range min(list.Len(), 4) {
		t.fill(elem, list.Index(i))
	}
}
