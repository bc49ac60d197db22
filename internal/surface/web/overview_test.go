package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"acop/internal/extension/flow"
	"acop/lease"
	"acop/verbs"
)

// linked returns the IDs that one element's links to a page name, in order. The element is a list or a section.
func (r reply) linked(element, page string) (ids []string) {
	_, part, _ := strings.Cut(r.Body.String(), `id="`+element+`"`)
	part = regexp.MustCompile(`</ul>|</section>`).Split(part, 2)[0]
	for _, match := range regexp.MustCompile(`href="[./]*ui/`+page+`\?id=([^"&]+)"`).FindAllStringSubmatch(part, -1) {
		id, _ := url.QueryUnescape(html.UnescapeString(match[1]))
		ids = append(ids, id)
	}
	return ids
}

func (r reply) lists(element, page string, want ...string) reply {
	r.t.Helper()
	if got := r.linked(element, page); !slices.Equal(got, want) {
		r.t.Fatalf("#%s lists %v, want %v:\n%s", element, got, want, r.Body)
	}
	return r
}

// nextPage returns the path that the Next link leads to, or nothing on the last page.
func (r reply) nextPage() string {
	if match := regexp.MustCompile(`href="\.\.([^"]+)" rel="next"`).FindStringSubmatch(r.Body.String()); match != nil {
		return html.UnescapeString(match[1])
	}
	return ""
}

func (w *world) importAll(drafts ...lease.Draft) {
	w.t.Helper()
	w.must(verbs.Import.Call(w.t.Context(), w.board, verbs.ImportRequest{Drafts: drafts}))
}

func (w *world) claimAndComplete(ids ...string) {
	w.t.Helper()
	for _, id := range ids {
		w.must(verbs.Claim.Call(w.t.Context(), w.as("ada"), verbs.ClaimRequest{ID: id}))
		w.must(verbs.Complete.Call(w.t.Context(), w.as("ada"), verbs.CompleteRequest{}))
	}
}

func TestTheFirstPageLeadsWithWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	unclear := draft("unclear", "Unclear")
	unclear.WorkItem.Status = lease.RequiresAttention
	w.importAll(draft("asked", "Asked"), draft("done", "Done"), draft("wrong", "Wrong"), draft("held", "Held"), unclear)
	w.claimAndComplete("done", "wrong")
	w.must(verbs.Reject.Call(ctx, w.as("rita"),
		verbs.RejectRequest{ID: "wrong", Reason: "It lacks a test"}))
	w.must(verbs.Ask.Call(ctx, w.as("cy"), verbs.AskRequest{ID: "asked", Question: "Which port?"}))
	w.must(verbs.Claim.Call(ctx, w.as("bob"), verbs.ClaimRequest{ID: "held", TTLSeconds: 1800}))
	w.clock.Advance(7 * time.Minute)
	lena := w.signIn(w.token("lena", lease.RoleLead))
	first := lena.get("/").is(http.StatusOK, "Which port?", "It lacks a test", "agent=bob", "for 7m").
		lists("questions", "item", "asked").lists("reviews", "review", "done").lists("set-aside", "item", "unclear").
		lists("fleet", "item", "held")

	again := first.linked("returned", "item")
	if len(again) != 1 || again[0] == "wrong" {
		t.Fatalf("returned work links to %v, want its next round", again)
	}
	w.claimAndComplete(again[0])
	w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: again[0]}))
	lena.get("/").is(http.StatusOK).lacks("It lacks a test")
}

func TestAcceptedAndLandedWorkIsNewestFirst(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, ""), t.Context()
	w.importAll(draft("a", "A"), draft("b", "B"), draft("c", "C"))
	w.claimAndComplete("a", "b", "c")
	token := w.token("lena", lease.RoleLead)
	lena := w.signIn(token)
	for _, id := range []string{"b", "a", "c"} {
		w.clock.Advance(time.Second)
		w.must(verbs.Accept.Call(ctx, w.as("rita"), verbs.AcceptRequest{ID: id}))
	}
	lena.get("/").lists("queue", "item", "c", "a", "b")

	w.clock.Advance(72 * time.Hour)
	lena = w.signIn(token)
	lena.get("/").lists("queue", "item", "c", "a", "b")
	for _, id := range []string{"a", "b"} {
		w.clock.Advance(time.Second)
		w.must(verbs.Consume.Call(ctx, w.as("rita"), verbs.ConsumeRequest{ID: id}))
	}
	lena.get("/").lists("queue", "item", "c").lists("landed", "item", "b", "a")

	w.clock.Advance(72 * time.Hour)
	w.signIn(token).get("/").is(http.StatusOK, "Nothing has landed").lists("landed", "item")
}

// newEpicWorld has an epic of 120 leaves that all wait for root, and a chain that ends in root.
func newEpicWorld(t *testing.T) (*world, *visitor) {
	w := newWorld(t, "")
	drafts := []lease.Draft{
		draft("far", "Far"), draft("near", "Near", "far"), draft("root", "Root", "near"), draft("epic", "Epic"),
	}
	for i := range 120 {
		leaf := draft(fmt.Sprint("leaf-", i), fmt.Sprintf("Leaf number %d.", i), "root")
		leaf.Parent, leaf.Labels = "epic", []string{fmt.Sprint("area-", i%2)}
		drafts = append(drafts, leaf)
	}
	w.importAll(drafts...)
	return w, w.signIn(w.token("ada", lease.RoleWorker))
}

func TestFiltersAndPagesReachEveryItem(t *testing.T) {
	t.Parallel()
	w, ada := newEpicWorld(t)
	w.must(verbs.Claim.Call(t.Context(), w.as("bob"), verbs.ClaimRequest{ID: "far"}))
	for query, want := range map[string]int{
		"": 124, "q=&label=&parent=&agent=": 124, "parent=epic": 120, "label=area-1": 60,
		"label=area-1&label=area-0": 0, "q=LEAF+77.": 1,
		"agent=bob": 1, "status=unfinished&label=area-0": 60, "status=claimed&status=in_progress": 1,
		"status=accepted": 0,
	} {
		var found []string
		for path := "/ui/items?" + query; path != ""; {
			page := ada.get(path).is(http.StatusOK)
			found, path = append(found, page.linked("items", "item")...), page.nextPage()
		}
		slices.Sort(found)
		if len(found) != want || len(slices.Compact(found)) != want {
			t.Errorf("%q finds %v, want %d items, each once", query, found, want)
		}
	}
	ada.get("/ui/items?page=9").is(http.StatusOK, "past the end", `page=3" rel="prev"`)
	ada.get("/ui/items?parent=nope&q=kept").is(http.StatusNotFound, "nope", `value="kept"`)
	ada.get("/ui/items?q="+url.QueryEscape(markup)).is(http.StatusOK, "No item matches").lacks("<img")
	for _, path := range []string{
		"items?page=0", "items?page=x", "items?page=9223372036854775807", "items?status=nope", "graph?steps=6",
	} {
		ada.get("/ui/"+path).is(lease.CodeSchemaViolation.HTTPStatus(), `role="alert"`)
	}
}

func TestTheGraphShowsANeighbourhood(t *testing.T) {
	t.Parallel()
	_, ada := newEpicWorld(t)
	ada.get("/ui/graph?id=leaf-7").is(http.StatusOK, "graph?id=epic", "graph?id=root", "graph?id=near",
		"119 · blocked").
		lacks("id=far", "id=leaf-8")
	ada.get("/ui/graph?id=leaf-7&steps=3").is(http.StatusOK, "graph?id=far")
	ada.get("/ui/graph").is(http.StatusOK, "Blocked items 1 to 30", "graph?id=root")
	ada.get("/ui/item?id=root").is(http.StatusOK, "left out of the picture", "ui/graph?id=root")
	ada.get("/ui/graph?id=nope").is(http.StatusNotFound)
	for _, centre := range []string{"root", "epic"} {
		leaves := map[string]bool{}
		for path := "/ui/graph?id=" + centre; path != ""; {
			page := ada.get(path).is(http.StatusOK)
			if boxes := strings.Count(page.Body.String(), `class="node `); boxes > 60 {
				t.Errorf("%s has %d boxes", path, boxes)
			}
			for _, link := range regexp.MustCompile(`graph\?id=leaf-\d+`).FindAllString(page.Body.String(), -1) {
				leaves[link] = true
			}
			path = page.nextPage()
		}
		if len(leaves) != 120 {
			t.Errorf("the pages around %s draw %d leaves, want 120", centre, len(leaves))
		}
	}
}

func TestEveryFlowAndGateHasALink(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.loadFlow()
	flows, err := flow.Flows.Call(t.Context(), w.board, flow.FlowsRequest{})
	w.must(flows, err)
	ada, loaded := w.signIn(w.token("ada", lease.RoleWorker)), flows.Flows[0]
	ada.get("/").lists("flows", "flow", loaded.ID)
	ada.get("/ui/flow").is(http.StatusOK, "ui/flow?id="+loaded.ID)
	page := ada.get("/ui/flow?id=" + loaded.ID)
	for _, unit := range loaded.Units {
		page.is(http.StatusOK, `id="part-`+unit.ID+`"`, "#part-"+unit.ID+`"`).lacks("<img")
	}
	ada.get("/ui/flow?id=nope").is(http.StatusNotFound)
}

func TestAFlowIsApprovedFromItsPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.loadFlow()
	const path = "/ui/flow?id=checkout"
	lena := w.signIn(w.token("lena", lease.RoleLead))
	page := lena.get(path).is(http.StatusOK, "Approve this")
	part := regexp.MustCompile(`name="part" value="([^"]+)"`).FindStringSubmatch(page.Body.String())
	w.signIn(w.token("ada", lease.RoleWorker)).get(path).is(http.StatusOK).lacks(part[0])
	lena.get("/").is(http.StatusOK, "#part-"+part[1])
	lena.post(path, url.Values{"part": {part[1]}}).is(http.StatusForbidden)
	lena.post(path, url.Values{"form_token": {lena.formToken}, "part": {"nope"}}).is(http.StatusNotFound, "nope",
		part[0])
	lena.post(path, lena.form(path, part[0])).is(http.StatusSeeOther)
	lena.get(path).is(http.StatusOK).lacks(part[0])
}

func TestOnlyALeadIsToldOfRequestsForAccess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	lena := w.signIn(w.token("lena", lease.RoleLead))
	first := w.ask("one")
	w.ask("two")
	lena.get("/").is(http.StatusOK, "2 agents wait for access").lacks("Nothing waits for a person")
	lena.decide(first, "deny", "")
	lena.get("/").is(http.StatusOK, "1 agent waits for access")
	w.signIn(w.token("ada", lease.RoleWorker)).get("/").is(http.StatusOK, "Nothing waits for a person").
		lacks("for access")
}
