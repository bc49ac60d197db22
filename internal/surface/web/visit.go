package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"
)

// visit is one request for a page.
type visit struct {
	w   http.ResponseWriter
	r   *http.Request
	now func() time.Time
	// session is nil for a stranger.
	session *session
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
	v.w.WriteHeader(http.StatusSeeOther)
}

// knownPlace rebuilds the address of an approve page or an item. Anything else becomes the board's.
func knownPlace(place string) string {
	const tokenAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	if token, ok := strings.CutPrefix(place, "approve/"); ok {
		if token, _, _ = strings.Cut(token, "?"); token != "" && strings.Trim(token, tokenAlphabet) == "" {
			return "approve/" + token
		}
	}
	if query, ok := strings.CutPrefix(place, "ui/item?"); ok {
		if values, err := url.ParseQuery(query); err == nil {
			return itemPlace(values.Get("id"))
		}
	}
	return ""
}

func itemPlace(id string) string { return "ui/item?id=" + url.QueryEscape(id) }
