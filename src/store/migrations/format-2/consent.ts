import type { MigrationStep } from '../dialect.js';

export const consent: MigrationStep[] = [];
