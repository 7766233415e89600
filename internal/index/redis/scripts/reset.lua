-- Empties a collection's part of a lane, and gives it a state: 'whole 0', 'dropped', or none, which makes it lost.
-- KEYS: its records and postings, the lane, for a drop the receipts, and heard. ARGV: the collection, the state, and for a drop a receipt and a life.
local records, postings, lane, state = KEYS[1], KEYS[2], KEYS[3], ARGV[2]
redis.call('UNLINK', records, postings, KEYS[#KEYS])
if state == 'whole 0' then
  redis.call('HSET', records, '', state)
  redis.call('ZADD', postings, 0, '')
  redis.call('HSET', lane, 'c' .. ARGV[1], '')
  return
end
redis.call('HDEL', lane, 'c' .. ARGV[1])
if state == 'dropped' then
  redis.call('HSET', records, '', state)
  redis.call('EXPIRE', records, ARGV[4])
  redis.call('ZADD', KEYS[4], redis.call('TIME')[1], ARGV[3])
end
