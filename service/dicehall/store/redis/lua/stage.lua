#!lua
-- Adds to a room that is being restored under other keys. They expire, in case the restore is interrupted.

local seconds = next_argument()
for _ = 1, next_number() do
  local name = next_argument()
  call('HSET', RECORDS, name, next_argument())
  call('ZADD', NAMES, '0', name)
end
for _ = 1, next_number() do
  call('XADD', SEGMENTS, next_argument(), 'first_seq', next_argument(), 'sizes', next_argument(),
    'data', next_argument())
end
for _ = 1, next_number() do
  call('XADD', LOG, next_argument(), 'entry', next_argument(), 'size', next_argument())
end
for _ = 1, next_number() do
  local key = next_argument()
  call('HSET', RECEIPTS, key, next_argument())
  call('XADD', USES, next_argument(), 'key', key, 'at', next_argument(), 'drew', next_argument())
end
for _, key in ipairs(KEYS) do call('EXPIRE', key, seconds) end
