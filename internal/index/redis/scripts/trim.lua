-- Trims a feed up to an entry, and returns its backlog. KEYS: the lane and its feed. ARGV: the entry's era and count.
local era, fed, trimmed = unpack(redis.call('HMGET', KEYS[1], 'era', 'fed', 'trimmed'))
local count = math.min(ARGV[2], fed or 0)
if (era or '0') == ARGV[1] and count > tonumber(trimmed or 0) then
  redis.call('XTRIM', KEYS[2], 'MINID', string.format('%s-%d', ARGV[1], count + 1))
  redis.call('HSET', KEYS[1], 'trimmed', string.format('%d', count))
  trimmed = count
end
return (fed or 0) - (trimmed or 0)
