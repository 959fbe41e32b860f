package limit

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// crowd notes whom an Admission evicts.
type crowd struct {
	*Admission
	evicted []string
}

func (c *crowd) come(address string, n int) (slots []*Slot) {
	for i := range n {
		slots = append(slots, c.Admit(address, func() { c.evicted = append(c.evicted, fmt.Sprint(address, i)) }))
	}
	return slots
}

func TestAFullLobbyLosesTheOldestSilentSocketOfTheBusiestAddress(t *testing.T) {
	c := &crowd{Admission: NewAdmission(16)}
	early := c.come("home", 1)[0]
	flood := c.come("flood", 15)
	flood[0].SetGreeted(true)
	neighbour := c.come("flood", 1)[0]
	if !slices.Equal(c.evicted, []string{"flood1"}) || flood[1].Activate() || !early.Activate() || !neighbour.Activate() {
		t.Errorf("%q were evicted", c.evicted)
	}
}

func TestThoseWhoWaitForTheAuthenticatorGiveWayOnlyToOtherAddresses(t *testing.T) {
	c := &crowd{Admission: NewAdmission(16)}
	for _, slot := range c.come("proxy", 16) {
		slot.SetGreeted(true)
	}
	if c.come("proxy", 1)[0] != nil || c.come("home", 1)[0] == nil || !slices.Equal(c.evicted, []string{"proxy0"}) {
		t.Errorf("%q were evicted", c.evicted)
	}
}

func TestARefusedSocketGivesWayAtOnce(t *testing.T) {
	c := &crowd{Admission: NewAdmission(16)}
	slots := c.come("proxy", 16)
	for _, slot := range slots {
		slot.SetGreeted(true)
	}
	slots[5].SetGreeted(false)
	if c.come("proxy", 1)[0] == nil || !slices.Equal(c.evicted, []string{"proxy5"}) {
		t.Errorf("%q were evicted", c.evicted)
	}
}

func TestAnAddressMayHaveEveryPlaceUntilAnotherNeedsOne(t *testing.T) {
	c := &crowd{Admission: NewAdmission(16)}
	for _, slot := range c.come("school", 16) {
		if !slot.Activate() {
			t.Fatal("a player has no place")
		}
	}
	if c.come("school", 1)[0] != nil {
		t.Error("a full server has room for the same address")
	}
	stranger := c.come("stranger", 1)[0]
	stranger.Release()
	if len(c.evicted) > 0 {
		t.Error("a socket has evicted a player without authenticating")
	}
	entered := 0
	for n := range 16 {
		if slot := c.come(fmt.Sprint("home", n), 1)[0]; slot != nil && slot.Activate() {
			entered++
		}
	}
	if entered != 12 || c.evicted[0] != "school15" || len(c.active.byAddress["school"]) != 4 {
		t.Errorf("%d have entered, and %q were evicted", entered, c.evicted)
	}
}

func TestAddress(t *testing.T) {
	for _, c := range []struct {
		peer, header string
		lines        []string
		want         string
	}{
		{"192.0.2.1:80", "", []string{"192.0.2.9"}, "192.0.2.1"},
		{"192.0.2.1:80", "X-Forwarded-For", nil, "192.0.2.1"},
		{"192.0.2.1:80", "x-forwarded-for", []string{"192.0.2.7", "192.0.2.8, 192.0.2.9"}, "192.0.2.9"},
		{"192.0.2.1:80", "X-Forwarded-For", []string{"192.0.2.9:4711"}, "192.0.2.9"},
		{"[::ffff:192.0.2.1]:80", "", nil, "192.0.2.1"},
		{"[2001:db8:1:2:3::4%eth0]:80", "", nil, "2001:db8:1:2::/64"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.lines}}
		if got := Address(r, c.header); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestNeitherConnectionsNorNamesGainAPlayerAnything(t *testing.T) {
	for name, c := range map[string]struct {
		player func(n int) string
		most   int
	}{
		"one player":      {func(int) string { return "ada" }, 1000 + 60*100},
		"ever new guests": {func(n int) string { return fmt.Sprint(n) }, bytePool*(1000+60*100) + 60*100},
	} {
		synctest.Test(t, func(t *testing.T) {
			all, sent := NewAllowances(Rate{10, 10}, Rate{1, 1}, Rate{100, 1000}, Rate{1, 2}), 0
			for n, end := 0, time.Now().Add(time.Minute); time.Now().Before(end); n++ {
				a := all.Open(c.player(n))
				time.Sleep(a.Bytes(50))
				sent += 50
				all.Close(a)
			}
			if sent > c.most+50 || sent < 60*100 {
				t.Errorf("%s: %d bytes in a minute", name, sent)
			}
		})
	}
}

func TestAPlayerHasABurstAtOnceAndAfterARest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAllowances(Rate{10, 10}, Rate{1, 1}, Rate{100, 1000}, Rate{1, 2}).Open("ada")
		for range 2 {
			var waits []time.Duration
			for range 11 {
				waits = append(waits, a.Message())
			}
			if slices.Max(waits[:10]) != 0 || waits[10] != time.Second/10 {
				t.Errorf("the waits are %v", waits)
			}
			time.Sleep(2 * time.Second)
		}
	})
}

func TestLoginsAndTheirBytesCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := NewAllowances(Rate{10, 10}, Rate{1, 1}, Rate{100, 1000}, Rate{1, 2})
		ada, bob := all.Open("ada"), all.Open("bob")
		waits := []time.Duration{ada.Login(10), ada.Login(10), ada.Login(10), bob.Login(2500)}
		if !slices.Equal(waits, []time.Duration{0, 0, time.Second, 15 * time.Second}) {
			t.Errorf("the waits are %v", waits)
		}
	})
}

func TestOnlyThoseWhoOweNothingAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := NewAllowances(Rate{1, 1}, Rate{1, 1}, Rate{100, 1000}, Rate{1, 2})
		here := all.Open("here")
		debtor := all.Open("debtor")
		debtor.Message()
		debtor.Message()
		all.Close(debtor)
		for n := range 5000 {
			all.Close(all.Open(fmt.Sprint(n)))
		}
		if len(all.byPlayer) > 1024 || all.byPlayer["here"] != here || all.byPlayer["debtor"] != debtor {
			t.Errorf("%d are kept", len(all.byPlayer))
		}
	})
}

func TestALargeBufferCountsOnce(t *testing.T) {
	var m Memory
	large, small, woken := make([]byte, LargeBody), make([]byte, 10), 0
	for range 2 {
		m.Hold(large)
		m.Hold(small)
		m.Await("sector", func() { woken++ })
	}
	var totals []int
	for _, buffer := range [][]byte{nil, large, small, large, small} {
		m.Release(buffer)
		totals = append(totals, m.Total())
	}
	if !slices.Equal(totals, []int{LargeBody + 20, LargeBody + 20, LargeBody + 10, 10, 0}) || woken != 1 {
		t.Errorf("the totals are %v, with %d wakes", totals, woken)
	}
}

func TestALogLeavesOutAFloodAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var text strings.Builder
		var log Log
		to := slog.New(slog.NewTextHandler(&text, nil))
		for range 100 {
			log.Write(to, slog.LevelWarn, "flood")
		}
		log.Write(to, slog.LevelWarn, "other")
		time.Sleep(time.Second)
		log.Write(to, slog.LevelWarn, "flood")
		if got := text.String(); strings.Count(got, "flood") != 11 || !strings.Contains(got, "other") || !strings.HasSuffix(got, "omitted=90\n") {
			t.Error(got)
		}
	})
}

func TestMemoryThatIsNoLongerExpectedWakesThoseWhoWait(t *testing.T) {
	var m Memory
	woken := 0
	m.Await("north", func() { woken++ })
	m.Expect(LargeBody)
	if woken != 0 {
		t.Error("setting memory aside has woken a sector")
	}
	m.Expect(-LargeBody)
	if woken != 1 || m.Total() != 0 {
		t.Errorf("giving it up has woken %d sectors, and left %d bytes", woken, m.Total())
	}
}
