-- Looks for silent items. KEYS[3]: heard. ARGV: a time, what is added to the scores of the items that are wanted, and how many to look at.
-- Returns how many it looked at, and the ids of those that have not reported since that time.
local since, offset, silent = tonumber(ARGV[1]), tonumber(ARGV[2]), {}
local suspects = redis.call('ZRANGEBYSCORE', KEYS[3], ARGV[2], string.format('%d', offset + since), 'LIMIT', 0, ARGV[3])
for _, id in ipairs(suspects) do
  local reported = struct.unpack('>I6', redis.call('HGET', records, id) or NOTHING, 16)
  if reported == 0 then
    redis.call('ZREM', KEYS[3], id)
  elseif reported <= since then
    silent[#silent + 1] = id
  else
    redis.call('ZADD', KEYS[3], string.format('%d', offset + reported), id)
  end
end
return {#suspects, silent}
