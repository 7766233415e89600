package respapi

import (
	"math"
	"slices"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/respapi/resp"
)

// DEL key...
func (c *session) del(args []string) error {
	keys := make([]string, len(args)-1)
	for i := range keys {
		keys[i] = c.key(args[1+i])
	}
	return c.count(c.Keys.Delete(c.ctx, keys...))
}

// EXISTS key...
func (c *session) exists(args []string) error {
	n := 0
	for _, key := range args[1:] {
		if end, err := c.Keys.End(c.ctx, c.key(key)); err != nil {
			return err
		} else if end.Set {
			n++
		}
	}
	return c.count(n, nil)
}

// TYPE key
func (c *session) keyType(args []string) error {
	switch end, err := c.Keys.End(c.ctx, c.key(args[1])); {
	case err != nil:
		return err
	case end.Set:
		c.out.Status("zset")
	default:
		c.out.Status("none")
	}
	return nil
}

// RENAME key newkey
func (c *session) rename(args []string) error {
	if err := model.CheckName("key", args[2]); err != nil {
		return err
	}
	return c.ok(c.Keys.Rename(c.ctx, c.key(args[1]), c.key(args[2])))
}

// TTL key
func (c *session) ttl(args []string) error {
	switch end, err := c.Keys.End(c.ctx, c.key(args[1])); {
	case err != nil || !end.Set:
		return c.count(-2, err)
	case end.Value == 0:
		c.out.Int(-1)
	default:
		c.out.Int((int64(max(end.Value-c.Keys.Now(), 0)) + 500) / 1000)
	}
	return nil
}

// EXPIRE key seconds [NX|XX|GT|LT]...
func (c *session) expire(args []string) error {
	given := map[string]bool{}
	for _, arg := range args[3:] {
		option := string(new(word).fold(arg))
		given[option] = true
		if !slices.Contains([]string{"nx", "xx", "gt", "lt"}, option) {
			return errorf("Unsupported option %s", clip(arg, 128))
		}
	}
	now := int64(c.Keys.Now())
	seconds, ok := resp.ParseInt(args[2])
	switch {
	case given["nx"] && len(given) > 1:
		return errorf("NX and XX, GT or LT options at the same time are not compatible")
	case given["gt"] && given["lt"]:
		return errorf("GT and LT options at the same time are not compatible")
	case !ok:
		return errNotInteger
	case seconds > (math.MaxInt64-now)/1000 || seconds < math.MinInt64/1000:
		return errorf("invalid expire time in 'expire' command")
	}
	end := model.Instant(now + 1000*seconds)
	done, err := c.Keys.Expire(c.ctx, c.key(args[1]), end, func(old model.Instant) bool {
		if old == 0 {
			return !given["xx"] && !given["gt"]
		}
		return !given["nx"] && (!given["gt"] || end > old) && (!given["lt"] || end < old)
	})
	if done {
		return c.count(1, err)
	}
	return c.count(0, err)
}

// FLUSHDB [SYNC|ASYNC]
func (c *session) flushDB(args []string) error { return c.flush(args, c.inDatabase) }

// FLUSHALL [SYNC|ASYNC]
func (c *session) flushAll(args []string) error { return c.flush(args, anyKey) }

func (c *session) flush(args []string, wanted func(string) bool) error {
	if !isFlushMode(args[1:]) {
		return errSyntax
	}
	return c.ok(c.Keys.Flush(c.ctx, c.covered(wanted)))
}

func isFlushMode(args []string) bool {
	return len(args) == 0 || len(args) == 1 && slices.Contains([]string{"sync", "async"}, string(new(word).fold(args[0])))
}

// DBSIZE
func (c *session) dbSize([]string) error {
	keys, err := c.Keys.List(c.ctx, c.covered(c.inDatabase))
	return c.count(len(keys), err)
}
