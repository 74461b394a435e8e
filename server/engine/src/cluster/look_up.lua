-- Returns the URL and the secret of a room's server, and whether this call assigned the room.
-- On a claim, a room that has no server is given one, other than those in ARGV[5] and after.
local local_url, room, claim, min_remaining_lease = ARGV[1], ARGV[2], ARGV[3] == '1', tonumber(ARGV[4])

local owner = redis.call('GET', lease_key(room))
local secret = get_secret(owner)
if secret then return { owner, secret, 0 } end
if not claim or redis.call('EXISTS', HEARTBEAT_KEY) == 0 or redis.call('EXISTS', RECOVERY_KEY) == 1 then return nil end

local excluded = {}
for i = 5, #ARGV do excluded[ARGV[i]] = true end

-- Returns a member's overload level, or nil if it cannot be given a room.
local function get_penalty(url)
  if excluded[url] or redis.call('PTTL', member_key(url)) <= min_remaining_lease then return nil end
  local overload, verified, suspension = unpack(redis.call('HMGET', member_key(url), 'overload', 'verified', 'suspension'))
  if verified ~= '0' and not suspension then return tonumber(overload) or 0 end
  -- The caller needs no forwarding to reach itself, so it is the last resort.
  return url == local_url and math.huge or nil
end

local best, best_penalty, best_load
local loads = redis.call('ZRANGE', LOADS_KEY, 0, -1, 'WITHSCORES')
for i = 1, #loads, 2 do
  local url, load = loads[i], tonumber(loads[i + 1])
  if best_penalty == 0 and load > best_load then break end
  local penalty = get_penalty(url)
  -- Among equals, the server that asks saves a forwarding.
  local wins_tie = penalty == best_penalty and load == best_load and url == local_url
  if penalty and (not best or penalty < best_penalty or wins_tie) then best, best_penalty, best_load = url, penalty, load end
end
if not best then return nil end

-- If that server has just died, this lease ends with its others.
redis.call('SET', lease_key(room), best, 'PX', redis.call('PTTL', member_key(best)))
-- Until its next heartbeat, so that a burst of new rooms is shared out.
redis.call('ZINCRBY', LOADS_KEY, 1, best)
return { best, get_secret(best), 1 }
