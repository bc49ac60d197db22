package secret

import (
	"strings"
	"testing"
)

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

func TestNamedValuesAreMasked(t *testing.T) {
	for given, want := range map[string]string{
		"DB_PASSWORD=plainword and more":          "DB_PASSWORD=*** and more",
		`{"clientSecret": "two words", "a": "b"}`: `{"clientSecret": "***", "a": "b"}`,
		`{\"api_key\":\"k-12345\"}`:               `{\"api_key\":\"***\"}`,
		"db:\n  password: plainword\n  port: 1":   "db:\n  password: ***\n  port: 1",
		"run --password=hunter2 now":              "run --password=*** now",
		"SIGNING_KEY='one\ntwo' x":                "SIGNING_KEY='***' x",
		"\x1b[1mAPI_TOKEN\x1b[0m=abc123":          "\x1b[1mAPI_TOKEN\x1b[0m=***",
		"ghp_01234\n" + strings.Repeat("a", 31):   "***",
	} {
		if got := Redact(given); got != want || Redact(got) != got {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	t.Setenv("DB_PASSWORD", "postgres")
	t.Setenv("SHORT_TOKEN", "abc")
	Learn("NODE_ENV=development\nAPI=https://example.com/v1\nPORT=3000\nQUEUE=background-jobs\n")
	for _, text := range []string{
		"max_tokens=100 fencing_token: 1234", "commit 792e38d0c1f5a7b3e9d24680ace13579bdf02468",
		"the token: it has expired", "Reset password: send a mail", "--- PASS: TestLogin", "token.go:12: undefined",
		"token := newToken()", "password: ${{ secrets.DB }}", "API_KEY=$API_KEY", "if token == other",
		"abc uses postgres in development, at https://example.com/v1 on 3000 for background-jobs",
		`unexpected token: "else"`, "cache key: user-12",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestKnownValuesAreMaskedWhereverTheyBreak(t *testing.T) {
	t.Setenv("DEPLOY_KEY", "QQQQQQQQQ1\nWWWWWWWWW2\nZ3")
	Learn("export PAYMENTS=\"JJJJ7777KKKK8888\" # live\n")
	for _, value := range []string{"QQQQQQQQQ1\nWWWWWWWWW2\nZ3", "JJJJ7777KKKK8888"} {
		for cut := 1; cut < len(value); cut++ {
			text := "before " + value[:cut] + "\r\n" + value[cut:] + " after\nend"
			if got := Redact(text); got != "before *** after\nend" {
				t.Errorf("%q became %q", text, got)
			}
			var out strings.Builder
			w := NewWriter(&out)
			for i := range len(text) {
				if _, err := w.Write([]byte{text[i]}); err != nil {
					t.Fatal(err)
				}
			}
			want := "before  after\nend"
			if cut < telltale {
				want = "before " + value[:cut] + "\r\n after\nend"
			}
			err := w.Flush()
			if err != nil || strings.NewReplacer("***\n", "", "***", "").Replace(out.String()) != want {
				t.Errorf("%q was streamed as %q: %v", text, &out, err)
			}
		}
	}
}

func TestRedactRequestLeavesIdentifiersAndTheOriginal(t *testing.T) {
	t.Setenv("DEPLOY_PASSWORD", "open-sesame")
	type note struct{ ID, Summary, Unheard string }
	given := []*note{{"open-sesame", "open-sesame", "say open-sesame"}}
	got := RedactRequest(given, func() {}).([]*note)
	if *got[0] != (note{"open-sesame", "***", "say ***"}) || given[0].Summary != "open-sesame" {
		t.Errorf("got %v from %v", got[0], given[0])
	}
}

func TestCredentialsOfCommandsAndProtocolsAreMasked(t *testing.T) {
	Learn("ALERTS=https://example.com/in/LEAK9Xq72LmN0pQab\nCHAT_HOOK=https://example.com/LEAK7x\n" +
		"BUCKET=LEAK9x8Yq72LmN0p\nLOGIN=leak-horse-staple-42\n")
	for _, text := range []string{
		"to https://example.com/in/LEAK9Xq72LmN0pQab", "https://example.com/LEAK7x", "LEAK9x8Yq72LmN0p",
		"leak-horse-staple-42", "https://example.com/hooks/LEAK01Abcdef9Xq72LmN0pQ",
		"Server=db;Pwd=LEAK;", "PWD={a;LEAK};UID=sa", "Uid=sa;PWD={a;LEAK}", "curl -su admin:LEAK x",
		"curl x \\\n --user 'a:b LEAK'", "mysql --password leak", "x -v --debug --api-key 'a LEAK'", "mysql -pLEAK",
		"<password>leak</password>", "<a:ApiKey b='c'>\n LEAK\n</a:ApiKey>", "<secret><![CDATA[LEAK]]></secret>",
		"machine h login u password leak", "machine h\n login u\n password leak", "  password LEAK1\n",
		"Cookie: a=b; session=LEAK", "set-cookie: id=LEAK; Path=/", "test_password: LEAK9x",
	} {
		if got := Redact(text); strings.Contains(strings.ToLower(got), "leak") || Redact(got) != got {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNamesPathsAndDiagnosesStay(t *testing.T) {
	Learn("BUCKET=my-app-uploads-2024\nKEY_FILE=config/dev.pem\nDOCS=https://example.com/getting-started-guide\n")
	for _, text := range []string{
		"Create my-app-uploads-2024 from config/dev.pem", "https://example.com/getting-started-guide",
		"FAIL: test_token: AssertionError", "tests/test_auth.py::test_reset_password: KeyError",
		`want token: "IDENT", got token: "NUMBER"`, "test_password: FAILED", "PWD=/home/ann", "docker run -u 1000:1000",
		"Add a --password flag", "login --password-stdin host", "--token $TOKEN", "--token TOKEN", "Use <password> here",
		"Cookie: it is not set", "password reset", "https://example.com/webhooks/creating-your-first-webhook",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOnlyAMaskedRequestHasAWarning(t *testing.T) {
	type note struct{ Summary string }
	for text, want := range map[string]int{"DB_PASSWORD=hunter2": 1, "DB_PASSWORD=***": 0, "plain": 0} {
		if _, warnings := RedactAndWarn(note{text}, func() {}); len(warnings) != want {
			t.Errorf("%q: got %q", text, warnings)
		}
	}
}
