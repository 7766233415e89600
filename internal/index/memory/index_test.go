package memory

import (
	"testing"

	"github.com/nearbydb/nearby/internal/index"
	"github.com/nearbydb/nearby/internal/index/indextest"
)

func TestConformance(t *testing.T) {
	indextest.Run(t, 8, func(*testing.T) index.Index { return New() })
}
