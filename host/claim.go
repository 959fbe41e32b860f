package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/release"
	"github.com/orrery/orrery/store"
)

// On a cluster, ownerKey has the id of the host that has claimed the log, and releaseKey the newest
// release that has loaded the sector.
const (
	ownerKey   = "owner"
	releaseKey = "release"
)

// canFollow returns an error that wraps save.ErrNewer if a sector has been run by newer types.
func (c *cluster) canFollow(stamp []byte) error {
	last, err := release.Decode(stamp)
	if err != nil {
		return err
	}
	return c.release.CanFollow(last)
}

// mayClaim returns an error unless this host may run a sector in some state.
func (s *sector) mayClaim(state *record.State) error {
	c := s.host.cluster
	switch {
	case c == nil:
		return nil
	case state.Sequence == 0 && s.seed == nil:
		return errors.New("its log has gone from the store")
	}
	if err := c.canFollow(state.Ledger.Get(releaseKey)); err != nil {
		return err
	}
	return c.release.CanRead(state.World)
}

// claim appends a record that changes nothing but the owner, and brings the state up to it. Any
// earlier owner expects that record's number for its own next one, so it can never append again.
func (s *sector) claim(state *record.State) error {
	c, log := s.host.cluster, s.host.log(s.name)
	head, clock := state.Head, change.Change{Tick: state.World.Tick, Time: state.World.Time}
	for {
		claim := record.Record{Head: head, Previous: head.Hash, Entries: []record.Entry{
			{Change: &clock, Postings: []record.Posting{{Key: ownerKey, Value: []byte(c.id)}}},
		}}
		claim.Sequence++
		if err := s.append(claim.Sequence, claim.Encode(), func(error) {}); err == nil {
			return s.follow(state, &claim)
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		}
		_, last, err := c.store.Bounds(s.ctx, s.name)
		if err != nil {
			return err
		} else if last <= head.Sequence {
			return fmt.Errorf("claiming: the log ends at record %d, and record %d conflicts", last, claim.Sequence)
		}
		for rec, err := range log.Records(s.ctx, head.Sequence+1, last, new(head.Hash)) {
			for n := 0; err == nil && n < len(rec.Entries); n++ {
				var posted record.Ledger
				posted.Apply(rec.Entries[n].Postings)
				head, clock = rec.Head, change.Change{Tick: rec.Entries[n].Change.Tick, Time: rec.Entries[n].Change.Time}
				err = c.canFollow(posted.Get(releaseKey))
			}
			if err != nil {
				return err
			}
		}
	}
}

// follow brings a state up to a claim that has been committed.
func (s *sector) follow(state *record.State, claim *record.Record) error {
	before, _ := s.progress()
	if s.setDurable(claim.Sequence); claim.Sequence == state.Sequence+1 {
		state.Head = claim.Head
		state.Ledger.Apply(claim.Entries[0].Postings)
	} else if err := s.host.log(s.name).Advance(s.ctx, state, claim.Sequence); err != nil {
		return err
	}
	if claim.Sequence == before+1 {
		return nil
	}
	_, err := s.index(state) // another host has written since this one last looked
	return err
}

// stamp has the next record say whose the sector is, and in whose types. That is not left to the
// claim, as a program that then fails to load the sector must not keep the others from it.
func (in *instance) stamp() {
	c := in.sector.host.cluster
	if c == nil {
		return
	}
	in.ledger.Put(ownerKey, []byte(c.id))
	if last, _ := release.Decode(in.ledger.Get(releaseKey)); last.Types != c.release.Types || last.Number < c.release.Number {
		in.ledger.Put(releaseKey, c.release.Encode())
	}
}

// heartbeatDue returns when a sector that has nothing to commit must write all the same, to find out
// whether its log is still its own, or zero.
func (in *instance) heartbeatDue() time.Time {
	if c := in.sector.host.cluster; c != nil && !in.config.Manual && in.commits.writer.idle() {
		return in.commits.sealed.Add(c.store.LeaseTime() / 2)
	}
	return time.Time{}
}

func (in *instance) beatIfDue() {
	if due := in.heartbeatDue(); !due.IsZero() && !time.Now().Before(due) {
		in.ledger.Put(ownerKey, []byte(in.sector.host.cluster.id))
	}
}
