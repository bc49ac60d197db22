package github

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// cacheBytes bounds each of the cache's two generations.
const cacheBytes = 16 << 20

// transport makes every read conditional, since an answer of 304 does not count against the limit, and makes an
// error of every failure. It always asks, so nothing that it returns is stale.
type transport struct {
	mu sync.Mutex
	// An answer that was not used for a whole generation is dropped.
	young, old map[string]*answer
	youngBytes int
}

type answer struct {
	header http.Header
	body   []byte
	// items is the length of a body that is a list.
	items int
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	key := request.URL.String()
	var known *answer
	if request.Method == http.MethodGet {
		known = t.recall(key)
	}
	if known != nil {
		request = request.Clone(request.Context())
		request.Header.Set("If-None-Match", known.header.Get("Etag"))
	}
	response, body, err := exchange(request)
	if err != nil {
		return nil, err
	}
	if known != nil && response.StatusCode == http.StatusNotModified {
		t.keep(key, known)
		response.StatusCode, response.Header, body = http.StatusOK, known.header.Clone(), known.body
		lookBeyond(request, response.Header, known.items)
	} else if request.Method == http.MethodGet && response.StatusCode == http.StatusOK {
		t.keep(key, &answer{header: response.Header.Clone(), body: body, items: countItems(body)})
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func countItems(body []byte) int {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) != nil {
		return 0
	}
	return len(list)
}

// lookBeyond links a full last page to the one after it. Its tag stays the same when the list grows, and the links
// that were kept with it would hide the new page. A list in an object has its total there, so its tag does change.
func lookBeyond(request *http.Request, header http.Header, items int) {
	query := request.URL.Query()
	if query.Get("per_page") != strconv.Itoa(items) || strings.Contains(header.Get("Link"), `rel="next"`) {
		return
	}
	page, err := strconv.Atoi(query.Get("page"))
	if err != nil {
		page = 1
	}
	header.Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, request.URL.Path, page+1))
}

func exchange(request *http.Request) (*http.Response, []byte, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return nil, nil, failure(response, body)
	}
	return response, body, nil
}

func (t *transport) recall(key string) *answer {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.young[key]; known != nil {
		return known
	}
	return t.old[key]
}

func (t *transport) keep(key string, known *answer) {
	if known.header.Get("Etag") == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.young == nil || t.youngBytes > cacheBytes {
		t.young, t.old, t.youngBytes = map[string]*answer{}, t.young, 0
	}
	if replaced := t.young[key]; replaced != nil {
		t.youngBytes -= len(replaced.body)
	}
	t.young[key] = known
	t.youngBytes += len(known.body)
}
