package replicator

import (
	"errors"
	"fmt"
	"slices"
)

// Work returns how many units of work a planner has done.
func (p *Planner) Work() int { return p.work }

// Rows returns how many rows a planner keeps.
func (p *Planner) Rows() (count int) {
	for _, c := range p.stored {
		for _, cp := range c.pages {
			for i := uint32(0); cp != nil && i < 64; i++ {
				count += int(cp.has >> i & 1)
			}
		}
	}
	return count
}

// Check verifies, after a frame, what the planner keeps twice or keeps only for as long as it is needed.
func (p *Planner) Check() (err error) {
	fail := func(format string, args ...any) { err = errors.Join(err, fmt.Errorf(format, args...)) }
	panes, named := 0, map[[3]uint32]uint64{}
	for _, pg := range p.pages {
		if pg == nil {
			continue
		}
		var passed uint64
		for _, v := range pg.viewers {
			if v.findPane(pg.at) == noPane || !slices.Contains(p.viewers, v) {
				fail("page %d lists a viewer with no pane for it", pg.at)
			}
			passed |= v.paneAt(v.findPane(pg.at)).passes
		}
		panes += len(pg.viewers)
		if passed != pg.passed {
			fail("in page %d, viewers pass %x, and it has %x", pg.at, passed, pg.passed)
		}
		if p.IsReady() && pg.wanted()&^pg.tracked != 0 || pg.tracked&^pg.wanted() != 0 && !p.unwanted.Has(pg.at) {
			fail("page %d tracks %x, and wants %x", pg.at, pg.tracked, pg.wanted())
		}
		for _, c := range p.stored {
			for i := pg.at << 6; i < (pg.at+1)<<6; i++ {
				if c.row(i) != nil && pg.tracked&bitOf(i) == 0 {
					fail("%s keeps a row for slot %d, which is not tracked", c.Name, i)
				}
				for _, e := range c.appendReferences(nil, c.row(i), false) {
					named[[3]uint32{e.Index() >> 6, uint32(c.number), pg.at}] |= bitOf(i)
				}
			}
		}
	}
	for at, list := range p.referrers {
		for _, r := range list {
			key := [3]uint32{at, r.column, r.at}
			if named[key] != r.sources {
				fail("the referrers %v are %x, want %x", key, r.sources, named[key])
			}
			delete(named, key)
		}
	}
	for _, v := range p.viewers {
		panes -= len(v.panes)
	}
	if panes != 0 || len(named) > 0 {
		fail("%d panes and %d referrers are not listed", -panes, len(named))
	}
	for _, a := range p.accounts {
		if len(a.viewers)+len(a.owned)+len(a.sights) == 0 {
			fail("the account of %s is kept for nothing", a.player)
		}
	}
	return err
}
