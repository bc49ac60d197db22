package render

import (
	"io"
	"strings"

	"acop/internal/text"
	"acop/internal/ui"
	"acop/lease"
)

func reasonsOf(refusal *lease.Error) []lease.Reason {
	if len(refusal.Details.Reasons) > 0 {
		return refusal.Details.Reasons
	}
	return []lease.Reason{{Code: string(refusal.Code), Message: refusal.Message, Hint: refusal.Details.Hint}}
}

// Annotations writes one GitHub Actions error command for each reason of a refusal.
func Annotations(w io.Writer, refusal *lease.Error) error {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, reason := range reasonsOf(refusal) {
		out.WriteString("::error ")
		if reason.File != "" {
			out.WriteString("file=" + property.Replace(text.Line(reason.File)) + ",")
		}
		message := reason.Message
		if reason.Hint != "" {
			message += "\nTo clear it: " + reason.Hint
		}
		out.WriteString("title=acop gate::" + data.Replace(text.Block(message)) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// StepSummary writes the gate's verdict as Markdown: the refusal, or else the result.
func StepSummary(w io.Writer, result interface{ Markdown() string }, refusal *lease.Error) error {
	var out strings.Builder
	if refusal != nil {
		out.WriteString("### acop gate: closed\n\n" + ui.MarkdownRow("Reason", "To clear it") + "| --- | --- |\n")
		for _, reason := range reasonsOf(refusal) {
			out.WriteString(ui.MarkdownRow(reason.Message, reason.Hint))
		}
	} else {
		out.WriteString(result.Markdown())
	}
	_, err := io.WriteString(w, out.String()+"\n")
	return err
}
