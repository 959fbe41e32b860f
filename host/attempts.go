package host

import "errors"

// A timer or a parcel is still there after a reload, so one that makes a hook panic would keep
// its sector down for good. After maxStrikes reloads the sector goes on without it.
const maxStrikes = 3

var errStruckOut = errors.New("it has made the sector fail three times")

// attempt calls f and serves its requests, unless the work with that key has struck out.
func (in *instance) attempt(key any, f func()) (tried bool) {
	s := in.sector
	if s.strikes[key] == maxStrikes {
		return false
	}
	if s.strikes == nil {
		s.strikes = map[any]int{}
	}
	s.strikes[key]++
	f()
	if in.serveRequests(); in.crash == nil {
		delete(s.strikes, key)
	}
	return true
}
