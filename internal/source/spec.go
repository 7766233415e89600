package source

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nearbydb/nearby/internal/geo"
	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/store"
)

// Spec says which table a collection follows.
type Spec struct {
	Collection string
	Columns    []string // each as ROLE=HEADER
	CRS        geo.CRS

	address string   // as it was given
	server  *url.URL // without the parameters that are ours
	table   string
}

// ParseSpecs reads flags of the form COLLECTION=URL. One may hold several, a line each. Its errors leave out the URLs, which may hold passwords.
func ParseSpecs(flags []string) (specs []Spec, _ error) {
	for line := range strings.Lines(strings.Join(flags, "\n")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		spec, err := parseSpec(line)
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(specs, func(s Spec) bool { return s.Collection == spec.Collection }) {
			return nil, fmt.Errorf("the collection %.80q is named twice, and can follow only one table", spec.Collection)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func parseSpec(flag string) (Spec, error) {
	collection, address, _ := strings.Cut(flag, "=")
	if strings.Contains(collection, "://") || address == "" {
		return Spec{}, errors.New("write it as COLLECTION=URL, such as clinics=postgres://user:password@host/database?table=public.clinics")
	} else if err := model.CheckName("the collection", collection); err != nil {
		return Spec{}, err
	}
	s, err := parseAddress(address)
	s.Collection = collection
	return s, err
}

func parseAddress(address string) (s Spec, err error) {
	if s.server, err = store.ParseURL(address); err != nil {
		return s, err
	}
	var others []string
	for pair := range strings.SplitSeq(s.server.RawQuery, "&") {
		name, escaped, _ := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(escaped)
		switch {
		case name == "table":
			s.table = value
		case name == "column":
			s.Columns = append(s.Columns, value)
		case name == "crs" && err == nil:
			s.CRS, err = geo.ParseCRS(value)
		case pair != "":
			others = append(others, pair)
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", name, err)
		}
	}
	s.address, s.server.RawQuery = address, strings.Join(others, "&")
	if s.table == "" {
		return s, errors.New("name the table, as in …/database?table=clinics")
	}
	return s, nil
}

// target names the table and its server, without a password.
func (s *Spec) target() string {
	return s.server.Scheme + "://" + s.server.Host + s.server.Path + "?table=" + s.table
}

func (s *Spec) open(slot string) (database, error) {
	if slices.Contains([]string{"postgres", "postgresql"}, s.server.Scheme) {
		return openPostgres(s, slot)
	}
	return openMySQL(s)
}
