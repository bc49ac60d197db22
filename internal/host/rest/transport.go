package rest

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"acop/internal/host"
)

const (
	longestCall   = 2 * time.Minute
	mostRedirects = 5
)

// transport adds the token to each hop by itself, so that a redirect has none to carry off.
type transport struct {
	origin               *url.URL
	authorization, needs string
}

func (t *transport) isHome(u *url.URL) bool {
	return u.Scheme == t.origin.Scheme && strings.EqualFold(u.Host, t.origin.Host)
}

// checkRedirect lets a read go anywhere, since logs are often kept elsewhere. A write that is redirected would become
// a read, and seem to have worked.
func (t *transport) checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if first.Method != http.MethodGet && (next.Method != first.Method || !t.isHome(next.URL)) {
		return errors.New("the repository has moved; give the remote its new address with git remote set-url")
	}
	if len(via) > mostRedirects {
		return errors.New("the host redirects without end; check the remote's URL")
	}
	return nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	caller := request.Context()
	ctx, cancel := context.WithTimeout(caller, longestCall)
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "acop")
	if t.isHome(request.URL) && t.authorization != "" {
		request.Header.Set("Authorization", t.authorization)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		cancel()
		return nil, unanswered(caller, err)
	}
	response.Body = &body{ReadCloser: response.Body, caller: caller, cancel: cancel}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	return nil, t.failure(request.URL, response)
}

// unanswered tells the failures that waiting mends from those that it does not.
func unanswered(caller context.Context, err error) error {
	if caller.Err() != nil {
		return caller.Err()
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; add the host's authority to this machine's, or name it in SSL_CERT_FILE", err)
	}
	return &host.UnavailableError{Cause: err}
}

// body is an answer that may still break off.
type body struct {
	io.ReadCloser
	caller context.Context
	cancel context.CancelFunc
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unanswered(b.caller, err)
	}
	return n, err
}

func (b *body) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
