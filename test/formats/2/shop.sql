create table refunds (order_id text); create table orders (id text); insert into orders values ('A17'), ('B52');
