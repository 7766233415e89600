package directory

import (
	"context"
	"database/sql"
	"slices"

	"github.com/nearbydb/nearby/internal/access"
	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// A booking's owners are its item and that one's ancestors at the time, and their collections. They decide
// which grants cover it, so an item that changes parents takes no records along, and neither does an id that is used again.

var ownersTable = store.Table{Name: "nearby_booking_owners", Key: []string{"booking", "collection", "item"}, Values: []string{"collection_id", "at"}}

func recordOwners(ctx context.Context, tx catalog.Tx, b *Booking, replace bool) error {
	if replace {
		if err := tx.Exec(ctx, "DELETE FROM nearby_booking_owners WHERE booking = ?", []byte(b.ID)); err != nil {
			return err
		}
	}
	ancestry, err := tx.Ancestry(ctx, b.collectionID, b.Item)
	if err != nil {
		return err
	}
	var cells store.Args
	for _, owner := range ancestry {
		for _, item := range []string{owner.ID, ""} {
			cells = append(cells, []byte(b.ID), []byte(owner.Collection.Name), []byte(item), owner.Collection.ID, b.At)
		}
	}
	return tx.Upsert(ctx, ownersTable, cells)
}

// holding is a grant, and the version from which the bookings under its item are that item's own.
type holding struct {
	access.Grant
	since model.Version
}

// holdingsOf passes over the grants whose items have had no bookings.
func holdingsOf(ctx context.Context, q store.Querier, grants []access.Grant) (holdings []holding, _ error) {
	items := map[model.CollectionID][]string{}
	for _, grant := range grants {
		if grant.Item == "" {
			holdings = append(holdings, holding{Grant: grant})
		} else {
			items[grant.Collection.ID] = append(items[grant.Collection.ID], grant.Item)
		}
	}
	for collection, ids := range items {
		entries, err := catalog.ReadEntries(ctx, q, collection, ids)
		if err != nil {
			return nil, err
		}
		for _, grant := range grants {
			if since := entries[grant.Item].Attrs.Totals().BookedSince; grant.Collection.ID == collection && since != 0 {
				holdings = append(holdings, holding{grant, since})
			}
		}
	}
	return holdings, nil
}

// rolesOver returns the roles of those grants that cover a booking.
func rolesOver(ctx context.Context, q store.Querier, b *Booking, grants []access.Grant) (roles []access.GrantRole, _ error) {
	var owned []access.Grant
	err := q.Each(ctx, "SELECT collection_id, item FROM nearby_booking_owners WHERE booking = ?", store.Args{[]byte(b.ID)}, func(row *sql.Rows) error {
		var collection model.CollectionID
		var item string
		err := row.Scan(&collection, &item)
		if i := slices.IndexFunc(grants, func(g access.Grant) bool { return g.Collection.ID == collection && g.Item == item }); i >= 0 {
			owned = append(owned, grants[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	holdings, err := holdingsOf(ctx, q, owned)
	for _, h := range holdings {
		if h.since <= b.made {
			roles = append(roles, h.Role)
		}
	}
	return roles, err
}
