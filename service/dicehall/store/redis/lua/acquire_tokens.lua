#!lua
-- Takes from the rate-limit bucket in each key, as rate_limit_buckets.py does. Returns for each the tokens
-- taken and then the tokens left.

local function acquire_tokens(key, quota, window, cost, lease)
  local used = redis.call('GET', key)
  local left = math.max(quota - (used or 0), 0)
  if tonumber(cost) > left then return 0, left end

  local taken = cost + math.min(lease, math.floor((left - cost) / 20))
  if used then
    redis.call('INCRBY', key, taken)
  else
    redis.call('SET', key, taken, 'EX', window)
  end
  return taken, left - taken
end

local results = {}
for i, key in ipairs(KEYS) do
  results[2 * i - 1], results[2 * i] = acquire_tokens(key, unpack(ARGV, 4 * i - 3, 4 * i))
end
return results
