package server

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"acop/lease"
)

// checkHost keeps the pages from a site that has pointed its own DNS name at this server.
// The API is not checked: its callers send a token, which such a site does not have.
func (s *server) checkHost(r *http.Request) error {
	name := hostName(r.Host)
	forwarded := r.Header.Get("X-Forwarded-For") != ""
	var known bool
	switch public, err := url.Parse(s.URL); {
	case r.TLS != nil, isAddress(name):
		known = true
	case s.URL != "" && err == nil:
		// A proxy may send its own name for this server, and nobody can register one without a dot.
		known = name == hostName(public.Host) || !strings.Contains(name, ".") || (s.BehindProxy && forwarded)
	default:
		// Without --url, the names that a proxy or other machines use are unknown.
		known = s.BehindProxy || forwarded || !overLoopback(r)
	}
	if known {
		return nil
	}
	return lease.Errorf(lease.CodeForbidden, "this server does not show its pages under the name %q", name).
		Hint("use the address that acop serve printed, or start it with --url and the address that people use")
}

// checkLocalHost is checkHost for acop ui, which has no proxy. The port is free, since an SSH tunnel may change it.
func checkLocalHost(r *http.Request) error {
	if name := hostName(r.Host); name != "localhost" && !net.ParseIP(name).IsLoopback() {
		return lease.Errorf(lease.CodeForbidden, "acop ui does not answer under the name %q", name).
			Hint("use the link that it printed")
	}
	return nil
}

func hostName(hostAndPort string) string {
	return strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
}

// isAddress reports whether a name reaches its machine without asking DNS.
func isAddress(name string) bool {
	return name == "localhost" || strings.HasSuffix(name, ".localhost") || net.ParseIP(name) != nil
}

func overLoopback(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.IsLoopback()
}
