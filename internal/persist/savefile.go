package persist

import (
	"fmt"
	"io"
	"os"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/wire"
)

// ReadSave reads a save file with no Go types. It returns a change from an empty world,
// and for a snapshot also the parcel that has that change.
func ReadSave(src io.Reader, limit int64) (whole *change.Change, parcel *Parcel, err error) {
	content, body, err := change.ReadFile(src, limit)
	if err != nil {
		return nil, nil, err
	}
	r, types := wire.NewReader(body), &change.Types{}
	switch content {
	case change.WorldFile:
		whole = types.ReadWhole(r)
	case change.SnapshotFile:
		parcel = ReadParcel(types, r)
		whole = parcel.Change
	default:
		return nil, nil, fmt.Errorf("%w: it holds neither a world nor a snapshot", change.ErrNotSave)
	}
	if err := r.End(); err != nil {
		return nil, nil, err
	}
	return whole, parcel, nil
}

// OpenSave is ReadSave of all that is at a path, which its errors name.
func OpenSave(path string, limit int64) (*change.Change, *Parcel, error) {
	src, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer src.Close() //nolint:errcheck // nothing was written
	whole, parcel, err := ReadSave(src, limit)
	if err == nil {
		if n, _ := src.Read([]byte{0}); n > 0 {
			err = fmt.Errorf("%w: it goes on after its end", wire.ErrDamaged)
		}
	}
	if _, named := err.(*os.PathError); named { //nolint:errorlint // only if nothing wraps it
		return nil, nil, err
	} else if err != nil {
		return nil, nil, &os.PathError{Op: "read", Path: path, Err: err}
	}
	return whole, parcel, nil
}
