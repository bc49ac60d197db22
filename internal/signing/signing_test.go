package signing

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"slices"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

var testKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func testSigner(t *testing.T) (signer ssh.Signer, public string) {
	t.Helper()
	signer, err := ssh.NewSignerFromKey(testKey)
	if err != nil {
		t.Fatal(err)
	}
	return signer, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
}

func TestVerify(t *testing.T) {
	signer, public := testSigner(t)
	sign := func(payload, purpose string) string {
		signature, err := sshsig.Sign(strings.NewReader(payload), signer, sshsig.HashSHA512, purpose)
		if err != nil {
			t.Fatal(err)
		}
		return string(sshsig.Armor(signature))
	}
	if key, err := Verify("commit", sign("commit", "git")); err != nil || key != public {
		t.Errorf("got %q, %v; want the signer's key", key, err)
	}
	for name, signature := range map[string]string{
		"none": "", "text": "signed", "another commit": sign("other", "git"), "not for git": sign("commit", "file"),
	} {
		if _, err := Verify("commit", signature); err == nil {
			t.Errorf("%s: verified", name)
		}
	}
}

func TestReadPublic(t *testing.T) {
	_, public := testSigner(t)
	block, err := ssh.MarshalPrivateKey(testKey, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range [][]byte{[]byte("# mine\r\n" + public + " laptop\r\n"), pem.EncodeToMemory(block)} {
		if keys, err := ReadPublic("key", bytes.NewReader(file)); err != nil || !slices.Equal(keys, []string{public}) {
			t.Errorf("got %q, %v; want %q", keys, err, public)
		}
	}
	_, err = ReadPublic("key", strings.NewReader("open-sesame"))
	if err == nil || strings.Contains(err.Error(), "open-sesame") {
		t.Errorf("got %v, want a refusal that does not quote the file", err)
	}
}
