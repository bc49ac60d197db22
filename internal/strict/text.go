package strict

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file's content as UTF-8. The file is UTF-8 too, unless a byte
// order mark says that it is UTF-16.
func Text(data []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator),
		data)
	if err != nil {
		return nil, Invalid(lineAt(decoded, len(decoded)), "", "is not UTF-8 text").Hint("save the file as UTF-8")
	}
	return decoded, nil
}
