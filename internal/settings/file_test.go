package settings

import (
	"strings"
	"testing"
)

func TestParseNamesTheFileAndTheSetting(t *testing.T) {
	for content, setting := range map[string]string{
		"publish: maybe":           "publish",
		"checks: {unit: ' '}":      "checks.unit",
		"gate: {exempt: [../out]}": "gate.exempt",
		"remot: origin":            "remot",
	} {
		_, err := Parse([]byte(content))
		if err == nil || !strings.Contains(err.Error(), FileName) || !strings.Contains(err.Error(), setting) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestPublishes(t *testing.T) {
	for _, c := range []struct {
		content string
		push    bool
		want    Publish
	}{
		{"", false, ""},
		{"publish: false", true, PublishRef},
		{"publish: true", false, PublishRef},
		{"publish: branch", true, PublishBranch},
	} {
		file, err := Parse([]byte(c.content))
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Publishes(c.push); got != c.want {
			t.Errorf("%q with push %t: got %q, want %q", c.content, c.push, got, c.want)
		}
	}
}
