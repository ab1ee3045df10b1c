-- The checkout of docs/examples/shop.toml, for Redis. It keeps the same lookups, and is as safe to
-- retry. The client passes the order's fields, so that the script need not parse the JSON.
local token, stock, order, customer, cart, orders, total = unpack(KEYS)
local id, count, amount, placed, record = unpack(ARGV)

local earlier = redis.call('GET', token)
if earlier then
  return earlier
end
if tonumber(redis.call('GET', stock)) < tonumber(count) then
  return redis.error_reply('out of stock')
end
if redis.call('EXISTS', customer) == 0 then
  return redis.error_reply('no such customer')
end
if not redis.call('SET', order, record, 'NX') then
  return redis.error_reply('the order exists')
end
redis.call('DECRBY', stock, count)
redis.call('ZADD', orders, placed, id)
redis.call('DEL', cart)
local spent = redis.call('INCRBY', total, amount)
redis.call('ZADD', 'spenders', spent, customer)
redis.call('SET', token, spent, 'EX', 60)
return spent
