package doctor

import (
	"errors"
	"flag"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

const modulePath = "github.com/colineapp/coline-gateway/"

var update = flag.Bool("update", false, "rewrite uses.txt from the source")

// sourceFiles says which file of the watch package reads each kind of source.
var sourceFiles = map[watch.Source]string{
	watch.Channels: "messages.go", watch.DMs: "messages.go", watch.Boards: "tasks.go", watch.Calendar: "calendar.go", watch.Mail: "mail.go",
}

// workWithoutAssumed are the tools that reach an assumed route, but are of use without it.
var workWithoutAssumed = []string{"find_task", "fetch"}

// program is the module's source, with each name tied to its declaration. Other modules are left out:
// none of them can name a route.
type program struct {
	t            *testing.T
	positions    *token.FileSet
	info         types.Info
	packages     map[string]*types.Package
	files        map[string]*ast.File
	declarations map[types.Object]ast.Node
}

func (p *program) Import(importPath string) (*types.Package, error) {
	folder, ours := strings.CutPrefix(importPath, modulePath)
	if !ours {
		return nil, errors.New("left out")
	}
	if p.packages[folder] != nil {
		return p.packages[folder], nil
	}
	listing, err := build.ImportDir(filepath.Join("../..", folder), 0)
	if err != nil {
		p.t.Fatal(err)
	}
	var files []*ast.File
	for _, name := range listing.GoFiles {
		file, err := parser.ParseFile(p.positions, filepath.Join(listing.Dir, name), nil, 0)
		if err != nil {
			p.t.Fatal(err)
		}
		files, p.files[path.Join(folder, name)] = append(files, file), file
	}
	p.packages[folder], _ = (&types.Config{Importer: p, Error: func(error) {}}).Check(importPath, p.positions, files, &p.info)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				p.declarations[p.info.Defs[node.Name]] = node
			case *ast.ValueSpec:
				for _, name := range node.Names {
					p.declarations[p.info.Defs[name]] = node
				}
			}
		}
	}
	return p.packages[folder], nil
}

// routesFrom returns the routes that code can reach by naming functions and variables.
func (p *program) routesFrom(starts ...ast.Node) []string {
	seen, routes := map[ast.Node]bool{}, map[string]bool{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		if name := p.routeDeclaredBy(queue[0]); name != "" {
			routes[name] = true
			continue
		}
		for node := range ast.Preorder(queue[0]) {
			name, _ := node.(*ast.Ident)
			used := p.info.Uses[name]
			if function, ok := used.(*types.Func); ok {
				used = function.Origin()
			}
			// A tool names another only to take on its policy.
			if used != nil && strings.HasSuffix(used.Type().String(), "/toolkit.Tool") {
				continue
			}
			// Every write passes the witness, whose reads are for events and not for the tool.
			if next := p.declarations[used]; used != nil && next != nil && !seen[next] && used.Name() != "witnessed" {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return slices.Sorted(maps.Keys(routes))
}

// routeDeclaredBy returns the name in a declaration of the route table, which is its first text.
func (p *program) routeDeclaredBy(declaration ast.Node) string {
	if spec, ok := declaration.(*ast.ValueSpec); ok && strings.Contains(p.info.Defs[spec.Names[0]].Type().String(), "/upstream.typedRoute[") {
		for node := range ast.Preorder(spec) {
			if name := textOf(node); name != "" {
				return name
			}
		}
	}
	return ""
}

func textOf(node ast.Node) (text string) {
	if literal, ok := node.(*ast.BasicLit); ok {
		text, _ = strconv.Unquote(literal.Value)
	}
	return text
}

// definitionOf finds the variable whose value gives a tool's name, as Name or as a first argument.
func (p *program) definitionOf(tool string) ast.Node {
	for object, declaration := range p.declarations {
		if _, ok := declaration.(*ast.ValueSpec); !ok || object == nil || object.Pkg() != p.packages["mcpadapter/tools"] {
			continue
		}
		for node := range ast.Preorder(declaration) {
			pair, isPair := node.(*ast.KeyValueExpr)
			call, isCall := node.(*ast.CallExpr)
			if isPair && types.ExprString(pair.Key) == "Name" && textOf(pair.Value) == tool || isCall && len(call.Args) > 0 && textOf(call.Args[0]) == tool {
				return declaration
			}
		}
	}
	p.t.Fatalf("found no variable that defines %s", tool)
	return nil
}

func TestUsesIsWhatTheSourceReaches(t *testing.T) {
	p := &program{
		t: t, positions: token.NewFileSet(), packages: map[string]*types.Package{}, files: map[string]*ast.File{}, declarations: map[types.Object]ast.Node{},
		info: types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
	}
	for _, folder := range []string{"mcpadapter/catalog", "internal/events/watch"} {
		if _, err := p.Import(modulePath + folder); err != nil {
			t.Fatal(err)
		}
	}
	var derived strings.Builder
	reached := []string{"authorize", "token", "revoke"}
	add := func(name string, starts ...ast.Node) (assumed bool) {
		routes := p.routesFrom(starts...)
		if routes == nil {
			t.Errorf("%s reaches no route", name)
		}
		reached = append(reached, routes...)
		derived.WriteString(name + " " + strings.Join(routes, " ") + "\n")
		return slices.ContainsFunc(upstream.Routes(), func(r *upstream.Route) bool { return r.Evidence == upstream.Assumed && slices.Contains(routes, r.Name) })
	}
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			if want := add(tool.Name, p.definitionOf(tool.Name)) && !slices.Contains(workWithoutAssumed, tool.Name); tool.Assumed != want {
				t.Errorf("%s needs Assumed: %t in its Spec, by the routes that it reaches", tool.Name, want)
			}
		}
	}
	add(appTools, p.files["mcpadapter/catalog/apps.go"])
	for _, event := range watch.Definitions {
		var readers []ast.Node
		for _, root := range event.Roots {
			readers = append(readers, p.files["internal/events/watch/"+sourceFiles[root]])
		}
		add(event.Name, readers...)
	}
	for _, route := range upstream.Routes() {
		if !slices.Contains(reached, route.Name) {
			t.Errorf("nothing seems to use the route %s", route.Name)
		}
	}
	if *update {
		if err := os.WriteFile("uses.txt", []byte(derived.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if uses != derived.String() {
		t.Error("uses.txt is out of date; run: go generate ./...")
	}
}
