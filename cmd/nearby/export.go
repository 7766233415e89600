package main

import (
	"context"
	"os"
)

type exportCommand struct {
	Collection string `arg:"" help:"The collection."`
	Format     string `default:"csv" enum:"csv,geojson,ndjson" help:"csv, geojson or ndjson."`
	remote
}

func (c *exportCommand) Run(ctx context.Context) error {
	return c.explain(c.client().Export(ctx, c.Collection, c.Format, os.Stdout))
}
