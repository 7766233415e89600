-- Takes reports, as index.Report.Decide does, and feeds those that apply.
-- KEYS[3], KEYS[4]: the lane and its feed. ARGV: the collection, unless it is fleeting, and ids with a condition, a spot and a time.
-- Returns each item's spot and time before its report, and the feed's backlog.
local before, fixes = {}, {}
for i = 2, #ARGV, 2 do
  local id, report = ARGV[i], ARGV[i + 1]
  local old = redis.call('HGET', records, id) or NOTHING
  local condition, spot, at, since = report:byte(1), report:sub(2, 9), struct.unpack('>I6', report, 10), struct.unpack('>I6', old, 16)
  local placed = old:sub(8, 15) ~= NOWHERE
  before[#before + 1] = old:sub(8, 21)
  if (placed or spot ~= NOWHERE) and (condition == 0 or condition == 1 and not placed or condition == 2 and placed or condition == 3 and at >= since) then
    local time = struct.pack('>I6', math.max(at, since))
    replace(id, old, old:sub(1, 7) .. spot .. (spot == NOWHERE and '\0\0\0\0\0\0' or time) .. old:sub(22))
    fixes[#fixes + 1] = spot .. time .. struct.pack('>H', #id) .. id
  end
end

local lane = redis.call('HMGET', KEYS[3], 'era', 'fed', 'trimmed')
local fed = tonumber(lane[2] or 0)
if ARGV[1] ~= '' and #fixes > 0 then
  fed = redis.call('HINCRBY', KEYS[3], 'fed', #fixes)
  redis.call('XADD', KEYS[4], string.format('%s-%d', lane[1] or 0, fed), ARGV[1], table.concat(fixes))
end
return {table.concat(before), fed - (lane[3] or 0)}
