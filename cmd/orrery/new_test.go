package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

// leaveCheckout moves to an empty folder, and returns the checkout's.
func leaveCheckout(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	return checkout
}

func pathsIn(t *testing.T, dir string) (paths []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths[1:]
}

// wantGame fails the test unless a folder has a game, and nothing else.
func wantGame(t *testing.T, dir, module, engine string) {
	t.Helper()
	want := strings.Fields(`.gitignore README.md go.mod go.sum main.go page page/index.html page/main.js
		walkers walkers/movement.go walkers/plugin.go walkers/walkers_test.go`)
	if got := pathsIn(t, dir); !slices.Equal(got, want) {
		t.Fatalf("%s has %q", dir, got)
	}
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	mod, err := modfile.Parse("go.mod", text, nil)
	if err != nil || mod.Module.Mod.Path != module || len(mod.Replace) != 1 || mod.Replace[0].New.Path != filepath.ToSlash(engine) {
		t.Errorf("want the module %s with the engine %s, got %v in\n%s", module, engine, err, text)
	}
}

func TestNewTakesAnyFolderName(t *testing.T) {
	checkout := leaveCheckout(t)
	for _, c := range []struct{ dir, module, typed string }{
		{"caves", "caves", "caves"},
		{"Ada's Game 2", "ada-s-game-2", `'Ada'\''s Game 2'`},
		{"not/there/yet/", "yet", "not/there/yet"},
		{"missing/../beside", "beside", "beside"},
		{"-x", "x", "./-x"},
		{"遊び", "game", "'遊び'"},
	} {
		out := succeed(t, "new", "--engine", checkout, "--", c.dir)
		if runtime.GOOS != "windows" && !strings.Contains(out, "    cd "+c.typed+"\n") {
			t.Errorf("orrery new %q printed %q", c.dir, out)
		}
		wantGame(t, filepath.Clean(c.dir), "example.com/"+c.module, checkout)
	}
}

func TestNewFillsAnEmptyFolderFromARelativeEngine(t *testing.T) {
	top := t.TempDir()
	engine, game := filepath.Join(top, "the (old) engine"), filepath.Join(top, "here")
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile("../../" + name)
		if err != nil {
			t.Fatal(err)
		}
		put(t, filepath.Join(engine, name), string(text))
	}
	if err := os.Mkdir(game, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(game)
	succeed(t, "new", ".", "--engine", "../the (old) engine/", "--module", "example.org/me/caves/v2")
	wantGame(t, ".", "example.org/me/caves/v2", engine)
}

func TestNewFillsAFreshRepository(t *testing.T) {
	checkout := leaveCheckout(t)
	put(t, "caves/.git/HEAD", "")
	succeed(t, "new", "caves", "--engine", checkout)
	if err := os.Rename("caves/.git/HEAD", "HEAD"); err != nil || os.Remove("caves/.git") != nil {
		t.Fatalf("the repository has changed: %v", err)
	}
	wantGame(t, "caves", "example.com/caves", checkout)
}

func TestNewFindsTheCheckoutThatItIsRunIn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "found")
	succeed(t, "new", dir)
	wantGame(t, dir, "example.com/found", leaveCheckout(t))
}

func put(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestARefusedGameLeavesNothing(t *testing.T) {
	checkout := leaveCheckout(t)
	engine := "--engine=" + checkout
	put(t, "full/.hidden", "")
	put(t, "file", "")
	put(t, "other/go.mod", "module example.com/other\n")
	put(t, "partial/go.mod", "module github.com/orrery/orrery\n\ngo 1.26.0\n")
	before := pathsIn(t, ".")
	for want, args := range map[string][]string{
		"orrery: the folder name is empty":                 {"", engine},
		"full is not empty (it has .hidden)":               {"full", engine},
		"cannot make file: file is a file":                 {"file", engine},
		"cannot make " + filepath.Join("file", "game"):     {"file/game", engine},
		"cannot make " + filepath.Join("a", "b", "ccc"):    {"a/b/" + strings.Repeat("c", 300), engine},
		"not published; clone it, and give its folder":     {"game"},
		"--engine: the folder name is empty":               {"game", "--engine="},
		"--engine: missing: there is no such folder":       {"game", "--engine=missing"},
		"--engine: file: there is no such folder":          {"game", "--engine=file"},
		`has the module "example.com/other", so it is not`: {"game", "--engine=other"},
		"is not whole": {"game", "--engine=partial"},
		"no go.mod, so it is not a copy of Orrery; try " + checkout: {"game", engine + "/ecs"},
		`"my game" cannot be the module's path: invalid char`:       {"game", engine, "--module=my game"},
		"the name of its file go.mod":                               {"game", engine, "--module=example.com/go.mod"},
		`"" cannot be the module's path`:                            {"game", engine, "--module="},
	} {
		fail(t, want, append([]string{"new"}, args...)...)
		if after := pathsIn(t, "."); !slices.Equal(before, after) {
			t.Fatalf("orrery new %q has left %q", args, after)
		}
	}
}

func TestAMoveThatFailsIsUndone(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "from/a", "")
	put(t, "from/b", "")
	put(t, "to/b/in the way", "")
	if err, left := moveEntries("from", "to"), pathsIn(t, "to"); err == nil || !slices.Equal(left, []string{"b", "b/in the way"}) {
		t.Errorf("got %v, and %q", err, left)
	}
}
