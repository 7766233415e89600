-- Takes one step of a load. Each step has a new token, so one that a failover has lost ends the load.
-- KEYS: the records, postings and heard. ARGV: the last token, the next or else the final state, which key to add to, and the arguments in MessagePack.
local records, claim = KEYS[1], 'loading ' .. ARGV[1] .. ' '
if (redis.call('HGET', records, '') or ''):sub(1, #claim) ~= claim then
  return redis.error_reply('NEARBY lost')
end
if ARGV[3] == 'finish' then
  return redis.call('HSET', records, '', ARGV[2])
elseif ARGV[4] ~= '' then
  local key = ({records = records, postings = KEYS[2], heard = KEYS[3]})[ARGV[3]]
  redis.call(key == records and 'HSET' or 'ZADD', key, cmsgpack.unpack(ARGV[4]))
end
redis.call('HSET', records, '', 'loading ' .. ARGV[2] .. ' ' .. redis.call('TIME')[1])
