package catalog

import (
	"context"
	"strings"
)

// ImportOnce imports the configured description. It returns how many operations became tools, and the
// names of the writes among them that nothing but allow_writes keeps off.
func (c *Catalog) ImportOnce(ctx context.Context) (count int, waiting []string, err error) {
	description, err := c.readDescription(ctx)
	if err == nil {
		err = c.Import(description)
	}
	entries := c.shelf.Load().byName
	for _, e := range entries {
		if strings.Contains(e.off, "allow_writes") {
			waiting = append(waiting, e.tool.Name)
		}
	}
	return len(entries) - len(c.builtIn), waiting, err
}
