import type { MigrationStep } from '../dialect.js';

export const consent: MigrationStep[] = [
  ({ keyed }) => `
    CREATE TABLE opt_outs_2 (
      number TEXT NOT NULL, hash TEXT NOT NULL, source TEXT NOT NULL, tenant TEXT NOT NULL, contact TEXT,
      active BIGINT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (number, hash, source, tenant)
    ) ${keyed};
    INSERT INTO opt_outs_2 SELECT number, hash, source, '', contact, active, at FROM opt_outs;
    DROP TABLE opt_outs;
    ALTER TABLE opt_outs_2 RENAME TO opt_outs;
    CREATE INDEX opt_outs_by_hash ON opt_outs (hash);
    CREATE INDEX opt_outs_of_tenant ON opt_outs (number, tenant, hash);

    ALTER TABLE daily_recipients ADD COLUMN message BIGINT NOT NULL DEFAULT 0;

    CREATE TABLE tenant_usage (
      tenant TEXT NOT NULL, frees_at BIGINT NOT NULL, n BIGINT NOT NULL, PRIMARY KEY (tenant, frees_at)
    ) ${keyed};
    CREATE TABLE marketing_sent (
      contact TEXT NOT NULL, tenant TEXT NOT NULL, message BIGINT NOT NULL, at BIGINT NOT NULL,
      frees_at BIGINT NOT NULL, PRIMARY KEY (contact, tenant)
    ) ${keyed};
    CREATE TABLE fallbacks (
      contact TEXT NOT NULL, number TEXT NOT NULL, tenant TEXT NOT NULL, message BIGINT NOT NULL, at BIGINT NOT NULL,
      PRIMARY KEY (contact, number, tenant)
    ) ${keyed};
  `,
];
