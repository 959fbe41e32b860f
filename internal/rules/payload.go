package rules

import (
	"fmt"
	"math"
	"reflect"
	"unicode/utf8"
)

// checkSchema asks a payload's own method, if it has one.
func checkSchema(payload any) error {
	if schema, ok := payload.(interface{ Check() error }); ok {
		return schema.Check()
	}
	return nil
}

// checkPayload returns an error unless every number in a value is finite, and every
// string is UTF-8.
func checkPayload(v reflect.Value, path func() string) (err error) {
	finite := func(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
	switch kind := v.Kind(); {
	case v.CanFloat() && !finite(v.Float()), v.CanComplex() && (!finite(real(v.Complex())) || !finite(imag(v.Complex()))):
		return fmt.Errorf("%s is not a finite number", path())
	case kind == reflect.String && !utf8.ValidString(v.String()):
		return fmt.Errorf("%s is not valid UTF-8", path())
	case kind == reflect.Pointer && !v.IsNil():
		return checkPayload(v.Elem(), path)
	case kind == reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = checkPayload(v.Field(i), func() string { return path() + "." + v.Type().Field(i).Name })
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = checkPayload(v.Index(i), func() string { return fmt.Sprintf("%s[%d]", path(), i) })
		}
	case kind == reflect.Map:
		entry := func() string { return path() + "[]" }
		for key, value := range v.Seq2() {
			if checkPayload(key, entry) != nil || checkPayload(value, entry) != nil {
				return fmt.Errorf("%s holds a number that is not finite, or text that is not UTF-8", path())
			}
		}
	}
	return err
}
