// Package saves has the rows that write a world to bytes and read it back.
package saves

import (
	"bytes"
	"encoding/gob"
	"errors"
	"runtime"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
)

// The sides of the rows save and load.
var (
	Save    = roundTrip(orreryFormat, true)
	SaveGob = roundTrip(gobFormat, true)
	Load    = roundTrip(orreryFormat, false)
	LoadGob = roundTrip(gobFormat, false)
)

// plainForest is the forest as gob likes it best: slices of bare numbers, for which it has
// loops of its own.
type plainForest struct {
	ids, parents []uint64
	values       [4][]float64 // X and Y of the position, and of the velocity
}

// each calls code with one slice at a time, so that gob's buffer stays small.
func (f *plainForest) each(code func(any) error) error {
	return errors.Join(code(&f.ids), code(&f.parents), code(&f.values[0]), code(&f.values[1]), code(&f.values[2]), code(&f.values[3]))
}

func (f *plainForest) empty() {
	f.ids, f.parents = f.ids[:0], f.parents[:0]
	for k := range f.values {
		f.values[k] = f.values[k][:0]
	}
}

func flatten(w *entities.World, ids []ecs.Entity) *plainForest {
	f := &plainForest{}
	for _, e := range ids {
		p, _ := w.Positions.Get(e)
		v, _ := w.Velocities.Get(e)
		f.ids = append(f.ids, uint64(e))
		f.parents = append(f.parents, uint64(must.Get(w.Parent(e))))
		for k, value := range [...]float64{p.X, p.Y, v.X, v.Y} {
			f.values[k] = append(f.values[k], value)
		}
	}
	return f
}

func (f *plainForest) sum(sum *trial.Checksum) {
	sum.AddCount(len(f.ids))
	for n, id := range f.ids {
		sum.Add(id)
		sum.Add(f.parents[n])
	}
	for _, values := range f.values {
		sum.AddFloats(values...)
	}
}

// A format writes a forest to memory, and reads it back.
type format struct {
	write func(*bytes.Buffer) error
	// read times the reading, and sums what was read.
	read func(*trial.Sample, []byte)
}

func orreryFormat(size int) format {
	p := entities.NewPopulation(size)
	from := entities.FilledWorld(entities.SpawnForest, p)
	to := entities.WarmWorld(entities.SpawnForest, entities.NewPopulation(size))
	write := func(dst *bytes.Buffer) error { return must.Get(save.Capture(from.World)).Write(dst) }
	read := func(s *trial.Sample, data []byte) {
		s.Time(func() {
			file := must.Get(save.Read(bytes.NewReader(data)))
			must.Get(file.Load(to.World))
		})
		flatten(to, p.IDs).sum(&s.Sum)
		must.Do(to.Clear())
	}
	return format{write, read}
}

// gobFormat decodes into warm slices, as Orrery loads into a warm world.
func gobFormat(size int) format {
	p := entities.NewPopulation(size)
	from := flatten(entities.FilledWorld(entities.SpawnForest, p), p.IDs)
	var to plainForest
	write := func(dst *bytes.Buffer) error { return from.each(gob.NewEncoder(dst).Encode) }
	read := func(s *trial.Sample, data []byte) {
		to.empty()
		s.Time(func() { must.Do(to.each(gob.NewDecoder(bytes.NewReader(data)).Decode)) })
		to.sum(&s.Sum)
	}
	return format{write, read}
}

// roundTrip has the rows save and load do the same work and check the same result. Each keeps the
// time of its own half.
func roundTrip(newFormat func(size int) format, timeWriting bool) trial.Setup {
	return func(size int) trial.Round {
		f := newFormat(size)
		var buffer bytes.Buffer
		return func(s *trial.Sample) {
			var writing trial.Sample
			buffer.Reset()
			runtime.GC() // so that neither half collects the other's garbage
			writing.Time(func() { must.Do(f.write(&buffer)) })
			runtime.GC()
			f.read(s, buffer.Bytes())
			if timeWriting {
				s.Cost = writing.Cost
			}
		}
	}
}
