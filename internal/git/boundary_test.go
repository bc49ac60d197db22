package git_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// mayRunGit lists the directories that write git's arguments, with all that is below them.
var mayRunGit = []string{"internal/git", "gitstore", "fixtures"}

// lowLevel names what takes arguments for git, or leads to it.
var lowLevel = []string{"Runner", "NewRunner"}

// rawGit returns the places where a source file starts git, or reaches for the low-level runner.
func rawGit(t *testing.T, name string, source []byte) (places []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	must(t, err)
	ast.Inspect(file, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && (startsGit(call) || usesRunner(call)) {
			places = append(places, files.Position(call.Pos()).String())
		}
		return true
	})
	return places
}

func callee(call *ast.CallExpr) (receiver, name string) {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	if ident, ok := selector.X.(*ast.Ident); ok {
		receiver = ident.Name
	}
	return receiver, selector.Sel.Name
}

func usesRunner(call *ast.CallExpr) bool {
	receiver, name := callee(call)
	return slices.Contains(lowLevel, name) && !slices.Contains([]string{"io", "os", "net"}, receiver)
}

func startsGit(call *ast.CallExpr) bool {
	receiver, _ := callee(call)
	if !slices.Contains([]string{"exec", "process", "os", "syscall"}, receiver) {
		return false
	}
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		literal, ok := arg.(*ast.BasicLit)
		return ok && (literal.Value == `"git"` || strings.HasPrefix(literal.Value, `"git `))
	})
}

func TestNoOtherPackageRunsGit(t *testing.T) {
	module := os.DirFS("../..")
	read := 0
	must(t, fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || slices.Contains(mayRunGit, name)) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		read++
		for _, place := range rawGit(t, name, source) {
			t.Errorf("%s runs git by itself; add a typed method to internal/git", place)
		}
		return nil
	}))
	if read == 0 {
		t.Error("no source was read")
	}
}

func TestTheSearchFindsRawGit(t *testing.T) {
	for statement, want := range map[string]int{
		`exec.CommandContext(ctx, "git", args...)`: 1,
		`b.Repo().Runner().Run(ctx, "status")`:     1,
		`git.NewRunner(dir)`:                       1,
		`io.Pipe()`:                                0,
		`repo.Resolve(ctx, "git")`:                 0,
	} {
		if got := rawGit(t, "sample.go", []byte("package p\nfunc f() { "+statement+" }")); len(got) != want {
			t.Errorf("%s: found %q", statement, got)
		}
	}
}
