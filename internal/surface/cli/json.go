package cli

import (
	"io"

	"acop/internal/text"
)

// writeJSON writes value and a newline.
func writeJSON(w io.Writer, value any) error {
	line, err := text.JSON(value)
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}
