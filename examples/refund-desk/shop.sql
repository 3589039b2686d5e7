create table orders (id text primary key, item text not null, total real not null);
create table refunds (
  id integer primary key,
  order_id text not null references orders,
  amount real not null,
  idempotency_key text unique
);

insert into orders values ('A17', 'Teapot', 40), ('B52', 'Costume', 129.5), ('C08', 'Boots', 85);
