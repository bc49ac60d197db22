// Package secret keeps credentials out of messages and off the board.
package secret

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

const mask = "***"

type rule struct {
	pattern *regexp.Regexp
	with    string
}

var rules = sync.OnceValue(func() []rule {
	return []rule{
		{regexp.MustCompile(`(?i)(\b(?:https?|ftps?)://)[^/\s]+@`), "${1}" + mask + "@"},
		{regexp.MustCompile(`(\b[a-zA-Z][\w+.-]*://[^/\s:@]*:)[^/\s]+@`), "${1}" + mask + "@"},
		{regexp.MustCompile(`(?i)([?&][\w-]*(?:token|password|secret|key|sig)=)[^&\s'"]+`), "${1}" + mask},
		{regexp.MustCompile(`(?i)(authorization:\s*(?:basic|bearer|token)\s+)\S+`), "${1}" + mask},
		{
			regexp.MustCompile(
				`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abps]-|sk-|npm_|acop_(?:key|poll)_)[\w-]{20,}|\bAKIA[0-9A-Z]{16}\b`,
			),
			mask,
		},
		{regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`), mask},
	}
})

// Redact masks credentials in URLs and headers, tokens of well-known shapes,
// and the values of environment variables whose names say that they are secret.
func Redact(text string) string {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 6 && isSecretName(name) {
			text = strings.ReplaceAll(text, value, mask)
		}
	}
	for _, r := range rules() {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return text
}

func isSecretName(name string) bool {
	name = strings.ToUpper(name)
	if name == "ACOP_KEY" || strings.HasSuffix(name, "_FILE") || strings.HasSuffix(name, "_PATH") {
		return false
	}
	for _, word := range []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	return strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_PAT") || strings.HasSuffix(name, "_PASS")
}
