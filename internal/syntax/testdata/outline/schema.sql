-- Accounts, for lookup by email.
CREATE TABLE IF NOT EXISTS public.accounts (
  id BIGINT PRIMARY KEY,
  email VARCHAR(255) NOT NULL DEFAULT 'lookup',
  "createdAt" TIMESTAMP
);

CREATE UNIQUE INDEX accounts_email ON accounts (email);

CREATE TYPE mood AS ENUM ('sad', 'glad');

CREATE SEQUENCE serials START 100;

/* Those who have logged in. */
CREATE VIEW `active` AS
SELECT id, lookup(email) FROM accounts WHERE id > 0;

CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM accounts;

CREATE OR REPLACE FUNCTION lookup(wanted TEXT) RETURNS BIGINT AS $$
  SELECT id FROM accounts WHERE email = wanted;
$$ LANGUAGE sql;

CREATE TRIGGER stamp BEFORE UPDATE ON accounts
  FOR EACH ROW EXECUTE FUNCTION touch();

CREATE SCHEMA billing;

ALTER TABLE accounts ADD COLUMN plan TEXT;

WITH recent AS (SELECT id FROM accounts)
SELECT * FROM recent;
