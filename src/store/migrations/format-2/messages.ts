import type { MigrationStep } from '../dialect.js';

export const messages: MigrationStep[] = [];
