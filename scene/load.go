package scene

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/orrery/orrery/internal/gltf"
)

// Load reads one scene of a .gltf or .glb file, telling them apart by content.
// Unless an option chooses, that is the file's default scene, or else its first;
// a file without scenes has one that holds all its nodes.
//
// The whole node tree is checked, in time and memory linear in the file's size.
// A file over the size limit is refused unread, and reading stops at the limit
// whatever size the file claims. Every error is an [*Error].
func Load(fsys fs.FS, name string, options ...Option) (*Scene, error) {
	s := settings{sizeLimit: DefaultSizeLimit}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&s)
		}
	}
	data, err := readFile(fsys, name, s.sizeLimit)
	if err != nil {
		return nil, fileError(name, err)
	}
	scene, err := fromGLTF(data, s)
	if err != nil {
		return nil, fileError(name, err)
	}
	return scene, nil
}

func fileError(name string, err error) *Error {
	if fault, ok := errors.AsType[*gltf.Error](err); ok {
		return &Error{File: name, Line: fault.Line, Column: fault.Column, Err: errors.New(fault.Message)}
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err // or the message would name the file twice
	}
	return &Error{File: name, Err: err}
}

func readFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("this is a folder, not a file")
	case info.Size() > limit:
		return nil, fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrTooLarge, info.Size(), limit)
	}

	// The size is only a hint: a pipe has none, and a file may grow.
	var data bytes.Buffer
	data.Grow(int(min(max(info.Size(), 0), DefaultSizeLimit)) + bytes.MinRead)
	read, err := data.ReadFrom(io.LimitReader(file, min(limit, math.MaxInt64-1)+1))
	if err == nil && read > limit {
		err = fmt.Errorf("%w: it goes on past the limit of %d bytes", ErrTooLarge, limit)
	}
	return data.Bytes(), err
}
