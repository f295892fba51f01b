#!lua flags=allow-oom
-- Deletes a room that has the given stamp, or has been idle for the given time, and returns its last state.
-- It frees memory in a full Redis.

local channel, condition, value = next_argument(), next_argument(), next_argument()
local webhook_applications = next_argument()
if not room or awaits_delivery(room.seq, webhook_applications) then return false end
if condition == 'stamp' and room.stamp ~= value then return false end
if condition == 'idle' and room.touched >= call('TIME')[1] - value then return false end

-- UNLINK frees the memory in the background, so a large room does not block Redis.
call('UNLINK', unpack(KEYS))
call('SPUBLISH', channel, '')
return get_state()
