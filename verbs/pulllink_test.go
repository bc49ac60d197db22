package verbs

import (
	"testing"

	"acop/lease"
)

func TestOnlyAWebAddressBecomesALink(t *testing.T) {
	for address, want := range map[string]string{
		"https://host.test/pull/1": "https://host.test/pull/1", "javascript:alert(1)": "", "//host.test": "",
	} {
		item := &lease.Item{WorkItem: lease.WorkItem{Status: lease.Accepted}}
		item.PullRequest = &lease.PullRequest{Number: 1, URL: address, WaitsFor: "an approval"}
		if link := pullLinkOf(item); link.URL != want || link.WaitsFor != "an approval" {
			t.Errorf("%s gave %+v", address, link)
		}
		item.WorkItem.Status = lease.Consumed
		if link := pullLinkOf(item); link.WaitsFor != "" {
			t.Errorf("a merged request waits for %s", link.WaitsFor)
		}
	}
}
