-- Decides how many replicas must acknowledge a write.

-- A replica acknowledges once a second, so one that has been silent for longer than this is unhealthy.
local MAX_REPLICA_LAG_SECONDS = 3

local function read_info(section)
  local info = redis.pcall('INFO', section)
  return type(info) == 'string' and info or ''
end

-- The replication id changes at every restart and promotion: whenever Redis may have lost writes.
local function parse_epoch(replication)
  return replication:match('master_replid:(%x+)') or ''
end

-- Runs `write(epoch, replica_count)` and returns { replica count, epoch, its result }, or returns an error
-- without running it. The next argument is the number of replicas that Sentinel or the cluster could promote,
-- or -1 if the operator allows data loss. The one after it tells whether Redis syncs its append-only file
-- before each reply: '1', '0', or '' if the caller has not checked. A script cannot read that setting.
local function run_durably(write)
  local required_count, syncs_writes, replication = next_number(), next_argument(), read_info('replication')
  local healthy_count, online_count = 0, 0
  for lag in replication:gmatch('state=online,offset=%d+,lag=(%-?%d+)') do
    online_count = online_count + 1
    if tonumber(lag) <= MAX_REPLICA_LAG_SECONDS then healthy_count = healthy_count + 1 end
  end
  if required_count >= 0 and healthy_count < math.max(required_count, 1) then
    local has_replica = required_count > 0 or online_count > 0
    local has_aof = not has_replica and read_info('persistence'):find('aof_enabled:1', 1, true)
    if has_aof and syncs_writes == '' then return redis.error_reply('CHECKFSYNC appendfsync is unknown') end
    if not has_aof or syncs_writes == '0' then
      if has_replica or replication:find('slave0:', 1, true) then
        return redis.error_reply('NOREPLICAS too few healthy replicas to acknowledge a write')
      end
      if has_aof then return redis.error_reply('NOFSYNC neither appendfsync always nor a replica') end
      return redis.error_reply('NOPERSISTENCE neither an append-only file nor a replica')
    end
  end
  local epoch = parse_epoch(replication)
  return { healthy_count, epoch, write(epoch, healthy_count) }
end
