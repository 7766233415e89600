-- Holds a page of records against their postings, or a page of postings against their records.
-- ARGV: 'HSCAN' or 'ZSCAN', and a cursor. Returns the next cursor, and the ids at fault.
local page, damaged = redis.call(ARGV[1], ARGV[1] == 'HSCAN' and records or postings, ARGV[2], 'COUNT', 200), {}
for i = 1, #page[2], 2 do
  local name = page[2][i]
  if name ~= '' and ARGV[1] == 'HSCAN' then
    local readable, own = pcall(postingsOf, name, page[2][i + 1])
    for _, posting in ipairs(readable and own or {'?'}) do
      if not redis.call('ZSCORE', postings, posting) then
        damaged[#damaged + 1] = name
      end
    end
  elseif name ~= '' and name:sub(1, 1) ~= '~' then
    local length = #name > 16 and struct.unpack('>H', name, #name - 1) % 32768
    local id, head = length and name:sub(-2 - length, -3) or name, length and name:sub(1, -17 - length)
    local record = redis.call('HGET', records, id) or NOTHING
    if not (head and #head < 256 and #record >= #NOTHING and isListed(record) and name == head .. tailOf(id, record) and
        (head == '*' or record:sub(34, 33 + struct.unpack('>H', record, 32)):find(string.char(#head) .. head, 1, true))) then
      damaged[#damaged + 1] = id
    end
  end
end
return {page[1], damaged}
