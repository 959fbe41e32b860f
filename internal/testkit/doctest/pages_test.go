package doctest_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	readme = "README.md"
	// These have their scripts run in a browser by tests of package starter, which take them from the pages.
	tutorial, realTime = "docs/tutorial.md", "docs/realtime.md"
)

// faults returns what is wrong with the pages of a repository.
func faults(t *testing.T, root fs.FS) (found []string) {
	t.Helper()
	sources, err := readSources(root)
	if err != nil {
		t.Fatal(err)
	}
	docs, err := fs.Glob(root, "docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	for _, name := range append([]string{readme, "CONTRIBUTING.md"}, docs...) {
		p, err := readPage(root, name)
		if err != nil {
			t.Fatal(err)
		}
		add := func(line int, fault string) {
			if fault != "" {
				found = append(found, fmt.Sprintf("%s:%d: %s", name, line, fault))
			}
		}
		if p.unclosed != 0 {
			add(p.unclosed, "the code block is not closed")
		}
		for _, b := range p.blocks {
			if name != tutorial && name != realTime || !b.script {
				add(b.line, blockFault(b, sources))
			}
		}
		for _, l := range p.links {
			add(l.line, linkFault(root, name, l.target))
		}
		for _, doc := range docs {
			if name == readme && !slices.ContainsFunc(p.links, func(l link) bool { return l.inTable && path.Clean(l.target) == doc }) {
				add(1, "the table of pages lacks "+doc)
			}
		}
	}
	return found
}

func blockFault(b block, sources []source) string {
	compiled := func(runs ...[]string) bool {
		return slices.ContainsFunc(sources, func(s source) bool { return s.script == b.script && s.contains(runs) })
	}
	switch runs := b.runs(); {
	case len(runs) == 0:
		return "the block is empty"
	case compiled(runs...):
		return ""
	}
	for _, line := range b.lines {
		if line != gap && !compiled([]string{line}) {
			return fmt.Sprintf("no compiled file has the line %q", line)
		}
	}
	return fmt.Sprintf("no compiled file has the block's lines in this order; write %q where lines are left out", gap)
}

func linkFault(root fs.FS, from, target string) string {
	address, err := url.Parse(target)
	switch {
	case err != nil:
		return err.Error()
	case address.Scheme != "" || address.Host != "":
		return ""
	}
	file := from
	if address.Path != "" {
		file = path.Join(path.Dir(from), address.Path)
	}
	if info, err := fs.Stat(root, file); err != nil || info.IsDir() || path.IsAbs(address.Path) {
		return fmt.Sprintf("the link %q leads to no file", target)
	}
	if address.Fragment != "" && path.Ext(file) == ".md" {
		if p, err := readPage(root, file); err != nil || !slices.Contains(p.anchors, address.Fragment) {
			return fmt.Sprintf("the link %q leads to no heading", target)
		}
	}
	return ""
}

func TestPagesMatchTheRepository(t *testing.T) {
	for _, fault := range faults(t, os.DirFS("../../..")) {
		t.Error(fault)
	}
}

func TestChecksFindFaults(t *testing.T) {
	code := func(lines ...string) string { return "```go\n" + strings.Join(lines, "\n") + "\n```\n" }
	for _, c := range []struct{ name, file, text, want string }{
		{"other indentation", "docs/a.md", code("  one()", "two()"), ""},
		{"CRLF", "docs/a.md", strings.ReplaceAll(code("one()", "two()"), "\n", "\r\n"), ""},
		{"gaps", "docs/a.md", code(gap, "one()", "", gap, "three()", gap), ""},
		{"another language", "docs/a.md", "```sh\nnone() [a](b)\n```", ""},
		{"a script", "docs/a.md", "```ts\nscripted();\n```", ""},
		{"good links", "docs/a.md", "# The `top`, again\n[a](#the-top-again) [`b`](../p/p.go) [c](https://example.com) `F[T](w)`", ""},

		{"a changed line", "docs/a.md", "\n" + code("one()", "too()"), `docs/a.md:2: no compiled file has the line "too()"`},
		{"a block in the README", readme, "| [a](docs/a.md) |\n" + code("too()"), "README.md:2: no compiled"},
		{"part of a line", "docs/a.md", code("one("), "has the line"},
		{"an unmarked gap", "docs/a.md", code("one()", "three()"), "in this order"},
		{"runs out of order", "docs/a.md", code("three()", gap, "one()"), "in this order"},
		{"runs of two files", "docs/a.md", code("one()", gap, "tested()"), "in this order"},
		{"a build constraint", "docs/a.md", code("ignored()"), "has the line"},
		{"testdata", "docs/a.md", code("data()"), "has the line"},
		{"another module", "docs/a.md", code("foreign()"), "has the line"},
		{"a string", "docs/a.md", code("quoted()"), "has the line"},
		{"a comment", "docs/a.md", code("remarked()"), "has the line"},
		{"Go as a script", "docs/a.md", "```ts\none()\n```", "has the line"},
		{"a script that nothing checks", "docs/a.md", "```ts\nstray();\n```", "has the line"},
		{"an empty block", "docs/a.md", code(gap), "empty"},
		{"an open fence", "docs/a.md", "```go\none()", "not closed"},
		{"a missing file", "docs/a.md", "[`a`](p/p.go)", "no file"},
		{"a reference link", "docs/a.md", "[a]: b.md", "no file"},
		{"a folder", "docs/a.md", "[a](../p)", "no file"},
		{"a missing heading", "docs/a.md", "[a](../README.md#none)", "no heading"},
		{"an unlisted page", "docs/b.md", "", "lacks docs/b.md"},
		{"a page outside the table", readme, "[a](docs/a.md)", "lacks docs/a.md"},
	} {
		root := fstest.MapFS{}
		for name, text := range map[string]string{
			readme:            "| [a](docs/a.md) |",
			"CONTRIBUTING.md": "",
			"docs/a.md":       "",
			"p/p.go":          "package p\nfunc f() {\n\tone()\n\ttwo()\n\tthree()\n\t_ = `\nquoted()\n`\n/*\nremarked()\n*/\n}",
			"p/p_test.go":     "package p\nfunc g() {\ntested()\n}",
			"p/off.go":        "//go:build ignore\n\npackage p\nfunc h() {\nignored()\n}",
			"p/testdata/d.go": "package d\nfunc f() {\ndata()\n}",
			"web/test/a.ts":   "scripted();",
			"web/b.ts":        "stray();",
			"q/go.mod":        "module q",
			"q/q.go":          "package q\nfunc f() {\nforeign()\n}",
		} {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		root[c.file] = &fstest.MapFile{Data: []byte(c.text)}
		got := faults(t, root)
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
