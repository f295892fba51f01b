#!lua flags=allow-oom
-- Replaces a room with a staged one, whose keys follow the room's own in KEYS.

local channel, overwrite = next_argument(), next_argument() == '1'
local record_count, segment_count = next_number(), next_number()
local entry_count, used_key_count = next_number(), next_number()

if room and not overwrite then
  call('UNLINK', unpack(KEYS, ROOM_KEY_COUNT + 1))
  return 0
end

-- Keys that expire can also be evicted, or lost in a failover.
local _, records, names, log, receipts, uses, segments = unpack(KEYS, ROOM_KEY_COUNT + 1)
if call('HLEN', records) ~= record_count or call('ZCARD', names) ~= record_count
  or call('XLEN', segments) ~= segment_count or call('XLEN', log) ~= entry_count
  or call('HLEN', receipts) ~= used_key_count or call('XLEN', uses) ~= used_key_count then
  error('part of a room was lost while it was being restored')
end

call('UNLINK', unpack(KEYS, 1, ROOM_KEY_COUNT))
for i = 1, ROOM_KEY_COUNT do
  local staged_key = KEYS[ROOM_KEY_COUNT + i]
  if call('PERSIST', staged_key) == 1 then call('RENAME', staged_key, KEYS[i]) end
end
call('HSET', STATE, 'format', FORMAT_VERSION, 'touched', call('TIME')[1], unpack(ARGV, argument_index + 1))
call('SPUBLISH', channel, '')
return 1
