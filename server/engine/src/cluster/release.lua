-- A server is stopping. A lease whose server has no record counts as free, so this frees them all.
redis.call('DEL', member_key(ARGV[1]))
redis.call('ZREM', LOADS_KEY, ARGV[1])
