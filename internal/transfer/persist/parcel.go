package persist

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Parcel is a batch as it is stored, in a prefab's file or a handoff. Its members are slots 1, 2 and so on.
type Parcel struct {
	Change *change.Change
	// IDs, Roots and Dropped are those of the batch.
	IDs            []Entity
	Roots, Dropped int
	// First names the relation whose edges are added first, if any.
	First string
}

// Pack returns the parcel of a batch, with the catalog's versions.
func (c *Catalog) Pack(op string, b *cargo.Batch) (*Parcel, error) { return c.NewPacker().Pack(op, b) }

// Packer packs many batches of a world whose declarations and policies stay as they are.
type Packer struct {
	*encoder
	byKind map[*cargo.Kind]*columnWriter
	// sources has those of every group of the batch in hand. Those of group n start at starts[n].
	sources []source
	starts  []int
}

// source is a column of components with the writer that its values go to. That is nil for Unknown.
type source struct {
	column *mem.Column
	writer *columnWriter
}

// NewPacker returns a packer.
func (c *Catalog) NewPacker() *Packer {
	p := &Packer{encoder: c.newEncoder(""), byKind: map[*cargo.Kind]*columnWriter{}}
	p.exists = func(e Entity) bool { return e != 0 }
	return p
}

// Pack is Catalog.Pack for a parcel whose Change is valid until the next call.
func (p *Packer) Pack(op string, b *cargo.Batch) (*Parcel, error) {
	if p.err != nil { // its writers have half of the last parcel
		*p = *p.NewPacker()
	}
	c := p.begin(op)
	for n := range b.IDs {
		c.Slots = append(c.Slots, entity.SlotState{ID: cargo.Ordinal(n), State: entity.Alive})
	}
	p.fail(0, "", Protect(func() error {
		p.packRows(b)
		p.packCapturedAndEdges(b)
		return nil
	}))
	for _, k := range b.Keys {
		p.addKey(cargo.Ordinal(int(k.Member)), k.Key)
	}
	if _, err := p.finish(); err != nil {
		return nil, err
	}
	parcel := &Parcel{Change: c, IDs: b.IDs, Roots: b.Roots, Dropped: b.Dropped}
	if len(b.Relations) > 0 {
		parcel.First = b.Relations[0].Kind.Name
	}
	return parcel, nil
}

// batchWriter returns the writer for a kind's values in a batch, or nil if they are not stored.
func (p *Packer) batchWriter(role change.Role, kind *cargo.Kind) *columnWriter {
	w, known := p.byKind[kind]
	if known {
		return w
	}
	if p.world.FindKind(kind.Go) == nil {
		p.fail(0, kind.Name, fmt.Errorf("%w: give the world that the snapshot came from, or one like it", core.ErrUnknown))
	}
	p.byKind[kind] = p.writer(role, kind.Name, kind.Go, kind.Type.Go)
	return p.byKind[kind]
}

func (p *Packer) packRows(b *cargo.Batch) {
	p.sources, p.starts = p.sources[:0], append(p.starts[:0], 0)
	for _, group := range b.Groups {
		for _, kind := range group.Shape.Kinds {
			if kind.Custom != nil {
				continue
			}
			s := source{writer: p.batchWriter(change.Component, kind)}
			if at := slices.Index(group.Shape.Stored, kind); at >= 0 {
				s.column = group.Columns[at]
			} else {
				s.column = mem.NewColumn(kind.Type, 1) // a tag, whose rows take no memory
			}
			if s.writer != nil || isUnknown(kind.Go) {
				p.sources = append(p.sources, s)
			}
		}
		p.starts = append(p.starts, len(p.sources))
	}
	for member, place := range b.Places {
		for _, s := range p.sources[p.starts[place.Group]:p.starts[place.Group+1]] {
			p.addValue(s.writer, cargo.Ordinal(member), s.column.At(place.Row))
		}
	}
	clear(p.sources)
}

func (p *Packer) packCapturedAndEdges(b *cargo.Batch) {
	for _, column := range b.Captured {
		w := p.batchWriter(change.Component, column.Kind)
		for row := 0; w != nil && row < len(column.Members); row++ {
			p.add(w, cargo.Ordinal(int(column.Members[row])), 0, column.Values.At(uint32(row)))
		}
	}
	for _, set := range b.Relations {
		w := p.batchWriter(change.Relation, set.Kind)
		for n := 0; w != nil && n < len(set.Edges); n++ {
			edge := set.Edges[n]
			p.add(w, cargo.Ordinal(int(edge.Source)), cargo.Ordinal(int(edge.Target)), edge.Data)
		}
	}
}

// Unpack returns the batch of a parcel, with the world's types, and how those differ from the stored ones.
func (c *Catalog) Unpack(op string, p *Parcel, options ReadOptions) (*cargo.Batch, []Note, error) {
	d := &decoder{Catalog: c, ReadOptions: options, op: op}
	if err := d.decode(p.Change, p.First); err != nil {
		return nil, nil, err
	}
	return p.label(&d.batch), d.notes, nil
}

// label gives a batch what the parcel has besides its change.
func (p *Parcel) label(b *cargo.Batch) *cargo.Batch {
	b.IDs, b.Roots, b.Dropped = p.IDs, p.Roots, p.Dropped
	return b
}

// Append appends the parcel's encoding.
func (p *Parcel) Append(dst []byte) []byte {
	dst = slices.Grow(dst, p.Change.Size()+32+len(p.First)+6*len(p.IDs))
	dst = p.Change.Append(dst)
	dst = wire.AppendCount(dst, p.Roots)
	dst = wire.AppendCount(dst, p.Dropped)
	dst = wire.AppendString(dst, p.First)
	for _, e := range p.IDs {
		dst = wire.AppendUvarint(dst, uint64(e))
	}
	return dst
}

// ReadParcel reads what Parcel.Append wrote. The caller checks r.Err.
func ReadParcel(types *change.TypeCache, r *wire.Reader) *Parcel {
	c := types.ReadWhole(r)
	p := &Parcel{Change: c, IDs: make([]Entity, len(c.Slots))}
	p.Roots = int(r.UpTo(uint64(len(p.IDs))))
	p.Dropped = r.Int()
	p.First = r.Text()
	for n := range p.IDs {
		p.IDs[n] = Entity(r.UpTo(entity.Max))
	}
	for n, s := range c.Slots {
		if s != (entity.SlotState{ID: cargo.Ordinal(n), State: entity.Alive}) {
			r.Damaged("the entities of a snapshot are not numbered in order")
		}
	}
	if r.Err() == nil && slices.ContainsFunc(c.Columns, func(c change.Column) bool { return c.Type.Role == change.Resource }) {
		r.Damaged("a snapshot has a resource")
	}
	return p
}

// CheckType returns the error with which a strict Unpack would refuse any parcel that has values of a stored type.
func (c *Catalog) CheckType(op string, stored *change.Type) error {
	d := &decoder{Catalog: c, ReadOptions: ReadOptions{Strict: true}, op: op}
	_, err := d.resolve(&change.Column{Type: stored, Indexes: []uint32{1}})
	return err
}
