package samebits_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/orrery/orrery/"

// audited has the packages that compute poses and search among them.
var audited = []string{"geom", "transform", "spatial", "internal/world/kernel", "internal/world/grid", "internal/world/search"}

// exact has the functions of package math that give the one right result. Others have assembly, or products that may be fused.
var exact = strings.Fields("Abs Float64bits Floor Frexp Inf IsInf IsNaN Ldexp Mod NaN Round Sqrt")

// faults returns the calls of other functions of math, and the products that a compiler could fuse with an addition.
// Reading the source covers every platform, and whatever is inlined where.
func faults(t *testing.T, fset *token.FileSet, imports types.Importer, files ...*ast.File) (found []string) {
	t.Helper()
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	if _, err := (&types.Config{Importer: imports}).Check("audited", fset, files, info); err != nil {
		t.Fatal(err)
	}
	// A division by a constant may be compiled as a product.
	multiplies := func(op token.Token, left, right ast.Expr) bool {
		basic, ok := info.TypeOf(left).Underlying().(*types.Basic)
		return ok && basic.Info()&types.IsFloat != 0 &&
			(op == token.MUL || op == token.MUL_ASSIGN || (op == token.QUO || op == token.QUO_ASSIGN) && info.Types[right].Value != nil)
	}
	for _, file := range files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			fault := ""
			switch n := node.(type) {
			case *ast.Ident:
				if f, ok := info.Uses[n].(*types.Func); ok && f.Pkg() != nil && f.Pkg().Path() == "math" && !slices.Contains(exact, f.Name()) {
					fault = "math." + f.Name() + " may differ between platforms"
				}
			case *ast.AssignStmt:
				if (n.Tok == token.MUL_ASSIGN || n.Tok == token.QUO_ASSIGN) && multiplies(n.Tok, n.Lhs[0], n.Rhs[0]) {
					fault = "write this as x = float64(x * y)"
				}
			case *ast.BinaryExpr:
				if info.Types[n].Value == nil && multiplies(n.Op, n.X, n.Y) && !consumes(stack) {
					fault = "round this product with float64(...)"
				}
			}
			if fault != "" {
				found = append(found, fmt.Sprintf("%v: %s", fset.Position(node.Pos()), fault))
			}
			return true
		})
	}
	return found
}

// consumes reports whether the innermost of some nodes uses its operand in a way that cannot lead to an addition.
func consumes(stack []ast.Node) bool {
	switch n := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return consumes(stack[:len(stack)-1])
	case *ast.BinaryExpr:
		return n.Op != token.ADD && n.Op != token.SUB
	case *ast.CallExpr:
		return slices.Contains([]string{"float64", "math.Floor", "math.Round", "math.Sqrt", "math.Frexp"}, types.ExprString(n.Fun))
	}
	return false
}

func TestNoProductCanBeFusedAndNoFunctionDiffers(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil {
		t.Skip("needs the go command")
	}
	list := exec.CommandContext(t.Context(), goTool, "list", "-export", "-deps", "-f", `{{.ImportPath}}|{{.Export}}|{{join .GoFiles "|"}}`, module+"spatial")
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports, sources := map[string]string{}, map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		exports[fields[0]], sources[fields[0]] = fields[1], fields[2:]
	}
	fset := token.NewFileSet()
	imports := importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	parse := func(name string, source any) *ast.File {
		file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		return file
	}

	const bad = `package bad; import "math"; func f(a, b float64) float64 { p := a * b; p *= a; return p + a/2 + math.Hypot(a, float64(a*b)) }`
	if got := faults(t, fset, imports, parse("bad.go", bad)); len(got) != 4 {
		t.Errorf("the check finds %q in a function with four faults", got)
	}
	for _, pkg := range audited {
		var files []*ast.File
		for _, name := range sources[module+pkg] {
			files = append(files, parse(filepath.Join("../../..", pkg, name), nil))
		}
		if len(files) == 0 {
			t.Errorf("%s has no files", pkg)
		}
		for _, fault := range faults(t, fset, imports, files...) {
			t.Error(fault)
		}
	}
}
