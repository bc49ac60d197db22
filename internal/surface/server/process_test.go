//go:build unix

package server_test

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"acop/fixtures"
)

// start runs the real server in dir, and returns its address.
func start(t *testing.T, dir string, flags ...string) (string, *exec.Cmd) {
	t.Helper()
	cmd := fixtures.Command(t, dir, append([]string{"serve", "--listen", "127.0.0.1:0", "--json"}, flags...)...)
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var started struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&started); started.URL == "" {
		t.Fatalf("the server gave no address: %v", err)
	}
	return started.URL, cmd
}

// through returns a function that prepares acop, outside any repository, to use a server.
func through(t *testing.T, env ...string) func(args ...string) *exec.Cmd {
	dir := t.TempDir()
	return func(args ...string) *exec.Cmd {
		cmd := fixtures.Command(t, dir, args...)
		cmd.Env = append(cmd.Environ(), append(env, "HOME="+dir)...)
		return cmd
	}
}

func boardWithLead(t *testing.T) (remote, clone, token string) {
	remote = fixtures.Remote(t)
	clone = fixtures.Clone(t, remote)
	fixtures.Acop(t, clone, "init")
	return remote, clone, strings.TrimSpace(fixtures.Acop(t, clone, "token", "create", "lead", "--role", "lead").Stdout)
}

func TestTheCLIAnswersAlikeThroughAServer(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	t.Parallel()
	_, clone, token := boardWithLead(t)
	url, _ := start(t, clone)
	acop := through(t, "ACOP_URL="+url, "ACOP_TOKEN="+token)
	examples, _ := filepath.Abs("../../../docs/examples")
	for _, line := range []string{
		"flow load " + examples + "/release.yaml", "compliance load " + examples + "/controls.yaml",
		"create C --id c --lane security", "flow approve server",
		"compliance evidence c Ran --kind security_scan --failed",
		"compliance except c scan --justification Later --expires 1h",
		"create A --id a/../b --require tests", "create B --id .. --after a/../b", "claim --next", "heartbeat", "renew",
		"post .. Seen", "block .. Why",
	} {
		if result := fixtures.Run(t, acop(strings.Fields(line)...)); result.Exit != 0 {
			t.Fatalf("%s: %s", line, result)
		}
	}
	for _, line := range []string{
		"status", "list --json", "list --status blocked --status ready --limit 0", "show ..", "show a/../b --json",
		"notes ..", "log", "graph", "export", "config", "prime",
		"show none", "claim ..", "claim --next --json", "complete", "accept .. --json", "renew --ttl 99d", "token list",
		"flow show", "flow summary", "flow pending-gates --stage build", "flow blocked-work", "flow approve audit",
		"compliance report", "compliance report c",
	} {
		direct := fixtures.Acop(t, clone, append(strings.Fields(line), "--agent", "lead")...)
		if served := fixtures.Run(t, acop(strings.Fields(line)...)); served != direct {
			t.Errorf("%s through the server: %s\nby itself: %s", line, served, direct)
		}
	}
	if result := fixtures.Run(t, acop("release", "--agent", "other")); result.Exit != 7 {
		t.Errorf("under another name: %s", result)
	}
}

func TestLoginOverTLS(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	t.Parallel()
	_, clone, token := boardWithLead(t)
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	private, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	for name, block := range map[string]*pem.Block{
		"cert": {Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}, "key": {Type: "PRIVATE KEY", Bytes: private},
	} {
		if err := os.WriteFile(filepath.Join(clone, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	url, _ := start(t, clone, "--tls-cert", "cert", "--tls-key", "key")
	trust := "SSL_CERT_FILE=" + filepath.Join(clone, "cert")
	agent := through(t, trust, "ACOP_URL="+url)
	if result := fixtures.Run(t, agent("status")); result.Exit != 7 || !strings.Contains(result.Stderr, "acop login") {
		t.Errorf("before the login: %s", result)
	}
	var stdout strings.Builder
	login := agent("login", url, "--agent", "ada", "--json")
	login.Stdout = &stdout
	stderr, err := login.StderrPipe()
	if err != nil || login.Start() != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stderr)
	for lines.Scan() && !strings.Contains(lines.Text(), "/approve/") {
		t.Log(lines.Text())
	}
	lead := through(t, trust, "ACOP_TOKEN="+token)
	if result := fixtures.Run(t,
		lead("agents", "approve", strings.TrimSpace(lines.Text()), "--role", "producer")); result.Exit != 0 {
		_ = login.Process.Kill()
		t.Fatal(result)
	}
	var stored struct{ File string }
	if err := login.Wait(); err != nil || json.Unmarshal([]byte(stdout.String()), &stored) != nil ||
		strings.Contains(stdout.String(), "acop_key_") {
		t.Fatalf("the login ended with %v and %s", err, &stdout)
	}
	if info, err := os.Stat(stored.File); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v, %v", info, err)
	}
	if result := fixtures.Run(t, agent("create", "Mine", "--json")); !strings.Contains(result.Stdout,
		`"producer":"ada"`) {
		t.Error(result)
	}
}

func TestStoppingFinishesAWriteUnderWay(t *testing.T) {
	fixtures.Slow(t, "it builds and runs the binary")
	t.Parallel()
	remote, clone, token := boardWithLead(t)
	url, server := start(t, clone)
	gate := filepath.Join(remote, "gate")
	if err := syscall.Mkfifo(gate, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(remote, "hooks", "pre-receive"), []byte("#!/bin/sh\ncat gate\n"),
		0o700); err != nil {
		t.Fatal(err)
	}
	acop := through(t, "ACOP_URL="+url, "ACOP_TOKEN="+token)
	wait := fixtures.Start(t, acop("create", "Last"))
	pushing, err := os.OpenFile(gate, os.O_WRONLY, 0)
	if err != nil || server.Process.Signal(syscall.SIGTERM) != nil {
		t.Fatal(err)
	}
	// This returns once the server has stopped listening.
	for fixtures.Run(t, through(t, "ACOP_URL="+url, "ACOP_TOKEN="+token)("status", "--agent", "other")).Exit == 7 {
		t.Log("still listening")
	}
	pushing.Close()
	if result, err := wait(), server.Wait(); result.Exit != 0 || err != nil {
		t.Errorf("the server ended with %v, and the write with %s", err, result)
	}
	if result := fixtures.Run(t, acop("create", "Late")); result.Exit != 8 {
		t.Errorf("with no server: %s", result)
	}
}
