package server_test

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nearbydb/nearby/client"
)

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func TestTheClientReadsBackWhatItPut(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, n *node) {
		const collection = "a/b?c"
		want := client.Item{
			ID: "../%2F #", Name: "王府井店", Position: &client.Position{Lon: 116.404269, Lat: 39.915468}, Alt: new(0.0), Tags: []string{"b", "a"},
			Fields: map[string]client.Value{"n": client.Number(1e-9), "s": client.Text(""), "b": client.Bool(false)}, Data: []byte(`[null]`),
		}
		n.client.CRS = "bd09"
		stored, err := n.client.Put(t.Context(), collection, want)
		n.check(err)
		want.ETag = stored.ETag
		got, err := n.client.Get(t.Context(), collection, want.ID)
		n.check(err)
		if diff := cmp.Diff(want, got, cmpopts.EquateComparable(client.Value{}), cmpopts.EquateApprox(0, 1.5e-7)); diff != "" {
			t.Error(diff)
		}
		if got, err := n.client.Collection(t.Context(), collection); err != nil || got.Count != 1 {
			t.Errorf("the collection is %+v, %v", got, err)
		}
		if err := n.client.DeleteCollection(t.Context(), collection, false); statusOf(err) != http.StatusConflict {
			t.Errorf("deleting it without cascade gave %v", err)
		}
	})
}

func TestETagsLoseNoUpdateAmongRacingWriters(t *testing.T) {
	const writers = 20
	onEachBackEnd(t, func(t *testing.T, n *node) {
		n.merge("c", client.Item{ID: "counter"})
		increment := func() error {
			item, err := n.client.Get(t.Context(), "c", "counter")
			if err == nil {
				item.Tags = append(item.Tags, strconv.Itoa(len(item.Tags)))
				_, err = n.client.Put(t.Context(), "c", item)
			}
			return err
		}
		var group sync.WaitGroup
		for range writers {
			group.Go(func() {
				err := increment()
				for statusOf(err) == http.StatusPreconditionFailed {
					err = increment()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if tags := n.search(client.Search{In: []string{"c"}}).Hits[0].Tags; len(tags) != writers {
			t.Errorf("%d of %d updates are in the index", len(tags), writers)
		}
	})
}
