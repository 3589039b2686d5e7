create table orders (id text primary key, customer text not null, amount numeric(8, 2) not null, placed date not null);
create table orders_2025 (like orders including all);

insert into orders values
  ('A17', 'Ines', 40, '2026-05-02'),
  ('B52', 'Tomasz', 129.5, '2026-04-20');

-- The only copy of last year's orders.
insert into orders_2025 values
  ('K03', 'Ines', 18, '2025-11-28'),
  ('K44', 'Wei', 310, '2025-12-09'),
  ('L10', 'Amara', 72.25, '2025-12-30');
