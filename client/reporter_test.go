package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// script is a server that answers with some statuses in turn, and then with 200. Zero stands for no answer.
type script struct {
	start    time.Time
	statuses []int
	taken    []string // of each batch that got 200, when it came, and each report's id and time
	errors   int
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	var body struct{ Positions []Report }
	status, err := http.StatusOK, json.NewDecoder(r.Body).Decode(&body)
	if len(s.statuses) > 0 {
		status, s.statuses = s.statuses[0], s.statuses[1:]
	}
	switch status {
	case 0:
		return nil, errors.New("no answer")
	case http.StatusOK:
		batch := fmt.Append(nil, time.Since(s.start), ":")
		for _, p := range body.Positions {
			batch = fmt.Append(batch, " ", p.ID, "@", p.At.Sub(s.start))
		}
		s.taken = append(s.taken, string(batch))
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader("{}"))}, err
}

func withReporter(t *testing.T, statuses []int, test func(*testing.T, *Reporter, *script)) {
	synctest.Test(t, func(t *testing.T) {
		s, c := &script{start: time.Now(), statuses: statuses}, New("server", "")
		c.HTTP = &http.Client{Transport: s}
		test(t, c.NewReporter("riders", ReporterOptions{OnError: func(error) { s.errors++ }}), s)
	})
}

func north(id string, metres float64) Report {
	return Report{ID: id, Position: Position{Lat: metres / 111_226}}
}

func TestAPositionIsSentAfterTenSecondsOrFiftyMetres(t *testing.T) {
	withReporter(t, nil, func(t *testing.T, r *Reporter, s *script) {
		time.Sleep(50 * time.Millisecond)
		err := r.Report(north("b", 0))
		for _, metres := range []float64{0, 49, 51, 60, 70} {
			err = errors.Join(err, r.Report(north("a", metres)))
			time.Sleep(time.Second)
		}
		time.Sleep(10 * time.Second)
		err = errors.Join(err, r.Report(north("a", 71)), r.Close(t.Context()))
		want := []string{"100ms: b@50ms a@50ms", "2.1s: a@2.05s", "12.1s: a@4.05s", "15.1s: a@15.05s"}
		if !slices.Equal(s.taken, want) || err != nil {
			t.Errorf("got %q and %v, want %q", s.taken, err, want)
		}
		if !errors.Is(r.Report(north("a", 0)), ErrClosed) || r.Report(north("a", math.NaN())) == nil {
			t.Error("a report was taken that cannot be sent")
		}
	})
}

func TestReportsAreRetriedInOrderUnlessTheyAreRefused(t *testing.T) {
	withReporter(t, []int{403, 503, 0, 429}, func(t *testing.T, r *Reporter, s *script) {
		var err error
		for _, id := range []string{"refused", "a", "b"} {
			err = errors.Join(err, r.Report(north(id, 0)))
			time.Sleep(110 * time.Millisecond)
		}
		if err = errors.Join(err, r.Close(t.Context())); err != nil || s.errors != 4 || len(s.taken) != 1 || !strings.HasSuffix(s.taken[0], ": a@110ms b@220ms") {
			t.Errorf("got %q after %d errors, and %v", s.taken, s.errors, err)
		}
	})
}

func TestCloseGivesUpWithItsContext(t *testing.T) {
	withReporter(t, make([]int, 1000), func(t *testing.T, r *Reporter, _ *script) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := errors.Join(r.Report(north("a", 0)), r.Close(ctx)); fmt.Sprint(err) != "1 reports were not sent: context deadline exceeded" {
			t.Errorf("got %v", err)
		}
	})
}
