package main

import (
	"bytes"
	"encoding/gob"
	"errors"
	"runtime"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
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

func (w *world) flatten(ids []ecs.Entity) (f plainForest, err error) {
	for _, e := range ids {
		parent, err := w.Parent(e)
		if err != nil {
			return f, err
		}
		p, _ := w.positions.Get(e)
		v, _ := w.velocities.Get(e)
		f.ids, f.parents = append(f.ids, uint64(e)), append(f.parents, uint64(parent))
		for k, value := range [...]float64{p.X, p.Y, v.X, v.Y} {
			f.values[k] = append(f.values[k], value)
		}
	}
	return f, nil
}

func (f *plainForest) sum(sum *checksum) {
	sum.addCount(len(f.ids))
	for n, id := range f.ids {
		sum.add(id)
		sum.add(f.parents[n])
	}
	for _, values := range f.values {
		sum.addFloats(values...)
	}
}

// A format writes a forest to memory, and reads it back.
type format struct {
	write func(*bytes.Buffer) error
	// read times the reading, and sums what was read.
	read func(*sample, []byte) error
}

func orreryFormat(size int) (format, error) {
	p := newPopulation(size)
	from, err := filledWorld(spawnForest, p)
	if err != nil {
		return format{}, err
	}
	to, err := warmWorld(spawnForest, newPopulation(size))
	write := func(dst *bytes.Buffer) error {
		file, err := save.Capture(from.World)
		if err != nil {
			return err
		}
		return file.Write(dst)
	}
	read := func(s *sample, data []byte) error {
		err := s.try(func() error {
			file, err := save.Read(bytes.NewReader(data))
			if err == nil {
				_, err = file.Load(to.World)
			}
			return err
		})
		if err != nil {
			return err
		}
		loaded, err := to.flatten(p.ids)
		if err != nil {
			return err
		}
		loaded.sum(&s.sum)
		return to.Clear()
	}
	return format{write, read}, err
}

// gobFormat decodes into warm slices, as Orrery loads into a warm world.
func gobFormat(size int) (format, error) {
	p := newPopulation(size)
	w, err := filledWorld(spawnForest, p)
	if err != nil {
		return format{}, err
	}
	from, err := w.flatten(p.ids)
	var to plainForest
	write := func(dst *bytes.Buffer) error { return from.each(gob.NewEncoder(dst).Encode) }
	read := func(s *sample, data []byte) error {
		to.empty()
		err := s.try(func() error { return to.each(gob.NewDecoder(bytes.NewReader(data)).Decode) })
		to.sum(&s.sum)
		return err
	}
	return format{write, read}, err
}

// roundTrip has both rows do the same work and check the same result. Each keeps the
// time of its own half.
func roundTrip(ready func(size int) (format, error), timeWriting bool) setup {
	return func(size int) (round, error) {
		f, err := ready(size)
		var buffer bytes.Buffer
		return func(s *sample) error {
			var writing sample
			buffer.Reset()
			runtime.GC() // so that neither half collects the other's garbage
			if err := writing.try(func() error { return f.write(&buffer) }); err != nil {
				return err
			}
			runtime.GC()
			err := f.read(s, buffer.Bytes())
			if timeWriting {
				s.cost = writing.cost
			}
			return err
		}, err
	}
}

func saving(ready func(int) (format, error)) setup  { return roundTrip(ready, true) }
func loading(ready func(int) (format, error)) setup { return roundTrip(ready, false) }
