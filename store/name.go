package store

import (
	"fmt"
	"unicode/utf8"
)

// CheckName returns an error that wraps [ErrName] unless name can be the name of a log or
// the id of a checkpoint. Every store applies it to every name that it is given.
func CheckName(name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%w: it is empty", ErrName)
	case len(name) > MaxName:
		return fmt.Errorf("%w: %.20q... has %d bytes, and the most is %d", ErrName, name, len(name), MaxName)
	case !utf8.ValidString(name):
		return fmt.Errorf("%w: %q is not UTF-8", ErrName, name)
	}
	return nil
}
