-- The checks of orders.odcs.yaml, by hand. All but the first count faults.
SELECT
  count(*),
  count(*) - count(id),
  count(id) - count(DISTINCT id),
  count(*) - count(customer_id),
  count_if(customer_id < 1),
  count(*) - count(email),
  count(email) - count(DISTINCT email),
  count_if(NOT regexp_matches(email, '^[^@]+@[^@]+$')),
  count_if(length(email) > 60),
  count(*) - count(status),
  count_if(status NOT IN ('open', 'paid', 'shipped')),
  count_if(length(country) < 2),
  count_if(length(country) > 2),
  count(*) - count(quantity),
  count_if(quantity < 1),
  count_if(quantity > 100),
  count(*) - count(total),
  count_if(total < 0),
  count_if(total > 10000),
  count(*) - count(placed_at)
FROM 'FILE'
