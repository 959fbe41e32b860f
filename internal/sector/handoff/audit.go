package handoff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// ErrUnaccounted is the cause of every error of Audit.
var ErrUnaccounted = errors.New("a handoff is not accounted for")

// Audit checks the books of all sectors, taken at one moment, against each other. It
// returns the parcels that are in transit: those that no sector has taken in.
func Audit(sectors map[string]Books) (inTransit [][]byte, err error) {
	fail := func(from, to, format string, args ...any) {
		err = errors.Join(err, fmt.Errorf("%w: from %q to %q: %s", ErrUnaccounted, from, to, fmt.Sprintf(format, args...)))
	}
	for _, name := range slices.Sorted(maps.Keys(sectors)) {
		for _, from := range slices.Sorted(maps.Keys(sectors[name].In)) {
			// The inbox of a sector that is not open may outlast its outbox.
			out := sectors[from].Out[name]
			if (out == nil || out.Channel != sectors[name].In[from].Channel) && sectors[name].Phase == Running {
				fail(from, name, "the source has sent nothing")
			}
		}
		for _, to := range slices.Sorted(maps.Keys(sectors[name].Out)) {
			out, in := sectors[name].Out[to], sectors[to].In[name]
			if in == nil || in.Channel != out.Channel {
				if sectors[name].Phase == Finishing && len(out.Waiting) == 0 {
					continue
				}
				// A destination may be removed, or yet to be made, while it has judged nothing.
				if _, exists := sectors[to]; !exists && uint64(len(out.Waiting)) != out.Last {
					fail(name, to, "there is no such destination")
					continue
				}
				in = &Inbox{}
			}
			for _, o := range out.Waiting {
				if !in.Verdicts[o.Number].Accepted {
					inTransit = append(inTransit, o.Parcel)
				}
			}
			if problem := disagreement(out, in); problem != "" {
				fail(name, to, "%s", problem)
			}
		}
	}
	return inTransit, err
}

func disagreement(out *Outbox, in *Inbox) string {
	if in.Floor > out.Floor() {
		return fmt.Sprintf("the destination holds all below %d settled, and the source only all below %d", in.Floor, out.Floor())
	}
	if n := len(out.Waiting); n > 0 && out.Waiting[n-1].Number > out.Last {
		return fmt.Sprintf("number %d is in the outbox, and was never given", out.Waiting[n-1].Number)
	}
	for _, number := range slices.Sorted(maps.Keys(in.Verdicts)) {
		if number > out.Last {
			return fmt.Sprintf("number %d has a verdict, and was never sent", number)
		}
	}
	for number := max(in.Floor, 1); number <= out.Last; number++ {
		if _, judged := in.Verdicts[number]; judged {
			continue
		}
		if _, waiting := out.find(number); !waiting {
			return fmt.Sprintf("number %d is settled, and has no verdict", number)
		}
	}
	return ""
}
