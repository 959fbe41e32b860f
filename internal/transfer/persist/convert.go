package persist

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Converter reads the values of a stored type as values of today's.
type Converter struct {
	*codec.Decoder
	migrations []Migration
	version    int // that of the stored values
}

// NewConverter returns a converter to a type with the given declaration.
func NewConverter(stored *change.Type, d *Declaration, to *mem.Type) (*Converter, error) {
	return newConverter(stored, d, to, map[decoderKey]*codec.Decoder{})
}

type decoderKey struct {
	stored string
	to     reflect.Type
}

// maxDecoders bounds what a catalog keeps if it is fed ever new types.
const maxDecoders = 1 << 10

// converter is NewConverter for one of the world's kinds. It compiles each decoder only once.
func (c *Catalog) converter(stored *change.Type, k *core.Kind) (*Converter, error) {
	if len(c.decoders) > maxDecoders {
		clear(c.decoders)
	}
	_, to := c.custom(k)
	return newConverter(stored, c.Declaration(k.Type().Go), to, c.decoders)
}

func newConverter(stored *change.Type, d *Declaration, to *mem.Type, decoders map[decoderKey]*codec.Decoder) (_ *Converter, err error) {
	c, first := &Converter{version: stored.Version}, max(d.First, 1)
	switch {
	case stored.Version > d.Version():
		return nil, fmt.Errorf("%w: it is stored in version %d, and this program has version %d", change.ErrNewer, stored.Version, d.Version())
	case stored.Version < first:
		return nil, fmt.Errorf("%w: it is stored in version %d, and its migrations start at version %d", codec.ErrMismatch, stored.Version, first)
	}
	from := to
	c.migrations = d.Migrations[stored.Version-first:]
	if len(c.migrations) > 0 {
		if last := c.migrations[len(c.migrations)-1].To; last.Go != to.Go {
			return nil, fmt.Errorf("%w: its last migration gives %v, and must give %v", codec.ErrMismatch, last.Go, to.Go)
		}
		from = c.migrations[0].From
	}
	key := decoderKey{stored.Encoded(), from.Go}
	c.Decoder = decoders[key]
	if c.Decoder == nil {
		c.Decoder, err = codec.NewDecoder(stored.Schema, from.Go)
		decoders[key] = c.Decoder
	}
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
