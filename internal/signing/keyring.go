package signing

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"acop/internal/git"
	"acop/lease"
)

// An agent may ask its owner to confirm, or to touch a security key.
const agentTimeout = 30 * time.Second

// Key is a key that the caller can sign with.
type Key struct {
	Public string
	signer ssh.Signer
	// agent is nil for a key that was read from its file.
	agent net.Conn
}

// Sign returns an armored signature, as git stores it.
func (k Key) Sign(payload []byte) ([]byte, error) {
	if k.agent != nil {
		_ = k.agent.SetDeadline(time.Now().Add(agentTimeout))
	}
	signature, err := sshsig.Sign(bytes.NewReader(payload), k.signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, noKey("signing with %s failed: %v", Fingerprint(k.Public), err)
	}
	return sshsig.Armor(signature), nil
}

// Keyring is the caller's keys. It looks for them on first use, so an open board pays nothing.
type Keyring struct {
	repo *git.Repo
	file string

	mu    sync.Mutex
	keys  []Key
	agent net.Conn
}

// NewKeyring uses the key in file or, with none, git's user.signingkey or else all of ssh-agent's.
func NewKeyring(repo *git.Repo, file string) *Keyring { return &Keyring{repo: repo, file: file} }

// Keys returns at least one key, or says how to provide one.
func (k *Keyring) Keys() (_ []Key, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.keys == nil {
		k.keys, err = k.load()
	}
	return k.keys, err
}

// Close closes the connection to ssh-agent.
func (k *Keyring) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.agent != nil {
		_ = k.agent.Close()
	}
}

func (k *Keyring) load() ([]Key, error) {
	if k.file != "" {
		return k.fromFile("ACOP_KEY", k.file)
	}
	const source = "git's user.signingkey"
	configured := k.repo.Config("user.signingkey")
	if public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(strings.TrimPrefix(configured, "key::"))); err == nil {
		return k.fromAgent(source, public)
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(configured, "~/") {
		configured = filepath.Join(home, configured[2:])
	}
	if configured != "" && !filepath.IsAbs(configured) {
		configured = filepath.Join(k.repo.Root, configured)
	}
	// Under another gpg.format, what is not a file is a key of OpenPGP's.
	if _, err := os.Stat(configured); configured != "" && (err == nil || k.repo.Config("gpg.format") == "ssh") {
		return k.fromFile(source, configured)
	}
	return k.fromAgent("", nil)
}

// fromFile follows ssh-keygen: a public or locked key stands for its private half, in the agent or beside it.
func (k *Keyring) fromFile(source, path string) ([]Key, error) {
	data, err := readKeyFile(path)
	if err != nil {
		// The path is left out, since people put the key itself in such a variable.
		return nil, noKey("%s does not name a key file that can be read", source)
	}
	signer, public := parsePrivate(data)
	if public == nil {
		public, _, _, _, err = ssh.ParseAuthorizedKey(data)
		if err != nil {
			return nil, noKey("the file that %s names is not an SSH key", source)
		}
		private, _ := readKeyFile(strings.TrimSuffix(path, ".pub"))
		signer, _ = parsePrivate(private)
	}
	if signer != nil && formatKey(signer.PublicKey()) == formatKey(public) {
		return []Key{{Public: formatKey(public), signer: signer}}, nil
	}
	return k.fromAgent(source, public)
}

func readKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readText(file)
}

// fromAgent returns the wanted key or, with none, every key of the agent.
func (k *Keyring) fromAgent(source string, wanted ssh.PublicKey) (keys []Key, err error) {
	if k.agent != nil {
		_ = k.agent.Close()
	}
	k.agent, err = net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err == nil {
		_ = k.agent.SetDeadline(time.Now().Add(agentTimeout))
		signers, _ := agent.NewClient(k.agent).Signers() // An agent that fails has no keys.
		for _, signer := range signers {
			keys = append(keys, Key{formatKey(signer.PublicKey()), signer, k.agent})
		}
	}
	keys = slices.DeleteFunc(keys, func(key Key) bool { return wanted != nil && key.Public != formatKey(wanted) })
	switch {
	case len(keys) > 0:
		return keys, nil
	case wanted != nil:
		return nil, noKey("the key of %s is public or has a passphrase, and ssh-agent does not hold it", source).
			Hint("load it with ssh-add")
	}
	return nil, noKey("a signed board needs your SSH key, and none was found")
}

func noKey(format string, args ...any) *lease.Error {
	return lease.Errorf(lease.CodeUnauthenticated, format, args...).
		Hint("set ACOP_KEY to a private key's file, set git's user.signingkey, or load a key with ssh-add")
}
