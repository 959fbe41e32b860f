package persist

import (
	"fmt"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/mem"
	"github.com/orrery/orrery/internal/wire"
)

// Converter reads the values of a stored type as values of today's.
type Converter struct {
	*codec.Decoder
	migrations []Migration
	version    int // that of the stored values
}

// NewConverter returns a converter to a type with the given declaration.
func NewConverter(stored *change.Type, d *Declaration, to *mem.Type) (*Converter, error) {
	c, first := &Converter{version: stored.Version}, max(d.First, 1)
	switch {
	case stored.Version > d.Version():
		return nil, fmt.Errorf("%w: it is stored in version %d, and this program has version %d", change.ErrNewer, stored.Version, d.Version())
	case stored.Version < first:
		return nil, fmt.Errorf("%w: it is stored in version %d, and its migrations start at version %d", codec.ErrMismatch, stored.Version, first)
	}
	from := to
	if c.migrations = d.Migrations[stored.Version-first:]; len(c.migrations) > 0 {
		if last := c.migrations[len(c.migrations)-1].To; last.Go != to.Go {
			return nil, fmt.Errorf("%w: its last migration gives %v, and must give %v", codec.ErrMismatch, last.Go, to.Go)
		}
		from = c.migrations[0].From
	}
	var err error
	c.Decoder, err = codec.NewDecoder(stored.Schema, from.Go)
	return c, err
}

// Raw returns the size of values whose stored bytes are their memory, and otherwise 0.
func (c *Converter) Raw() int {
	if len(c.migrations) > 0 {
		return 0
	}
	return c.Decoder.Raw()
}

// Read reads one value into the zero value at p.
func (c *Converter) Read(r *wire.Reader, p mem.Ptr) {
	if len(c.migrations) == 0 {
		c.Decoder.Read(r, p)
		return
	}
	value := c.migrations[0].From.New()
	c.Decoder.Read(r, value)
	for n := 0; n < len(c.migrations) && r.Err() == nil; n++ {
		next := p
		if n < len(c.migrations)-1 {
			next = c.migrations[n].To.New()
		}
		if err := c.migrations[n].Run(value, next); err != nil {
			r.Fail(fmt.Errorf("migrating from version %d: %w", c.version+n, err))
		}
		value = next
	}
}
