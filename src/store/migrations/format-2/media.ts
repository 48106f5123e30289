import type { MigrationStep } from '../dialect.js';

export const media: MigrationStep[] = [];
