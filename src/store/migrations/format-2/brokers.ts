import type { MigrationStep } from '../dialect.js';

export const brokers: MigrationStep[] = [];
