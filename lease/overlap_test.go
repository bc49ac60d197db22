package lease_test

import (
	"io/fs"
	"testing"

	"acop/lease"
)

type overlapCase struct {
	a, b    string
	overlap bool
}

func testOverlap(t *testing.T, cases []overlapCase, overlap func(held, asked string) string) {
	t.Helper()
	for _, c := range cases {
		for _, pair := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			if got := overlap(pair[0], pair[1]); (got == pair[1]) != c.overlap {
				t.Errorf("holding %q and asking for %q gives %q; want overlap = %v", pair[0], pair[1], got, c.overlap)
			}
		}
	}
}

func pathOverlap(held, asked string) string {
	g := lease.Grant{GrantFacts: lease.GrantFacts{Paths: []string{held}}}
	return g.Overlap([]string{asked}, nil)
}

func TestPathOverlap(t *testing.T) {
	testOverlap(t, []overlapCase{
		{"src/a.go", "src/a.go", true},
		{"src/a.go", "src/b.go", false},
		{"src", "src/deep/a.go", true},
		{"src/", "./src//a.go", true},
		{`src\api`, "src/api/a.go", true},
		{"src/x/../api", "src/api", true},
		{"src/api", "src/apiary", false},
		{"README.md", "readme.MD", true},
		{".", "any/thing", true},
		{"**", "any/thing", true},
		{"src/**", "src", true},
		{"src/**", "docs/**", false},
		{"src/**/*.go", "src/a/b/c.go", true},
		{"src/**/*.go", "src/api", true},
		{"src/**/*.go", "docs/a.go", false},
		{"**/*.go", "**/*.md", false},
		{"**/*_test.go", "src/*.go", true},
		{"src/*.go", "src/a.md", false},
		{"src/*.go", "src/api/a.go", false},
		{"src/*/api", "src/v1/*", true},
		{"src/a*.go", "src/b*.go", false},
		{"src/a*.go", "src/*b.go", true},
		{"src/{a,b}.go", "src/b.go", true},
		{"src/{a,b}.go", "src/c.go", false},
		{"app/[id]/page.tsx", "app/[id]", true},
	}, pathOverlap)
}

func TestSymbolOverlap(t *testing.T) {
	testOverlap(t, []overlapCase{
		{"Pay", "Pay", true},
		{"Pay", "Pay.Charge", true},
		{"Pay", "Pay::charge", true},
		{"symbol:Pay", "Pay#charge", true},
		{"Pay", "Payment", false},
		{"Pay.Charge", "Pay.Refund", false},
	}, func(held, asked string) string {
		g := lease.Grant{GrantFacts: lease.GrantFacts{Symbols: []string{held}}}
		return g.Overlap(nil, []string{asked})
	})
}

func TestCovers(t *testing.T) {
	for _, c := range []overlapCase{
		{"src", "src/a/b.go", true},
		{".", "a.go", true},
		{"src/**/*.go", "src/a.go", true},
		{"app/[id]", "app/[id]/page.tsx", true},
		{"src/*.go", "src/a/b.go", false},
		{"src/a", "src/ab", false},
		{"src/a.go", "src", false},
		{"src/a.go", "**", false},
	} {
		if got := lease.Covers([]string{c.a}, c.b); got != c.overlap {
			t.Errorf("Covers(%q, %q) = %v", c.a, c.b, got)
		}
	}
}

// Two claims that may be live together must never own the same file.
func TestPatternsThatShareAFileOverlap(t *testing.T) {
	grow := func(names ...string) []string {
		paths := names
		for _, first := range names {
			for _, second := range names {
				paths = append(paths, first+"/"+second)
			}
		}
		return paths
	}
	patterns := grow("a", "ab.go", "*", "**", "a*", "*.go", "?b.go", "{a,b}", "[ab]")
	for _, file := range append(grow("a", "b", "ab.go"), "a/b/ab.go", "b/a/a") {
		var owners []string
		for _, pattern := range patterns {
			if lease.Covers([]string{pattern}, file) {
				owners = append(owners, pattern)
			}
		}
		for _, a := range owners {
			for _, b := range owners {
				if pathOverlap(a, b) == "" {
					t.Errorf("%q and %q both own %s, but do not overlap", a, b, file)
				}
			}
		}
	}
}

func TestCheckPath(t *testing.T) {
	for path, valid := range map[string]bool{
		".": true, "a": true, "src/**/*.go": true, "a/../b": true, "..hidden": true,
		"": false, " ": false, "/src": false, `C:\src`: false, "..": false, "a/../../b": false, "src/[a": false,
		"{a/b,c}": false,
	} {
		if err := lease.CheckPath("path", path); (err == nil) != valid {
			t.Errorf("CheckPath(%q) = %v", path, err)
		}
	}
}

func FuzzOverlap(f *testing.F) {
	f.Add("src/**/*.go", "src/a*", "src/ab/c.go")
	f.Add("{a,b}/*.md", "[ab]/?.md", "a/x.md")
	f.Add("app/[id]", "app/*", "app/[id]/page.tsx")
	f.Fuzz(func(t *testing.T, a, b, file string) {
		if lease.CheckPath("a", a) != nil || lease.CheckPath("b", b) != nil || !fs.ValidPath(file) {
			t.Skip()
		}
		if (pathOverlap(a, b) == "") != (pathOverlap(b, a) == "") {
			t.Errorf("whether %q and %q overlap depends on their order", a, b)
		}
		if lease.Covers([]string{a}, file) && lease.Covers([]string{b}, file) && pathOverlap(a, b) == "" {
			t.Errorf("%q and %q both own %q, but do not overlap", a, b, file)
		}
	})
}
