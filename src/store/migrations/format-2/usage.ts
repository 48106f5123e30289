import type { MigrationStep } from '../dialect.js';

export const usage: MigrationStep[] = [];
