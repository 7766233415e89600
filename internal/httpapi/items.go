package httpapi

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
)

type batchResult struct {
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
}

func (a *API) itemRoutes() []route {
	const all, one = "/v1/collections/{c}/items", "/v1/collections/{c}/items/{id}"
	itemType, onlyCRS := reflect.TypeFor[item](), []param{crsParam}
	return []route{{
		method: http.MethodPut, path: one, id: "putItem", summary: "Make an item, or replace it whole",
		params: onlyCRS, body: itemType, reply: itemType, statuses: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted},
		handle: func(c *call) error { return writeItem(c, a.Catalog.Put) },
	}, {
		method: http.MethodPatch, path: one, id: "patchItem", summary: "Change an item by a JSON merge patch",
		params: onlyCRS, body: itemType, reply: itemType, statuses: []int{http.StatusOK, http.StatusAccepted},
		handle: func(c *call) error { return writeItem(c, a.Catalog.Patch) },
	}, {
		method: http.MethodGet, path: one, id: "getItem", summary: "Read an item",
		params: []param{
			{name: "lon", kind: numberParam, doc: "With lat, adds the distance from there."},
			{name: "lat", kind: numberParam},
			{name: "alt", kind: numberParam, doc: "With it, the distance counts height too."},
			modelParam, crsParam,
		},
		reply: itemType, handle: a.getItem,
	}, {
		method: http.MethodDelete, path: one, id: "deleteItem", summary: "Delete an item",
		params: onlyCRS, statuses: []int{http.StatusNoContent, http.StatusAccepted}, handle: a.deleteItem,
	}, {
		method: http.MethodGet, path: all, id: "listItems", summary: "List a collection's items, by id",
		params: slices.Concat(listParams, onlyCRS), reply: reflect.TypeFor[itemList](), handle: a.listItems,
	}, {
		method: http.MethodPost, path: all, id: "mergeItems", summary: "Make or change many items, all or none; each is a merge patch",
		params: onlyCRS, body: reflect.TypeFor[batch](), reply: reflect.TypeFor[batchResult](),
		statuses: []int{http.StatusOK, http.StatusAccepted}, handle: a.mergeItems,
	}}
}

// statusOf returns 202 for a write that is not yet searchable, and otherwise usual.
func statusOf(outcome catalog.Outcome, usual int) int {
	if outcome.Pending {
		return http.StatusAccepted
	}
	return usual
}

// guard reads If-Match and If-None-Match.
func (c *call) guard() (g catalog.Guard, err error) {
	switch c.request.Header.Get("If-None-Match") {
	case "*":
		g.Absent = true
	case "":
	default:
		return g, model.Invalid.Errorf("If-None-Match", "a write takes only *, which means that the item must not exist")
	}
	for _, header := range c.request.Header.Values("If-Match") {
		g.Exists = true
		for tag := range strings.SplitSeq(header, ",") {
			if tag = strings.TrimSpace(tag); tag == "*" {
				return catalog.Guard{Exists: true, Absent: g.Absent}, nil
			}
			version, err := strconv.ParseUint(strings.Trim(tag, `"`), 10, 64)
			if err != nil {
				version = math.MaxUint64 // matches nothing
			}
			g.Versions = append(g.Versions, model.Version(version))
		}
	}
	return g, nil
}

func (c *call) sendItem(status int, item *model.Item, distance model.Optional[geo.Meters]) error {
	c.writer.Header().Set("ETag", `"`+strconv.FormatUint(uint64(item.Version), 10)+`"`)
	return c.send(status, append(appendItem(c.out, item, c.params.crs(), distance), '\n'))
}

type itemWriter func(context.Context, string, model.Patch, catalog.Guard) (model.Item, catalog.Outcome, error)

func writeItem(c *call, write itemWriter) error {
	var patch model.Patch
	crs := c.params.crs()
	guard, err := c.guard()
	if err = cmp.Or(c.params.err, err, c.readJSON(func(d *decoder) { patch = d.patch(crs) })); err != nil {
		return err
	}
	if patch.ID != "" && patch.ID != c.id {
		return model.Invalid.Errorf("id", "%.80q is not the id in the path: leave it out, since an id cannot change", patch.ID)
	}
	patch.ID = c.id
	item, outcome, err := write(c.context(), c.collection, patch, guard)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if outcome.Created > 0 {
		status = http.StatusCreated
	}
	return c.sendItem(statusOf(outcome, status), &item, model.Optional[geo.Meters]{})
}

func (a *API) getItem(c *call) error {
	p := &c.params
	centre, alt, earth := p.position("lon", "lat"), parsed(p, "alt", parseAltitude), parsed(p, "model", geo.ParseModel)
	p.crs()
	collection, err := a.Catalog.Collection(c.context(), c.collection)
	if err = cmp.Or(p.err, err); err != nil {
		return err
	}
	item, err := a.Catalog.Item(c.context(), collection, c.id)
	if err != nil {
		return err
	}
	var distance model.Optional[geo.Meters]
	if centre.Set && item.Position.Set {
		ruler := geo.NewRuler(centre.Value.Point(), earth.Value)
		if alt.Set {
			ruler = ruler.AtHeight(alt.Value)
		}
		distance = model.Some(ruler.To(item.Position.Value, item.Attrs.Alt().Value))
	}
	return c.sendItem(http.StatusOK, &item, distance)
}

func (a *API) deleteItem(c *call) error {
	guard, err := c.guard()
	if err != nil {
		return err
	}
	outcome, err := a.Catalog.Delete(c.context(), c.collection, c.id, guard)
	if err == nil {
		c.writer.WriteHeader(statusOf(outcome, http.StatusNoContent))
	}
	return err
}

func (a *API) listItems(c *call) error {
	after, limit := c.params.page()
	crs := c.params.crs()
	collection, err := a.Catalog.Collection(c.context(), c.collection)
	if err = cmp.Or(c.params.err, err); err != nil {
		return err
	}
	items, more, err := a.Catalog.Items(c.context(), collection, after, limit)
	if err != nil {
		return err
	}
	c.out = append(c.out, `{"items":[`...)
	for i := range items {
		c.out = appendItem(comma(c.out, i), &items[i], crs, model.Optional[geo.Meters]{})
	}
	if c.out = append(c.out, ']'); more {
		c.out = appendText(append(c.out, `,"next":`...), listCursor(items[len(items)-1].ID))
	}
	return c.send(http.StatusOK, append(c.out, "}\n"...))
}

func (a *API) mergeItems(c *call) error {
	var patches []model.Patch
	crs := c.params.crs()
	if err := cmp.Or(c.params.err, c.readJSON(func(d *decoder) { patches = d.batch(crs) })); err != nil {
		return err
	}
	outcome, err := a.Catalog.Merge(c.context(), c.collection, patches)
	if err != nil {
		return err
	}
	return reply(c, statusOf(outcome, http.StatusOK), batchResult{outcome.Created, outcome.Updated, outcome.Unchanged})
}
