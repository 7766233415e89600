package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

type importCommand struct {
	Collection string   `arg:"" help:"The collection. It is made if need be."`
	File       *os.File `arg:"" help:"A CSV file, gzipped or not, or - for standard input."`
	remote
}

func (c *importCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	start := time.Now()
	done, err := c.client().Import(ctx, c.Collection, c.File)
	if err != nil {
		return c.explain(err)
	}
	count := func(n int) string { return humanize.Comma(int64(n)) }
	_, err = fmt.Printf("Imported %s into %s in %.1f s: %s created, %s updated, %s unchanged.\n",
		counted(done.Rows, "row"), c.Collection, time.Since(start).Seconds(), count(done.Created), count(done.Updated), count(done.Unchanged))
	if done.Unplaced > 0 && err == nil {
		_, err = fmt.Printf("%s had no lon and lat. An item without them stands where its parent does, or nowhere.\n", counted(done.Unplaced, "row"))
	}
	return err
}

// counted writes a number of things, such as "1,200 rows".
func counted(n int, thing string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, thing, "")
}
