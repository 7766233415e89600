-- Gives a lane a new stamp. It keeps the database's beside it, since the transaction may yet fail.
-- KEYS: the lane and its feed. ARGV: the database, its stamp, the new stamp, the epoch, and whether the lane has just been emptied.
-- Returns 'done', 'foreign', 'behind' with the lane's fields, or 'early' with a stamp that is not below the new one.
local lane, database, held, new = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local owner, stamp, previous = unpack(redis.call('HMGET', lane, 'database', 'stamp', 'previous'))
if owner and owner ~= database then
  return {'foreign'}
elseif stamp and tonumber(stamp) >= tonumber(new) then
  return {'early', stamp}
elseif ARGV[5] == 'true' then
  redis.call('UNLINK', KEYS[2])
  redis.call('HDEL', lane, 'fed', 'trimmed')
  redis.call('HSET', lane, 'database', database, 'era', new)
elseif held == '0' or stamp ~= held and previous ~= held then
  return {'behind', redis.call('HKEYS', lane)}
else
  redis.call('HDEL', lane, 'previous') -- After a write that frees memory, a full Redis lets the script go on.
end
redis.call('HSET', lane, 'stamp', new, 'previous', held, 'epoch', ARGV[4])
return {'done'}
