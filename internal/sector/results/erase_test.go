package results

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
)

func TestAnErasedPlayerIsNamedNowhereAndNoCommandRunsAgain(t *testing.T) {
	now, ledger := time.Unix(2e9, 0), &record.Ledger{}
	open := func() *Book {
		b, err := Open(ledger, 100, now, func() time.Time { return now }, rand.NewChaCha8([32]byte{}))
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	b, kept := open(), ID{Issuer{FromSubmit, "bob", 0}, 1}
	erased := []ID{{Issuer{FromSubmit, "ada", 0}, 3}, {Issuer{FromPlayer, "ada", 0}, idAt(now)}, {Issuer{FromSession, "ada", 9}, idAt(now)}}
	for _, c := range append(erased, kept) {
		b.Remember(c, game.Result{Status: game.Applied})
	}
	b.Erase("ada")
	for _, p := range ledger.Under("") {
		if strings.Contains(p.Key, "ada") {
			t.Errorf("the ledger has %q", p.Key)
		}
	}
	for _, b := range []*Book{b, open()} {
		for _, c := range append(erased, kept) {
			if result, known, _ := b.Recall(&change.TypeCache{}, c); !known || (result.Status == game.Applied) != (c == kept) {
				t.Errorf("a repeat of %v gets %v, %v", c, result, known)
			}
		}
	}
}
