package main

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// popValue takes the next argument byte for byte. One that is another long flag
// means that the value was left out.
func popValue(ctx *kong.DecodeContext, wanted string) (string, error) {
	token := ctx.Scan.Pop()
	if token.IsEOL() {
		return "", fmt.Errorf("expected %s after it", wanted)
	}
	text := fmt.Sprint(token.Value)
	if token.Type == kong.UntypedToken && strings.HasPrefix(text, "--") {
		return "", fmt.Errorf("expected %s after it, not the flag %s", wanted, text)
	}
	return text, nil
}

// verbatim reads a string. Left to itself, kong replaces the bytes of a file name
// that are not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	text, err := popValue(ctx, "a value")
	target.SetString(text)
	return err
}

// decimal reads an int or uint64 flag in base ten. Left to itself, kong takes a
// zero-padded number for octal.
func decimal(ctx *kong.DecodeContext, target reflect.Value) error {
	text, err := popValue(ctx, "a number")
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
