import type { MigrationStep } from '../dialect.js';

export const campaigns: MigrationStep[] = [];
