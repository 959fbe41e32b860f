//go:build ignore

// This program writes the fleet's TypeScript types to the file that its argument names.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/web"
)

func main() {
	var module bytes.Buffer
	g, err := game.New(shared.Plugin())
	if err == nil {
		err = web.Generate(&module, g)
	}
	if err == nil {
		err = os.WriteFile(os.Args[1], module.Bytes(), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
