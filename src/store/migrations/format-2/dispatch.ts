import type { MigrationStep } from '../dialect.js';

export const dispatch: MigrationStep[] = [
  ({ keyed }) => `
    CREATE TABLE pauses (
      id TEXT PRIMARY KEY, made_by TEXT NOT NULL, tenant TEXT, number TEXT, lane TEXT, note TEXT, since BIGINT NOT NULL
    ) ${keyed};
    CREATE INDEX pauses_by_tenant ON pauses (tenant);`,
];
