import type { MigrationStep } from '../dialect.js';

export const tenants: MigrationStep[] = [];
