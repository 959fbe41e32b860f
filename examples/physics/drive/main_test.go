package main

import (
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	var out strings.Builder
	if err := run(&out); err != nil {
		t.Fatal(err)
	}
	want := `town: at 0 m, doing 0.0 m/s
town: at 11 m, doing 5.0 m/s
Box2D holds {Bodies:4 Shapes:4 Joints:2} in town and {Bodies:1 Shapes:1 Joints:0} in the desert
desert: at 11 m, doing 5.0 m/s
desert: at 26 m, doing 5.0 m/s
Box2D holds {Bodies:1 Shapes:1 Joints:0} in town and {Bodies:4 Shapes:4 Joints:2} in the desert
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
