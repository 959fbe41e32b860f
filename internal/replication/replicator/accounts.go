package replicator

// account is a player who watches, or owns something that a rule asks about.
type account struct {
	player  string
	viewers []*Viewer
	// owned has the player's entities that are under a rule which goes by owners.
	owned  sparse
	sights []*sight
}

// accounts has the accounts that are in use, by player.
type accounts map[string]*account

func (all accounts) of(player string) *account {
	a := all[player]
	if a == nil {
		a = &account{player: player}
		all[player] = a
	}
	return a
}

// ofOwner is of for the result of owners.of, and returns nil for no owner.
func (all accounts) ofOwner(player string) *account {
	if player == "" {
		return nil
	}
	return all.of(player)
}

// release forgets an account, unless something still has it.
func (all accounts) release(a *account) {
	if len(a.viewers)+len(a.owned)+len(a.sights) == 0 {
		delete(all, a.player)
	}
}

func (pg *page) ownerOf(i uint32) *account {
	if pg.owners == nil {
		return nil
	}
	return pg.owners[i&63]
}

// setOwner gives the entity in a slot to an account, or to none.
func (all accounts) setOwner(pg *page, i uint32, owner *account) {
	old := pg.ownerOf(i)
	if old == owner {
		return
	}
	if pg.owners == nil {
		pg.owners = new([64]*account)
	}
	pg.owners[i&63] = owner
	if owner != nil {
		owner.owned.add(i)
	}
	if old != nil {
		old.owned.remove(pg.at, bitOf(i))
		all.release(old)
	}
}
