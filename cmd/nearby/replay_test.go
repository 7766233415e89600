package main

import (
	"strings"
	"testing"
)

// The two orders come at once. The first is nearer to the rider whom the second needs, since the other is out of its reach.
const orders = `Order time,Pickup Lng,Pickup Lat,to_lon,to_lat,done
2026-03-01 09:00:00,10,0.011,10,0.01,2026-03-01 09:10:00
2026-03-01 09:00:00,10,0.001,10,0.03,2026-03-01 09:10:00
2026-03-01 09:00:01,0,0,10,0.03,2026-03-01 09:10:00
`

func TestAReplayComparesTheRules(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "orders.csv", orders)
	expectRun(t, true, `Replayed 2 orders from 2026-03-01 09:00 UTC with 2 riders.
Left out 1 row, such as line 4: Pickup Lng: is empty, or 0.

                      nearest  batch, 2s
Served                  50.0%     100.0%
Mean pickup distance    111 m    1,557 m
Mean wait                22 s      311 s
p95 wait                 22 s      423 s
`, "replay", file, "--fleet", "2", "--seed", "1", "--column", "dropoff_time=done")
	expectRun(t, true, `"nearest":{"served":2,"served_share":1,`, "replay", file, "--fleet", "2", "--json")
	expectRun(t, false, "the last order is at 2026-03-01T09:00:00Z", "replay", file, "--fleet", "2", "--from", "2026-03-02")
	expectRun(t, false, `there is no column "when"`, "replay", file, "--fleet", "2", "--column", "time=when")
	expectRun(t, false, `line 2: Order time: "noon" is not a time`, "replay", writeFile(t, "bad.csv", strings.ReplaceAll(orders, "2026-03-01 09:00:00", "noon")), "--fleet", "2")
}
