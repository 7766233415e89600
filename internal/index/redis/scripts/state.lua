-- Returns 1 if a collection's part of a lane is lost, or is being loaded. KEYS: its records and postings.
local state = redis.call('HGET', KEYS[1], '') or ''
return (state == 'dropped' or state:sub(1, 5) == 'whole' and redis.call('EXISTS', KEYS[2]) == 1) and 0 or 1
