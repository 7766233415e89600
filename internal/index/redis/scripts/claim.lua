-- Returns 1 if it has emptied a lost part of a collection for one loader.
-- KEYS: the records and postings, the lane, and heard. ARGV: the collection, the loader's token, and how many seconds a silent loader keeps its claim.
local records, postings = KEYS[1], KEYS[2]
local state, now = redis.call('HGET', records, '') or '', tonumber(redis.call('TIME')[1])
local heard = tonumber(state:match('^loading .* (%d+)$'))
if state == 'dropped' or state:sub(1, 5) == 'whole' and redis.call('EXISTS', postings) == 1 or heard and now < heard + ARGV[3] then
  return 0
end
redis.call('UNLINK', records, postings, KEYS[4])
redis.call('HSET', records, '', 'loading ' .. ARGV[2] .. ' ' .. now)
redis.call('ZADD', postings, 0, '')
redis.call('HSET', KEYS[3], 'c' .. ARGV[1], '')
return 1
