-- The shop of docs/examples/shop.toml, for PostgreSQL. It keeps the same lookups for an order, and
-- its checkout is as safe to retry.
CREATE TABLE customers (id bigint PRIMARY KEY, profile text NOT NULL);
CREATE TABLE totals (customer bigint PRIMARY KEY, spent bigint NOT NULL);
CREATE INDEX spenders ON totals (spent, customer);
CREATE TABLE carts (customer bigint PRIMARY KEY, cart text NOT NULL);
CREATE TABLE stock (product bigint PRIMARY KEY, units bigint NOT NULL CHECK (units >= 0));
CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer bigint NOT NULL REFERENCES customers ON DELETE CASCADE,
    placed bigint NOT NULL,
    record text NOT NULL
);
CREATE INDEX orders_of_customer ON orders (customer, placed, id);
CREATE TABLE results (token bigint PRIMARY KEY, spent bigint NOT NULL);

CREATE PROCEDURE checkout(
    order_id bigint, buyer bigint, bought bigint, count bigint, amount bigint, at bigint,
    body text, INOUT total bigint DEFAULT NULL
) LANGUAGE plpgsql AS $$
BEGIN
    SELECT spent INTO total FROM results WHERE token = order_id;
    IF FOUND THEN
        RETURN;
    END IF;
    UPDATE stock SET units = units - count WHERE product = bought;
    INSERT INTO orders VALUES (order_id, buyer, at, body);
    DELETE FROM carts WHERE customer = buyer;
    UPDATE totals SET spent = spent + amount WHERE customer = buyer RETURNING spent INTO total;
    INSERT INTO results VALUES (order_id, total);
END
$$;
