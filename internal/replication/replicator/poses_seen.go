package replicator

// PosesSeenBy has a bit for each of the 64 slots of a word, which says whether the last frame has shown a player
// the pose of an entity there. That is the slot's present entity only if [Planner.InFrame] says so.
func (p *Planner) PosesSeenBy(player string, word uint32) (slots uint64) {
	account := p.accounts[player]
	if account == nil || int(word) >= len(p.pages) || p.pages[word] == nil {
		return 0
	}
	for _, v := range account.viewers {
		if v.preparedAt == p.frame && v.settled {
			now, _ := p.posesSeen(v, p.pages[word])
			slots |= now
		}
	}
	return slots
}

// InFrame reports whether the last frame has had an entity, for any player.
func (p *Planner) InFrame(e Entity) bool { return p.shows(e) }
