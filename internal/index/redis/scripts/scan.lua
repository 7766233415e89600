-- Scans the records. ARGV: a cursor and a count.
return redis.call('HSCAN', records, ARGV[1], 'COUNT', ARGV[2])
