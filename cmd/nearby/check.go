package main

import (
	"context"
	"errors"
	"fmt"
)

type checkCommand struct {
	Repair bool `help:"Rebuild each collection that differs. It answers 503 meanwhile."`
	endpoint
}

func (c *checkCommand) Run(ctx context.Context) error {
	all, err := c.client().Check(ctx, c.Repair)
	if err != nil {
		return c.explain(err)
	}
	differs := false
	for _, found := range all {
		fmt.Printf("%q: %s, %s\n", found.Name, counted(found.Items, "item"), counted(found.Differences, "difference"))
		for _, d := range found.Examples {
			fmt.Printf("  %q: %s\n", d.ID, d.Problem)
		}
		if more := found.Differences - len(found.Examples); more > 0 {
			fmt.Printf("  and %d more\n", more)
		}
		if found.Repaired {
			fmt.Println("  rebuilt from the database")
		}
		differs = differs || found.Differences > 0 && !found.Repaired
	}
	if differs {
		return errors.New("the index differs from the database: `nearby check --repair` mends it")
	}
	_, err = fmt.Println("The index agrees with the database.")
	return err
}
