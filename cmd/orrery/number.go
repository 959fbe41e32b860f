package main

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/alecthomas/kong"
)

// decimal reads an int or uint64 flag in base ten. Left to itself, kong takes a
// zero-padded number for octal.
func decimal(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	err := ctx.Scan.PopValueInto("number", &text)
	if err != nil {
		return err
	}
	wanted := "a whole number"
	if target.CanInt() {
		var n int64
		n, err = strconv.ParseInt(text, 10, target.Type().Bits())
		target.SetInt(n)
	} else {
		var n uint64
		n, err = strconv.ParseUint(text, 10, target.Type().Bits())
		target.SetUint(n)
		wanted += ", 0 or more"
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is out of range", text)
	case err != nil:
		return fmt.Errorf("expected %s, not %q", wanted, text)
	}
	return nil
}
