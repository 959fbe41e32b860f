// Pagetypes writes the arena's TypeScript types, and its size, to a file.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/examples/arena/server"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/web"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: pagetypes FILE")
	}
	text, err := module()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func module() ([]byte, error) {
	g, err := server.Game(shared.Plugin(), server.SeedCell)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := web.Generate(&text, g); err != nil {
		return nil, err
	}
	const constants = "\nexport const Cells = %d;\nexport const CellSize = %d;\nexport const Reach = %d;\n"
	return fmt.Appendf(text.Bytes(), constants, shared.Cells, shared.CellSize, shared.Reach), nil
}
