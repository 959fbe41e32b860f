package record

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
)

// Ref names a checkpoint: the state after a record, with the hash of its bytes.
type Ref struct {
	Sequence uint64
	Hash     Hash
}

// ID returns the checkpoint's id in a store. Ids sort by Sequence.
func (ref Ref) ID() string { return fmt.Sprintf("%020d-%x", ref.Sequence, ref.Hash) }

// Append appends the ref.
func (ref Ref) Append(dst []byte) []byte {
	dst = wire.AppendUvarint(dst, ref.Sequence)
	if ref.Sequence == 0 {
		return dst
	}
	return append(dst, ref.Hash[:]...)
}

// readRef reads what Ref.Append wrote.
func readRef(r *wire.Reader) (ref Ref) {
	ref.Sequence = r.Uvarint()
	if ref.Sequence != 0 {
		ref.Hash = readHash(r)
	}
	return ref
}

// State is all of a sector after one record.
type State struct {
	Head
	World  *change.Change
	Ledger *Ledger
	// Past is how the log has come to the state. It is not stored.
	Past Past
}

// Past is what a sector that goes on from a state with no new checkpoint must know of the last checkpoint, and of
// the records since.
type Past struct {
	// Types has the types of their changes, whether or not any values are left. The next records must keep those layouts.
	Types []*change.Type
	// Changed means that one of the records has a transaction, or a change to the world.
	Changed bool
	// Posted means that one has changed a list in the ledger, such as the results or an outbox. Their keys have a slash.
	Posted bool
	// Effort is the [Effort] of all the records.
	Effort int64
}

// splicedPerByte is how many bytes of a value that is built from splices count as one byte of a record.
const splicedPerByte = 32

// Effort measures what it takes to apply records, in bytes of plain entries. Their stored size does not tell: they
// may be compressed, and a splice of a few bytes has the whole of its value copied and checked.
func Effort(unfolded, spliced int64) int64 { return unfolded + spliced/splicedPerByte }

// AddTypes adds the types of a change that are not there yet.
func (p *Past) AddTypes(c *change.Change) {
	for n := range c.Columns {
		if t := c.Columns[n].Type; !slices.Contains(p.Types, t) {
			p.Types = append(p.Types, t)
		}
	}
}

// Add notes an entry of one of the records.
func (p *Past) Add(entry *Entry) {
	p.AddTypes(entry.Change)
	p.Changed = p.Changed || !entry.Change.IsEmpty() || len(entry.Transactions) > 0
	p.Posted = p.Posted || slices.ContainsFunc(entry.Postings, func(p Posting) bool { return strings.Contains(p.Key, "/") })
}

// Encode returns the state as a checkpoint.
func (s *State) Encode() (Ref, []byte, error) {
	body := appendPostings(s.World.Append(append(s.append(nil), s.Hash[:]...)), s.Ledger.Under(""))
	var file bytes.Buffer
	err := change.WriteFile(&file, change.CheckpointFile, change.Pieces{body}, true)
	return Ref{s.Sequence, sha256.Sum256(file.Bytes())}, file.Bytes(), err
}

// DecodeCheckpoint reads what State.Encode returned.
func DecodeCheckpoint(known *change.TypeCache, ref Ref, data []byte) (*State, error) {
	if sha256.Sum256(data) != ref.Hash {
		return nil, fmt.Errorf("%w: it does not have the hash that the log names", wire.ErrDamaged)
	}
	content, body, err := change.ReadFile(bytes.NewReader(data), math.MaxInt64)
	if err != nil {
		return nil, err
	}
	r := wire.NewReader(body)
	s := &State{Head: readHead(r), Ledger: &Ledger{}}
	s.Hash, s.World = readHash(r), known.ReadWhole(r)
	s.Ledger.Apply(readPostings(r))
	if content != change.CheckpointFile || s.Sequence != ref.Sequence {
		r.Damaged("it is not the checkpoint of record %d", ref.Sequence)
	}
	return s, r.End()
}
