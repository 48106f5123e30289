import type { MigrationStep } from '../dialect.js';

export const events: MigrationStep[] = [];
