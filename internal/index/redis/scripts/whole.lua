-- Begins the scripts that need a collection's part of a lane to be whole.
local records, postings = KEYS[1], KEYS[2]
local state = redis.call('HGET', records, '') or ''
if state == 'dropped' then
  return redis.error_reply('NEARBY dropped')
elseif state:sub(1, 5) ~= 'whole' or redis.call('EXISTS', postings) == 0 then
  return redis.error_reply('NEARBY lost')
end
