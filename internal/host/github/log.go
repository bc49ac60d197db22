package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"acop/internal/host"
)

const (
	// logRead is how much of a log's end is searched for the failure, and logKept how much is returned.
	logRead = 1 << 20
	logKept = 64 << 10
)

func (c *client) Log(ctx context.Context, check host.Check) (string, error) {
	digits, isRun := strings.CutPrefix(check.ID, runID)
	if !isRun {
		return "", nil
	}
	id, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return "", fmt.Errorf("%q is not the ID of a check on GitHub", check.ID)
	}
	run, _, err := c.api.Checks.GetCheckRun(ctx, c.owner, c.name, id)
	if refusedWith(err, http.StatusNotFound) {
		return "", nil
	}
	if err != nil {
		return "", explain(err, needsLook)
	}
	if run.GetApp().GetSlug() == "github-actions" {
		// A job has its run's ID. Its log is gone after some months.
		log, err := c.jobLog(ctx, id)
		if !refusedWith(err, http.StatusNotFound, http.StatusGone) {
			return upToFailure(log), explain(err, needsLogs)
		}
	}
	return tail(strings.TrimSpace(run.GetOutput().GetSummary() + "\n\n" + run.GetOutput().GetText())), nil
}

// jobLog follows GitHub's link without the token.
func (c *client) jobLog(ctx context.Context, id int64) (string, error) {
	link, _, err := c.api.Actions.GetWorkflowJobLogs(ctx, c.owner, c.name, id, 1)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := c.downloads.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return "", failure(response, nil)
	}
	if response.StatusCode != http.StatusOK {
		// The link lasts a minute, and the next call gets a new one.
		return "", &host.UnavailableError{Cause: errors.New("the store of logs answers " + response.Status)}
	}
	var end []byte
	for {
		chunk, err := io.ReadAll(io.LimitReader(response.Body, logRead))
		if err != nil {
			return "", &host.UnavailableError{Cause: err}
		}
		end = append(end[max(0, len(end)-logRead):], chunk...)
		if len(chunk) < logRead {
			return string(end), nil
		}
	}
}

// upToFailure drops the time on each line, and the clean-up that follows a job's last error.
func upToFailure(log string) string {
	if last := strings.LastIndex(log, "##[error]"); last >= 0 {
		line, _, _ := strings.Cut(log[last:], "\n")
		log = log[:last] + line
	}
	return tail(regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `).ReplaceAllString(log, ""))
}

func tail(text string) string { return strings.ToValidUTF8(text[max(0, len(text)-logKept):], "") }
