package main

import (
	"bytes"
	"os"
	"testing"
)

func TestThePagesTypesAreCurrent(t *testing.T) {
	want, err := module()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../../../../web/pages/arena/game.ts"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("game.ts is out of date (%v): run go generate, and build the page", err)
	}
}
