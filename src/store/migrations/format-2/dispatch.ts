import type { MigrationStep } from '../dialect.js';

export const dispatch: MigrationStep[] = [];
