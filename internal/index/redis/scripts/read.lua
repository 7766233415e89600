-- Reads ranges of postings at one instant. ARGV: each range's ends, and how many of its first postings to read, or 0 to count them.
local replies = {}
for i = 1, #ARGV, 3 do
  local from, to, limit = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  replies[#replies + 1] = limit == '0' and redis.call('ZLEXCOUNT', postings, from, to) or
    redis.call('ZRANGEBYLEX', postings, from, to, 'LIMIT', '0', limit)
end
return replies
