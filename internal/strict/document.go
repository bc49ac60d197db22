package strict

import (
	"bytes"
	"io"

	"acop/lease"
)

// Document reads a JSON or YAML file of one record's size at most, and validates it.
// An error names the file and, through its field, the line.
func Document[T any, P interface {
	*T
	Validate() error
}](name string, r io.Reader) (P, error) {
	data, err := io.ReadAll(io.LimitReader(r, lease.MaxRecordBytes+1))
	switch {
	case err != nil:
		err = lease.Errorf(lease.CodeUsage, "cannot be read: %v", err)
	case len(data) > lease.MaxRecordBytes:
		err = lease.Errorf(lease.CodeLimit, "is larger than 1 MiB, the limit for a record").Hint("split it")
	default:
		data, err = Text(data)
	}
	// JSON is nearly YAML, but for some of its escapes and its tabs.
	if trimmed := bytes.TrimSpace(data); err == nil && !bytes.HasPrefix(trimmed, []byte("{")) {
		data, err = transcribe(data, nil)
	}
	document := P(new(T))
	if err == nil {
		err = JSON(data, document)
	}
	if err == nil {
		err = document.Validate()
		if err != nil && lease.AsError(err).Details.Field != "" {
			lease.AsError(err).Details.Line = LineOf(data, lease.AsError(err).Details.Field)
		}
	}
	return document, InFile(name, err)
}
