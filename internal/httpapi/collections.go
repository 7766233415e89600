package httpapi

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/nearbydb/nearby/internal/catalog"
	"github.com/nearbydb/nearby/internal/model"
)

type collectionSettings struct {
	Kind    string `json:"kind,omitempty" enum:"places,live" doc:"It never changes. The default is places."`
	Persist *bool  `json:"persist,omitempty" doc:"Whether a live collection's positions are stored, as they are by default, or kept in the index only."`
}

type collection struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Persist *bool  `json:"persist,omitempty" doc:"Of a live collection."`
	Count   int    `json:"count" doc:"The number of items."`
}

type collectionList struct {
	Collections []collection `json:"collections"`
	Next        string       `json:"next,omitempty" doc:"The cursor of the next page, while more remain."`
}

func (a *API) collectionRoutes() []route {
	const path = "/v1/collections/{c}"
	one := reflect.TypeFor[collection]()
	return []route{{
		method: http.MethodGet, path: "/v1/collections", id: "listCollections", summary: "List the collections, by name",
		params: slices.Concat(listParams, []param{crsParam}), reply: reflect.TypeFor[collectionList](), handle: a.listCollections,
	}, {
		method: http.MethodPut, path: path, id: "putCollection", summary: "Make a collection, or change its settings",
		params: []param{crsParam}, body: reflect.TypeFor[collectionSettings](), reply: one,
		statuses: []int{http.StatusOK, http.StatusCreated}, handle: a.putCollection,
	}, {
		method: http.MethodGet, path: path, id: "getCollection", summary: "Read a collection's settings and count",
		params: []param{crsParam}, reply: one, handle: a.getCollection,
	}, {
		method: http.MethodDelete, path: path, id: "deleteCollection", summary: "Delete a collection",
		params:   []param{{name: "cascade", kind: flagParam, doc: "Delete its items too. Without this, it must be empty."}, crsParam},
		statuses: []int{http.StatusNoContent}, handle: a.deleteCollection,
	}}
}

func (a *API) present(c *call, stored model.Collection) (collection, error) {
	count, err := a.Catalog.Count(c.context(), stored)
	shown := collection{Name: stored.Name, Kind: string(stored.Kind), Count: count}
	if stored.Kind == model.Live {
		shown.Persist = new(!stored.Fleeting)
	}
	return shown, err
}

func (a *API) sendCollection(c *call, status int, stored model.Collection) error {
	shown, err := a.present(c, stored)
	if err != nil {
		return err
	}
	return reply(c, status, shown)
}

func (a *API) listCollections(c *call) error {
	after, limit := c.params.page()
	if c.params.err != nil {
		return c.params.err
	}
	found, err := a.Catalog.Collections(c.context(), after, limit+1)
	if err != nil {
		return err
	}
	var list collectionList
	if len(found) > limit {
		found, list.Next = found[:limit], listCursor(found[limit-1].Name)
	}
	for _, stored := range found {
		if shown, err := a.present(c, stored); err == nil {
			list.Collections = append(list.Collections, shown)
		} else if !model.NotFound.Has(err) { // deleted meanwhile
			return err
		}
	}
	return reply(c, http.StatusOK, list)
}

func (a *API) getCollection(c *call) error {
	stored, err := a.Catalog.Collection(c.context(), c.collection)
	if err != nil {
		return err
	}
	return a.sendCollection(c, http.StatusOK, stored)
}

func (a *API) putCollection(c *call) error {
	var settings catalog.Settings
	err := c.readJSON(func(d *decoder) {
		for name := range d.members() {
			switch name {
			case "kind":
				kind, err := model.ParseKind(d.text())
				settings.Kind = kind
				d.check(err)
			case "persist":
				settings.Persist = model.Some(d.flag())
			case "name", "count": // so that what GET returns can be sent back
				d.raw()
			default:
				d.unknown("a collection has the settings kind and persist")
			}
		}
	})
	if err != nil {
		return err
	}
	stored, created, err := a.Catalog.PutCollection(c.context(), c.collection, settings)
	if err != nil {
		return err
	}
	if created {
		return a.sendCollection(c, http.StatusCreated, stored)
	}
	return a.sendCollection(c, http.StatusOK, stored)
}

func (a *API) deleteCollection(c *call) error {
	cascade := parsed(&c.params, "cascade", parseFlag).Value
	if c.params.err != nil {
		return c.params.err
	}
	if err := a.Catalog.DeleteCollection(c.context(), c.collection, cascade); err != nil {
		return err
	}
	c.writer.WriteHeader(http.StatusNoContent)
	return nil
}
