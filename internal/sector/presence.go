package sector

import (
	"slices"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

// Presence returns the mail that tells the homes of some players that those are present. A driver sends it when a
// player comes, and again at each [rules.Avatars.Beat]. It travels like an offer, and so makes or loads a home. But it
// is from no sector, and is neither logged nor answered.
func Presence(players ...string) (mail []handoff.Message) {
	for _, player := range players {
		home := rules.HomeOf(player)
		at := slices.IndexFunc(mail, func(m handoff.Message) bool { return m.To == home })
		if at < 0 {
			at = len(mail)
			mail = append(mail, handoff.Message{To: home})
		}
		mail[at].Parcel = wire.AppendString(mail[at].Parcel, player)
	}
	return mail
}
