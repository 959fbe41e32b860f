package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/orrery/orrery/scene"
)

// loadFlags belong to each command that reads a scene file.
type loadFlags struct {
	SizeLimit byteSize `default:"256MiB" placeholder:"SIZE" help:"Refuse a larger file: bytes, or a number of KiB, MiB or GiB (default: ${default})."`
}

// load reads a scene file. Its errors name the file as the user wrote it.
func (f loadFlags) load(path string, options ...scene.Option) (*scene.Scene, error) {
	if path == "" {
		return nil, errors.New("the file name is empty")
	}
	loaded, err := scene.Load(osPaths{}, path, append(options, scene.SizeLimit(int64(f.SizeLimit)))...)
	if errors.Is(err, scene.ErrTooLarge) {
		err = fmt.Errorf("%w; --size-limit raises it", err)
	}
	return loaded, err
}

// osPaths opens any path that the operating system does. os.DirFS would refuse an
// absolute one, one with "..", and a name that is not UTF-8.
type osPaths struct{}

// Open opens a file for reading.
func (osPaths) Open(path string) (fs.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// byteSize is a positive number of bytes.
type byteSize int64

// UnmarshalText reads a whole number with an optional binary unit.
func (s *byteSize) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.TrimSpace(string(text)))
	unit := strings.TrimLeft(written, "0123456789")
	number, err := strconv.ParseInt(strings.TrimSuffix(written, unit), 10, 64)
	shift, known := map[string]int{"": 0, "b": 0, "kib": 10, "mib": 20, "gib": 30}[strings.TrimSpace(unit)]
	if err != nil || !known || number < 1 || number > math.MaxInt64>>shift {
		return fmt.Errorf("%q is not a size; write a positive whole number of bytes, KiB, MiB or GiB, such as 512MiB", text)
	}
	*s = byteSize(number << shift)
	return nil
}
