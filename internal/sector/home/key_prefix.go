package home

import "github.com/orrery/orrery/internal/format/record"

// KeyPrefixKey has, in a home's ledger, what the keys of avatars start with. So a tool finds them without the game's code.
const KeyPrefixKey = "prefix"

// StoreKeyPrefix brings that up to date. It is empty in a game that has no avatars.
func StoreKeyPrefix(ledger *record.Ledger, prefix string) {
	switch {
	case string(ledger.Get(KeyPrefixKey)) == prefix:
	case prefix == "":
		ledger.Put(KeyPrefixKey, nil)
	default:
		ledger.Put(KeyPrefixKey, []byte(prefix))
	}
}
