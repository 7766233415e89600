-- Takes one step of a load. Each step has a new token, so one that a failover has lost ends the load.
-- KEYS: the records and postings. ARGV: the last token, the next or else the final state, a command, and its arguments in MessagePack.
local records, claim = KEYS[1], 'loading ' .. ARGV[1] .. ' '
if (redis.call('HGET', records, '') or ''):sub(1, #claim) ~= claim then
  return redis.error_reply('NEARBY lost')
end
if ARGV[3] == 'finish' then
  return redis.call('HSET', records, '', ARGV[2])
elseif ARGV[4] ~= '' then
  redis.call(ARGV[3], ARGV[3] == 'HSET' and records or KEYS[2], cmsgpack.unpack(ARGV[4]))
end
redis.call('HSET', records, '', 'loading ' .. ARGV[2] .. ' ' .. redis.call('TIME')[1])
