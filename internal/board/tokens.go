package board

import (
	"errors"

	"acop/internal/text"
	"acop/lease"
)

// TokensDir holds a file for each bearer token.
const TokensDir = "tokens"

// TokenFile is a token as it is stored.
type TokenFile struct {
	ProtocolVersion string `json:"protocol_version"`
	lease.Token
	SHA256 string `json:"sha256"`
}

// TokenID derives a token's ID from its hash, so that a request finds the file without a search.
func TokenID(hash string) string { return "t-" + text.Digest(hash, 12) }

// tokenPath is the file of a token.
func tokenPath(id string) string {
	return TokensDir + "/" + text.Digest(id, 1) + "/" + FileName(id) + ".json"
}

// Validate checks the token, and that its ID is that of its hash.
func (f *TokenFile) Validate() error {
	if len(f.SHA256) != 64 || !lease.IsObjectID(f.SHA256) || TokenID(f.SHA256) != f.ID {
		return lease.Invalid("sha256", "must be the token's SHA-256, in hexadecimal")
	}
	if err := lease.CheckVersion(f.ProtocolVersion); err != nil {
		return err
	}
	return f.Token.Validate()
}

// DecodeToken parses the file at path as a token.
func (v *View) DecodeToken(path string, data []byte) (*TokenFile, error) {
	token := &TokenFile{}
	if err := v.Decode(path, data, token); err != nil {
		return nil, err
	}
	if tokenPath(token.ID) != path {
		return nil, Damaged(path, errors.New("it holds a token that belongs in another file"))
	}
	return token, nil
}

// Token returns a token, or nil if there is none.
func (v *View) Token(id string) (*TokenFile, error) {
	data, err := v.Read(tokenPath(id))
	if data == nil {
		return nil, err
	}
	return v.DecodeToken(tokenPath(id), data)
}

// PutToken stores a token.
func (v *View) PutToken(token *TokenFile) error {
	token.ProtocolVersion = lease.Version
	if err := token.Validate(); err != nil {
		return err
	}
	return v.Store(tokenPath(token.ID), token)
}

// Tokens returns every token, revoked ones too.
func (v *View) Tokens() (tokens []*TokenFile, err error) {
	files, err := v.Diff("", TokensDir)
	if err != nil {
		return nil, err
	}
	err = v.Blobs(newHashes(files), func(i int, data []byte) error {
		token, err := v.DecodeToken(files[i].Path, data)
		tokens = append(tokens, token)
		return err
	})
	return tokens, err
}
