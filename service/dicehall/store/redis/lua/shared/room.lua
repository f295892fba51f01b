-- A room's keys and state.

local STATE -- hash: the fields that `open_room` reads, and the delivery lease
local RECORDS -- hash: group|name -> version|value
local NAMES -- sorted set of group|name, to list and count a group
local LOG -- stream by seq: seq|id|previous id|body, and the body's size
local RECEIPTS -- hash: idempotency key -> seq|id|digest
local USES -- stream by seq: idempotency key, time, whether the commit drew dice
local SEGMENTS -- stream by last seq: first seq, body sizes, and the compressed entries that left LOG
local ROOM_KEY_COUNT = 7
local room

-- Loads the room whose keys follow KEYS[offset] into `room`, which is false if it does not exist.
-- Returns false if the room has a later format.
local function open_room(offset)
  STATE, RECORDS, NAMES, LOG, RECEIPTS, USES, SEGMENTS = unpack(KEYS, offset + 1, offset + ROOM_KEY_COUNT)
  local fields = call('HMGET', STATE, 'format', 'stamp', 'seq', 'head_id', 'first_seq', 'restored',
    'log_bytes', 'seed_seq', 'seed_rolls', 'swept_seq', 'touched', 'seed_epoch', 'compressed_seq',
    'confirmed_seq', 'application', 'external_id', 'delivered_seq', 'watched_at')
  if fields[1] and tonumber(fields[1]) > FORMAT_VERSION then return false end
  room = fields[1] and {
    format = tonumber(fields[1]),
    stamp = fields[2],
    seq = tonumber(fields[3]),
    head_id = fields[4],
    first_seq = tonumber(fields[5]),
    restored = fields[6],
    log_bytes = tonumber(fields[7]),
    seed_seq = tonumber(fields[8] or 0), -- the commit that created the current seed
    seed_rolls = tonumber(fields[9] or 0),
    swept_seq = tonumber(fields[10] or 0), -- idempotency keys up to here are deleted, or kept for the seed
    touched = tonumber(fields[11]),
    seed_epoch = fields[12],
    compressed_seq = tonumber(fields[13] or 0), -- entries up to here are in SEGMENTS, later ones in LOG
    confirmed_seq = tonumber(fields[14]), -- set only while later entries await replication
    application = fields[15],
    external_id = fields[16],
    delivered_seq = tonumber(fields[17] or 0),
    watched_at = tonumber(fields[18] or 0),
  }
  return true
end

local function get_state()
  return { room.stamp, room.seq, room.head_id, room.first_seq, room.restored, room.log_bytes,
    room.application, room.external_id, room.delivered_seq }
end

-- Returns { epoch, result } if `read` may have seen unreplicated commits, else { nil, result }.
local function run_read(read)
  if not room then return { false, false } end
  return { room.confirmed_seq ~= nil and parse_epoch(read_info('replication')), read() }
end

-- WAIT covers only its own connection's writes, so write in order to wait for another connection's commit.
local function extend_wait_to_head()
  if room.confirmed_seq then call('HSET', STATE, 'confirmed_seq', room.confirmed_seq) end
end

-- `applications` are those that have a webhook, as |name|name|.
local function awaits_delivery(seq, applications)
  return room.application and seq > room.delivered_seq
    and applications:find(SEPARATOR .. room.application .. SEPARATOR, 1, true) ~= nil
end

local function get_group_range(group)
  return '[' .. group .. SEPARATOR, '(' .. group .. SEPARATOR .. SEPARATOR
end

local function read_segment(seq)
  local id, fields = unpack(call('XRANGE', SEGMENTS, format_integer(seq), '+', 'COUNT', '1')[1])
  return { first_seq = tonumber(fields[2]), last_seq = tonumber(id:match('%d+')), sizes = fields[4],
    data = fields[6] }
end

local function get_body_size(segment, seq)
  return (struct.unpack('>I4', segment.sizes, (seq - segment.first_seq) * 4 + 1))
end

-- Drops up to MAX_TRIM_COUNT of the oldest entries while `should_trim()`. The caller saves the state.
local function trim_log(should_trim)
  local old_first_seq, segment = room.first_seq, nil
  while room.first_seq < math.min(room.seq, old_first_seq + MAX_TRIM_COUNT) and should_trim() do
    local seq = room.first_seq
    if seq > room.compressed_seq then
      room.log_bytes = room.log_bytes - call('XRANGE', LOG, format_integer(seq), '+', 'COUNT', '1')[1][2][4]
    else
      if not segment or seq > segment.last_seq then segment = read_segment(seq) end
      room.log_bytes = room.log_bytes - get_body_size(segment, seq)
    end
    room.first_seq = seq + 1
  end
  if room.first_seq > old_first_seq then
    call('XTRIM', LOG, 'MINID', format_integer(room.first_seq))
    call('XTRIM', SEGMENTS, 'MINID', format_integer(room.first_seq))
  end
end
