-- Takes receipts, and returns how many were missing. KEYS: the receipts. ARGV: the seconds after which any is dropped, and the receipts.
local missing = 0
for i = 2, #ARGV do
  missing = missing + 1 - redis.call('ZREM', KEYS[1], ARGV[i])
end
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, redis.call('TIME')[1] - ARGV[1])
return missing
