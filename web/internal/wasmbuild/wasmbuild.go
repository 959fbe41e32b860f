// Package wasmbuild runs the go command to build a game's predictor.
package wasmbuild

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	// A user who vendors modules gets only the packages that are imported, and the program needs this one.
	_ "github.com/orrery/orrery/web/predictor"
)

// program is the module's main package. A library's main is never run, but its init is.
const program = `package main

import (
	"github.com/orrery/orrery/web/predictor"
	shared %q
)

func init() { predictor.Serve(shared.%s) }

func main() {}
`

// listed is what "go list" says of a package.
type listed struct {
	Name, ImportPath, Dir string
	Module                struct{ Main bool }
}

// Build returns the module for an exported function of a package, which is named by its import path or its folder.
// It works in the Go module of the current folder, and writes nothing there.
func Build(ctx context.Context, pkg, function string) ([]byte, error) {
	if !token.IsIdentifier(function) || !token.IsExported(function) {
		return nil, fmt.Errorf("%q is not the name of an exported function", function)
	}
	listing, err := runGo(ctx, "list", "-find", "-json=Name,ImportPath,Dir,Module", "--", pkg)
	if err != nil {
		return nil, fmt.Errorf("looking for %s from the current folder, which must be in the game's Go module: %w", pkg, err)
	}
	var shared listed
	if err := json.Unmarshal(listing, &shared); err != nil {
		return nil, fmt.Errorf("%s is not one package: %w", pkg, err)
	}
	if shared.Name == "main" {
		return nil, ErrMain
	}
	scratch, err := os.MkdirTemp("", "orrery-predictor-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // the system clears what is left

	// An overlay shows the program to the go command below the shared package, from where it may import that even
	// if it is internal. No overlay may lie in the module cache, so for a dependency the program stays where it is.
	source, overlay, output := filepath.Join(scratch, "main.go"), filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "predictor.wasm")
	shown := source
	if shared.Module.Main {
		shown = filepath.Join(shared.Dir, "orrery_predictor", "main.go")
	}
	replacements, _ := json.Marshal(map[string]any{"Replace": map[string]string{shown: source}}) // it cannot fail for strings
	err = errors.Join(os.WriteFile(source, fmt.Appendf(nil, program, shared.ImportPath, function), 0o600), os.WriteFile(overlay, replacements, 0o600))
	if err != nil {
		return nil, err
	}
	_, err = runGo(ctx, "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlay, "-o", output, shown)
	if err != nil {
		return nil, fmt.Errorf("compiling %s for WebAssembly: %w", shared.ImportPath, err)
	}
	return os.ReadFile(output)
}

// ErrMain refuses a function that no other package can import.
var ErrMain = errors.New("the function is in a package main, which cannot be imported; move the shared plugin to a package of its own")

// runGo returns the output of the go command, as it runs for WebAssembly. An error has what that has complained of.
func runGo(ctx context.Context, arguments ...string) ([]byte, error) {
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, "go", arguments...)
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	command.Stderr = &complaints
	output, err := command.Output()
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w; install Go, or build the module ahead and embed it", err)
	default:
		return nil, fmt.Errorf("%w\n%s", err, strings.TrimSpace(complaints.String()))
	}
}
