-- Returns each live server's report.
local reports = {}
for _, url in ipairs(member_urls) do
  reports[#reports + 1] = redis.call('HGET', member_key(url), 'report') or nil
end
return reports
