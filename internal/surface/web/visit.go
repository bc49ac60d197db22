package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/lease"
)

// visit is one request for a page.
type visit struct {
	w   http.ResponseWriter
	r   *http.Request
	now func() time.Time
	// session is nil for a stranger.
	session *session
	// failure is why the form that this visit sent did not go through.
	failure *lease.Error
	// refilled says that the page has put the input back itself, and partlySaved that some of it did go through.
	refilled, partlySaved bool
	// local is true under acop ui.
	local bool
	// patience bounds the reads that show a form again after it has failed.
	patience *engine.Patience
}

// root leads from this page to the site's root. Links are relative, since a proxy may add a base path.
func (v *visit) root() string {
	if depth := strings.Count(v.r.URL.EscapedPath(), "/") - 1; depth > 0 {
		return strings.Repeat("../", depth)
	}
	return "./"
}

// place is this page's address from the root, if it is one to come back to.
func (v *visit) place() string { return knownPlace(strings.TrimPrefix(v.r.URL.RequestURI(), "/")) }

// goTo does without http.Redirect, which would make the address absolute.
func (v *visit) goTo(place string) {
	v.w.Header().Set("Location", v.root()+place)
	if v.r.Header.Get("Acop-Form") != "" {
		// The script has sent this form, and could not read where a redirect leads.
		v.w.WriteHeader(http.StatusNoContent)
		return
	}
	v.w.WriteHeader(http.StatusSeeOther)
}

// places are the pages that signing in may lead back to, beside the first page and an approve page.
var places = []string{
	"ui/items", "ui/item", "ui/review", "ui/new", "ui/edit", "ui/graph", "ui/flow", "ui/requests",
	"ui/fleet", "ui/timeline",
	"ui/next", "ui/file", "ui/output",
}

// knownPlace rebuilds the address of a page. Anything else becomes the first page's.
func knownPlace(place string) string {
	const tokenAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	if token, ok := strings.CutPrefix(place, "approve/"); ok {
		token, _, _ = strings.Cut(token, "?")
		if token != "" && strings.Trim(token, tokenAlphabet) == "" {
			return "approve/" + token
		}
	}
	name, query, _ := strings.Cut(place, "?")
	if values, err := url.ParseQuery(query); err == nil && slices.Contains(places, name) {
		return strings.TrimSuffix(name+"?"+values.Encode(), "?")
	}
	return ""
}

func itemPlace(id string) string { return "ui/item?id=" + url.QueryEscape(id) }
