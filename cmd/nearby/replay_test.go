package main

import "testing"

// The two orders come at once. The first is nearer to the rider whom the second needs, since the other is out of its reach.
const orders = `Order time,Pickup Lng,Pickup Lat,to_lon,to_lat,done
2026-03-01 09:00:00,10,0.011,10,0.01,2026-03-01 09:10:00
2026-03-01 09:00:00,10,0.001,10,0.03,2026-03-01 09:10:00
2026-03-01 09:00:01,0,0,10,0.03,2026-03-01 09:10:00
`

func TestAReplayComparesTheRules(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "orders.csv", orders)
	expectRun(t, true, `Replayed 2 orders with 2 riders. Left out 1 row without a usable position or time.

                      nearest  batch, 2s
Served                  50.0%     100.0%
Mean pickup distance    111 m    1,557 m
Mean wait                22 s      311 s
p95 wait                 22 s      423 s
`, "replay", file, "--fleet", "2", "--seed", "1", "--column", "dropoff_time=done")
	expectRun(t, true, `"nearest":{"served":2,"served_share":1,`, "replay", file, "--fleet", "2", "--json")
	expectRun(t, false, "there is no order to replay", "replay", file, "--fleet", "2", "--from", "2026-03-02")
	expectRun(t, false, "is the time: name it with --column time=HEADER", "replay", file, "--fleet", "2", "--column", "time=when")
	expectRun(t, false, `line 5: Order time: "noon" is not a time`, "replay", writeFile(t, "bad.csv", orders+"noon,1,1,1,1,\n"), "--fleet", "2")
}
