import type { MigrationStep } from '../dialect.js';

export const provider: MigrationStep[] = [];
