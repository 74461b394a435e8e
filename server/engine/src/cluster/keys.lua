-- The directory's keys. This begins each script. Every key that a script uses must be in KEYS.

-- A sorted set of the servers' URLs, by their connections.
local LOADS_KEY = KEYS[1]
-- Exists while any server has sent a heartbeat recently.
local HEARTBEAT_KEY = KEYS[2]
-- Exists during the recovery period, after none had.
local RECOVERY_KEY = KEYS[3]

local declared = {}
for _, key in ipairs(KEYS) do declared[key] = key end
-- A string: the URL of the room's server. It expires unless that server renews it.
local function lease_key(room) return declared['thoughts:room:' .. room] end
-- A hash of the server's secret, report and health. It expires with the server's leases.
local function member_key(url) return declared['thoughts:server:' .. url] end

-- The caller declares the members that it knows of. If there is another, it lists them and retries.
local member_urls = redis.call('ZRANGE', LOADS_KEY, 0, -1)
for _, url in ipairs(member_urls) do
  if not member_key(url) then return redis.error_reply('NEWMEMBER the key of ' .. url .. ' is not declared') end
end

-- Returns the secret of a live member, and a false value for any other URL.
local function get_secret(url)
  return url and member_key(url) and redis.call('HGET', member_key(url), 'pass')
end

