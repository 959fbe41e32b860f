// Pagetypes writes the tabletop's TypeScript types, and the size of its grid, to a file.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/examples/tabletop/server"
	"github.com/orrery/orrery/examples/tabletop/shared/board"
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
	g, err := server.Game()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := web.Generate(&text, g); err != nil {
		return nil, err
	}
	return fmt.Appendf(text.Bytes(), "\nexport const Width = %d;\nexport const Height = %d;\nexport const GM = %q;\n", board.Width, board.Height, board.GM), nil
}
