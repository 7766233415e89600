package pace_test

import (
	"errors"
	"testing"

	"github.com/nearbydb/nearby/internal/pace"
)

func TestAFullRoomRefusesOnlyLargeRequestsThatGrow(t *testing.T) {
	room := pace.NewRoom(pace.Small)
	first, second := &pace.Share{Room: room}, &pace.Share{Room: room}
	for i, step := range []struct {
		share *pace.Share
		bytes int
		want  error
	}{
		{second, pace.Small + 2, nil}, {first, 100 * pace.Small, nil},
		{second, pace.Small + 3, pace.ErrNoRoom}, {second, pace.Small + 1, nil}, {second, 0, nil}, {second, pace.Small, nil},
		{first, 0, nil}, {second, 100 * pace.Small, nil}, {first, pace.Small + 1, pace.ErrNoRoom},
	} {
		if err := step.share.Hold(step.bytes); !errors.Is(err, step.want) {
			t.Errorf("step %d: got %v, want %v", i, err, step.want)
		}
	}
}
