-- Reads ranges of postings at one instant. ARGV: each range's ends, and a number n.
-- A range gives its postings as one string if it has up to n, and otherwise their count. For a negative n, it gives the first -n.
local replies = {}
for i = 1, #ARGV, 3 do
  local from, to, n = ARGV[i], ARGV[i + 1], tonumber(ARGV[i + 2])
  local count = n < 0 and -n or redis.call('ZLEXCOUNT', postings, from, to)
  if count == 0 or count > math.abs(n) then
    replies[#replies + 1] = count
  else
    replies[#replies + 1] = table.concat(redis.call('ZRANGEBYLEX', postings, from, to, 'LIMIT', '0', n < 0 and ARGV[i + 2]:sub(2) or '-1'))
  end
end
return replies
