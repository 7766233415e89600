-- Reads and replaces records. record.go and posting.go give their layouts.
local NOWHERE = '\255\255\255\255\255\255\255\255'
local NEVER, NO_HEIGHT = '\0\0\0\0\0\0', '\0\0\0\0'
local NOTHING = '\0\0\0\0\0\0\0' .. NOWHERE .. NEVER .. NO_HEIGHT .. '\0\0\0\0\0\0\0\0'
local EXPIRED = -2 ^ 48

local function versionOf(record)
  return (struct.unpack('>I6', record))
end

local function isItem(record)
  return record:byte(7) == 1 or record:sub(16, 21) ~= NEVER
end

-- An item that has expired has no postings.
local function isListed(record)
  return record:sub(8, 15) ~= NOWHERE or record:byte(7) == 1 and record:sub(16, 21) == NEVER
end

local function tailOf(id, record)
  local bare = record:byte(7) ~= 1 and record:sub(22, 25) == NO_HEIGHT
  return record:sub(8, 15) .. record:sub(26, 31) .. id .. struct.pack('>H', bare and #id + 32768 or #id)
end

local function postingsOf(id, record)
  if not isListed(record) then
    return {}
  end
  local tail = tailOf(id, record)
  local found, at, stop = {'*' .. tail}, 34, 34 + struct.unpack('>H', record, 32)
  while at < stop do
    local size = record:byte(at)
    found[#found + 1], at = record:sub(at + 1, at + size) .. tail, at + size + 1
  end
  return found
end

-- The first write is one that Redis refuses when it is out of memory. It lets a script that has written go on.
local function replace(id, old, new)
  redis.call('HSET', records, id, new)
  local before, gone, come = {}, {}, {}
  for _, posting in ipairs(postingsOf(id, old)) do
    before[posting] = true
  end
  for _, posting in ipairs(postingsOf(id, new)) do
    if before[posting] then
      before[posting] = nil
    else
      come[#come + 1], come[#come + 2] = '0', posting
    end
  end
  for posting in pairs(before) do
    gone[#gone + 1] = posting
  end
  if #gone > 0 then
    redis.call('ZREM', postings, unpack(gone))
  end
  if #come > 0 then
    redis.call('ZADD', postings, unpack(come))
  elseif isItem(new) then
    return
  elseif versionOf(new) == 0 then
    redis.call('HDEL', records, id)
  else -- A tombstone gets a grave, which says when it may go.
    redis.call('ZADD', postings, '0', '~' .. struct.pack('>I6', redis.call('TIME')[1]) .. new:sub(1, 6) .. id)
  end
end
