// Package signing finds the caller's SSH keys, and makes and checks git's SSH signatures.
// A public key is a string everywhere: its type, a space, and its base64.
package signing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"acop/internal/strict"
	"acop/lease"
)

const (
	namespace      = "git"
	largestKeyFile = 1 << 20
)

func formatKey(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// Verify returns the key that made a signature of the payload.
func Verify(payload, armored string) (key string, err error) {
	if armored == "" {
		return "", errors.New("it is not signed")
	}
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return "", errors.New("its signature is not an SSH signature")
	}
	if sshsig.Verify(strings.NewReader(payload), signature, signature.PublicKey, signature.HashAlgorithm,
		namespace) != nil {
		return "", errors.New("its signature was not made for this commit")
	}
	return formatKey(signature.PublicKey), nil
}

// Fingerprint names a key as ssh-keygen -l does.
func Fingerprint(key string) string {
	parsed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
	if err != nil {
		return "(not a key)"
	}
	return ssh.FingerprintSHA256(parsed)
}

// ReadPublic returns the keys of a file of public keys, or the public half of a private one.
// No error quotes the file, which may be a secret.
func ReadPublic(name string, r io.Reader) ([]string, error) {
	data, err := readText(r)
	if err != nil {
		return nil, strict.InFile(name, err)
	}
	if _, public := parsePrivate(data); public != nil {
		return []string{formatKey(public)}, nil
	}
	const hint = "give a file such as ~/.ssh/id_ed25519.pub"
	var keys []string
	for i, line := range bytes.Split(data, []byte("\n")) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if _, isCertificate := key.(*ssh.Certificate); err != nil || isCertificate {
			return nil, strict.InFile(name, strict.Invalid(i+1, "", "is not an SSH public key").Hint(hint))
		}
		keys = append(keys, formatKey(key))
	}
	if len(keys) == 0 {
		return nil, lease.Errorf(lease.CodeSchemaViolation, "%s holds no key", name).Hint(hint)
	}
	return keys, nil
}

func readText(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, largestKeyFile+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot be read: %w", err)
	case len(data) > largestKeyFile:
		return nil, lease.Errorf(lease.CodeLimit, "a key file is 1 MiB at most")
	}
	return strict.Text(data)
}

// parsePrivate returns no signer for a key with a passphrase, and nothing for what is not a private key.
func parsePrivate(data []byte) (ssh.Signer, ssh.PublicKey) {
	signer, err := ssh.ParsePrivateKey(data)
	if err == nil {
		return signer, signer.PublicKey()
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		return nil, locked.PublicKey
	}
	return nil, nil
}

// AllowedSigners returns the roster as the file that git's gpg.ssh.allowedSignersFile
// names. It has the retired keys too, so that old commits verify.
func AllowedSigners(roster *lease.Roster) string {
	// A principal is a list of patterns, so a name must lose what would be read as one.
	principal := strings.NewReplacer(" ", "_", ",", "_", "*", "_", "?", "_", "!", "_", `"`, "_", "#", "_")
	var out strings.Builder
	for _, m := range roster.Agents {
		for _, keys := range [][]string{m.Keys, m.RetiredKeys} {
			for _, key := range keys {
				fmt.Fprintf(&out, "%s namespaces=%q %s\n", principal.Replace(m.Name), namespace, key)
			}
		}
	}
	return out.String()
}
