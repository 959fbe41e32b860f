// Command buildpredictor writes what web.BuildPredictor returns to a file, for a release build to embed. Its arguments
// are the shared package, by its folder or import path, the function that returns the shared plugin, and the file:
//
//	//go:generate go run github.com/orrery/orrery/web/cmd/buildpredictor ./shared Plugin predictor.wasm
//	//go:embed predictor.wasm
//	var module []byte
package main

import (
	"context"
	"log"
	"os"

	"github.com/orrery/orrery/web/internal/wasmbuild"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: buildpredictor PACKAGE FUNCTION FILE, as in: buildpredictor ./shared Plugin predictor.wasm")
	}
	module, err := wasmbuild.Build(context.Background(), os.Args[1], os.Args[2])
	if err == nil {
		err = os.WriteFile(os.Args[3], module, 0o644)
	}
	if err != nil {
		log.Fatal("buildpredictor: ", err)
	}
}
