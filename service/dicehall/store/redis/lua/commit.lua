#!lua
-- A batch of commits, each in the same steps as sqlite/commit.py. A commit's checks all come before its first
-- write, since Redis does not roll a script back. Returns for each commit { status, value... }, or for a new
-- entry: seq|previous id|how it is published|the application whose delivery queue needs the room, if any.

local max_events, max_bytes, max_seed_rolls = next_number(), next_number(), next_number()
local key_seconds, trims_log, webhook_applications = next_number(), next_argument() == '1', next_argument()
local time_text = call('TIME')[1]
local time, NONE = tonumber(time_text), {}

local function parse_pairs()
  local list = {}
  for i = 1, next_number() do list[i] = { next_argument(), next_argument() } end
  return list
end

local flag_sets = {}

local function parse_flags(letters)
  if not flag_sets[letters] then
    flag_sets[letters] = {}
    for letter in letters:gmatch('.') do flag_sets[letters][letter] = true end
  end
  return flag_sets[letters]
end

local function parse_commit()
  local channel, stamp, new_stamp, key, digest, id, body, letters =
    unpack(ARGV, argument_index + 1, argument_index + 8)
  argument_index = argument_index + 8
  local flags = parse_flags(letters)
  local commit = {
    channel = channel, stamp = stamp, new_stamp = new_stamp, key = key, digest = digest, id = id, body = body,
    creates = flags.c, draws_dice = flags.d, rotates_seed = flags.t, allow_when_full = flags.f,
    is_subscribed = flags.s, is_watched = flags.w, expected = NONE, writes = NONE, capacity = NONE,
  }
  if flags.r then
    commit.expected = parse_pairs() -- name, and version| or '' for an absent record
    commit.writes = parse_pairs() -- name, and version|value or '' to delete
    commit.capacity = parse_pairs() -- group, maximum count
  end
  if flags.p then
    commit.expected_seq = next_number()
    commit.expected_id, commit.expects_head = next_argument(), flags.h
  end
  if flags.o then
    commit.application = next_argument()
    commit.external_id = next_argument()
  end
  return commit
end

local function get_prefix(text)
  return text:sub(1, text:find(SEPARATOR, 1, true))
end

local function has_expected_position(commit)
  if commit.expected_seq == room.seq then return commit.expected_id == room.head_id end
  local seq_text = format_integer(commit.expected_seq)
  local item = not commit.expects_head and call('XRANGE', LOG, seq_text, seq_text)[1]
  return item and item[2][2]:match('^%d+\255([^\255]*)') == commit.expected_id
end

local function can_trim()
  return trims_log and not awaits_delivery(room.first_seq, webhook_applications)
end

local function find_conflict(commit)
  if commit.expected_seq and not has_expected_position(commit) then return 'VERSION' end
  for _, expected in ipairs(commit.expected) do
    local record = call('HGET', RECORDS, expected[1])
    if (record and get_prefix(record) or '') ~= expected[2] then return 'VERSION' end
  end
  for _, capacity in ipairs(commit.capacity) do
    local count = call('ZLEXCOUNT', NAMES, get_group_range(capacity[1]))
    for _, write in ipairs(commit.writes) do
      if get_prefix(write[1]) == capacity[1] .. SEPARATOR then
        count = count + (write[2] == '' and 0 or 1) - call('HEXISTS', RECORDS, write[1])
      end
    end
    if count > tonumber(capacity[2]) then return 'FULL' end
  end
  if commit.creates or commit.rotates_seed then return nil end
  local is_full = room.seq - room.first_seq + 1 >= max_events or room.log_bytes >= max_bytes
  if is_full and not (can_trim() or commit.allow_when_full) then return 'LOG_FULL' end
  if commit.draws_dice and (room.restored == '1' or room.seed_rolls >= max_seed_rolls) then return 'SEED_SPENT' end
  if commit.draws_dice and room.seed_epoch ~= epoch then return 'SEED_UNSAFE' end
end

local function write_records(commit)
  for _, write in ipairs(commit.writes) do
    if write[2] == '' then
      call('HDEL', RECORDS, write[1])
      call('ZREM', NAMES, write[1])
    else
      call('HSET', RECORDS, write[1], write[2])
      call('ZADD', NAMES, '0', write[1])
    end
  end
end

local function write_changed_state(commit, seq_text)
  if room.format < FORMAT_VERSION then call('HSET', STATE, 'format', FORMAT_VERSION) end
  if commit.creates or commit.new_stamp ~= '' then call('HSET', STATE, 'stamp', commit.new_stamp) end
  if commit.creates or commit.rotates_seed then
    room.seed_seq, room.seed_rolls, room.swept_seq = room.seq, 0, 0
    call('HSET', STATE, 'seed_seq', seq_text, 'seed_epoch', epoch, 'swept_seq', '0', 'restored', '0')
  end
  if commit.application then
    call('HSET', STATE, 'application', commit.application, 'external_id', commit.external_id)
  end
  if commit.is_watched then call('HSET', STATE, 'watched_at', time_text) end
end

local function should_trim()
  return (room.seq - room.first_seq >= max_events or room.log_bytes > max_bytes) and can_trim()
end

local function sweep_used_keys()
  local cutoff, start = time - key_seconds, format_integer(room.swept_seq + 1)
  -- Usually the oldest key has not expired, and reading one shows that.
  if tonumber(call('XRANGE', USES, start, '+', 'COUNT', '1')[1][2][4]) >= cutoff then return end
  for _, use in ipairs(call('XRANGE', USES, start, '+', 'COUNT', MAX_SWEEP_COUNT)) do
    local _, used_key, _, used_at, _, drew = unpack(use[2])
    if tonumber(used_at) >= cutoff then break end
    room.swept_seq = tonumber(use[1]:match('%d+'))
    if drew == '0' or room.swept_seq < room.seed_seq then
      call('HDEL', RECEIPTS, used_key)
      call('XDEL', USES, use[1])
    end
  end
  call('HSET', STATE, 'swept_seq', room.swept_seq)
end

local function publish_entry(commit, entry)
  if room.confirmed_seq then return 'deferred' end -- confirm.lua publishes it after WAIT
  if replica_count > 0 then
    call('HSET', STATE, 'confirmed_seq', format_integer(room.seq - 1))
    return 'deferred'
  end
  -- If the caller is the only subscriber, it already has the entry.
  if commit.is_subscribed then
    room.subscriber_count = room.subscriber_count or call('PUBSUB', 'SHARDNUMSUB', commit.channel)[2]
    if room.subscriber_count == 1 then return 'local' end
  end
  call('SPUBLISH', commit.channel, entry)
  return ''
end

local function apply_commit(commit)
  if not room then
    if not commit.creates then return { 'NO_ROOM' } end
    room = { format = 0, seq = 0, head_id = '', first_seq = 1, log_bytes = 0, compressed_seq = 0,
      delivered_seq = 0, watched_at = 0, application = commit.application }
  elseif commit.creates or room.stamp ~= commit.stamp then
    return { 'STAMP' }
  end
  local receipt = call('HGET', RECEIPTS, commit.key)
  if receipt then
    extend_wait_to_head()
    return { 'RECEIPT', receipt }
  end
  local conflict = find_conflict(commit)
  if conflict then return { conflict } end
  -- See applications.py: a timer must exist that finds this entry even if the caller crashes.
  if room.application and not commit.is_watched and math.abs(time - room.watched_at) >= WATCH_SECONDS then
    return { 'UNWATCHED', room.application }
  end

  local enqueue_for = room.seq == room.delivered_seq and room.application or ''
  room.seq, room.log_bytes = room.seq + 1, room.log_bytes + #commit.body
  local seq_text = format_integer(room.seq)
  local position = seq_text .. SEPARATOR .. commit.id .. SEPARATOR
  local entry = position .. room.head_id .. SEPARATOR .. commit.body
  write_records(commit)
  call('XADD', LOG, seq_text, 'entry', entry, 'size', format_integer(#commit.body))
  call('HSET', RECEIPTS, commit.key, position .. commit.digest)
  call('XADD', USES, seq_text, 'key', commit.key, 'at', time_text, 'drew', commit.draws_dice and '1' or '0')
  write_changed_state(commit, seq_text)
  if trims_log then trim_log(should_trim) end
  if room.seq % SWEEP_INTERVAL == 0 then sweep_used_keys() end
  local previous_id = room.head_id
  room.head_id, room.seed_rolls = commit.id, room.seed_rolls + (commit.draws_dice and 1 or 0)
  call('HSET', STATE, 'seq', seq_text, 'head_id', commit.id, 'first_seq', format_integer(room.first_seq),
    'touched', time_text, 'log_bytes', format_integer(room.log_bytes),
    'seed_rolls', format_integer(room.seed_rolls))
  return seq_text .. SEPARATOR .. previous_id .. SEPARATOR .. publish_entry(commit, entry) .. SEPARATOR
    .. enqueue_for
end

-- Whether `room` still equals the stored state after `commit`, so that the next commit need not load it.
local function keeps_room_current(commit)
  return room and room.format == FORMAT_VERSION and replica_count == 0 and commit.new_stamp == ''
    and not (commit.creates or commit.rotates_seed or commit.application or commit.is_watched)
end

local results, is_room_current = {}, false
for offset = 0, #KEYS - 1, ROOM_KEY_COUNT do
  local commit = parse_commit()
  local is_open = is_room_current and KEYS[offset + 1] == STATE or open_room(offset)
  results[#results + 1] = is_open and apply_commit(commit) or { 'NEWERFORMAT' }
  is_room_current = is_open and keeps_room_current(commit)
end
return results
