import type { MigrationStep } from '../dialect.js';

export const usage: MigrationStep[] = [
  ({ keyed }) => `
    CREATE TABLE usage (
      day BIGINT NOT NULL, tenant TEXT NOT NULL, number TEXT NOT NULL, category TEXT NOT NULL, country TEXT NOT NULL,
      messages BIGINT NOT NULL, billable BIGINT NOT NULL,
      PRIMARY KEY (day, tenant, number, category, country)
    ) ${keyed};
    CREATE INDEX usage_by_tenant ON usage (tenant, day, number, category, country);`,
];
