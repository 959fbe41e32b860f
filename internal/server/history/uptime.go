package history

import (
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/format/record"
)

const uptimeInfix = ".uptime-"

// UptimeMarker returns the id of an empty checkpoint which says how far a sector's uptime has come since its newest
// checkpoint. It is swept away once there is a newer one.
func UptimeMarker(newest record.Ref, uptime time.Duration) string {
	return newest.ID() + uptimeInfix + strconv.FormatInt(int64(uptime), 10)
}

// markedUptime returns the highest uptime that the markers of a checkpoint have, or zero.
func markedUptime(ids []string, newest record.Ref) (uptime time.Duration) {
	prefix := newest.ID() + uptimeInfix
	for _, id := range ids {
		number, isMarker := strings.CutPrefix(id, prefix)
		if n, err := strconv.ParseInt(number, 10, 62); isMarker && err == nil {
			uptime = max(uptime, time.Duration(n))
		}
	}
	return uptime
}
