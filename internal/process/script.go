package process

import "strings"

func strictly(script string) string {
	if !strings.Contains(strings.TrimSpace(script), "\n") {
		return script
	}
	return "set -e; " + script
}
