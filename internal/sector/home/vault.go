package home

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

const (
	// Under bucketPrefix and a byte are some entries, each the hash of a player and the id of their last link.
	bucketPrefix = "parked/"
	entrySize    = 2 * idSize
	// Under unwrittenPrefix and a blob's name is a blob that may not be in the store yet. Under droppedPrefix is
	// one that may still be there or, if it has been erased, a zero.
	unwrittenPrefix = "unwritten/"
	droppedPrefix   = "dropped/"
)

// The mail of one parked avatar is full at MaxLetters or MaxMailBytes.
const (
	MaxLetters   = 256
	MaxMailBytes = 1 << 20
)

// ErrFull means that a parked avatar has all the mail that it may.
var ErrFull = errors.New("the parked avatar's mail is full")

// Write is a blob to put in the store or, with no Data, to delete from it. Either may be done twice.
type Write struct {
	Name string
	Data []byte
}

// Vault is the parked avatars of one home.
type Vault struct {
	ledger *record.Ledger
	types  *change.TypeCache
	read   func(name string) ([]byte, error)
	// fresh has the keys of the writes that the driver has yet to be given, and given those that it has.
	fresh []string
	given []givenWrites
	// uncounted has the changes to the counts of types since the last record.
	uncounted map[typeUse]int64
}

// givenWrites is done once the record with its number is durable.
type givenWrites struct {
	sequence uint64
	keys     []string
}

// OpenVault returns the vault that a ledger holds. read gets a blob from the store.
func OpenVault(ledger *record.Ledger, types *change.TypeCache, read func(name string) ([]byte, error)) (*Vault, error) {
	for _, p := range ledger.Under(bucketPrefix) {
		if len(p.Value)%entrySize != 0 {
			return nil, fmt.Errorf("%w: a list of parked avatars has %d bytes", wire.ErrDamaged, len(p.Value))
		}
	}
	return &Vault{ledger: ledger, types: types, read: read}, nil
}

// Resume takes up the writes that an earlier run may have left undone.
func (v *Vault) Resume() {
	for _, prefix := range []string{unwrittenPrefix, droppedPrefix} {
		for _, p := range v.ledger.Under(prefix) {
			v.post(prefix+p.Key, p.Value)
		}
	}
}

func (v *Vault) post(key string, value []byte) {
	v.ledger.Put(key, value)
	v.fresh = append(v.fresh, key)
}

// TakeWrites returns what must be done to the store after the record with a number, before that counts as durable.
// They name different blobs.
func (v *Vault) TakeWrites(sequence uint64) (writes []Write) {
	if len(v.fresh) == 0 {
		return nil
	}
	for _, key := range v.fresh {
		if name, isDrop := strings.CutPrefix(key, droppedPrefix); isDrop {
			writes = append(writes, Write{Name: name})
		} else if data := v.ledger.Get(key); data != nil {
			writes = append(writes, Write{key[len(unwrittenPrefix):], data})
		}
	}
	v.given = append(v.given, givenWrites{sequence, v.fresh})
	v.fresh = nil
	return writes
}

// Written takes out of the ledger the blobs whose writes went with the records up to a number.
func (v *Vault) Written(sequence uint64) {
	for len(v.given) > 0 && v.given[0].sequence <= sequence {
		for _, key := range v.given[0].keys {
			if v.ledger.Get(key) != nil {
				v.ledger.Put(key, nil)
			}
		}
		v.given = slices.Delete(v.given, 0, 1)
	}
}

// find returns the key of a player's bucket, that bucket, and where their entry is in it or belongs.
func (v *Vault) find(player string) (key string, bucket []byte, at int, found bool) {
	hash := idOf([]byte(player))
	key = bucketPrefix + string(hash[:1])
	bucket = v.ledger.Get(key)
	for ; at < len(bucket); at += entrySize {
		if order := bytes.Compare(bucket[at:at+idSize], hash[:]); order >= 0 {
			return key, bucket, at, order == 0
		}
	}
	return key, bucket, at, false
}

// last returns the id of a player's last link, or zero.
func (v *Vault) last(player string) id {
	if _, bucket, at, found := v.find(player); found {
		return id(bucket[at+idSize : at+entrySize])
	}
	return id{}
}

func (v *Vault) setLast(player string, last id) {
	key, bucket, at, found := v.find(player)
	rest := bucket[at:]
	if found {
		rest = rest[entrySize:]
	}
	var entry []byte
	if last != (id{}) {
		hash := idOf([]byte(player))
		entry = slices.Concat(hash[:], last[:])
	}
	v.ledger.Put(key, slices.Concat(bucket[:at], entry, rest))
}

// Has reports whether the vault has a player's avatar.
func (v *Vault) Has(player string) bool { return v.last(player) != id{} }

func (v *Vault) link(i id) (Link, error) {
	blob := v.ledger.Get(unwrittenPrefix + i.name())
	var err error
	if blob == nil {
		blob, err = v.read(i.name())
	}
	if err == nil && idOf(blob) != i {
		err = fmt.Errorf("%w: its bytes do not have its hash", wire.ErrDamaged)
	}
	var l Link
	if err == nil {
		l, err = ReadLink(v.types, blob)
	}
	if err != nil {
		return l, fmt.Errorf("the blob %s of a parked avatar: %w", i.name(), err)
	}
	return l, nil
}

// Add parks a tree, or adds to the chain of one that is parked. With an error it has changed nothing.
func (v *Vault) Add(l Link) error {
	l.previous = v.last(l.Player)
	if l.previous != (id{}) {
		before, err := v.link(l.previous)
		if err != nil {
			return err
		}
		l.letters, l.bytes = before.letters, before.bytes
	}
	if letter := l.Contents.Letter; letter != nil && letter.Message.Type != nil {
		if l.letters >= MaxLetters || l.bytes >= MaxMailBytes {
			return ErrFull
		}
		l.letters, l.bytes = l.letters+1, l.bytes+len(letter.Message.Data)
	}
	blob := l.encode()
	added := idOf(blob)
	v.post(unwrittenPrefix+added.name(), blob)
	v.setLast(l.Player, added)
	v.countTypes(l.Contents, 1)
	return nil
}

// Chain returns the links of a parked avatar, oldest first. It reads each from the store.
func (v *Vault) Chain(player string) ([]Link, error) { return v.chainFrom(v.last(player)) }

func (v *Vault) chainFrom(next id) (chain []Link, err error) {
	for next != (id{}) {
		l, err := v.link(next)
		if err != nil {
			return nil, err
		}
		chain, next = append(chain, l), l.previous
	}
	slices.Reverse(chain)
	return chain, nil
}

// Drop removes a parked avatar, given its chain. Unless it is erased, the record has the blobs once more, as the
// records that brought them may have been pruned.
func (v *Vault) Drop(chain []Link, erased bool) {
	for _, l := range chain {
		blob := l.encode()
		name := idOf(blob).name()
		if v.ledger.Get(unwrittenPrefix+name) != nil {
			v.ledger.Put(unwrittenPrefix+name, nil)
		}
		if erased {
			blob = []byte{0}
		}
		v.post(droppedPrefix+name, blob)
		v.countTypes(l.Contents, -1)
	}
	v.setLast(chain[0].Player, id{})
}
