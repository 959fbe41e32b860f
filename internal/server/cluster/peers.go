package cluster

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/link"
	"github.com/orrery/orrery/internal/server/placement"
	"github.com/orrery/orrery/internal/server/release"
	"github.com/orrery/orrery/internal/value/wire"
)

// Each host tells each other its news on one link, which starts with its release and all that it holds.
// So a key's arrival is heard before the verdict on its tree, and a new link makes up for a broken one.
// A message is one of these bytes, the name of a sector or a player, and what the comment says. A host
// passes over the kinds that it does not know.
const (
	newsHolding  byte = iota + 1 // the epoch, and every key
	newsKeys                     // the keys that have moved
	newsReleased                 // whether all its keys have been told
	newsMail                     // a handoff's message
	NewsRoles                    // the player's roles
	NewsRemoved                  // the reason
	NewsLogin                    // the rank of a login that replaces older ones
	newsMotion                   // motion mail: its source, its kind and its data
	newsListing                  // an instance's listing, or nothing
	newsGone                     // nothing: the sector has been removed
)

// maxUnsentNews is how many bytes may wait for a peer, besides one message, before its link is given up.
const maxUnsentNews = 256 << 20

func newsAbout(kind byte, name string) []byte { return wire.AppendString([]byte{kind}, name) }

func appendHolding(name string, h *holder) []byte {
	return appendPlaces(wire.AppendUvarint(newsAbout(newsHolding, name), h.epoch), h.keys)
}

func appendPlaces(dst []byte, places map[string]sector.Place) []byte {
	dst = wire.AppendCount(dst, len(places))
	for key, at := range places {
		dst = append(wire.AppendString(dst, key), byte(at))
	}
	return dst
}

func readPlaces(r *wire.Reader) map[string]sector.Place {
	places := map[string]sector.Place{}
	for range r.Count(2) {
		key := r.Text()
		places[key] = sector.Place(r.UpTo(uint64(sector.Parked)))
	}
	return places
}

func tell(l *link.Link, news []byte) {
	if l.Send(news) > len(news)+maxUnsentNews {
		l.Close()
	}
}

// broadcastLocked sends news to every peer. The caller holds the lock, if only for reading.
func (c *shared) broadcastLocked(news []byte) {
	for _, l := range c.outgoing {
		tell(l, news)
	}
}

func (c *shared) Broadcast(kind byte, player string, details []byte) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.broadcastLocked(append(newsAbout(kind, player), details...))
}

func (c *shared) mail(m handoff.Message) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if h := c.holders[m.To]; h != nil && c.outgoing[h.id] != nil {
		tell(c.outgoing[h.id], m.Append(newsAbout(newsMail, m.To)))
	}
}

// maxBeforeMotion is how many bytes may wait for a peer before motion mail is dropped, as it would come too late.
const maxBeforeMotion = 1 << 20

func (c *shared) motion(m sector.Motion) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	h := c.holders[m.To]
	if h == nil {
		return
	}
	if l := c.outgoing[h.id]; l != nil && l.Waiting() <= maxBeforeMotion {
		l.Send(append(wire.AppendString(newsAbout(newsMotion, m.To), m.From), byte(m.Kind)), m.Data)
	}
}

// dial returns a link that lasts no longer than the peer is heard. So a call that just misses a host
// which is stopping does not wait out the silence.
func (c *shared) dial(id string) *link.Link {
	c.mu.RLock()
	defer c.mu.RUnlock()
	l := c.links.Dial(id)
	if c.incoming[id] == nil {
		l.Close()
	}
	return l
}

// connectAll mends the links to the other members.
func (c *shared) connectAll(members []placement.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.outgoing, func(_ string, l *link.Link) bool { return server.IsClosed(l.Done()) })
	for _, m := range members {
		c.connect(m.ID)
	}
}

// connect opens a link to a peer, unless there is one. The caller holds the lock.
func (c *shared) connect(id string) {
	if l := c.outgoing[id]; l != nil && !server.IsClosed(l.Done()) {
		return
	}
	l := c.links.Dial(id)
	c.outgoing[id] = l
	l.Send([]byte{forPeer}, []byte(c.member.Name))
	l.Send(c.release.Encode())
	for name, h := range c.holders {
		if h.id == c.id {
			for _, news := range c.holdingNews(name, h) {
				l.Send(news)
			}
		}
	}
}

// peer is another host, as one of its links tells of it.
type peer struct {
	*shared
	link *link.Link
	name string
	// newer means that its types are.
	newer bool
	types change.TypeCache
}

// followPeer handles a peer's news until the link breaks.
func (c *shared) followPeer(l *link.Link, name string) {
	stamp, err := l.Receive(c.group.Context)
	theirs, damaged := release.Decode(stamp)
	if err != nil || damaged != nil {
		return
	}
	p := &peer{shared: c, link: l, name: name, newer: c.release.CanFollow(theirs) != nil}
	c.mu.Lock()
	if last := c.incoming[l.Peer()]; last != nil && last.Number() > l.Number() {
		c.mu.Unlock()
		return
	}
	c.incoming[l.Peer()] = l
	c.connect(l.Peer())
	c.mu.Unlock()
	c.placer.hurry()
	defer p.forget()
	for {
		news, err := l.Receive(c.group.Context)
		if err != nil {
			return
		}
		if err := p.handle(wire.NewReader(news)); err != nil {
			c.group.Logger.Warn("orrery: another host is not understood", "host", name, "error", err)
			return
		}
	}
}

func (p *peer) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.incoming[p.link.Peer()] == p.link {
		delete(p.incoming, p.link.Peer())
		p.links.CloseDialed(p.link.Peer(), p.outgoing[p.link.Peer()])
	}
	for name, h := range p.holders {
		if h.via == p.link {
			h.id, h.via = "", nil
			p.noteHolder(name)
		}
	}
	p.placer.hurry()
}

func (p *peer) handle(r *wire.Reader) error {
	switch kind, name := r.Byte(), r.Text(); kind {
	case newsHolding:
		h := &holder{epoch: r.Uvarint(), keys: readPlaces(r), id: p.link.Peer(), name: p.name, via: p.link}
		if r.Err() == nil {
			p.holds(name, h)
		}
	case newsKeys:
		changes := readPlaces(r)
		if r.Err() == nil {
			p.changeHolder(name, func(h *holder) { p.moveKeys(name, h, changes) })
		}
	case newsReleased:
		whole := r.Bool()
		p.changeHolder(name, func(h *holder) { h.id, h.via, h.whole = "", nil, whole })
		p.placer.hurry()
	case newsListing:
		p.changeHolder(name, func(*holder) { p.group.Listings.Set(name, r.Rest()) })
	case newsGone:
		p.hearRemoved(name)
	case newsMail:
		m := handoff.ReadMessage(r, name)
		if to := p.group.Find(m.To); r.Err() == nil && to != nil {
			to.Deliver(p.refuseNewerTypes(m))
		}
	case newsMotion:
		m := sector.Motion{To: name, From: r.Text(), Kind: sector.MotionKind(r.Byte())}
		m.Data = slices.Clone(r.Rest()) // or it would keep all that has come with it
		if to := p.group.Find(m.To); r.Err() == nil && to != nil {
			to.DeliverMotion(m)
		}
	case NewsRoles, NewsRemoved, NewsLogin:
		p.players.HandleNews(kind, name, r)
	}
	return r.Err()
}

func (p *peer) holds(name string, h *holder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.holders[name]
	if p.incoming[h.id] == p.link && p.setHolder(name, h) && last != nil && last.id == p.id {
		p.tenures[name].giveUp()
	}
}

// changeHolder calls f if the latest news of a sector has come on this link.
func (p *peer) changeHolder(name string, f func(*holder)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h := p.holders[name]; h != nil && h.via == p.link {
		f(h)
		p.noteHolder(name)
	}
}

// refuseNewerTypes asks for the refusal of a parcel in newer types, from which a migration would drop the new fields.
func (p *peer) refuseNewerTypes(m handoff.Message) handoff.Message {
	if !p.newer || m.Verdict != nil || m.Refuse {
		return m
	}
	contents, err := handoff.Open(&p.types, m.Parcel)
	if err != nil {
		return m // its sector says what is wrong with it
	}
	for _, t := range contents.Types() {
		if t.Role != change.Key && !slices.ContainsFunc(p.group.Game.Stored, func(ours *change.Type) bool { return ours.Encoded() == t.Encoded() }) {
			m.Refuse, m.Reason = true, "the destination's host has an older "+t.Name
		}
	}
	return m
}
