//go:build unix

package server_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"acop/fixtures"
)

func TestUIActsWithThePersonsOwnKey(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	clone, dir := fixtures.Clone(t, fixtures.Remote(t)), t.TempDir()
	key, browser, opened := filepath.Join(dir, "key"), filepath.Join(dir, "browser"), filepath.Join(dir, "opened")
	must(exec.Command(fixtures.Need(t, "ssh-keygen"), "-q", "-f", key, "-t", "ed25519", "-N", "").Run())
	must(syscall.Mkfifo(opened, 0o600))
	must(os.WriteFile(browser, []byte("#!/bin/sh\nprintf %s \"$1\" >\"$OPENED\"\n"), 0o700))
	acop := func(args ...string) *exec.Cmd {
		cmd := fixtures.Command(t, clone, args...)
		cmd.Env = append(cmd.Environ(), "ACOP_KEY="+key, "BROWSER="+browser, "OPENED="+opened)
		return cmd
	}
	if result := fixtures.Run(t, acop("ui")); result.Exit == 0 || !strings.Contains(result.Stderr, "acop init") {
		t.Fatalf("without a board: %s", result)
	}
	if result := fixtures.Run(t, acop("init", "--signed", "--agent", "lena")); result.Exit != 0 {
		t.Fatal(result)
	}

	ui := acop("ui", "--json")
	stdout, err := ui.StdoutPipe()
	must(err)
	must(ui.Start())
	t.Cleanup(func() { _, _ = ui.Process.Kill(), ui.Wait() })
	var started struct{ URL string }
	must(json.NewDecoder(stdout).Decode(&started))
	link, err := os.ReadFile(opened)
	must(err)
	root, _, _ := strings.Cut(started.URL, "ui/")
	if string(link) != started.URL || !strings.HasPrefix(root, "http://127.0.0.1:") {
		t.Fatalf("it printed %s, and opened %s", started.URL, link)
	}

	jar, err := cookiejar.New(nil)
	must(err)
	client := &http.Client{Jar: jar}
	read := func(method, address string, form url.Values) string {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode()))
		must(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := client.Do(request)
		must(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s, %v: %s", response.Status, err, body)
		}
		return string(body)
	}
	client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if strings.HasSuffix(next.URL.Path, "/") {
			root = next.URL.String()
		}
		return nil
	}
	read(http.MethodGet, started.URL, nil)
	if sent := jar.Cookies(&url.URL{Scheme: "http", Host: "127.0.0.1:1", Path: "/"}); len(sent) > 0 {
		t.Errorf("another port would get %v", sent)
	}
	form := url.Values{"title": {"From the page"}, "priority": {"medium"}}
	hidden := regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
	for _, field := range hidden.FindAllStringSubmatch(read(http.MethodGet, root+"ui/new", nil), -1) {
		form.Set(field[1], field[2])
	}
	read(http.MethodPost, root+"ui/new", form)
	if result := fixtures.Run(t, acop("export")); !strings.Contains(result.Stdout, "From the page") ||
		!strings.Contains(result.Stdout, "lena") {
		t.Errorf("the item is not lena's: %s", result)
	}
	if result := fixtures.Run(t, acop("verify")); result.Exit != 0 {
		t.Error(result)
	}
	must(ui.Process.Signal(os.Interrupt))
	must(ui.Wait())
}
