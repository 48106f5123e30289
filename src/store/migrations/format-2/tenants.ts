import type { MigrationStep } from '../dialect.js';

export const tenants: MigrationStep[] = [
  ({ id, sequence }) => `
    ALTER TABLE directory ADD COLUMN used_at BIGINT;

    CREATE TABLE audit (id ${id}, at BIGINT NOT NULL, tenant TEXT, body TEXT NOT NULL);
    CREATE INDEX audit_by_tenant ON audit (tenant, id);
    ${sequence('audit')}`,
];
