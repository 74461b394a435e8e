-- A heartbeat. Returns whether the record was another process's, the cause of a new suspension, and
-- which rooms are others', counted from 0.
local local_url, secret, load, report, overload, verified, lease_duration, recovery_period = unpack(ARGV, 1, 8)
local FIRST_ROOM = 9
local local_key = member_key(local_url)

if redis.call('EXISTS', HEARTBEAT_KEY) == 0 then redis.call('SET', RECOVERY_KEY, 1, 'PX', recovery_period) end
redis.call('SET', HEARTBEAT_KEY, 1, 'PX', recovery_period)

local previous_secret, suspension, cause = unpack(redis.call('HMGET', local_key, 'pass', 'suspension', 'cause'))
local is_replaced = previous_secret and previous_secret ~= secret
redis.call('HSET', local_key, 'pass', secret, 'report', report, 'overload', overload, 'verified', verified)
redis.call('PEXPIRE', local_key, lease_duration)
if suspension then
  redis.call('HDEL', local_key, 'cause')
  local remaining = is_replaced and 0 or tonumber(suspension) - 1
  if remaining > 0 then redis.call('HSET', local_key, 'suspension', remaining) else redis.call('HDEL', local_key, 'suspension') end
end
redis.call('ZADD', LOADS_KEY, load, local_url)
for _, url in ipairs(member_urls) do
  if not get_secret(url) then redis.call('ZREM', LOADS_KEY, url) end
end

local lost = {}
for i = FIRST_ROOM, #ARGV do
  local owner = redis.call('GET', lease_key(ARGV[i]))
  if owner ~= local_url and get_secret(owner) then
    table.insert(lost, i - FIRST_ROOM)
  else
    redis.call('SET', lease_key(ARGV[i]), local_url, 'PX', lease_duration)
  end
end
return { is_replaced and 1 or 0, not is_replaced and cause, lost }
