package main

import (
	"strings"
	"testing"
	"time"
)

func TestASmallRunReportsEverything(t *testing.T) {
	o := options{Players: 8, Entities: 2000, Sectors: 2, For: 200 * time.Millisecond}
	var out strings.Builder
	err := o.serve(&out, func(url string) error {
		o.Play = url
		return o.play(&out)
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"commands ", "each player gets", "ticks ", "tick to tick", "server memory"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
}
