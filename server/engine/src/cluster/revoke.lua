-- Undoes the assignment of a room to a server that did not accept its first client. With a cause,
-- that server is also suspended: it gets no rooms for a number of its heartbeats.
local url, room, heartbeat_count, cause = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

if redis.call('GET', lease_key(room)) == url then redis.call('DEL', lease_key(room)) end
if cause and get_secret(url) then redis.call('HSET', member_key(url), 'suspension', heartbeat_count, 'cause', cause) end
