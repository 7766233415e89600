package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/nearbydb/nearby/client"
)

const (
	widestCell   = 40 // columns of the terminal; --json has the whole text
	facetsListed = 15
)

type column[Row any] struct {
	title      string
	cell       func(*Row) string
	rightAlign bool
	whole      bool // never cut short
}

type hitColumn = column[client.Hit]

// formatResult lays a result out for a terminal.
func formatResult(r *client.Result, severalCollections bool) string {
	var out strings.Builder
	if len(r.Hits) > 0 {
		writeTable(&out, hitColumns(r.Hits, severalCollections), r.Hits)
	} else if r.Total == nil && r.Facets == nil {
		out.WriteString("Nothing found.\n")
	}
	if r.Total != nil {
		fmt.Fprintf(&out, "\nMatches in all: %d\n", *r.Total)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Facets)) {
		values := r.Facets[name]
		fmt.Fprintf(&out, "\nBy %s:\n", printable(name))
		for _, v := range values[:min(len(values), facetsListed)] {
			fmt.Fprintf(&out, "%9d  %s\n", v.Count, printable(v.Value.String()))
		}
		if len(values) > facetsListed {
			fmt.Fprintf(&out, "%9s  and %d more values\n", "", len(values)-facetsListed)
		}
	}
	if r.Next != "" {
		fmt.Fprintf(&out, "\nFor more, add --cursor %s\n", r.Next)
	}
	return out.String()
}

func hitColumns(hits []client.Hit, severalCollections bool) []hitColumn {
	var columns []hitColumn
	if severalCollections {
		columns = append(columns, hitColumn{title: "collection", cell: func(h *client.Hit) string { return h.Collection }})
	}
	columns = append(columns,
		hitColumn{title: "id", cell: func(h *client.Hit) string { return h.ID }, whole: true},
		hitColumn{title: "name", cell: func(h *client.Hit) string { return h.Name }},
		hitColumn{title: "parent", cell: func(h *client.Hit) string { return h.Parent }, whole: true},
		hitColumn{title: "distance", cell: formatDistance, rightAlign: true},
		hitColumn{title: "score", cell: formatScore, rightAlign: true},
	)
	allNumbers := map[string]bool{}
	for _, h := range hits {
		for name, value := range h.Fields {
			soFar, seen := allNumbers[name]
			_, isNumber := value.Number()
			allNumbers[name] = isNumber && (soFar || !seen)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(allNumbers)) {
		columns = append(columns, hitColumn{title: name, cell: func(h *client.Hit) string { return h.Fields[name].String() }, rightAlign: allNumbers[name]})
	}
	return append(columns,
		hitColumn{title: "tags", cell: func(h *client.Hit) string { return strings.Join(h.Tags, ", ") }},
		hitColumn{title: "lon, lat", cell: formatPosition},
		hitColumn{title: "data", cell: func(h *client.Hit) string { return string(h.Data) }},
	)
}

func formatDistance(h *client.Hit) string {
	switch {
	case h.Distance == nil:
		return ""
	case *h.Distance < 1000:
		return fmt.Sprintf("%.1f m", *h.Distance)
	}
	return fmt.Sprintf("%.2f km", *h.Distance/1000)
}

func formatScore(h *client.Hit) string {
	if h.Score == nil {
		return ""
	}
	return strconv.FormatFloat(*h.Score, 'f', 3, 64)
}

// formatPosition shows the position where there is no distance to go by.
func formatPosition(h *client.Hit) string {
	if h.Position == nil || h.Distance != nil {
		return ""
	}
	return client.Number(h.Lon).String() + ", " + client.Number(h.Lat).String()
}

// writeTable writes a line of titles and one for each row. It leaves out the columns that are empty.
func writeTable[Row any](out *strings.Builder, columns []column[Row], rows []Row) {
	lines := make([]string, 1+len(rows))
	for _, c := range columns {
		cells, width := []string{printable(c.title)}, 0
		for i := range rows {
			cell := printable(c.cell(&rows[i]))
			if !c.whole {
				cell = runewidth.Truncate(cell, widestCell, "…")
			}
			cells, width = append(cells, cell), max(width, runewidth.StringWidth(cell))
		}
		if width == 0 {
			continue
		}
		fill := runewidth.FillRight
		width = max(width, runewidth.StringWidth(cells[0]))
		if c.rightAlign {
			fill = runewidth.FillLeft
		}
		for i, cell := range cells {
			lines[i] += fill(cell, width) + "  "
		}
	}
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// printable keeps users' text from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}
