package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/nearbydb/nearby/client"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Make an API key, and print it. It is never shown again."`
	List   listKeysCommand  `cmd:"" help:"List the API keys."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke an API key, on every node within a second."`
}

type createKeyCommand struct {
	Role       string   `default:"read" enum:"read,write,admin" help:"read, write or admin."`
	Collection []string `sep:"none" placeholder:"NAME" help:"A collection to limit it to. Repeatable."`
	Name       string   `placeholder:"TEXT" help:"A note of what it is for."`
	RateLimit  int      `placeholder:"N" env:"NEARBY_KEY_RATE_LIMIT" help:"Its requests a second, in place of the server's limit."`
	JSON       bool     `help:"Print JSON, with its id."`
	endpoint
}

// Run prints the key alone to standard output, so that a script can take it.
func (c *createKeyCommand) Run(ctx context.Context) error {
	made, err := c.client().CreateKey(ctx, client.Key{Role: c.Role, Collections: c.Collection, Name: c.Name, RateLimit: c.RateLimit})
	if err != nil {
		return c.explain(err)
	}
	if c.Key == "" {
		fmt.Fprintln(os.Stderr, "warning: the server has no login, and checks no key until it is started with --admin-key")
	}
	if c.JSON {
		return printJSON(made)
	}
	fmt.Fprintf(os.Stderr, "Made the %s key with the id %s. Store it now, since it is not shown again:\n", made.Role, made.ID)
	_, err = fmt.Println(made.Key)
	return err
}

type listKeysCommand struct {
	JSON bool `help:"Print JSON instead of a table."`
	endpoint
}

func (c *listKeysCommand) Run(ctx context.Context) error {
	all := []client.Key{}
	for page, more := (client.Page{}), true; more; more = page.Cursor != "" {
		keys, next, err := c.client().Keys(ctx, page)
		if err != nil {
			return c.explain(err)
		}
		all, page.Cursor = append(all, keys...), next
	}
	if c.JSON {
		return printJSON(all)
	}
	var out strings.Builder
	if len(all) > 0 {
		writeTable(&out, keyColumns, all)
	}
	_, err := fmt.Print(cmp.Or(out.String(), "There are no API keys.\n"))
	return err
}

var keyColumns = []column[client.Key]{
	{title: "id", cell: func(k *client.Key) string { return k.ID }},
	{title: "role", cell: func(k *client.Key) string { return k.Role }},
	{title: "collections", cell: func(k *client.Key) string { return cmp.Or(strings.Join(k.Collections, ", "), "(all)") }},
	{title: "rate limit", cell: func(k *client.Key) string { return strings.TrimPrefix(strconv.Itoa(k.RateLimit), "0") }, rightAlign: true},
	{title: "created", cell: func(k *client.Key) string { return k.Created.Format(time.RFC3339) }},
	{title: "name", cell: func(k *client.Key) string { return k.Name }},
}

type revokeKeyCommand struct {
	ID string `arg:"" help:"The key's id, as the list shows it."`
	endpoint
}

func (c *revokeKeyCommand) Run(ctx context.Context) error {
	if err := c.client().RevokeKey(ctx, c.ID); err != nil {
		return c.explain(err)
	}
	_, err := fmt.Println("The key is revoked.")
	return err
}
