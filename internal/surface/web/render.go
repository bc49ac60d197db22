package web

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

const (
	longestLine  = 300
	longestBlock = 8000
)

// page is what a template sees.
type page struct {
	// Template names the file that defines "content".
	Template string
	Title    string
	// Refresh is how often the page renews itself; zero means never.
	Refresh time.Duration
	// Problem, if set, also decides the HTTP status.
	Problem *lease.Error
	// Reply says how far the state shown can be trusted.
	Reply engine.Reply
	// StaleSince, if set, is when the remote last answered.
	StaleSince time.Time
	// Next is where signing in leads.
	Next    string
	Content any

	// render fills in the rest.
	Root, Agent, FormToken string
	Now                    time.Time
	Place                  string
	Local                  bool
	Failed                 *failedForm
	StyleSheets            []string
	Navigation             []link
	session                *session
}

// May reports whether the caller's roles allow the verb of this name.
func (p page) May(verb string) bool { return p.session.may(verb) }

// Has reports whether the caller can act in a role. A lead can in all.
func (p page) Has(role lease.Role) bool { return p.session.has(role) }

var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"line":          func(s string) string { return text.Line(text.Shorten(text.WithoutEscapes(s), longestLine)) },
		"lines":         func(s string) string { return text.Block(text.Shorten(text.Printed(s), longestBlock)) },
		"whole":         func(s string) string { return text.Block(text.WithoutEscapes(s)) },
		"isQuestion":    verbs.IsQuestion,
		"words":         statusWords,
		"plainName":     plainName,
		"plainSentence": plainSentence,
		"utc":           func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"iso":           func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"age":           func(seconds *int64) time.Duration { return time.Duration(*seconds) * time.Second },
		"itemPlace":     itemPlace,
	}).ParseFS(files, templateFiles(false)...))
	pages := map[string]*template.Template{}
	for _, file := range templateFiles(true) {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files,
			file))
	}
	return pages
})

// templateFiles lists the pages, which define "content", or else the parts that every page may use.
func templateFiles(pages bool) []string {
	return slices.DeleteFunc(embedded("templates/*.html"), func(file string) bool {
		source, _ := files.ReadFile(file)
		return bytes.Contains(source, []byte(`define "content"`)) != pages
	})
}

func embedded(pattern string) []string {
	names, _ := fs.Glob(files, pattern) // Only a malformed pattern fails.
	return names
}

// styleSheets starts with site.css, so that the others can override it.
var styleSheets = sync.OnceValue(func() []string {
	sheets := []string{"site.css"}
	for _, file := range embedded("assets/*.css") {
		if name := path.Base(file); name != sheets[0] {
			sheets = append(sheets, name)
		}
	}
	return sheets
})

func (v *visit) render(p page) {
	p.Root, p.Now = v.root(), v.now()
	p.Place, p.Local = v.place(), v.local
	v.noteFailure(&p)
	v.noteFreshness(&p)
	p.StyleSheets, p.Navigation, p.session = styleSheets(), v.navigation(), v.session
	if v.session != nil {
		p.Agent, p.FormToken = v.session.caller.Agent, v.session.formToken
	}
	p.Problem = plainProblem(p.Problem)
	body, err := v.compose(p)
	if err != nil {
		http.Error(v.w, "this page could not be made: "+err.Error(), http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if p.Problem != nil {
		v.w.WriteHeader(p.Problem.Code.HTTPStatus())
	}
	_, _ = v.w.Write(body)
}

// compose makes the page. After a failed form it has the input: in that form, or else apart.
func (v *visit) compose(p page) ([]byte, error) {
	var body bytes.Buffer
	if err := templates()[p.Template].Execute(&body, p); err != nil || p.Failed == nil || v.refilled {
		return body.Bytes(), err
	}
	if filled, err := refill(body.Bytes(), v.r.PostForm, p.Failed.Retry); filled != nil || err != nil {
		return filled, err
	}
	v.keepUnsent(&p)
	body.Reset()
	err := templates()[p.Template].Execute(&body, p)
	return body.Bytes(), err
}
