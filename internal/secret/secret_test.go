package secret

import "testing"

func TestRedact(t *testing.T) {
	t.Setenv("DEPLOY_PASSWORD", "open-sesame")
	t.Setenv("ACOP_KEY", "keys/lead.key")
	t.Setenv("DEPLOY_TOKEN_FILE", "keys/deploy")
	for given, want := range map[string]string{
		"https://ann:pw@example.com/r.git":       "https://***@example.com/r.git",
		"ssh://git:pw@example.com/r.git":         "ssh://git:***@example.com/r.git",
		"ssh://git@example.com/r.git":            "ssh://git@example.com/r.git",
		"/r?private_token=abc&page=2":            "/r?private_token=***&page=2",
		"Authorization: Bearer abc":              "Authorization: Bearer ***",
		"with " + NewToken() + ".":               "with ***.",
		"a -----BEGIN RSA PRIVATE KEY-----\ncut": "a ***",
		"said open-sesame":                       "said ***",
		"keys/lead.key keys/deploy":              "keys/lead.key keys/deploy",
	} {
		if got := Redact(given); got != want {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}

// Boards store these hashes, so the function must never change.
func TestHashIsSHA256(t *testing.T) {
	if got := Hash("abc"); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s", got)
	}
}
