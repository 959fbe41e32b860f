package hierarchy

import (
	"errors"
	"strconv"
	"strings"
)

// ErrBadPath means that a path is not of the form that [Tree.FindPath] describes.
var ErrBadPath = errors.New("malformed path")

// What can be wrong with one step.
var (
	errEmptyStep = errors.New("is empty; write [0] for a child with no name")
	errEscape    = errors.New(`has a backslash before none of / [ \`)
	errRank      = errors.New(`must end in a number from 0 in brackets; write \[ for a bracket in a name`)
)

// special holds the bytes that are escaped in a name.
const special = `/[\`

// pathStep names one child.
type pathStep struct {
	name Name
	rank int // how many siblings with the name have lower ids
}

// Join returns the path that goes through the first child with each name in
// turn, with the names escaped.
func Join(names ...Name) string {
	path := make([]byte, 0, 128)
	for _, name := range names {
		path = pathStep{name: name}.appendTo(path)
	}
	return string(path)
}

// appendTo lengthens a path by the step, whose text is never empty.
func (s pathStep) appendTo(path []byte) []byte {
	if len(path) > 0 {
		path = append(path, '/')
	}
	for i := range len(s.name) {
		if strings.IndexByte(special, s.name[i]) >= 0 {
			path = append(path, '\\')
		}
		path = append(path, s.name[i])
	}
	if s.rank > 0 || s.name == "" {
		path = append(strconv.AppendInt(append(path, '['), int64(s.rank), 10), ']')
	}
	return path
}

// cutUnescaped is strings.Cut at a byte that no backslash escapes.
func cutUnescaped(text string, separator byte) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case separator:
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func parseStep(text string) (step pathStep, err error) {
	if text == "" {
		return step, errEmptyStep
	}
	name, suffix, ranked := cutUnescaped(text, '[')
	if ranked {
		digits, closed := strings.CutSuffix(suffix, "]")
		rank, err := strconv.ParseUint(digits, 10, 31)
		if err != nil || !closed {
			return step, errRank
		}
		step.rank = int(rank)
	}
	step.name, err = unescape(name)
	return step, err
}

func unescape(text string) (Name, error) {
	if !strings.Contains(text, `\`) {
		return Name(text), nil
	}
	var name strings.Builder
	name.Grow(len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			if i++; i == len(text) || strings.IndexByte(special, text[i]) < 0 {
				return "", errEscape
			}
		}
		name.WriteByte(text[i])
	}
	return Name(name.String()), nil
}
